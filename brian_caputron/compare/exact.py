"""Equation 2 in continuous time, solved from one input spike to the next.

At a time s after a spike, and until the next, V = slow·exp(−s/τm) − fast·exp(−s/τs). That has at most one
turning point, known in closed form, so each peak is exact and each threshold crossing is bracketed.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq

from brian_caputron.core.units import duration_ms
from brian_caputron.errors import InputError
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import THRESHOLD
from brian_caputron.spikes.patterns import SpikePatterns

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class ExactTrials:
    """As ``Trials``, of shape (samples, outputs), but with times in ms, and NaN for one that never came."""

    spike_times: Floats
    peaks: Floats
    peak_times: Floats


def solve_exactly(
    patterns: SpikePatterns,
    weights: ArrayLike,
    kernel: Kernel,
    duration: Any,
    *,
    winner_take_all: bool = True,
    shunting: bool = False,
) -> ExactTrials:
    """One trial from 0 to ``duration`` (ms, or a Brian2 time) for each sample, with no time grid.

    ``weights`` have shape (outputs, inputs). The cost is proportional to input spikes × outputs.

    >>> one_spike = SpikePatterns.from_events([([0], [1.0])])
    >>> solve_exactly(one_spike, [[3.0], [1.0]], Kernel(), 15).spike_times.round(4)
    array([[5.4715,    nan]])
    """
    if not isinstance(patterns, SpikePatterns):
        raise InputError("patterns must be SpikePatterns. A fitted model's encode(X) makes them from rows.")
    matrix, end = np.asarray(weights, dtype=np.float64), duration_ms(duration, "duration")
    if matrix.ndim != 2 or matrix.shape[1] != patterns.n_inputs or not np.isfinite(matrix).all():
        raise InputError(
            f"weights must be finite and of shape (outputs, {patterns.n_inputs}); theirs is {matrix.shape}."
        )
    results = np.empty((3, len(patterns), len(matrix)))
    for sample, (indices, times) in enumerate(patterns):
        inflow = kernel.v0 * matrix.T[indices]
        potential = _Potential(times, inflow, kernel, end)
        spike_times = potential.crossings()
        if winner_take_all and not np.isnan(spike_times).all():
            first = np.nanmin(spike_times)
            spike_times[spike_times > first] = np.nan
            potential = _Potential(times, inflow, kernel, first)
        elif shunting:
            potential = _Potential(times, np.where(times[:, None] > spike_times, 0, inflow), kernel, end)
        peaks, peak_times = potential.peaks()
        peaks = np.where(np.isnan(spike_times), peaks, np.maximum(peaks, THRESHOLD))  # a root is rounded
        results[:, sample] = spike_times, peaks, peak_times
    return ExactTrials(*results)


class _Potential:
    """All outputs' V up to ``end``, in stretches that begin at time 0 and at each input spike."""

    def __init__(self, times: Floats, inflow: Floats, kernel: Kernel, end: float) -> None:
        self.tau_m, self.tau_s = kernel.tau_m, kernel.tau_s
        self.starts = np.concatenate([[0.0], times[times < end]])
        lengths = np.diff(self.starts, append=end)
        self.slow, self.fast = parts = np.zeros((2, len(self.starts), inflow.shape[1]))
        decays = np.exp(-lengths / [[self.tau_m], [self.tau_s]])[:, :, None]
        for spike in range(len(self.starts) - 1):
            parts[:, spike + 1] = parts[:, spike] * decays[:, spike] + inflow[spike]

        # The turning point is a maximum only if both parts are positive. Any other stretch is highest at
        # one of its ends, and its start is the end of the stretch before.
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            turn = np.log(self.fast * self.tau_m / (self.slow * self.tau_s)) / (
                1 / self.tau_s - 1 / self.tau_m
            )
        self.tops = np.clip(np.where((parts > 0).all(axis=0), turn, np.inf), 0, lengths[:, None])
        self.heights = self._at(self.tops, self.slow, self.fast)

    def peaks(self) -> tuple[Floats, Floats]:
        highest = self.heights.argmax(axis=0), np.arange(self.heights.shape[1])
        peaks = self.heights[highest]
        return peaks, np.where(peaks > 0, self.starts[highest[0]] + self.tops[highest], np.nan)

    def crossings(self) -> Floats:
        reached = self.heights >= THRESHOLD
        times = np.full(reached.shape[1], np.nan)
        for output in np.flatnonzero(reached.any(axis=0)):
            stretch = reached[:, output].argmax()
            parts = self.slow[stretch, output], self.fast[stretch, output]
            times[output] = self.starts[stretch] + self._root(*parts, self.tops[stretch, output])
        return times

    def _root(self, slow: float, fast: float, top: float) -> float:
        def excess(elapsed: float) -> float:
            return self._at(elapsed, slow, fast) - THRESHOLD

        if excess(0) >= 0 or excess(top) <= 0:  # the threshold is only touched, within rounding
            return 0 if excess(0) >= 0 else top
        return brentq(excess, 0, top, xtol=1e-15)

    def _at(self, elapsed: Any, slow: Any, fast: Any) -> Any:
        return slow * np.exp(-elapsed / self.tau_m) - fast * np.exp(-elapsed / self.tau_s)

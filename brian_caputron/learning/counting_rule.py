"""The counter's update after one trial, in plain NumPy.

Gütig (2016) tells a neuron only how many spikes a trial should have. Here it moves one peak: with too few
spikes the highest peak under the threshold goes up, and with too many the weakest spike goes down. The
weights then change as in Equation 13: by their kernels at that peak, times Caputo's factor.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import NO_STEP
from brian_caputron.learning.lessons import Lessons, Plastic
from brian_caputron.learning.network_rule import caputo_factor
from brian_caputron.model.network import THRESHOLD, Array, Network
from brian_caputron.model.record import Record

MARGIN = 0.15  # with the right count, a peak this near to the threshold is still moved away from it,
MARGIN_STEP = 0.3  # by this share of a full step
CENTRING = 0.9  # the share that is taken out of a step where it would only shift the mean potential
MEMORY = 8  # in τm: an older spike earns nothing


class Peak(NamedTuple):
    """``reset`` is the step of the last output spike that still shapes the potential at ``step``."""

    height: float
    step: int
    reset: int


class Counts:
    """The objective: a target holds each output's number of spikes."""

    def slopes(self, network: Network, record: Record, targets: NDArray[np.int64]) -> Array:
        slopes = np.zeros_like(record.potentials[-1])
        for trial, output, sign, peak in self.corrections(network, record, targets):
            slopes[trial, output, peak.step] = -sign
        return slopes

    def figures(self, network: Network, record: Record, targets: NDArray[np.int64]) -> dict[str, float]:
        errors = abs(record.scores - targets)
        return {"loss": errors.mean(axis=1).sum(), "accuracy": (errors == 0).mean(axis=1).sum()}

    def corrections(
        self, network: Network, record: Record, targets: NDArray[np.int64]
    ) -> Iterator[tuple[int, int, float, Peak]]:
        """Each trial and output that has a peak to move, with its ``correction``."""
        assert record.lengths is not None
        for (trial, output), wanted in np.ndenumerate(targets):
            neurons, steps = record.spikes[-1].spikes(trial)
            v = record.potentials[-1][trial, output, : record.lengths[trial]]
            sign, peak = correction(v, steps[neurons == output], int(wanted), decays_of(network)[0])
            if sign and peak.step != NO_STEP:
                yield trial, output, sign, peak


@dataclass(frozen=True, eq=False)
class CountingRule:
    """The order of the derivative, and what the rule knows of the neuron and of the training data.

    ``kernel`` holds K for each age in steps, ``decays`` the factors of one step for τm and τs, and
    ``activity`` each input's mean number of spikes in a step.
    """

    alpha: float
    kernel: Array
    decays: tuple[float, float]
    activity: Array
    objective = Counts()

    @classmethod
    def of(cls, network: Network, alpha: float, activity: Array) -> "CountingRule":
        kernel, dt = network.layers[0].kernel, network.grid.dt
        ages = np.arange(math.ceil(MEMORY * kernel.tau_m / dt) + 1) * dt
        return cls(alpha, kernel(ages), decays_of(network), activity)

    @cached_property
    def scales(self) -> Array:
        """A busy input takes smaller steps, so that a rare one learns as fast."""
        return 1 / (self.activity + 0.1 * self.activity.mean())

    @cached_property
    def usual_reach(self) -> float:
        """How far a step of 1 would move a peak of Poisson input, through one delay."""
        return float(self.scales @ self.activity * (self.kernel @ self.kernel))

    def apply(self, plastic: Plastic, batch: Lessons, record: Record) -> None:
        layer = plastic.network.layers[0]
        for trial, output, sign, peak in self.objective.corrections(plastic.network, record, batch.targets):
            kernels, weights = (
                kernels_at(peak, *batch.shown.spikes(trial), layer.delays, self),
                layer.weights[output],
            )
            distance = sign * batch.rates[0] * batch.importance[trial]
            weights += distance * direction(kernels, self) * caputo_factor(weights[None], self.alpha)[0]


def decays_of(network: Network) -> tuple[float, float]:
    kernel, dt = network.layers[0].kernel, network.grid.dt
    return math.exp(-dt / kernel.tau_m), math.exp(-dt / kernel.tau_s)


def correction(v: Array, fired: NDArray[np.int32], wanted: int, decay: float) -> tuple[float, Peak]:
    """Which peak to move, and by what share of a step: up if that is positive."""
    missed, weakest = highest_miss(v, fired), weakest_spike(v, fired, decay)
    if len(fired) != wanted:
        return (1.0, missed) if len(fired) < wanted else (-1.0, weakest)
    below, above = THRESHOLD - missed.height, weakest.height - THRESHOLD
    if min(below, above) >= MARGIN:
        return 0.0, missed
    return (-MARGIN_STEP, missed) if below < above else (MARGIN_STEP, weakest)


def highest_miss(v: Array, fired: NDArray[np.int32]) -> Peak:
    """The highest peak under the threshold; the first, if several are as high."""
    inner = v[1:-1]
    steps = 1 + np.flatnonzero((inner > v[:-2]) & (inner >= v[2:]) & (inner < THRESHOLD))
    if not len(steps):
        return Peak(-math.inf, NO_STEP, NO_STEP)
    step = int(steps[v[steps].argmax()])
    return Peak(v[step], step, int(fired[fired < step].max(initial=NO_STEP)))


def weakest_spike(v: Array, fired: NDArray[np.int32], decay: float) -> Peak:
    """The spike whose potential would have risen least, had the neuron not been reset."""
    weakest = Peak(math.inf, NO_STEP, NO_STEP)
    bounds = [NO_STEP, *fired.tolist(), len(v) - 1]
    for previous, spike, following in zip(bounds, bounds[1:], bounds[2:], strict=False):
        # A reset takes v[spike] off the potential, and that debt fades with τm.
        debts = np.cumprod([v[spike], *[decay] * (following - spike)])
        free = np.append(v[spike], v[spike + 1 : following + 1] + debts[1:])
        above = free[np.logical_and.accumulate(free >= THRESHOLD)]
        if len(above) and above.max() < weakest.height:
            weakest = Peak(above.max(), spike + int(above.argmax()), previous)
    return weakest


def kernels_at(
    peak: Peak,
    indices: NDArray[np.int32],
    steps: NDArray[np.int32],
    delays: NDArray[np.int64],
    rule: CountingRule,
) -> Array:
    """Equation 4 with resets: the slope of the peak's height in each weight, of shape (inputs, delays).

    What a spike had added to the potential is lost at a reset. What is left of its current starts anew.
    """
    kernels = np.zeros((len(rule.activity), len(delays)))
    for tap, delay in enumerate(delays):
        arrivals = steps + delay
        recent = (arrivals < peak.step) & (peak.step - arrivals < len(rule.kernel))
        starts = np.maximum(arrivals[recent], peak.reset)
        shares = rule.kernel[peak.step - starts] * rule.decays[1] ** (starts - arrivals[recent])
        kernels[:, tap] = np.bincount(indices[recent], shares, len(kernels))
    return kernels


def direction(kernels: Array, rule: CountingRule) -> Array:
    """A change of the weights that raises the peak by about 1, and the other moments little."""
    activity, scales, taps = rule.activity[:, None], rule.scales[:, None], kernels.shape[1]
    common = (scales * activity * kernels).sum() / ((scales * activity**2).sum() * taps)
    step = scales * (kernels - CENTRING * common * activity)
    return step / max((step * kernels).sum(), rule.usual_reach * taps)

"""What it means for two results of one trial to agree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.dynamics import THRESHOLD, Trials
from brian_caputron.core.grid import NO_STEP
from brian_caputron.core.rule import Rule

ROUNDING = 1e-12  # potentials this close may fall on either side of a comparison
TOLERANCE = 1e-9  # peaks and weights this close, relative to their size, are the same


@dataclass(frozen=True)
class TrialResult:
    """One trial: a value for each output, and the weights after the update."""

    spike_steps: NDArray[np.int32]
    peak_steps: NDArray[np.int32]
    peaks: NDArray[np.float64]
    weights: NDArray[np.float64]

    @classmethod
    def of(cls, trials: Trials, weights: NDArray[np.float64]) -> "TrialResult":
        return cls(trials.spike_steps[0], trials.peak_steps[0], trials.peaks[0], weights)


@dataclass(frozen=True)
class Difference:
    trial: int
    sample: int
    neuron: int
    quantity: str
    values: tuple[float, float]
    layer: str | None = None
    step: int | None = None

    def __str__(self) -> str:
        layer = "" if self.layer is None else f"{self.layer}, "
        step = "" if self.step is None else f", step {self.step}"
        return (
            f"trial {self.trial} (sample {self.sample}), {layer}neuron {self.neuron}{step}: "
            f"{self.quantity} {self.values[0]:.12g} against {self.values[1]:.12g}"
        )


def first_difference(first: TrialResult, second: TrialResult, trial: int, sample: int) -> Difference | None:
    for quantity, one, other, differs in (
        ("spike step", first.spike_steps, second.spike_steps, first.spike_steps != second.spike_steps),
        ("peak step", first.peak_steps, second.peak_steps, first.peak_steps != second.peak_steps),
        ("peak", first.peaks, second.peaks, differ(first.peaks, second.peaks, THRESHOLD)),
        ("weight", first.weights, second.weights, differ(first.weights, second.weights, 0.0)),
    ):
        if differs.any():
            where = np.unravel_index(differs.argmax(), differs.shape)
            return Difference(
                trial, sample, int(where[0]), quantity, (float(one[where]), float(other[where]))
            )
    return None


def hangs_on_rounding(
    first: TrialResult, second: TrialResult, traces: NDArray[np.float64], rule: Rule, target: int
) -> bool:
    """Whether the two parted at a comparison so close that either outcome is right.

    ``traces`` are one side's potentials, of shape (outputs, steps). A close call elsewhere in the trial
    excuses nothing.
    """
    outputs, steps = np.arange(len(traces)), traces.shape[1]
    slack = ROUNDING * max(1.0, float(abs(traces).max()))
    if (first.spike_steps != second.spike_steps).any():
        one, other = (
            np.where(side.spike_steps == NO_STEP, steps, side.spike_steps) for side in (first, second)
        )
        parted = np.where(one != other, np.minimum(one, other), steps)
        at_fault = parted == parted.min()
        return bool((abs(traces[at_fault, parted.min()] - THRESHOLD) <= slack).all())
    if differ(first.peaks, second.peaks, THRESHOLD).any():
        return False
    if (first.peak_steps != second.peak_steps).any():
        heights = [
            np.where(s.peak_steps == NO_STEP, 0, traces[outputs, s.peak_steps]) for s in (first, second)
        ]
        return bool((abs(heights[0] - heights[1]) <= slack).all())
    # Equal peaks can still get different signs: at the edge of the margin, or between neurons of one class.
    signs_differ = rule.signs(first.peaks, target) != rule.signs(second.peaks, target)
    changed = differ(first.weights, second.weights, 0.0).any(axis=1)
    return bool(signs_differ[changed].all() and (abs(first.peaks - second.peaks) <= slack).all())


def differ(one: NDArray[np.float64], other: NDArray[np.float64], least_size: float) -> NDArray[np.bool_]:
    return ~(abs(one - other) <= TOLERANCE * max(least_size, float(abs(one).max())))  # NaN differs too

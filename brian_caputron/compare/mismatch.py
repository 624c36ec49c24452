"""Where a simulator's answer to one case first departs from the expected one."""

from dataclasses import dataclass

import numpy as np

from brian_caputron.compare.differences import ROUNDING, TOLERANCE
from brian_caputron.compare.trials import Answer, AnyCase, Case, Expected, LayeredCase
from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.core.grid import NO_STEP
from brian_caputron.core.kernel import Kernel


@dataclass(frozen=True)
class Precision:
    """Values within ``tolerance`` are the same, and a comparison within ``rounding`` may go either way."""

    tolerance: float = TOLERANCE
    rounding: float = ROUNDING


@dataclass(frozen=True)
class Mismatch:
    """For an update, ``step`` is that of the peak. It is ``borderline`` if it hangs on rounding."""

    neuron: int
    step: int
    quantity: str
    recorded: float
    expected: float
    borderline: bool = False

    def __str__(self) -> str:
        is_step = self.quantity == "spike step"
        recorded, expected = (
            "none" if is_step and value == NO_STEP else f"{value + 0.0:.12g}"
            for value in (self.recorded, self.expected)
        )
        step = "no peak" if self.step == NO_STEP and self.quantity != "spikes" else f"step {self.step}"
        return f"neuron {self.neuron}, {step}: {self.quantity} {recorded}, expected {expected}"


def first_mismatch(case: AnyCase, given: Answer, expected: Expected, precision: Precision) -> Mismatch | None:
    """The earliest in time: a potential, then a spike in the same step, and the update last."""
    size = max(THRESHOLD, float(abs(expected.traces[:, : expected.last_step + 1]).max()))
    tolerance, slack = precision.tolerance * size, precision.rounding * size
    if isinstance(case, LayeredCase):
        in_spikes = _in_layered_spikes(case, given, expected, slack)
    else:
        in_spikes = _in_first_spikes(case, given, expected, slack)
    last_step = expected.last_step if in_spikes is None else min(in_spikes.step, expected.last_step)
    mismatch = _in_traces(given, expected, last_step, tolerance) or in_spikes
    if mismatch is None and isinstance(case, Case):
        return _in_update(case, given, expected, precision.tolerance, slack)
    return mismatch


def _in_traces(given: Answer, expected: Expected, last_step: int, tolerance: float) -> Mismatch | None:
    if given.traces is None:
        return None
    width = min(last_step + 1, given.traces.shape[1])
    differs = ~(abs(given.traces[:, :width] - expected.traces[:, :width]) <= tolerance)
    if not differs.any():
        return None
    step, neuron = np.argwhere(differs.T)[0].tolist()
    return Mismatch(neuron, step, "potential", given.traces[neuron, step], expected.traces[neuron, step])


def _in_first_spikes(case: Case, given: Answer, expected: Expected, slack: float) -> Mismatch | None:
    never = np.iinfo(np.int64).max
    theirs, ours = (
        np.where(side.spike_steps == NO_STEP, never, side.spike_steps) for side in (given, expected)
    )
    parted = np.where(theirs != ours, np.minimum(theirs, ours), never)
    parting = int(parted.min())
    if parting == never:
        return None
    close = {
        neuron: _spike_is_close(case.dynamics.kernel, case.grid.dt, given, expected, neuron, parting, slack)
        for neuron in np.flatnonzero(parted == parting).tolist()
    }
    neuron = min(close, key=close.__getitem__)
    values = int(given.spike_steps[neuron]), int(expected.spike_steps[neuron])
    return Mismatch(neuron, parting, "spike step", *values, borderline=close[neuron])


def _in_layered_spikes(case: LayeredCase, given: Answer, expected: Expected, slack: float) -> Mismatch | None:
    counts = np.zeros((2, case.grid.steps + 2, len(expected.traces)), dtype=np.int64)  # from step −1 on
    for own, side in zip(counts, (given, expected), strict=True):
        assert side.spike_indices is not None
        np.add.at(own, (side.spike_steps + 1, side.spike_indices), 1)
    differs = counts[0] != counts[1]
    if not differs.any():
        return None
    row, layers = int(differs.any(axis=1).argmax()), case.network.layers
    close = {}
    for neuron in np.flatnonzero(differs[row]).tolist():
        kernel = layers[case.layer_of(neuron)].kernel
        close[neuron] = _spike_is_close(kernel, case.grid.dt, given, expected, neuron, row - 1, slack)
    neuron = min(close, key=close.__getitem__)
    recorded, right = counts[:, row, neuron].tolist()
    return Mismatch(neuron, row - 1, "spikes", recorded, right, borderline=close[neuron])


def _in_update(
    case: Case, given: Answer, expected: Expected, tolerance: float, slack: float
) -> Mismatch | None:
    if given.update is None or expected.update is None:
        return None
    weight = max(float(abs(case.weights).max()), float(abs(expected.update).max()))
    differs = ~(abs(given.update - expected.update) <= tolerance * weight)
    close = {
        neuron: _update_is_close(case, expected, neuron, slack)
        for neuron in np.flatnonzero(differs.any(axis=1)).tolist()
    }
    if not close:
        return None
    neuron = min(close, key=close.__getitem__)
    index, step = int(differs[neuron].argmax()), int(expected.peak_steps[neuron])
    values = given.update[neuron, index], expected.update[neuron, index]
    return Mismatch(neuron, step, f"update of weight {index}", *values, borderline=close[neuron])


def _spike_is_close(
    kernel: Kernel, dt: float, given: Answer, expected: Expected, neuron: int, step: int, slack: float
) -> bool:
    """Whether V was within rounding of the threshold, and not known to be exactly on it."""
    if not 0 <= step <= expected.last_step or abs(expected.traces[neuron, step] - THRESHOLD) > slack:
        return False
    if given.traces is not None and step < given.traces.shape[1]:
        fired, potential = step in given.spikes_of(neuron), given.traces[neuron, step]
        if (potential >= THRESHOLD) == fired:
            return True
    only_adds = np.exp(-dt / kernel.tau_m) == 1 and np.exp(-dt / kernel.tau_s) == 0
    return not (only_adds and expected.traces[neuron, step] == THRESHOLD)


def _update_is_close(case: Case, expected: Expected, neuron: int, slack: float) -> bool:
    """Whether the peak was within rounding of another step's V, of a classmate's peak or of the margin."""
    assert case.lesson is not None
    rule, potentials = case.lesson.rule, expected.traces[:, : expected.last_step + 1]
    peaks, first = potentials.max(axis=1), neuron - neuron % rule.neurons_per_class
    rivals = np.concatenate(
        [
            np.delete(potentials[neuron], potentials[neuron].argmax()),
            np.delete(peaks[first : first + rule.neurons_per_class], neuron - first),
            [THRESHOLD - rule.margin, THRESHOLD + rule.margin] if rule.margin else [],
        ]
    )
    return bool(peaks[neuron] > 0 and (abs(rivals - peaks[neuron]) <= slack).any())

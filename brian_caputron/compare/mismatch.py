"""Where a simulator's answer to one case first departs from the expected one."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from brian_caputron.compare.differences import ROUNDING, TOLERANCE
from brian_caputron.compare.trials import Answer, Case, Expected
from brian_caputron.core.grid import NO_STEP
from brian_caputron.model.network import THRESHOLD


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


class Judged(NamedTuple):
    sample: int
    mismatch: Mismatch | None
    case: Case
    given: Answer
    expected: Expected

    @property
    def fails_in(self) -> str | None:
        """``"potential"``, ``"spike"``, ``"update"`` or None."""
        if self.mismatch is None or self.mismatch.borderline:
            return None
        return self.mismatch.quantity.split()[0].removesuffix("s")

    @property
    def layer(self) -> int:
        return 0 if self.mismatch is None else self.case.layer_of(self.mismatch.neuron)

    @property
    def place(self) -> str:
        return f"sample {self.sample}" + (f", layer {self.layer}" if self.case.is_layered else "")


class Finding(NamedTuple):
    stage: str
    cause: str
    explanation: str


def first_mismatch(case: Case, given: Answer, expected: Expected, precision: Precision) -> Mismatch | None:
    """The earliest in time: a potential, then a spike in the same step, and the update last."""
    size = max(THRESHOLD, float(abs(expected.traces[:, : expected.last_step + 1]).max()))
    tolerance, slack = precision.tolerance * size, precision.rounding * size
    in_spikes = _in_spikes(case, given, expected, slack)
    last_step = expected.last_step if in_spikes is None else min(in_spikes.step, expected.last_step)
    mismatch = _in_traces(given, expected, last_step, tolerance) or in_spikes
    return mismatch or _in_update(case, given, expected, precision.tolerance, slack)


def _in_traces(given: Answer, expected: Expected, last_step: int, tolerance: float) -> Mismatch | None:
    if given.traces is None:
        return None
    width = min(last_step + 1, given.traces.shape[1])
    differs = ~(abs(given.traces[:, :width] - expected.traces[:, :width]) <= tolerance)
    if not differs.any():
        return None
    step, neuron = np.argwhere(differs.T)[0].tolist()
    return Mismatch(neuron, step, "potential", given.traces[neuron, step], expected.traces[neuron, step])


def _in_spikes(case: Case, given: Answer, expected: Expected, slack: float) -> Mismatch | None:
    theirs, ours = (Counter(side.events()) for side in (given, expected))
    differing = sorted((theirs - ours) + (ours - theirs))
    if not differing:
        return None
    step = differing[0][0]
    close = {n: _spike_is_close(case, given, expected, n, step, slack) for k, n in differing if k == step}
    neuron = min(close, key=close.__getitem__)
    if case.is_layered:
        return Mismatch(neuron, step, "spikes", theirs[step, neuron], ours[step, neuron], close[neuron])
    values = int(given.spike_steps[neuron]), int(expected.spike_steps[neuron])
    return Mismatch(neuron, step, "spike step", *values, borderline=close[neuron])


def _in_update(
    case: Case, given: Answer, expected: Expected, tolerance: float, slack: float
) -> Mismatch | None:
    """In the highest layer that differs, since the update is carried down from the outputs."""
    if given.update is None or expected.update is None:
        return None
    excused = None
    for position, layer in reversed(list(enumerate(case.network.layers))):
        first, last = case.first_neurons[position : position + 2].tolist()
        neurons = range(first, last, layer.n_neurons // len(layer.weights))
        theirs, ours = (np.array([update[n] for n in neurons]) for update in (given.update, expected.update))
        differs = ~(abs(theirs - ours) <= tolerance * max(abs(layer.weights).max(), abs(ours).max()))
        for row in np.flatnonzero(differs.any(axis=1)).tolist():
            neuron, index = neurons[row], int(differs[row].argmax())
            values = f"update of weight {index}", theirs[row, index], ours[row, index]
            is_close = _update_is_close(case, expected, neuron, slack)
            mismatch = Mismatch(neuron, int(expected.peak_steps[neuron]), *values, borderline=is_close)
            if not is_close:
                return mismatch
            excused = excused or mismatch
    return excused


def _spike_is_close(
    case: Case, given: Answer, expected: Expected, neuron: int, step: int, slack: float
) -> bool:
    """Whether V was within rounding of the threshold, and not known to be exactly on it."""
    if not 0 <= step <= expected.last_step or abs(expected.traces[neuron, step] - THRESHOLD) > slack:
        return False
    if given.traces is not None and step < given.traces.shape[1]:
        fired, potential = step in given.spikes_of(neuron), given.traces[neuron, step]
        if (potential >= THRESHOLD) == fired:
            return True
    kernel, dt = case.network.layers[case.layer_of(neuron)].kernel, case.grid.dt
    only_adds = np.exp(-dt / kernel.tau_m) == 1 and np.exp(-dt / kernel.tau_s) == 0
    return not (only_adds and expected.traces[neuron, step] == THRESHOLD)


def _update_is_close(case: Case, expected: Expected, neuron: int, slack: float) -> bool:
    """Whether the peak was within rounding of another step's V, of a classmate's peak or of the margin."""
    assert case.lesson is not None
    if case.is_layered:  # each output's peak reaches every layer
        outputs = expected.traces[case.first_neurons[-2] :]
        gaps = outputs.max(axis=1, keepdims=True) - outputs
        return bool(((gaps > 0) & (gaps <= slack)).any())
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

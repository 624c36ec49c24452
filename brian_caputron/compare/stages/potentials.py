"""What a record's traces say of its input, decay and reset."""

from collections.abc import Callable
from dataclasses import astuple, replace
from itertools import chain

import numpy as np
from scipy.optimize import least_squares

from brian_caputron.compare.mismatch import Finding, Judged
from brian_caputron.compare.sheet import Sheet
from brian_caputron.compare.trials import Floats
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import THRESHOLD

MOST_FITS, LEAST_VALUES = 12, 6  # fewer values would fit any three constants
_DECAYS = (
    "{} a step multiplies a by {:.6g} and b by {:.6g}, where exp(−dt/τ) is {:.6g} and {:.6g}: "
    "as if τ were {:.5g} and {:.5g} ms, not {:.5g} and {:.5g}."
)

# Names for what has been measured. They are also all that a record without traces can be tried on.
FORMULAS: dict[tuple[str, str], Callable[[Sheet], Sheet]] = {
    ("decay", "forward Euler"): lambda sheet: replace(sheet, decays=1 - sheet.rates),
    ("decay", "backward Euler"): lambda sheet: replace(sheet, decays=1 / (1 + sheet.rates)),
    ("input", "ignored v0"): lambda sheet: replace(sheet, v0=1.0),
    ("input", "normalised kernel"): lambda sheet: replace(
        sheet, v0=Kernel.normalized(*1 / sheet.rates[:, 0]).v0
    ),
}


class _Rise:
    """The recorded potentials before any spike can have acted on them."""

    def __init__(self, trial: Judged, tolerance: float) -> None:
        assert trial.given.traces is not None
        self.trial, self.sheet = trial, Sheet.of(trial.case, trial.given, trial.layer)
        self.traces, ends = trial.given.traces[self.sheet.neurons], self.sheet.first_spikes(trial.given)
        ends = ends if trial.case.is_layered else np.minimum(ends, ends.min())
        self.counts = np.arange(self.traces.shape[1]) < ends[:, None]
        self.tolerance = tolerance * max(THRESHOLD, abs(trial.expected.traces).max())

    def errors(self, sheet: Sheet) -> Floats:
        return (sheet.potentials()[:, : self.traces.shape[1]] - self.traces)[self.counts]

    def fits(self, sheet: Sheet) -> bool:
        return bool((abs(self.errors(sheet)) <= self.tolerance).all())

    def measured(self) -> Sheet | None:
        """With the lag and V₀ that give these potentials, and other decays only if it takes them."""
        recorded, right = (
            (abs(v - self.sheet.layer.neuron_bias[:, None]) > self.tolerance).any(axis=0).argmax()
            for v in (self.traces, self.sheet.potentials())
        )
        moved = replace(self.sheet, lag=int(recorded - right))
        if self.fits(moved) or not np.isfinite(self.errors(moved)).all():
            return moved if self.fits(moved) else None

        def changed(x: Floats) -> Sheet:
            """From V₀, and the first neuron's decays. The others keep their time scales."""
            decays = x[1:, None] ** (moved.rates / moved.rates[:, :1]) if len(x) > 1 else moved.decays
            return replace(moved, v0=x[0], decays=decays)

        starts = ([moved.v0], [moved.v0, *moved.decays[:, 0]])
        found = (changed(least_squares(lambda x: self.errors(changed(x)), x, method="lm").x) for x in starts)
        named = (formula(moved) for formula in FORMULAS.values())  # Euler's error differs with the time scale
        return next(filter(self.fits, chain(found, named)), None)


def in_potentials(failed: list[Judged], trials: list[Judged], tolerance: float) -> Finding:
    rises = [rise for trial in failed if not (rise := _Rise(trial, tolerance)).fits(rise.sheet)]
    rich = [rise for rise in rises if len(np.unique(rise.traces[rise.counts])) >= LEAST_VALUES]
    rich = rich[:: 1 + len(rich) // MOST_FITS]
    fitted = {rise: sheet for rise in rich if (sheet := rise.measured()) is not None}
    if len(fitted) <= 0.75 * len(rich) or len({sheet.lag for sheet in fitted.values()}) > 1:
        return _at_first_difference(rises[0].trial if rises else failed[0], tolerance)
    decayed = [rise for rise, sheet in fitted.items() if (sheet.decays != rise.sheet.decays).any()]
    shown = (decayed or list(fitted))[0]
    found, right, where = fitted[shown], shown.sheet, f"In {shown.trial.place},"
    if found.lag:
        text = f"{where} V follows its input {steps_off(found.lag)}. A spike at step k first shows at k + 1."
        return Finding("input", "off-by-one step" if abs(found.lag) == 1 else "wrong delay", text)
    stage, text = "input", f"{where} each weight arrives times {found.v0:.6g}, where v0 is {right.v0:.6g}."
    if decayed:
        decays = np.r_[found.decays[:, 0], right.decays[:, 0]]
        stage, text = "decay", _DECAYS.format(where, *decays, *-shown.trial.case.grid.dt / np.log(decays))
    for (of_stage, name), formula in FORMULAS.items():
        fitting = (rise.fits(formula(rise.sheet)) or rise.fits(formula(own)) for rise, own in fitted.items())
        if of_stage == stage and all(fitting):
            return Finding(stage, name, text)
    return Finding(stage, "wrong decay" if decayed else "scaled input", text)


def steps_off(lag: int) -> str:
    return f"{abs(lag)} step{'s' * (abs(lag) != 1)} {'late' if lag > 0 else 'early'}"


def _at_first_difference(trial: Judged, tolerance: float) -> Finding:
    """All was right until the step before, so the difference says what happened in that step."""
    assert trial.mismatch is not None
    neuron, step, _, recorded, right, _ = astuple(trial.mismatch)
    sheet, spikes = Sheet.of(trial.case, trial.given, trial.layer), trial.given.spikes_of(neuron)
    where = f"In {trial.place}, neuron {neuron}"
    values = f"{where}'s V is {recorded:.6g} in step {step}, not {right:.6g}"
    if not np.isfinite(recorded):
        return Finding("decay", "not a number", f"{values}.")
    if step in spikes and recorded < THRESHOLD <= right:
        return Finding("reset", "V after the reset", f"{values}, and it fires. Record V before the reset.")
    if step == 0:
        return Finding("input", "wrong start", f"{values}. A trial starts at the bias, or else at 0.")
    sent, has_fired = sheet.inflow[neuron - sheet.neurons.start, step - 1], (spikes < step).any()
    slow, fast = sheet.decays[:, neuron - sheet.neurons.start]
    due = 0.0 if sheet.layer.shunting and (spikes < step - 1).any() else sent
    heard = np.round(due + (recorded - right) / (sheet.v0 * (slow - fast)), 8) + 0
    arrival = f"{where} gets weights of {heard:.6g} in step {step - 1}, where {due:.6g} should arrive."
    if has_fired and not trial.case.is_layered and abs(heard + due - sent) < tolerance**0.5:
        return Finding("input", "wrong shunting", f"{arrival} It fired in step {spikes[0]}.")
    if step - 1 in spikes:
        lost = (right - recorded) / slow
        change = f"{abs(lost):.6g} {'more' if lost > 0 else 'less'} from a than {sheet.layer.reset!r} does"
        return Finding("reset", "wrong reset", f"{values}: as if its spike took {change}.")
    if not (has_fired or trial.case.is_layered) and sheet.first_spikes(trial.given).min() < step:
        return Finding("winner", "wrong winner", f"{values}, after another output has fired.")
    return Finding("input", "wrong input", arrival)

"""Takes the stages in their order, at the precision that the record's numbers have."""

from collections.abc import Iterable

import numpy as np

from brian_caputron.compare.mismatch import Finding, Judged, Precision, first_mismatch
from brian_caputron.compare.stages.omissions import omission
from brian_caputron.compare.stages.potentials import in_potentials
from brian_caputron.compare.stages.spikes import in_spikes
from brian_caputron.compare.stages.updates import in_updates
from brian_caputron.compare.trials import Answer

FLOAT32 = Finding("precision", "float32 rounding", "Single precision is enough to explain every difference.")
FEW_DIGITS = Finding("precision", "too few digits", 'The numbers were rounded. Print them with "%.17g".')


@np.errstate(all="ignore")  # a record may hold NaN, and a decay that is tried may blow up
def diagnose(trials: list[Judged]) -> Finding:
    bound = 1e-7 * max(100, *(trial.case.grid.steps for trial in trials))  # float32 loses 6e-8 in a step
    coarse, shown = Precision(bound, bound), _coarseness(trial.given for trial in trials)
    roughly = [t._replace(mismatch=first_mismatch(t.case, t.given, t.expected, coarse)) for t in trials]
    if shown and not any(trial.fails_in for trial in roughly):
        return shown
    trials, tolerance = (roughly, bound) if shown else (trials, Precision().tolerance)
    stages = {"potential": in_potentials, "spike": in_spikes, "update": in_updates}
    first = next(name for name in stages if any(trial.fails_in == name for trial in trials))
    failed = [trial for trial in trials if trial.fails_in == first]
    if first != "update" and (omitted := omission(failed, coarse if shown else Precision())):
        return omitted
    finding = stages[first](failed, trials, tolerance)
    if not any(trial.fails_in for trial in roughly):
        hint = "No difference is larger than single precision makes it: is any number held in float32?"
        return finding._replace(explanation=f"{finding.explanation} {hint}")
    return finding


def _coarseness(answers: Iterable[Answer]) -> Finding | None:
    """Which loss of precision the recorded numbers show. Full doubles rule out both."""
    kept = [answer.update if answer.traces is None else answer.traces for answer in answers]
    values = np.concatenate([[], *(row for rows in kept if rows is not None for row in rows)])
    values = values[(abs(values) > 1e-30) & (abs(values) < 1e30)]
    values = values[:: 1 + len(values) // 1000].tolist()
    if values and all(_has_digits(value, 6) for value in values):
        return FEW_DIGITS
    # A float32 arrives with all its digits, with nine, or with the fewest that identify it.
    singles = ((value, np.float32(value)) for value in values)
    if all(abs(1 - float(one) / value) <= 6e-9 or value == float(str(one)) for value, one in singles):
        return FLOAT32
    return FEW_DIGITS if all(_has_digits(value, 9) for value in values) else None


def _has_digits(value: float, digits: int) -> bool:
    return value in (float(f"{value:.{digits}e}"), round(value, digits))

"""Finds the cause of a difference. A known fault fits only if making it reproduces the whole record."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import numpy as np

from brian_caputron.compare import known_faults
from brian_caputron.compare.known_faults import FACTOR, FEW_DIGITS, FLOAT32, Fault
from brian_caputron.compare.layered_replay import replay_layers
from brian_caputron.compare.mismatch import Precision, first_mismatch
from brian_caputron.compare.replay import replay
from brian_caputron.compare.trials import Answer, AnyCase, Case, Expected, LayeredCase
from brian_caputron.compare.variant import Variant

UNKNOWN = "unknown"
MOST_AT_ONCE = 2
LEAST_TO_SHOW_A_FACTOR = 3  # updated weights; any one number is some factor times another

Judged = list[tuple[AnyCase, Answer]]


def diagnose(failed: Judged, others: Judged) -> tuple[str, str]:
    """The name and the explanation of the fewest faults that fit."""
    trials = sorted(failed, key=lambda trial: trial[0].size) + others  # most faults fall at the first
    coarse, kinds = _coarseness(answer for _, answer in trials), {type(case) for case, _ in failed}
    candidates = (
        *known_faults.IN_ANY_TRIAL,
        *(known_faults.IN_THE_CLASSIFIER if Case in kinds else ()),
        *(known_faults.IN_LAYERS if LayeredCase in kinds else ()),
    )
    faults = [fault for fault in candidates if fault.changes.get("coarse", coarse) == coarse]
    faults.sort(key=lambda fault: known_faults.NAMES.index(fault.name))
    for count in range(1, MOST_AT_ONCE + 1):
        choices = [chosen for chosen in combinations(faults, count) if _are_distinct(chosen)]
        # A free factor fits whatever scales the update, so it is named only if nothing more exact does.
        exact = [chosen for chosen in choices if all(fault.name != FACTOR for fault in chosen)]
        free = [chosen for chosen in choices if any(fault.name == FACTOR for fault in chosen)]
        if fitting := _fitting(exact, trials) or _fitting(free, trials):
            return ", or ".join(fitting), " Or: ".join(fitting.values())
    return UNKNOWN, "No known fault, and no pair of them, reproduces this record."


def simulate(case: AnyCase, variant: Variant) -> Expected:
    """One trial, with the mistakes of ``variant``."""
    with np.errstate(all="ignore"):  # forward Euler can blow up
        return replay(case, variant) if isinstance(case, Case) else replay_layers(case, variant)


def _are_distinct(faults: tuple[Fault, ...]) -> bool:
    return len({fault.name for fault in faults}) == len(faults)


def _fitting(choices: list[tuple[Fault, ...]], trials: Judged) -> dict[str, str]:
    """The explanation of each cause that fits."""
    fitting: dict[str, str] = {}
    for chosen in choices:
        cause, variant = " and ".join(fault.name for fault in chosen), _variant_of(chosen)
        if variant.update_factor is None:
            variant = replace(variant, update_factor=_factor(variant, trials))
        if cause not in fitting and _fits(variant, trials):
            fitting[cause] = " ".join(fault.explanation for fault in chosen).format(
                factor=variant.update_factor
            )
    return fitting


def _variant_of(faults: tuple[Fault, ...]) -> Variant:
    changes = {name: value for fault in faults for name, value in fault.changes.items()}
    fixed = tuple(setting for fault in faults for setting in fault.changes.get("fixed", ()))
    return replace(Variant(**changes), fixed=fixed)


def _factor(variant: Variant, trials: Judged) -> float:
    """The recorded update over this variant's, at the largest of the first few."""
    pairs = np.empty((2, 0))
    for case, answer in trials:
        if answer.update is not None and (update := simulate(case, variant).update) is not None:
            pairs = np.hstack([pairs, [answer.update[update != 0], update[update != 0]]])
            if pairs.shape[1] >= LEAST_TO_SHOW_A_FACTOR:
                recorded, expected = pairs[:, abs(pairs[1]).argmax()].tolist()
                return recorded / expected
    return 1.0


def _fits(variant: Variant, trials: Judged) -> bool:
    for position, (case, answer) in enumerate(trials):
        bound = 1e-7 * max(case.grid.steps, 100)  # float32 loses up to 6e-8 in each step
        precision = Precision(bound, bound) if variant.coarse else Precision()
        expected = simulate(case, variant)
        with np.errstate(all="ignore"):
            mismatch = first_mismatch(case, answer, expected, precision)
        if not np.isfinite(expected.traces).all() or not (mismatch is None or mismatch.borderline):
            trials.insert(0, trials.pop(position))  # a trial that rules out one fault rules out most
            return False
    return True


def _coarseness(answers: Iterable[Answer]) -> str | None:
    """Which loss of precision the recorded numbers show. Full doubles rule out both."""
    kept = [answer.update if answer.traces is None else answer.traces for answer in answers]
    values = np.concatenate([[], *(array.ravel() for array in kept if array is not None)])
    values = values[(abs(values) > 1e-30) & (abs(values) < 1e30)]
    values = values[:: 1 + len(values) // 1000].tolist()
    if values and all(_has_digits(value, 6) for value in values):
        return FEW_DIGITS
    # A float32 arrives with all its digits, with nine, or with the fewest that identify it.
    singles = zip(values, np.float32(values), strict=True)  # type: ignore[call-overload]
    if all(
        abs(value - float(one)) <= 6e-9 * abs(value) or value == float(str(one)) for value, one in singles
    ):
        return FLOAT32
    return FEW_DIGITS if all(_has_digits(value, 9) for value in values) else None


def _has_digits(value: float, digits: int) -> bool:
    return value in (float(f"{value:.{digits}e}"), round(value, digits))

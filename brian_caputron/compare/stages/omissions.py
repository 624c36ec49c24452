"""Whether a record is the right answer to its cases without their loops, time scales, drive or depression."""

from dataclasses import replace
from itertools import combinations
from typing import Any

from brian_caputron.compare.layer_record import LATER_PARAMETERS
from brian_caputron.compare.layered_cases import LATER_FEATURES, features_of
from brian_caputron.compare.mismatch import Finding, Judged, Precision, first_mismatch
from brian_caputron.compare.reference import expected_of


def omission(failed: list[Judged], precision: Precision) -> Finding | None:
    """The fewest such fields whose absence explains every trial that ``failed``."""
    present = set().union(*(features_of(trial.case.network) for trial in failed))
    used = [name for name in LATER_FEATURES if name in present]
    for names in (own for count in range(len(used)) for own in combinations(used, count + 1)):
        if all(_agrees_without(trial, names, precision) for trial in failed):
            stage, listed = "decay" if names == ("time_scales",) else "input", " and ".join(names)
            return Finding(
                stage, f"ignored {listed}", f"These are the right answers to cases without {listed}."
            )
    return None


def _agrees_without(trial: Judged, names: tuple[str, ...], precision: Precision) -> bool:
    network = trial.case.network
    absent: dict[str, Any] = {name: None for name in names if name in LATER_PARAMETERS}
    layers = tuple(replace(layer, **absent) for layer in network.layers)
    network = replace(
        network, layers=layers, depression=None if "depression" in names else network.depression
    )
    case = replace(trial.case, network=network)
    mismatch = first_mismatch(case, trial.given, expected_of(case), precision)
    return mismatch is None or mismatch.borderline

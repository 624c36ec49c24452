"""A report's numbers as plain values and as a data frame."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from brian_caputron.decoding.estimates import Estimate

if TYPE_CHECKING:
    import pandas as pd

    from brian_caputron.decoding.report import DecodingReport

FIELDS = """accuracy interval balanced_accuracy balanced_interval chance p_value permutations count_accuracy
window_accuracy windows classes confusion names models stand_in_agrees times generalisation unit_numbers
conditions"""
CURVES = ("time_course", "moving_course", "importance", "unit_curve", "across_conditions")


def as_dict(report: DecodingReport) -> dict[str, Any]:
    found = {name: getattr(report, name) for name in FIELDS.split()}
    for name in CURVES:
        curve = getattr(report.stand_in, name)
        found[name], found[f"{name}_interval"] = (
            (None, None) if curve is None else (curve[0], np.array(curve[1:]))
        )
    return {name: as_plain(value) for name, value in found.items()}


def as_frame(report: DecodingReport, rivals: Estimate) -> pd.DataFrame:
    import pandas as pd

    linear, times = report.stand_in, report.times
    parts = [
        rows("accuracy", "model", (report.accuracy, *report.interval)),
        rows("balanced_accuracy", "model", (report.balanced_accuracy, *report.balanced_interval)),
        rows("p_value", "model", [report.p_value]),
        rows("chance", "largest class", [report.chance]),
        rows("count_accuracy", "counts", np.array(rivals)[:, 0]),
        rows("window_accuracy", "counts", np.array(rivals)[:, 1]),
        rows("time_course", "stand-in", linear.time_course, time=times),
        rows("moving_course", "stand-in", linear.moving_course, time=times),
        rows("generalisation", "stand-in", [linear.generalisation], time=times, test_time=times),
        rows("importance", "stand-in", linear.importance, unit=report.names),
        rows("unit_curve", "stand-in", linear.unit_curve, units=linear.unit_numbers),
    ]
    if (names := report.conditions) is not None:
        axes = {"condition": names, "test_condition": names}
        parts.append(rows("across_conditions", "stand-in", linear.across_conditions, **axes))
    return pd.concat(parts, ignore_index=True)


def rows(measure: str, decoder: str, estimate: Any, **axes: Any) -> pd.DataFrame:
    """One for each place on the ``axes``. ``estimate`` holds the values, and may go on with low and high."""
    import pandas as pd

    places = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(False) if axes else {}
    numbers = dict(zip(Estimate._fields, map(np.ravel, estimate), strict=False))
    return pd.DataFrame({"measure": measure, "decoder": decoder, **numbers, **places})


def as_plain(value: object) -> object:
    """JSON has no NaN, and no labels but numbers and text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [as_plain(own) for own in value]
    if isinstance(value, float) and np.isnan(value):
        return None
    return value if isinstance(value, str | int | float | None) else str(value)

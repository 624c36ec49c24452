"""Which rows of a table of units or trials are meant: by conditions, and by marks for gaps and noise."""

import operator
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.intake.notation import MISSING_TEXT, TRUTHS, any_number, fold, shorten, some
from brian_caputron.io.sessions.session import column

_CONDITION = re.compile(r"\s*(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*?)\s*")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_VERDICT_NAME = re.compile(
    r"qual|group|label|curat|sort|status|noise|unit_?(type|class)|^(type|class)$", re.I
)
_NOISE = ("noise", "artifact", "artefact")


class UnitChoice:
    """``kept`` has the rows of the units that are no noise and meet the conditions. ``notes`` say why."""

    def __init__(self, units: pd.DataFrame, conditions: Sequence[str], notes: list[str]) -> None:
        self.kept, self._names, self._notes = np.arange(len(units)), units.index, notes
        self.leave_out(_noise(units, conditions), "that the file calls noise")
        for condition in conditions:
            self.leave_out(~meet(units, condition, "--units-where")[self.kept], f"that fail {condition}")

    def leave_out(self, which: NDArray[np.bool_], why: str) -> None:
        """``which`` has an entry for each unit that is still kept."""
        lost, self.kept = self._names[self.kept[which]], self.kept[~which]
        if len(lost):
            self._notes.append(f"Left out {len(lost):,} of {len(self._names):,} units {why}: {some(lost)}")
        if not len(self.kept):
            raise InputError(f"no unit is left after leaving out those {why}. Choose with --units-where.")


def meet(table: pd.DataFrame, condition: str, flag: str) -> NDArray[np.bool_]:
    if not (parts := _CONDITION.fullmatch(condition)):
        raise InputError(f"{flag} takes a condition such as area=CA1,CA3 or depth>200, not {condition!r}.")
    name, sign, wanted = parts.groups()
    values = column(table, name, flag)
    if sign in _ORDERS:
        if np.isnan(bound := as_number(wanted)):
            raise InputError(f"{flag} {condition!r} needs a number after {sign}.")
        met = _ORDERS[sign](as_numbers(values), bound)
    else:
        texts = [wanted] if among(values, [wanted]).any() else [own.strip() for own in wanted.split(",")]
        met = among(values, texts) == (sign != "!=")
    if not met.any():
        held = some(shorten(str(own)) for own in np.unique(values))
        raise InputError(f"no row meets {flag} {condition!r}. The column holds {held}.")
    return met


def _noise(units: pd.DataFrame, conditions: Sequence[str]) -> NDArray[np.bool_]:
    """The units that the file calls noise, in a column on which the user has set no condition."""
    chosen = {fold(parts[1]) for own in conditions if (parts := _CONDITION.fullmatch(own))}
    found = np.zeros(len(units), dtype=bool)
    for name in (own for own in units if _VERDICT_NAME.search(own) and fold(own) not in chosen):
        values = column(units, name, "")
        if re.fullmatch("(is_?)?noise", name, re.I):
            found |= among(values, ["1"])
        elif values.dtype.kind == "U":
            found |= np.isin(np.strings.lower(np.strings.strip(values)), _NOISE)
    return found


def are_missing(values: NDArray, marks: Sequence[str]) -> NDArray[np.bool_]:
    if values.dtype.kind == "U":
        return among(values, ["", *(marks or MISSING_TEXT)])
    return ~np.isfinite(values) | among(values, marks)


def among(values: NDArray, texts: Sequence[str]) -> NDArray[np.bool_]:
    """Numbers are compared at the column's precision, so -99.9 is found in float32."""
    numbers = as_numbers(values)
    found = np.isin(numbers, np.array(list(map(as_number, texts)), numbers.dtype))
    return found | np.isin(values, texts) if values.dtype.kind == "U" else found


def as_numbers(values: NDArray) -> NDArray[np.floating]:
    if values.dtype.kind != "U":
        return values if values.dtype.kind == "f" else values.astype(np.float64)
    texts, codes = np.unique(values, return_inverse=True)
    return np.array(list(map(as_number, texts.tolist())))[codes]


def as_number(text: str) -> float:
    """NaN for a word, and for a number with a unit: 5a is not 5b."""
    number, unit = TRUTHS.get(text.lower()) or any_number(text)
    return np.nan if unit else number

"""What every format of a recording is read into. Times are in seconds."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.intake.notation import fold, shorten, some

Times = NDArray[np.floating]
Intervals = NDArray[np.floating]
"""Of shape (intervals, 2): start and stop."""

# The columns of a table of trials that have a meaning, by NWB's names first
_ENDING = r"([\W_]?times?)?([\W_]*(in[\W_])?(s|sec|seconds|ms|us)\W*)?"
START, STOP, DURATION = (
    re.compile(rf"(t(rial)?[\W_]?)?({names}){_ENDING}", re.I)
    for names in ("start|timestamp|onset|time", "stop|end|offset", "duration")
)


@dataclass(frozen=True)
class Session:
    """``units`` and ``trials`` are indexed by name, and have the columns with one number or text a row.

    ``identity`` is the same for every copy of the recording. ``observed`` has the time in which a unit was
    recorded, where that is stated, and ``invalid`` the time that no trial may touch. ``table`` is the name of
    the trials, if they are another of the file's tables than its usual one.
    """

    form: str
    identity: str
    units: pd.DataFrame
    trains: list[Times]
    trials: pd.DataFrame
    observed: dict[int, Intervals] = field(default_factory=dict)
    invalid: Intervals = field(default_factory=lambda: np.empty((0, 2)))
    table: str | None = None


def column(table: pd.DataFrame, name: str, flag: str) -> NDArray:
    """Numbers, truth values or texts. ``id`` is the rows' names, unless a column is called so."""
    if name not in table and len(alike := [own for own in table if fold(own) == fold(name)]) == 1:
        name = alike[0]
    if name not in table and name != "id":
        listed = some(map(shorten, table), 30) or "'id'"
        raise InputError(f"{flag} {name!r} is no column with one number or text in each row. Give {listed}.")
    values = table.get(name, table.index)
    is_text = values.to_numpy().dtype.kind not in "biuf"
    return values.astype(object).fillna("").to_numpy(dtype=str) if is_text else values.to_numpy()


def named(table: pd.DataFrame, pattern: re.Pattern[str]) -> str | None:
    found = [name for name in table if pattern.fullmatch(name)]
    return next((name for name in found if name in ("start_time", "stop_time")), found[0] if found else None)

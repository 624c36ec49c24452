"""What every format of a signal is read into."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.intake.values import TURNS


class Series(NamedTuple):
    """``values`` has a column for each of the ``titles``, and NaN where it is unknown."""

    name: str
    times: NDArray[np.float64]
    values: NDArray[np.float64]
    titles: list[str]


def period_of(column: NDArray[np.float64]) -> float | None:
    """2π or 360, if the values fill that turn and jump from one end of it to the other."""
    known = column[~np.isnan(column)]
    for turn in TURNS.values() if len(known) > 1 else ():
        if 0.97 * turn < np.ptp(known) <= 1.001 * turn and abs(np.diff(known)).max() > 0.9 * turn:
            return float(turn)
    return None

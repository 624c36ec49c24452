"""A trainer's labels: class numbers, with NaN for a trial that only tests."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError


def checked_labels(labels: Any, classes: int, trials: int | None) -> NDArray[Any]:
    """Integers, unless a label is missing. −1 is refused: in a list of −1 and 1, it means a class."""
    values = np.ma.asarray(labels)
    given = (
        np.array([np.nan if one is None else one for one in values.tolist()]) if values.ndim == 1 else values
    )
    if (
        given.ndim != 1
        or given.dtype.kind not in "biuf"
        or not np.isin(given[given == given], range(classes)).all()
    ):
        raise InputError(
            f"labels must be a list of class numbers from 0 to {classes - 1}, one for each trial, with "
            f"None for a trial that only tests, not {labels!r:.60}. "
            "numpy.unique(labels, return_inverse=True) numbers other labels."
        )
    if trials is not None and len(given) not in (0, trials):
        raise InputError(
            f"There are {trials} trials but {len(given)} labels. Give None for a trial without one."
        )
    return given if np.isnan(given).any() else given.astype(np.int64)

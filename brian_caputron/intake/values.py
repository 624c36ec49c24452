"""The numbers that a regressor is to estimate, and the periods of those that wrap."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from brian_caputron.core.checks import check_positive
from brian_caputron.errors import InputError, input_errors, warn
from brian_caputron.model.network import Array

MAX_TARGETS = 1000
TURNS = {"radians": 2 * np.pi, "degrees": 360.0}


def as_values(y: Any, samples: int | None = None) -> Array:
    """In the shape of ``y``, with NaN where it is unknown. Values that carry a unit keep it."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, np.ma.MaskedArray):
        y = np.ma.filled(y.astype(np.float64), np.nan)
    with input_errors():
        plain = y if hasattr(y, "iloc") else np.asarray(y)
        values = check_array(
            plain, dtype=np.float64, ensure_2d=False, ensure_all_finite="allow-nan", input_name="y"
        )
    if samples not in (None, len(values)):
        raise InputError(f"X has {samples:,} samples, but y has the shape {values.shape}.")
    if values[0].size > MAX_TARGETS:
        raise InputError(f"y has {values[0].size:,} columns; the limit is {MAX_TARGETS:,}.")
    return values


def as_columns(values: Array) -> Array:
    return values.reshape(len(values), -1)


def are_known(values: Array) -> Any:
    return ~np.isnan(as_columns(values)).any(axis=1)


def whole_samples(values: Array) -> Any:
    """``are_known``, for training, which cannot use the known part of a sample."""
    lacking, known = np.isnan(as_columns(values)), are_known(values)
    if not (some := ~lacking.all(axis=1)).any():
        raise InputError("Input y contains NaN in every sample, so there is nothing to learn from.")
    if partly := np.count_nonzero(some & ~known):
        found = (
            f"{partly:,} of {some.sum():,} samples lack only some columns of y, most often column "
            f"{lacking[some].sum(axis=0).argmax()}"
        )
        remedy = "Fill the gaps, or fit one model for each group of columns that are lost together."
        if partly > some.sum() / 2:
            raise InputError(f"{found}. {remedy}")
        if partly > some.sum() / 20:
            warn(f"{found}, and are left out. {remedy}")
    return known


def periods_of(period: Any, columns: Array) -> Array:
    """One for each column, and 0 where it does not wrap."""
    given = (
        list(period) if np.iterable(period) and not isinstance(period, str) else [period] * columns.shape[1]
    )
    if len(given) != columns.shape[1]:
        raise InputError(
            f"period={period!r:.60} must be one number, or one for each of {columns.shape[1]} columns."
        )
    periods = np.array([0.0 if own is None else check_positive("period", own) for own in given])
    for own, extent in zip(periods, np.nanmax(columns, axis=0) - np.nanmin(columns, axis=0), strict=True):
        for unit, turn in TURNS.items():
            is_other_turn = any(np.isclose(own, other, 0.01) for other in TURNS.values() if other != turn)
            if is_other_turn and 0.95 * turn < extent <= 1.001 * turn:
                raise InputError(
                    f"period is {own:.4g}, but y spans one turn in {unit}. Give period={turn:.7g}."
                )
    return periods

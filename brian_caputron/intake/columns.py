"""Tables become matrices of numbers here: categories turn into codes, dates into seconds."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils.validation import check_array

from brian_caputron.errors import InputError, InputTypeError, input_errors

MAX_COLUMNS = 1_000_000

Categories = dict[int, list[Any]]
"""For each categorical column, by position, its values in the order of their codes."""

Kinds = list[str | None]
"""For each column, "numbers", "dates" or "durations", with the unit and notation of any text. Else None."""


def find_categories(X: Any) -> Categories:
    """The categorical columns of a DataFrame: those of dtype ``category``, and text that is no quantity."""
    if not _is_frame(X):
        return {}
    from brian_caputron.intake.frames import categories_of

    _check_width(X)
    return categories_of(X)


def as_matrix(X: Any, categories: Categories) -> NDArray[Any]:
    """``X`` as an array of shape (samples, features). An array of numbers is neither converted nor copied."""
    return read_rows(X, categories, None)[0]


def read_rows(X: Any, categories: Categories, trained: Kinds | None) -> tuple[NDArray[Any], Kinds | None]:
    """``as_matrix``, and a DataFrame's kinds, which must agree with the ``trained`` ones."""
    if issparse(X):
        raise InputTypeError(
            "Sparse matrices are not supported; pass X.toarray(), or SpikePatterns for spikes."
        )
    _check_width(X)
    kinds = None
    if _is_frame(X) or categories:
        import pandas as pd

        from brian_caputron.intake.frames import read_frame

        frame = X if _is_frame(X) else pd.DataFrame(np.asarray(X, dtype=object))
        X, kinds = read_frame(frame, categories, trained)
    if not (type(X) is np.ndarray and X.dtype.kind in "iuf" and X.ndim == 2 and X.size):
        X = _checked_array(X)
    _check_width(X)
    return X, kinds


def check_values(rows: NDArray[Any], names: Any, allow_missing: bool) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        if rows.dtype.kind != "f" or np.isfinite(rows.sum()):
            return
    bad = np.isinf(rows) if allow_missing else ~np.isfinite(rows)
    if bad.any():
        row, column = divmod(int(bad.argmax()), rows.shape[1])
        where = f"in row {row}, column {column if names is None else repr(names[column])}"
        if np.isinf(rows[row, column]):
            raise InputError(f"X holds an infinite value {where}. Replace it with a finite one.")
        raise InputError(
            f"X holds NaN {where}, and this model's encoder has no input for missing values. "
            "Fill them in, or fit with encoder=QuantileFields()."
        )


def _is_frame(X: Any) -> bool:
    return "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame)


def _checked_array(X: Any) -> NDArray[Any]:
    if getattr(X, "ndim", 0) > 2:
        raise InputError(
            f"X must have shape (samples, features), not {X.shape}. Flatten images with "
            "X.reshape(len(X), -1); for time series, use CumulantPerceptron."
        )
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    elif isinstance(X, np.ndarray) and X.dtype.kind in "mM":  # NaT would count as the lowest of all numbers
        X = np.where(np.isnat(X), np.nan, X.astype(np.float64))
    try:
        with input_errors():
            return check_array(X, dtype=np.float64, ensure_all_finite=False)
    except InputError as error:
        if "could not convert string" not in str(error):
            raise
        raise InputError(f"X holds text ({error}). Pass categorical columns in a pandas DataFrame.") from None


def _check_width(X: Any) -> None:
    shape: Any = getattr(X, "shape", ())[1:]
    if isinstance(X, list | tuple) and X and isinstance(X[0], list | tuple | np.ndarray):
        shape = getattr(X[0], "shape", None) or (len(X[0]),)
    if len(shape) == 1 and shape[0] > MAX_COLUMNS:
        raise InputError(f"X has {shape[0]:,} columns; the limit is {MAX_COLUMNS:,}.")

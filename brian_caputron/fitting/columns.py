"""Tables become matrices of numbers here: categories turn into codes, dates into seconds."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils.validation import check_array

from brian_caputron.errors import InputError, InputTypeError

MAX_CATEGORIES = 200  # a column's rarer values share one code
MAX_COLUMNS = 1_000_000

Categories = dict[int, list[Any]]
"""For each categorical column, by position, its values in the order of their codes."""

_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}


def find_categories(X: Any) -> Categories:
    """The categorical columns of a DataFrame: those of text, of mixed objects or of dtype ``category``."""
    if not _is_frame(X):
        return {}
    import pandas as pd

    found = {}
    for position, (_, column) in enumerate(X.items()):
        if isinstance(column.dtype, pd.CategoricalDtype) or (
            column.dtype.kind in "OSU" and pd.api.types.infer_dtype(column) not in {*_NUMERIC_OBJECTS, "date"}
        ):
            counts = column.astype(object).value_counts()
            commonest = sorted(counts.items(), key=lambda item: (-item[1], str(item[0])))[:MAX_CATEGORIES]
            found[position] = [value for value, _ in commonest]
    return found


def as_matrix(X: Any, categories: Categories) -> NDArray[Any]:
    """``X`` as an array of shape (samples, features). An array of numbers is neither converted nor copied."""
    if issparse(X):
        raise InputTypeError(
            "Sparse matrices are not supported; pass X.toarray(), or SpikePatterns for spikes."
        )
    if _is_frame(X) or categories:
        X = _frame_as_numbers(X, categories)
    elif not (type(X) is np.ndarray and X.dtype.kind in "iuf" and X.ndim == 2 and X.size):
        X = _checked_array(X)
    if X.shape[1] > MAX_COLUMNS:
        raise InputError(f"X has {X.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}.")
    return X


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
    try:
        return check_array(X, dtype=np.float64, ensure_all_finite=False)
    except ValueError as error:
        if "could not convert string" not in str(error):
            raise
        raise InputError(f"X holds text ({error}). Pass categorical columns in a pandas DataFrame.") from None


def _frame_as_numbers(X: Any, categories: Categories) -> NDArray[Any]:
    import pandas as pd

    frame = X if _is_frame(X) else pd.DataFrame(np.asarray(X, dtype=object))
    if not categories and all(isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in frame.dtypes):
        return as_matrix(frame.to_numpy(), {})
    matrix = np.empty(frame.shape)
    for position, (name, column) in enumerate(frame.items()):
        if position in categories:
            codes = pd.Index(categories[position], dtype=object).get_indexer(column.astype(object))
            matrix[:, position] = np.where(column.isna(), np.nan, codes)
        elif column.dtype.kind == "m":
            matrix[:, position] = column.dt.total_seconds()
        elif pd.api.types.infer_dtype(column) in {"date", "datetime", "datetime64"}:
            matrix[:, position] = (
                pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
            ).dt.total_seconds()
        else:
            try:
                matrix[:, position] = pd.to_numeric(column).to_numpy(dtype=np.float64, na_value=np.nan)
            except (TypeError, ValueError) as error:
                raise InputError(f"Column {name!r} held numbers in training, but not here: {error}") from None
    return as_matrix(matrix, {})

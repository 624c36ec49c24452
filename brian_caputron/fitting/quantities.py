"""A pandas column as numbers, whichever type holds them. Dates and durations become seconds."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

NUMBERS, DATES, DURATIONS = "numbers", "dates", "durations"
GAPS = frozenset({"", "?", "-", "na", "n/a", "<na>", "nan", "nat", "none", "null"})

_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_DATE_OBJECTS = {"date", "datetime", "datetime64"}


class Quantity(NamedTuple):
    kind: str
    values: NDArray[np.float64]


def without_arrow(column: pd.Series) -> pd.Series:
    """The column in pandas' classic types, of which Arrow's share few methods."""
    if not isinstance(column.dtype, pd.ArrowDtype):
        return column
    import pyarrow

    return pyarrow.array(column).to_pandas()


def by_type(column: pd.Series) -> Quantity | None:
    """None if the column's type makes it text, categories or a mixture."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return None
    if column.dtype.kind in "biuf":
        return Quantity(NUMBERS, _floats(column))
    held = infer_dtype(column)
    if held in _NUMERIC_OBJECTS:
        return Quantity(NUMBERS, _floats(column))
    if held == "period":
        return _dates(column.map(lambda period: period.start_time, na_action="ignore"))
    if held in _DATE_OBJECTS:
        return _dates(column)
    if held in ("timedelta", "timedelta64"):
        return Quantity(DURATIONS, _floats(pd.to_timedelta(column).dt.total_seconds()))
    if held == "time":
        since_midnight = column.map(lambda time: str(time.replace(tzinfo=None)), na_action="ignore")
        return by_type(pd.to_timedelta(since_midnight))
    return None


def by_spelling(column: pd.Series) -> Quantity:
    """The numbers or ISO dates that the cells spell. A ``ValueError`` names a cell that is neither."""
    codes, distinct = pd.factorize(column.astype(object))
    texts = pd.Series([str(value).strip() for value in distinct] + [""], dtype=object)
    lower = texts.str.lower()
    texts = texts.mask(lower == "true", "1").mask(lower == "false", "0").mask(lower.isin(GAPS))
    if texts.notna().any() and texts.dropna().str.match(r"\d{4}-\d\d-\d\d").all():
        found = _dates(pd.to_datetime(texts, format="ISO8601", utc=True))
    else:
        found = Quantity(NUMBERS, _floats(texts))
    return Quantity(found.kind, found.values[codes])


def _floats(column: Any) -> NDArray[np.float64]:
    return pd.to_numeric(column).to_numpy(dtype=np.float64, na_value=np.nan)


def _dates(column: Any) -> Quantity:
    epoch = pd.Timestamp(0, tz="UTC").as_unit("s")  # one in nanoseconds would overflow after the year 2262
    return Quantity(DATES, _floats((pd.to_datetime(column, utc=True) - epoch).dt.total_seconds()))

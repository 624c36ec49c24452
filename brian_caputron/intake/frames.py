"""A DataFrame's columns as numbers, in training and afterwards. pandas is loaded with this module."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from brian_caputron.errors import InputError, InputTypeError, warn
from brian_caputron.intake import column_kinds
from brian_caputron.intake.column_kinds import FEW_VALUES, Feature, as_text
from brian_caputron.intake.notation import Notation, describe_kind, parse_kind, some
from brian_caputron.intake.text_columns import TextColumn, TextReader, since_1970

MAX_CATEGORIES = 200  # a column's rarer values share one code

FROM_FILE = "brian_caputron.from_file"
"""A key of ``DataFrame.attrs``: the file's reader has settled the columns' kinds, and has said its doubts."""

_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}


def categories_of(frame: pd.DataFrame) -> dict[int, list[Any]]:
    """A column of names or free text has no categories, so that all its rows look the same."""
    found = {}
    for position, (name, column) in enumerate(frame.items()):
        column = _without_arrow(column)
        if column.dtype.kind in "biufcmM" or _by_type(column):
            continue
        try:
            counts = column.astype(object).value_counts()
            pd.factorize(counts.index)
        except TypeError as error:
            raise InputTypeError(f"Column {name!r} must hold one value in each cell ({error}).") from None
        if not (isinstance(column.dtype, pd.CategoricalDtype) or _holds_codes(counts)):
            feature = column_kinds.read_feature(
                _as_text(column), str(name), TextReader(Notation(), Notation())
            )
            if feature.kind != "category":
                continue
            if len(counts) > FEW_VALUES and column_kinds.why_no_categories(feature.values):
                counts = counts.iloc[:0]
        commonest = sorted(counts.items(), key=lambda item: (-item[1], str(item[0])))[:MAX_CATEGORIES]
        found[position] = [value for value, _ in commonest]
    if names := [repr(frame.columns[n]) for n in found if not found[n] and frame.iloc[:, n].notna().any()]:
        problem = f"Most values of {some(names)} come only once, and so say nothing of new rows"
        if len(names) == frame.shape[1]:
            raise InputError(f"{problem}. Convert them to numbers, dates or durations.")
        warn(f"{problem}. They are left out. Drop such a column, or convert it if it holds a quantity.")
    return found


def read_frame(
    frame: pd.DataFrame, categories: dict[int, list[Any]], trained: list[str | None] | None
) -> tuple[NDArray[Any], list[str | None]]:
    """The matrix, and each column's kind of quantity. ``trained`` holds those of training, if known."""
    is_settled, width = bool(frame.attrs.get(FROM_FILE)), frame.shape[1]
    kinds: list[str | None] = [None] * width
    before = dict(enumerate(() if is_settled else trained or ()))
    is_plain = all(isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in frame.dtypes)
    if is_plain and not categories and set(before.values()) <= {None, "numbers"}:
        return frame.to_numpy(), kinds if is_settled else ["numbers"] * width
    matrix = np.empty(frame.shape)
    for position, (name, column) in enumerate(frame.items()):
        column = _without_arrow(column).rename(name)
        if position in categories:
            matrix[:, position] = _codes(column, categories[position], is_settled)
        else:
            matrix[:, position], kinds[position] = _quantity(column, before.get(position))
    return matrix, [None] * width if is_settled else kinds


def _quantity(column: pd.Series, trained: str | None) -> tuple[NDArray[np.float64], str]:
    if column.dtype.kind == "c":
        raise InputError(
            f"Column {column.name!r} holds complex numbers. Give each of their two parts a column."
        )
    kind, unit, usual = parse_kind(trained or "numbers")
    reader = TextReader(Notation(), usual)
    new = _by_type(column) or column_kinds.read_quantity(_as_text(column), reader)
    units = {unit} if unit == "%" else {unit, ""}
    if trained and (new.kind != kind or new.unit not in units) and not np.isnan(new.values).all():
        raise InputError(
            f"Column {column.name!r} held {describe_kind(kind, unit)} in training, but holds "
            f"{describe_kind(new.kind, new.unit)} here. Give it the type and the unit that it had."
        )
    return new.values, describe_kind(new.kind, new.unit) + reader.shown.describe()


def _codes(column: pd.Series, known: list[Any], is_settled: bool) -> NDArray[np.float64]:
    """Each value's position in ``known``; −1 for a new one, and NaN for a gap."""
    if not known:
        return np.full(len(column), -1.0)
    cells, distinct = pd.factorize(column.astype(object))
    codes = column_kinds.find_known(distinct, known)
    new, rows = distinct[codes < 0], np.count_nonzero(np.append(codes, 0)[cells] < 0)
    # Where the rare values of training were left out, some rows without a code are to be expected.
    if rows and not is_settled and (len(known) < MAX_CATEGORIES or rows == len(cells) > FEW_VALUES):
        warn(
            f"In column {column.name!r}, {rows:,} of {len(cells):,} rows hold categories that the model has "
            f"not learned, such as {new[0]!r:.40}; it knows {known[:3]!r:.100}. There it goes by the other "
            "columns alone. Spell the values as in training, or fit on rows that hold them."
        )
    return np.append(codes, np.nan)[cells]


def _holds_codes(counts: pd.Series) -> bool:
    """pandas reads digits as numbers, so they were kept as text on purpose: grades, or codes such as 007."""
    texts = pd.Series(map(as_text, counts.index), dtype=object)
    few = len(counts) <= FEW_VALUES and texts.str.fullmatch(r"-?\d+(\.\d+)?").all()
    padded = texts.str.isdecimal().all() and texts.str.match(r"0\d").any()
    return bool((few or padded) and 2 * (counts == 1).sum() <= counts.sum())


def _as_text(column: pd.Series) -> TextColumn:
    codes, distinct = pd.factorize(column.astype(object))
    texts = np.array([*map(as_text, distinct), ""], dtype=np.dtypes.StringDType())
    return TextColumn(f"column {column.name!r}", np.arange(len(codes)), texts[codes])


def _without_arrow(column: pd.Series) -> pd.Series:
    """The column in pandas' classic types, of which Arrow's share few methods."""
    if not isinstance(column.dtype, pd.ArrowDtype):
        return column
    import pyarrow

    return pyarrow.array(column).to_pandas()


def _by_type(column: pd.Series) -> Feature | None:
    """None if the column's type makes it text, categories or a mixture."""
    held = infer_dtype(column)
    if column.dtype.kind in "biuf" or held in _NUMERIC_OBJECTS:
        return Feature("number", pd.to_numeric(column).to_numpy(dtype=np.float64, na_value=np.nan))
    if held == "period":
        column = column.map(lambda period: period.start_time, na_action="ignore")
    if held == "time":
        column = column.map(lambda time: str(time.replace(tzinfo=None)), na_action="ignore")
    if held in ("period", "date", "datetime", "datetime64"):
        return Feature("date", since_1970(pd.DatetimeIndex(pd.to_datetime(column, utc=True))))
    if held in ("time", "timedelta", "timedelta64"):
        return Feature("time", pd.to_timedelta(column).dt.total_seconds().to_numpy())
    return None

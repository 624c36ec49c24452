"""What each column of a DataFrame means, in training and afterwards. pandas is loaded with this module."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.errors import InputError, InputTypeError, warn
from brian_caputron.fitting.quantities import NUMBERS, Quantity, by_spelling, by_type, without_arrow

MAX_CATEGORIES = 200  # a column's rarer values share one code
FEW_VALUES = 12  # so few different numbers, held as text, are codes or grades

FROM_FILE = "brian_caputron.from_file"
"""A key of ``DataFrame.attrs``: the file's reader has settled the columns' kinds, and has said its doubts."""


def categories_of(frame: pd.DataFrame) -> dict[int, list[Any]]:
    found = {}
    for position, (name, column) in enumerate(frame.items()):
        column = without_arrow(column)
        if column.dtype.kind in "biufcmM" or by_type(column) is not None:
            continue
        try:
            counts = column.astype(object).value_counts()
            pd.factorize(counts.index)
        except TypeError as error:
            raise InputTypeError(f"Column {name!r} must hold one value in each cell ({error}).") from None
        if frame.attrs.get(FROM_FILE) or _is_categorical(name, column, counts):
            commonest = sorted(counts.items(), key=lambda item: (-item[1], str(item[0])))[:MAX_CATEGORIES]
            found[position] = [value for value, _ in commonest]
    return found


def read_frame(
    frame: pd.DataFrame, categories: dict[int, list[Any]], trained: list[str | None] | None
) -> tuple[NDArray[Any], list[str | None]]:
    """The matrix, and each column's kind of quantity. ``trained`` holds those of training, if known."""
    is_settled = frame.attrs.get(FROM_FILE)
    kinds: list[str | None] = [None] * frame.shape[1]
    if not categories and all(isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in frame.dtypes):
        matrix, kinds = frame.to_numpy(), [NUMBERS] * frame.shape[1]
    else:
        matrix = np.empty(frame.shape)
        for position, (name, column) in enumerate(frame.items()):
            column = without_arrow(column)
            if position in categories:
                matrix[:, position] = _codes(name, column, categories[position], bool(is_settled))
            else:
                kinds[position], matrix[:, position] = _quantity(name, column)
    if is_settled:
        return matrix, [None] * len(kinds)
    for position, (old, new) in enumerate(zip(trained or (), kinds, strict=False)):
        if old not in (None, new) and not np.isnan(matrix[:, position]).all():
            warn(
                f"Column {frame.columns[position]!r} held {old} in training, but holds {new} here. Dates "
                "count as seconds since 1970 and durations as seconds; give the column the type that it had."
            )
    return matrix, kinds


def _is_categorical(name: Any, column: pd.Series, counts: pd.Series) -> bool:
    """Text that spells numbers or dates is a quantity where its values could not serve as categories."""
    alone = (counts == 1).sum() / max(counts.sum(), 1)  # about the chance that the next value is a new one
    spelled = None if isinstance(column.dtype, pd.CategoricalDtype) else _spelled(counts.index.to_series())
    if spelled is not None and (alone > 0.5 or len(counts) > FEW_VALUES):
        if alone > 0.05 or len(counts) > MAX_CATEGORIES or (spelled.values % 1 > 0).any():
            return False
        warn(
            f"Column {name!r} holds {spelled.kind} as text, and they are taken for {len(counts)} categories. "
            f"Convert it with pandas.to_{'numeric' if spelled.kind == NUMBERS else 'datetime'}, or confirm "
            "it with astype('category')."
        )
    elif alone > 0.5 and len(counts) > FEW_VALUES:
        warn(
            f"Column {name!r} is taken for categories, but most of its values, such as "
            f"{counts.index[-1]!r:.40}, come only once and so say nothing of new rows. Convert it to numbers "
            "or dates, or leave it out."
        )
    return True


def _spelled(values: pd.Series) -> Quantity | None:
    if values.astype(str).str.match(r"\s*0\d").any():  # 007 is a code
        return None
    try:
        return by_spelling(values)
    except ValueError:
        return None


def _quantity(name: Any, column: pd.Series) -> Quantity:
    try:
        return by_type(column) or by_spelling(column)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Column {name!r} held numbers in training, but not here: {error}"
            if column.dtype.kind != "c"
            else f"Column {name!r} holds complex numbers. Give their real and imaginary parts a column each."
        ) from None


def _codes(name: Any, column: pd.Series, known: list[Any], is_settled: bool) -> NDArray[np.float64]:
    """Each value's position in ``known``; −1 for a new one, and NaN for a gap."""
    cells, distinct = pd.factorize(column.astype(object))
    codes = pd.Index(known, dtype=object, tupleize_cols=False).get_indexer(distinct)
    for spell in (_text, _value):
        if (codes >= 0).all():
            break
        spellings = list(map(spell, known))
        times = Counter(spellings)
        code_of = {spelling: code for code, spelling in enumerate(spellings) if times[spelling] == 1}
        codes[codes < 0] = [code_of.get(spell(value), -1) for value in distinct[codes < 0]]
    new, rows = distinct[codes < 0], np.count_nonzero(np.append(codes, 0)[cells] < 0)
    # Where the rare values of training were left out, some rows without a code are to be expected.
    if rows and not is_settled and (len(known) < MAX_CATEGORIES or rows == len(cells) > FEW_VALUES):
        warn(
            f"In column {name!r}, {rows:,} of {len(cells):,} rows hold categories that the model has not "
            f"learned, such as {new[0]!r:.40}; it knows {known[:3]!r:.100}. There it goes by the other "
            "columns alone. Spell the values as in training, or fit on rows that hold them."
        )
    return np.append(codes, np.nan)[cells]


def _text(value: Any) -> str:
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def _value(value: Any) -> Any:
    """The same for 1, 1.0 and "1.0", and for a day and its midnight."""
    text = _text(value).removesuffix(" 00:00:00")
    try:
        number = float(text)
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(text.lower(), text)
    return number if abs(number) < 2**53 else text

"""What a column of text holds: numbers, dates, times, categories, or names that say nothing of new rows.

This is decided here alone, for files and DataFrames alike.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.intake.notation import fold, kind_of, kinds_among, parse_number
from brian_caputron.intake.text_columns import TextColumn, TextReader, odd_cell, spread

FEW_VALUES = 12
MOST_UNITS = 3
IDENTIFIER, FREE_TEXT = "an identifier", "free text"

ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid)\W*|id[\W_].*|unnamed: \d+)|.*[a-z](Id|ID)")
SUBJECT_NAME = re.compile(
    r"(sub|subj|subject|patient|participant|person|individual|donor|speaker|user|animal|mouse|rat"
    r"|monkey|pid|mrn)[\W_]*(id|index|idx|no|nr|num|number|code|key|name)?\W*",
    re.I,
)
NUMBERING_NAME = re.compile(
    r"#|(.*[\W_])?(index|idx|no|nr|number|code|key|row|case|record|sample|trial)\.?", re.I
)
REMARK_NAME = re.compile(r"(.*[\W_])?(comment|note|remark)s?", re.I)
_SEVERAL_NUMBERS = re.compile(r"[-+]?[\d.,]+([ \t;|]+[-+]?[\d.,]+)+")


class Feature(NamedTuple):
    """``kind`` is "number", "date", "time" or "category". ``values`` are floats or a ``Categorical``."""

    kind: str
    values: Any
    unit: str = ""


def read_feature(column: TextColumn, name: str, reader: TextReader) -> Feature:
    """A column is of the kind of most of its different values. A stray word among numbers is an error."""
    texts = set(spread(column.cells[reader.present(column)]))
    kinds = kinds_among(texts)
    words = kinds.pop("text", 0)
    if kinds and max(kinds.values()) >= words:
        kind = kinds.most_common(1)[0][0]
        values = reader.values(column, kind)
        if not values.odd.any():
            return Feature(kind, values.numbers, values.unit)
        names_things = any(own.fullmatch(name) for own in (ID_NAME, SUBJECT_NAME, NUMBERING_NAME))
        if not (names_things or _is_text_after_all(column, values.odd)):  # 207, 207a
            raise odd_cell(column, kind, values, "kind")
    elif 2 * len(several := [*filter(_SEVERAL_NUMBERS.fullmatch, texts)]) > len(texts):
        row = np.argmax(column.cells == min(several))
        raise column.error(row, "holds several numbers.", "several", "kind")
    return Feature("category", reader.categories(column))


def read_quantity(column: TextColumn, reader: TextReader) -> Feature:
    """A column that is known not to hold categories."""
    kinds = kinds_among(set(spread(column.cells[reader.present(column)])))
    kind = max(("number", "date", "time"), key=kinds.__getitem__)
    values = reader.strict_values(column, kind)
    return Feature(kind, values.numbers, values.unit)


def why_no_categories(values: pd.Categorical, name: str = "") -> str | None:
    """``IDENTIFIER`` or ``FREE_TEXT``, if new rows will have values of their own."""
    texts, rows = values.categories, values.notna().sum()
    has_words = 2 * sum(" " in text for text in spread(texts)) > len(spread(texts))
    if len(texts) == rows or len(texts) > max(FEW_VALUES, rows / 2):
        return FREE_TEXT if has_words else IDENTIFIER
    return FREE_TEXT if has_words and REMARK_NAME.fullmatch(name) else None


def find_known(values: Sequence[Any], known: Sequence[Any]) -> NDArray[np.intp]:
    """Each value's position among the ``known`` categories, or −1. It may be spelled in another way."""
    codes = pd.Index(known, dtype=object, tupleize_cols=False).get_indexer(pd.Index(values, dtype=object))
    for spell in (as_text, _loosely):
        if len(new := np.flatnonzero(codes < 0)):
            spellings = list(map(spell, known))
            times = Counter(spellings)
            code_of = {spelling: code for code, spelling in enumerate(spellings) if times[spelling] == 1}
            codes[new] = [code_of.get(spell(values[n]), -1) for n in new]
    return codes


def as_text(value: object) -> str:
    return " ".join((value.decode(errors="replace") if isinstance(value, bytes) else str(value)).split())


def _loosely(value: object) -> str | float:
    """The same for Male and male, for 1, "1.0" and True, and for a day and its midnight."""
    text = fold(as_text(value)).removesuffix(" 00:00:00")
    number = parse_number({"true": "1", "false": "0"}.get(text, text), ".")
    return number[0] if number and not number[1] and abs(number[0]) < 2**53 else text


def _is_text_after_all(column: TextColumn, odd: NDArray[np.bool_]) -> bool:
    """Grades such as 2, 3, 4, 5more, or codes of which only some are all digits."""
    counts = Counter(column.cells[odd].tolist())
    if len(column.distinct()[1]) <= FEW_VALUES:
        return min(counts.values()) > 1
    kinds = Counter(map(kind_of, spread(list(counts))))
    many_suffixes = len(kinds) > MOST_UNITS  # seats 1A to 30F
    return (kinds["text", ""] > FEW_VALUES or many_suffixes) and odd.mean() > 0.1

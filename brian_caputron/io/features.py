"""What a column of a training file is good for: numbers, dates, categories, or nothing."""

import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.errors import warn
from brian_caputron.fitting.notation import (
    REMARK_NAME,
    fold,
    kind_of,
    kinds_among,
    parse_number,
    shorten,
    some,
)
from brian_caputron.io.values import Column, ValueReader, odd_cell, spread

FEW_VALUES = 12
MOST_UNITS = 3
ROWS_COMPARED = 20_000

_ID_NAME = re.compile(r"(?i:^(.*[\W_])?(id|uuid)$|^id[\W_]|^unnamed: \d+$)|[a-z](Id|ID)$")
_NUMBERING_NAME = re.compile(
    r"#|(.*[\W_])?(index|idx|no|nr|number|code|key|row|case|record|sample|subject|patient|participant|trial)\.?",
    re.I,
)
_SEVERAL_NUMBERS = re.compile(r"[-+]?[\d.,]+([ \t;|]+[-+]?[\d.,]+)+")


class Feature(NamedTuple):
    """``kind`` is "number", "date", "time" or "category". ``values`` are floats or a ``Categorical``."""

    kind: str
    values: Any
    unit: str = ""

    def describe(self) -> str:
        kind = "categories" if self.kind == "category" else f"{self.kind}s"
        return f"{kind} in {self.unit}" if self.unit else kind


def read_feature(column: Column, name: str, reader: ValueReader) -> Feature:
    """A column is of the kind of most of its different values. A stray word among numbers is an error."""
    texts = set(spread(column.cells[reader.present(column)]))
    kinds = kinds_among(texts)
    words = kinds.pop("text", 0)
    if kinds and max(kinds.values()) >= words:
        kind = kinds.most_common(1)[0][0]
        values = reader.values(column, kind)
        if not values.odd.any():
            return Feature(kind, values.numbers, values.unit)
        names_things = _ID_NAME.search(name) or _NUMBERING_NAME.fullmatch(name)  # 207, 207a
        if not (names_things or _is_text_after_all(column, values.odd)):
            raise odd_cell(column, kind, values, "; or give the column to --categorical or --ignore")
    elif 2 * sum(bool(_SEVERAL_NUMBERS.fullmatch(text)) for text in texts) > len(texts):
        raise column.error(
            np.argmax(column.cells == min(filter(_SEVERAL_NUMBERS.fullmatch, texts))),
            "holds several numbers. Name the right --separator, or give the column to --categorical "
            "or --ignore.",
        )
    return Feature("category", reader.categories(column))


def _is_text_after_all(column: Column, odd: NDArray[np.bool_]) -> bool:
    """Grades such as 2, 3, 4, 5more, or codes of which only some are all digits."""
    counts = Counter(column.cells[odd].tolist())
    if len(column.distinct()[1]) <= FEW_VALUES:
        return min(counts.values()) > 1
    kinds = Counter(map(kind_of, spread(list(counts))))
    many_suffixes = len(kinds) > MOST_UNITS  # seats 1A to 30F
    return (kinds["text", ""] > FEW_VALUES or many_suffixes) and odd.mean() > 0.1


def reason_to_leave_out(feature: Feature, name: str, is_first: bool) -> str | None:
    known = feature.values[~pd.isna(feature.values)]
    if not len(known):
        return "empty"
    if len(known) == len(feature.values) and (known == known[0]).all():
        return "the same in every row"
    if feature.kind == "category":
        texts = known.categories
        if _ID_NAME.search(name):
            return "an identifier"
        has_words = np.mean([" " in text for text in spread(texts)]) > 0.5
        if len(texts) == len(known) or len(texts) > max(FEW_VALUES, len(known) / 2):
            return "free text" if has_words else "an identifier"
        if has_words and REMARK_NAME.fullmatch(name):
            return "free text"
    elif feature.kind == "number" and not feature.unit and (known % 1 == 0).all():
        return "an identifier" if _is_numbering(known, name, is_first) else None
    return None


def _is_numbering(numbers: NDArray[np.float64], name: str, is_first: bool) -> bool:
    if _ID_NAME.search(name):
        return True
    distinct = len(pd.unique(numbers))
    if distinct < 0.9 * len(numbers):
        return False
    if _NUMBERING_NAME.fullmatch(name):
        return True
    is_count = distinct == len(numbers) == np.ptp(numbers) + 1 and (is_first or numbers.min() in (0, 1))
    if is_count and (distinct >= 10 or (is_first and not name)):
        return True  # the rows are counted, in any order
    if not is_first or name or distinct < 10:
        return False
    # Row names: long codes, or what is left of a count after rows were dropped
    return bool(
        np.median(numbers) >= 100_000 or np.ptp(numbers) < 3 * distinct or (np.diff(numbers) > 0).all()
    )


def gives_label_away(feature: Feature, classes: NDArray[np.intp]) -> bool:
    """Whether this column alone tells the class of practically every row."""
    step = len(classes) // ROWS_COMPARED + 1
    values, classes = feature.values[::step], classes[::step]
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    sizes = np.bincount(classes)
    if len(classes) < 10:
        return False
    if 2 * len(distinct) <= len(classes):
        pairs, counts = np.unique(codes * len(sizes) + classes, return_counts=True)
        commonest = np.zeros(len(distinct), dtype=np.int64)
        np.maximum.at(commonest, pairs // len(sizes), counts)
        return bool(len(classes) - commonest.sum() <= 0.02 * (len(classes) - sizes.max()))
    if feature.kind == "category":
        return False
    in_order = classes[np.lexsort((np.arange(len(values)) % 2, values))]
    return bool(np.count_nonzero(np.diff(in_order)) < np.count_nonzero(sizes))


def warn_of_lookalikes(texts: list[str], title: str) -> None:
    """They are not merged: AA and Aa may be two genotypes."""
    alike = defaultdict(list)
    for text in texts:
        alike[parse_number(text, ".") or fold(text).rstrip(".")].append(text)
    if groups := [" and ".join(map(shorten, group)) for group in alike.values() if len(group) > 1]:
        warn(f"In {title}, {some(groups, 3)} look alike, but count as different.")

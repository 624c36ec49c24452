"""The columns of a further table, read as those of the training file were."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.fitting.notation import fold, kinds_among, parse_number, tidy
from brian_caputron.io.header import Expected
from brian_caputron.io.layout import FRACTION, Field, Layout
from brian_caputron.io.values import Column, ValueReader, spread


def expected_of(layout: Layout, values: Iterable[Any]) -> Expected:
    """``values`` are the classes and categories of training."""
    names = frozenset(map(fold, filter(None, layout.names)))
    return Expected(names, frozenset(tidy(str(value)) for value in values))


def as_numbers(column: Column, reader: ValueReader, field: Field, is_percent: bool) -> NDArray[np.float64]:
    """``is_percent`` is for a sheet's column, whose cells then hold 0.12 for 12%."""
    kind, cells = field.kind, column.cells
    if field.unit == FRACTION:
        numbers = reader.strict_values(replace(column, cells=np.strings.rstrip(cells, "% \u00a0")), kind, "")[
            0
        ]
        return np.where(np.strings.endswith(cells, "%"), numbers / 100, numbers)
    if field.unit == "%" and is_percent:
        return np.round(100 * reader.strict_values(column, kind, "").numbers, 12)
    if kind == "any":  # in Python the column held numbers, truth values, dates or durations
        lower = np.strings.lower(cells)
        column = replace(column, cells=np.where(lower == "true", "1", np.where(lower == "false", "0", cells)))
        kinds = kinds_among(spread(column.cells))
        kind = next((own for own in ("number", "date", "time") if kinds[own]), "number")
    return reader.strict_values(column, kind, field.unit).numbers


def as_known(texts: pd.Categorical, known: list[Any]) -> tuple[pd.Series, list[str]]:
    """Each text as the known value that it spells, which may be a number or a truth value; and the others."""
    own: dict[Any, Any] = {}
    for value in reversed(known):
        own |= dict.fromkeys(_spellings(str(value))[1:], value)
    own |= {tidy(str(value)): value for value in known}
    found = {text: [own[key] for key in _spellings(text) if key in own] for text in texts.categories}
    values = np.array([*((values or [text])[0] for text, values in found.items()), None], dtype=object)
    return pd.Series(values[texts.codes], dtype=object), [text for text in found if not found[text]]


def _spellings(text: str) -> tuple[Any, ...]:
    """From the closest to the loosest. pandas writes 1.0 for 1 in a column with a gap."""
    return tidy(text), fold(text), parse_number(text, ".") or text

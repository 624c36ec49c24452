"""The columns of a further table, read as those of the training file were."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.errors import InputError
from brian_caputron.fitting.notation import fold, kinds_among, parse_number, tidy
from brian_caputron.io import event_columns, events
from brian_caputron.io.header import Expected
from brian_caputron.io.hints import Hints
from brian_caputron.io.layout import FRACTION, Field, Layout
from brian_caputron.io.matching import find_fields
from brian_caputron.io.table import Table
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


def find_event_roles(table: Table, layout: Layout, classes: list[Any], n_inputs: int) -> list[int]:
    named = event_columns.named_roles(table)
    if len(named) == 3 or (named and n_inputs == 1):
        return named
    return find_fields(table, replace(layout, fields=[f for f in layout.fields if f.position >= 0]), classes)


def as_patterns(
    columns: list[Column], name: str, reader: ValueReader, layout: Layout, n_inputs: int, hints: Hints
) -> tuple[events.Spikes, SpikePatterns]:
    """From the columns of the roles; ``name`` is that of the time's."""
    spikes = events.read_spikes(
        columns, reader, event_columns.time_unit(name, hints) or layout.fields[2].unit
    )
    if hints.window:
        layout = with_window(layout, *(edge * spikes.scale for edge in hints.window))
    return spikes, events.patterns(spikes, layout, n_inputs)


def with_window(layout: Layout, start: float, stop: float) -> Layout:
    """In ms. It may lie elsewhere than in training, but a model cannot be stretched."""
    if layout.stop is not None and not np.isclose(stop - start, layout.stop - layout.origin):
        raise InputError(
            f"--window lasts {stop - start:g} ms, but the model was trained on "
            f"{layout.stop - layout.origin:g} ms. Leave it out to get the window of training."
        )
    return replace(layout, origin=start, stop=stop)

"""Which columns of a new table are those of training, and how they were read there."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.intake.column_kinds import find_known, read_quantity
from brian_caputron.intake.notation import MISSING_TEXT, any_number, fold, shorten, some, tidy
from brian_caputron.io.layout import FRACTION, Field, Layout
from brian_caputron.io.tables.header import Expected
from brian_caputron.io.tables.table import Table
from brian_caputron.io.tables.values import Column, ValueReader

_REMEDY = "Give it a header, or the columns of training in their order, with or without the label."


def expected_of(layout: Layout, values: Iterable[object]) -> Expected:
    """``values`` are the classes and categories of training."""
    names = frozenset(map(fold, filter(None, layout.names)))
    return Expected(names, frozenset(tidy(str(value)) for value in values))


def read_field(column: Column, reader: ValueReader, field: Field, is_percent: bool) -> Any:
    """Floats or a ``Categorical``. ``is_percent`` is for a sheet's column, whose cells hold 0.12 for 12%."""
    if field.kind == "category":
        return reader.categories(column)
    if field.kind == "any":
        return read_quantity(column, reader).values
    if field.unit == FRACTION:
        bare = replace(column, cells=np.strings.rstrip(column.cells, "% \u00a0"))
        return reader.strict_values(bare, field.kind, "").numbers / np.where(
            bare.cells == column.cells, 1, 100
        )
    if field.unit == "%" and is_percent:
        return np.round(100 * reader.strict_values(column, field.kind, "").numbers, 12)
    return reader.strict_values(column, field.kind, field.unit).numbers


def find_fields(
    table: Table, layout: Layout, classes: list[Any], seen: NDArray[np.float64] | None = None
) -> list[int]:
    """Where the table has each of the layout's fields. ``seen`` has some values of training for each."""
    if table.header_line is not None and all(own.name for own in layout.fields):
        return _by_name(table, layout)
    width, label = layout.width, layout.label

    def texts(n: int) -> list[str]:
        cells = (cells[n].strip() for _, cells in table.first_rows if len(cells) >= max(table.least, n + 1))
        return [cell for cell in cells if cell not in MISSING_TEXT and cell not in layout.missing]

    def strangers(n: int) -> list[str]:
        return [text for text, code in zip(texts(n), find_known(texts(n), classes), strict=True) if code < 0]

    if table.least == width or (table.least < width <= table.width and not strangers(label)):
        odd = strangers(label)  # one placeholder does no harm
        if 2 * len(odd) > len(texts(label)) and (len(set(odd)) > 1 or (_numbers(odd) % 1 > 0).any()):
            place = f"{table.title(label)} stands where the training data had the label"
            raise InputError(f"{place}, but holds {shorten(odd[0])}. {_REMEDY}")
        return [own.position for own in layout.fields]
    if not table.least <= width - 1 <= table.width:
        raise InputError(
            f"read as {table.describe()}, it has {table.least} columns, but the training data had {width}, "
            f"with the label in column {label + 1}. {_REMEDY} Or name the --separator."
        )
    positions = [own.position - (own.position > label) for own in layout.fields]
    known = dict(zip(positions, seen if seen is not None else np.empty((len(positions), 0)), strict=True))
    for n in (label - 1, label):  # where the label is if another column is missing
        if n in known and texts(n) and not strangers(n):
            is_odd = layout.fields[positions.index(n)].kind != "category" and _is_new(texts(n), known[n])
            gap = next((own for own in range(n) if own not in known and own + 1 in known), None)
            if is_odd or (gap is not None and _lies_within(texts(gap), known[gap + 1])):
                raise InputError(
                    f"{table.title(n)} looks like the label, so another column is missing. {_REMEDY}"
                )
    return positions


def _is_new(texts: list[str], seen: NDArray[np.float64]) -> bool:
    """Whether the column was not like this in training. A few rows show little, unless they lie outside."""
    if len(texts) > 10 and len(set(texts)) > 1:
        return not np.isin(_numbers(texts), seen).all()
    return len(seen) > 0 and not _lies_within(texts, seen)


def _lies_within(texts: list[str], seen: NDArray[np.float64]) -> bool:
    numbers = _numbers(texts)
    return len(seen) > 0 and 2 * np.sum((numbers >= seen.min()) & (numbers <= seen.max())) > len(numbers)


def _numbers(texts: list[str]) -> NDArray[np.float64]:
    return np.array([any_number(text)[0] for text in texts])


def _by_name(table: Table, layout: Layout) -> list[int]:
    names, exact = [own.name for own in layout.fields], {name: n for n, name in enumerate(table.names)}
    found = [exact[name] if name in exact else table.find(name) for name in names]
    taken = {exact[name] for name in names if name in exact}
    absent = [
        name for name, n in zip(names, found, strict=True) if n is None or (name not in exact and n in taken)
    ]
    if absent:
        raise InputError(
            f"the model needs the column{'s' * (len(absent) > 1)} {some(map(shorten, absent))}, which the "
            f"header in line {table.header_line} lacks. To go by position, pass "
            f"--skip {table.header_line} --no-header."
        )
    if twice := [name for name in names if f"{name}.1" in exact and f"{name}.1" not in layout.names]:
        raise InputError(f"two columns are called {shorten(twice[0])}. Rename the one that is not meant.")
    return [n for n in found if n is not None]

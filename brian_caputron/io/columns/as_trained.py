"""The columns of a further table, read as those of the training file were."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from brian_caputron.intake.column_kinds import read_quantity
from brian_caputron.intake.notation import fold, tidy
from brian_caputron.io.layout import FRACTION, Field, Layout
from brian_caputron.io.tables.header import Expected
from brian_caputron.io.tables.values import Column, ValueReader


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

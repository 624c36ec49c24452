"""A table with a label column becomes training data, with an account of every row and column."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.datasets import Dataset
from brian_caputron.errors import InputError, warn
from brian_caputron.fitting.frames import FROM_FILE
from brian_caputron.fitting.notation import some
from brian_caputron.io.account import Account
from brian_caputron.io.event_columns import check_not_events
from brian_caputron.io.features import (
    Feature,
    gives_label_away,
    read_feature,
    reason_to_leave_out,
    warn_of_lookalikes,
)
from brian_caputron.io.hints import Hints
from brian_caputron.io.label_column import LabelColumn
from brian_caputron.io.layout import FRACTION, Field, Layout
from brian_caputron.io.limits import check_shape
from brian_caputron.io.table import Block, Table
from brian_caputron.io.values import Column, ValueReader

_NOTATIONS = {",": ", decimal commas", "dmy": ", day before month", "mdy": ", month before day"}


class LabelledTable:
    def __init__(self, table: Table, hints: Hints) -> None:
        if table.least == 1:
            raise InputError(f"read as {table.describe()}, it has one column only. Name the --separator.")
        self.table, self.hints, self.reader = table, hints, ValueReader(table, hints)
        self.ignored = {table.position(column, "--ignore") for column in hints.ignore}
        self.group = None if hints.groups is None else table.position(hints.groups, "--groups")
        self.ignored |= set() if self.group is None else {self.group}
        self.as_text = {table.position(column, "--categorical") for column in hints.categorical}
        self.forced = {table.position(column, "--use") for column in hints.use} | self.as_text
        self.label_column = LabelColumn(table, hints, self.ignored)
        self.label = self.label_column.position
        if both := self.ignored & {self.label, *self.forced}:
            raise InputError(
                f"{table.title(min(both))} is given to --ignore or --groups, but also to be used."
            )
        self.blocks = read_blocks(table)
        labels = Column.of(table, self.blocks, self.label)
        self.kept, self.labels, self.notes = self.label_column.read(labels)
        self.account = Account(table.names)
        self.uses = self.account.uses

    def dataset(self, name: str) -> Dataset:
        if self.hints.kind is None:
            check_not_events(self.table, self.column, self.labels, {self.label, *self.ignored})
        groups = None if self.group is None else self._groups(self.column(self.group))
        X, y, layout = self._rows()
        shown = self.reader.shown
        layout = replace(layout, decimal=shown.decimal, dates=shown.dates, missing=list(shown.missing))
        facts = {
            "label": self.table.names[self.label] or self.label + 1,
            "label_was_named": self.hints.label is not None,
            "rows_without_label": int((~self.kept).sum()),
            "columns": self.account.facts(),
        }
        X = as_series(X) if self.hints.kind == "series" else X
        return Dataset(name, X, y, notes=self._report(), layout=layout, facts=facts, groups=groups)

    def column(self, position: int) -> Column:
        return Column.of(self.table, self.blocks, position)[self.kept]

    def _groups(self, column: Column) -> NDArray[np.str_]:
        groups = self.reader.categories(column)
        if groups.isna().any():
            raise column.error(groups.isna().argmax(), "names no group. Every row needs one.")
        return np.asarray(groups, dtype=str)

    def _report(self) -> tuple[str, ...]:
        shown = self.reader.shown
        notation = "".join(_NOTATIONS.get(own or "", "") for own in (shown.decimal, shown.dates))
        return (
            f"Read as {self.table.describe()}{notation}",
            *self.table.skipped(),
            *self.notes,
            f"Label: {self.label_column.title}",
            *self.account.lines(),
        )

    def _rows(self) -> tuple[Any, NDArray[np.str_], Layout]:
        if self.hints.window:
            raise InputError("it is read as a table, and --window applies to spikes. Pass --kind events.")
        self.label_column.warn_of_odd_classes(self.labels)
        classes, fields, values, telling = pd.factorize(self.labels)[0], [], [], []
        for n in range(self.table.width):
            if feature := self._feature(n):
                unit = feature.unit or FRACTION * self.table.source.percent.get(n, False)
                fields.append(Field(n, self.table.names[n], feature.kind, unit))
                values.append(feature.values)
                if feature.kind == "category":
                    warn_of_lookalikes(feature.values.categories.tolist(), self.table.title(n))
                if gives_label_away(feature, classes):
                    telling.append(self.table.title(n))
        self.blocks.clear()
        if not fields:
            raise InputError(
                f"no column is left to learn from. {'. '.join(self._report())}. "
                "Keep a column with --use, or name another --separator."
            )
        if telling:
            warn(
                f"The label is given away by {some(telling)}, so the accuracy may be too good to be true. "
                "If new rows will not have that information, leave it out with --ignore.",
            )
        return as_frame(fields, values), self.labels, self._layout(fields)

    def _feature(self, n: int) -> Feature | None:
        if n == self.label:
            return None
        if n in self.ignored:
            self.uses[n] = False, "ignored"
            return None
        column, name = self.column(n), self.table.names[n]
        if n in self.as_text:
            feature = Feature("category", self.reader.categories(column))
        else:
            feature = read_feature(column, name, self.reader)
        keep = n in self.forced or (self.hints.kind == "series" and feature.kind == "number")
        reason = None if keep else reason_to_leave_out(feature, name, is_first=not self.uses)
        if reason == "empty" and not name:
            return None  # a margin, or a trailing separator
        gaps = int(pd.isna(feature.values).sum())
        self.uses[n] = not reason, reason or feature.describe() + (", with gaps" if gaps else "")
        return None if reason else feature

    def _layout(self, fields: list[Field]) -> Layout:
        width = 1 + max(self.label, *self.uses)
        return Layout(fields, width, self.label, self.table.names[:width], self.table.source.separator)


def read_blocks(table: Table) -> list[Block]:
    """The whole table, unless it is past a limit."""
    check_shape(table.source.lines, table.width)
    blocks, rows = [], 0
    for block in table.blocks():
        blocks.append(block)
        rows += len(block.lines)
        check_shape(rows, table.width)
    return blocks


def as_frame(fields: list[Field], values: list[Any]) -> pd.DataFrame:
    """The model learns the names of the columns if they all have one."""
    frame = pd.DataFrame(dict(enumerate(values)))
    frame.attrs[FROM_FILE] = True
    return frame.set_axis([own.name for own in fields], axis=1) if all(own.name for own in fields) else frame


def as_series(frame: pd.DataFrame) -> NDArray[np.float64]:
    """Each row as a series of one channel."""
    if any(kind != np.float64 for kind in frame.dtypes):
        raise InputError("a series holds numbers only. Leave out the columns of text with --ignore.")
    return frame.to_numpy()[:, None, :]

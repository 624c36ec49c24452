"""A table with a label column becomes training data, with an account of every row and column."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.datasets import Dataset
from brian_caputron.errors import InputError, warn
from brian_caputron.intake.column_kinds import (
    IDENTIFIER,
    SUBJECT_NAME,
    Feature,
    read_feature,
    why_no_categories,
)
from brian_caputron.intake.notation import describe_kind, some
from brian_caputron.io.columns import identifiers
from brian_caputron.io.columns.account import Account
from brian_caputron.io.columns.label import LabelColumn, warn_of_lookalikes
from brian_caputron.io.columns.roles import check_not_events
from brian_caputron.io.hints import Hints
from brian_caputron.io.layout import FRACTION, Field, Layout
from brian_caputron.io.tables.table import Table
from brian_caputron.io.tables.values import Column, ValueReader, as_frame, as_series


class LabelledTable:
    def __init__(self, table: Table, hints: Hints) -> None:
        if table.least == 1:
            raise InputError(f"read as {table.describe()}, it has one column only. Name the --separator.")
        self.table, self.hints, self.reader = table, hints, ValueReader(table, hints)
        self.group = table.positions([hints.groups], "--groups")
        self.ignored = table.positions(hints.ignore, "--ignore") | self.group
        self.as_text = table.positions(hints.categorical, "--categorical")
        self.forced = table.positions(hints.use, "--use") | self.as_text
        self.label_column = LabelColumn(table, hints, self.ignored)
        self.label = self.label_column.position
        if both := self.ignored & {self.label, *self.forced}:
            raise InputError(
                f"{table.title(min(both))} is given to --ignore or --groups, but also to be used."
            )
        self.blocks = table.all_blocks()
        self.kept, self.labels, self.notes = self.label_column.read(Column.of(table, self.blocks, self.label))
        self.account, self.ids = Account(table.names), list[int]()

    def dataset(self, name: str) -> Dataset:
        table, hints = self.table, self.hints
        if hints.kind is None:
            check_not_events(table, self.column, self.labels, {self.label, *self.ignored})
        if hints.window:
            raise InputError("it is read as a table, and --window applies to spikes. Pass --kind events.")
        self.label_column.warn_of_odd_classes(self.labels)
        fields, values = self._features()
        named = self.ids if hints.groups is None else self.group
        ids = {n: self.reader.categories(self.column(n)) for n in named}
        groups, shared = self._groups(ids)
        ids = {
            n: own
            for n, own in ids.items()
            if n in shared or identifiers.names_across_files(own, table.names[n])
        }
        self.blocks.clear()
        self._check_telling(fields, values, groups)
        form = f"Read as {table.describe()}{self.reader.shown.describe()}"
        notes = (
            form,
            *table.skipped(),
            *self.notes,
            f"Label: {self.label_column.title}",
            *self.account.lines(),
        )
        if not fields:
            raise InputError(
                f"no column is left to learn from. {'. '.join(notes)}. "
                "Keep a column with --use, or name another --separator."
            )
        shown, width = self.reader.shown, 1 + max(self.label, *self.account.uses)
        layout = Layout(fields, width, self.label, table.names[:width], shown.separator, shown.decimal)
        layout = replace(layout, dates=shown.dates, missing=list(shown.missing))
        facts = self.label_column.facts(self.kept) | {
            "columns": self.account.facts(),
            "groups": [table.names[n] or n + 1 for n in shared],
        }
        X = as_series(values) if hints.kind == "series" else as_frame(fields, values)
        return Dataset(name, X, self.labels, None, notes, layout, facts, groups, dict(ids.items()))

    def column(self, position: int) -> Column:
        return Column.of(self.table, self.blocks, position)[self.kept]

    def _features(self) -> tuple[list[Field], list[Any]]:
        fields, values = [], []
        for n, name in enumerate(self.table.names):
            if n != self.label and (feature := self._feature(n, name)):
                unit = feature.unit or FRACTION * self.table.source.percent.get(n, False)
                fields.append(Field(n, name, feature.kind, unit))
                values.append(feature.values)
                if feature.kind == "category":
                    warn_of_lookalikes(feature.values.categories.tolist(), self.table.title(n))
        return fields, values

    def _check_telling(self, fields: list[Field], values: list[Any], groups: NDArray[np.intp] | None) -> None:
        """A group counts once for each class, or a patient's height would seem to give the class away."""
        classes, telling = pd.factorize(self.labels)[0], []
        pairs = np.arange(len(classes)) if groups is None else groups * len(classes) + classes
        _, rows, pairs = np.unique(pairs, return_index=True, return_inverse=True)
        for field, own in zip(fields, values, strict=True):
            title = self.table.title(field.position)
            if field.position not in self.forced and identifiers.may_name_subjects(
                own, field, classes, pairs
            ):
                raise InputError(
                    f"each value of {title} keeps to one class, as the name of a patient or a trial would. "
                    "If it is one, give it to --groups. If new rows have the same values, give it to --use."
                )
            if identifiers.gives_label_away(own[rows], classes[rows]):
                telling.append(title)
        if telling:
            warn(
                f"The label is given away by {some(telling)}, so the accuracy may be too good to be true. "
                "If new rows will not have that information, leave it out with --ignore.",
            )

    def _feature(self, n: int, name: str) -> Feature | None:
        column, uses = self.column(n), self.account.uses
        is_id = n not in self.forced and identifiers.names_subjects(name, column)
        if is_id or n in self.ignored:
            self.ids += [n] * is_id
            uses[n] = False, "ignored" if n in self.ignored else IDENTIFIER
            return None
        if n in self.as_text:
            feature = Feature("category", self.reader.categories(column))
        else:
            feature = read_feature(column, name, self.reader)
        keep = n in self.forced or (self.hints.kind == "series" and feature.kind == "number")
        reason = None if keep else _reason_to_leave_out(feature, name, is_first=not uses)
        self.ids += [n] * (reason == IDENTIFIER)
        if reason != "empty" or name:  # else a margin, or a trailing separator
            use = "times" if feature.kind == "time" else describe_kind(feature.kind, feature.unit)
            uses[n] = not reason, reason or use + ", with gaps" * bool(pd.isna(feature.values).any())
        return None if reason else feature

    def _groups(self, columns: dict[int, pd.Categorical]) -> tuple[NDArray[np.intp] | None, list[int]]:
        """Each row's group, and the columns that tell it. Subjects go before ids that may cross them."""
        codes = {}
        for n, ids in columns.items():
            if self.group and ids.isna().any():
                raise self.column(n).error(ids.isna().argmax(), "names no group. Every row needs one.")
            own = identifiers.id_codes(ids)
            if self.group or (1 < len(np.unique(own)) < len(own) and not self.label_column.is_coded_by(n)):
                codes[n] = own
        shared = [n for n in codes if SUBJECT_NAME.fullmatch(self.table.names[n])] or [*codes]
        if not shared:
            return None, []
        groups = identifiers.linked([codes[n] for n in shared])
        titles = " or ".join(map(self.table.title, shared))
        self.notes.append(f"Rows that share a value of {titles} stay together: {groups.max() + 1:,} groups")
        return groups, shared


def _reason_to_leave_out(feature: Feature, name: str, is_first: bool) -> str | None:
    known = feature.values[~pd.isna(feature.values)]
    if not len(known):
        return "empty"
    if len(known) == len(feature.values) and (known == known[0]).all():
        return "the same in every row"
    if feature.kind == "category":
        return why_no_categories(known, name)
    is_whole = feature.kind == "number" and not feature.unit and (known % 1 == 0).all()
    return IDENTIFIER if is_whole and identifiers.is_numbering(known, name, is_first) else None

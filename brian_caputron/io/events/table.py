"""A table with one row for each spike, read for training or for a fitted model."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from brian_caputron.core.units import MILLISECONDS
from brian_caputron.datasets import Dataset
from brian_caputron.errors import InputError
from brian_caputron.intake.column_kinds import ID_NAME, REMARK_NAME, SUBJECT_NAME
from brian_caputron.intake.notation import some, some_lines
from brian_caputron.io.columns.account import Account
from brian_caputron.io.columns.label import LabelColumn, class_key
from brian_caputron.io.columns.matching import find_fields
from brian_caputron.io.columns.roles import BLOCK_NAME, CELL_NAME, find_roles, named_roles, time_unit
from brian_caputron.io.events.rows import read_rows
from brian_caputron.io.events.spikes import (
    Spikes,
    as_trained,
    check_clock,
    check_milliseconds,
    describe,
    find_inputs,
    find_origin,
    patterns,
)
from brian_caputron.io.events.trials import find_trials
from brian_caputron.io.hints import Hints
from brian_caputron.io.layout import ROLES, Field, Layout
from brian_caputron.io.tables.table import Table
from brian_caputron.io.tables.values import Column, ValueReader
from brian_caputron.spikes.patterns import SpikePatterns


class EventTable:
    """The ``spikes``, and in ``per_trial`` a cell for each trial from the label's and the group's columns."""

    def __init__(
        self,
        path: Path,
        table: Table,
        hints: Hints,
        roles: list[int],
        label: int | None,
        trained: Layout | None,
    ) -> None:
        self.table, self.reader = table, ValueReader(table, hints, trained.usual if trained else None)
        *keys, time = roles
        self.group = table.position(hints.groups, "--groups") if hints.groups else None
        carried = [n for n in (label, self.group) if n is not None]
        taken = {*roles, *carried, *table.positions(hints.ignore, "--ignore")}
        others = [*carried, *(n for n in range(table.least) if n not in taken and self._repeats(n))]
        self._rows = rows = read_rows(path, table, self.reader, hints, time, [*keys, *others])
        if rows.unit and rows.unit not in MILLISECONDS:
            raise InputError(f"{table.title(time)} is in {rows.unit!r}, not in {some(MILLISECONDS)}.")
        self.unit = rows.unit or time_unit(table.names[time], hints)
        numbers, fired = self._known(keys[0]), ~np.isnan(rows.times)
        inputs = (
            self._known(keys[1]) if keys[1:] else pd.Categorical.from_codes(fired.astype("i1") - 1, ["0"])
        )
        self._require(keys[0], numbers.isna(), "names no trial. Every row needs one.")
        self._require(keys[-1], inputs.isna() & fired, "names no input, though the row has a time.")
        known = {n: self._known(n) for n in others}
        if label is not None:  # mint and Mint are one label
            codes, keys_of_classes = pd.factorize(known[label].categories.map(class_key))
            known[label] = pd.Categorical.from_codes(np.r_[codes, -1][known[label].codes], keys_of_classes)
        self.timeless = rows.lines[inputs.notna() & ~fired]
        trials, names = find_trials(table, rows, numbers, inputs.codes, known, label, [self.group])
        self.per_trial = {n: self._first_of_each(n, known[n], trials) for n in carried}
        scale = MILLISECONDS[self.unit or (trained.fields[2].unit if trained else "ms")]
        times = np.multiply(rows.times, scale, out=rows.times)
        self.spikes = Spikes(trials, names, inputs.remove_unused_categories(), times, scale).where(fired)
        del self._rows
        check_clock(self.spikes)

    def _repeats(self, position: int) -> bool:
        cells = self.table.first_cells(position)
        is_remark = REMARK_NAME.fullmatch(self.table.names[position])
        return not is_remark and 2 * len(set(cells)) <= max(len(cells), 20)

    def _column(self, position: int, rows: np.ndarray) -> Column:
        cells = np.array(self._rows.texts[position][rows].tolist(), dtype=np.dtypes.StringDType())
        return Column(self.table.title(position), self._rows.lines[rows], cells)

    def _known(self, position: int) -> pd.Categorical:
        """With one spelling for each text, and gaps as such."""
        texts = self._rows.texts[position]
        cells = np.array(texts.categories.tolist(), dtype=np.dtypes.StringDType())
        return self.reader.categories(Column("", np.arange(len(cells)), cells))[texts.codes]

    def _require(self, position: int, is_wrong: np.ndarray, problem: str) -> None:
        if is_wrong.any():
            raise self._column(position, is_wrong.argmax(0, keepdims=True)).error(0, problem)

    def _first_of_each(self, position: int, known: pd.Categorical, trials: np.ndarray) -> Column:
        """A trial's label needs to be typed in only one of its rows."""
        worth = known.notna().astype(np.int8) + (self._rows.texts[position] != "")
        return self._column(position, pd.Series(worth).groupby(trials).idxmax().to_numpy())


def read_events(path: Path, table: Table, hints: Hints) -> Dataset | None:
    """None for a table of another kind, of which no row has then been read."""
    if hints.kind != "events" and (hints.kind or not named_roles(table)):
        return None
    ignored = table.positions(hints.ignore, "--ignore") | table.positions([hints.groups], "--groups")
    blocks = {n for n, name in enumerate(table.names) if BLOCK_NAME.fullmatch(name)}
    named = {*named_roles(table, ignored), *ignored}
    rest = [n for n in range(table.least) if table.names[n] and n not in named | blocks]
    remarks = {n for n in rest if REMARK_NAME.fullmatch(table.names[n])}
    is_one_left = 1 in (len(rest), len(rest) - len(remarks))
    passed = named | blocks | (remarks if rest[1:] else set())
    label_column = LabelColumn(table, hints, passed if is_one_left else ignored)
    label = label_column.position
    ignored |= remarks - {label}
    if (roles := find_roles(table, label, ignored, hints)) is None:
        return None
    if label in ignored:
        raise InputError(f"{table.title(label)} is given to --ignore or --groups, but is the label.")
    ids = [table.names[n] for n in sorted(blocks - {label, *ignored})]
    ids = [*filter(SUBJECT_NAME.fullmatch, ids), *filter(ID_NAME.fullmatch, ids)]
    shared = ids[0] if ids and hints.groups is None else hints.groups
    read = EventTable(path, table, replace(hints, groups=shared), roles, label, None)
    kept, y, notes = label_column.read(read.per_trial[label])
    spikes = read.spikes.where(kept[read.spikes.trials])
    if not len(spikes.times):
        raise InputError("it holds no spike times.")
    origin, stop = [edge * spikes.scale for edge in hints.window or ()] or (find_origin(spikes), None)
    if read.unit is None:
        check_milliseconds(spikes)
    places, unit = (roles[0], roles[1] if roles[2:] else -1, roles[-1]), read.unit or "ms"
    fields = [Field(n, [*table.names, ""][n], role, unit) for n, role in zip(places, ROLES, strict=True)]
    inputs, n_inputs = find_inputs(spikes, bool(CELL_NAME.fullmatch(fields[1].name)))
    shown, names = read.reader.shown, table.names[: table.least]
    layout = Layout(fields, table.least, label, names, table.source.separator, shown.decimal)
    layout = replace(layout, missing=list(shown.missing), inputs=inputs, origin=origin, stop=stop)
    X, groups = patterns(spikes, layout, n_inputs), None
    X = X if kept.all() else X[kept]
    if read.group is not None:
        column = read.per_trial[read.group][kept]
        if (groups := read.reader.categories(column)).isna().any():
            raise column.error(groups.isna().argmax(), "names no group. Every trial needs one.")
        groups = groups if hints.groups or len(groups.categories) > 1 else None
        notes += [f"Trials that share a value of {column.title} stay together"] * (groups is not None)
    label_column.warn_of_odd_classes(y)
    account, uses = Account(table.names), zip(places, ("trials", "inputs", f"times in {unit}"), strict=True)
    account.uses |= {n: (False, "not part of an event") for n in range(table.least) if n != label}
    account.uses |= {n: (True, use) for n, use in uses if n >= 0}
    notes += [f"No time, so no spike: {some_lines(read.timeless)}"] if len(read.timeless) else []
    form = f"Read as {table.describe()}{', decimal commas' * (shown.decimal == ',')}"
    notes = [form, *table.skipped(), *notes, describe(X), f"Label: {label_column.title}"]
    facts = label_column.facts(kept) | {"columns": account.facts(), "groups": [shared] * (groups is not None)}
    known: dict[int | str, pd.Categorical] = (
        {} if groups is None or read.group is None else {read.group: groups}
    )
    groups = None if groups is None else np.asarray(groups, dtype=str)
    return Dataset(path.name, X, y, None, (*notes, *account.lines()), layout, facts, groups, known)


def read_new_events(
    path: Path,
    table: Table,
    hints: Hints,
    layout: Layout,
    n_inputs: int,
    classes: list,
    label: int | None = None,
) -> tuple[SpikePatterns, EventTable]:
    """Cut as the training file was."""
    roles = named_roles(table)
    if len(roles) != 3 and not (roles and n_inputs == 1):
        fields = [own for own in layout.fields if own.position >= 0]
        roles = find_fields(table, replace(layout, fields=fields), classes)
    read = EventTable(path, table, hints, roles, label, layout)
    cut = layout.with_window(*(edge * read.spikes.scale for edge in hints.window)) if hints.window else layout
    return as_trained(patterns(read.spikes, cut, n_inputs), layout), read

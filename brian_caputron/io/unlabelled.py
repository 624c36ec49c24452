"""New samples for a fitted model, from a file that is read as the training file was."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from brian_caputron.errors import InputError, warn
from brian_caputron.intake.column_kinds import find_known
from brian_caputron.intake.frames import MAX_CATEGORIES
from brian_caputron.intake.notation import fold, shorten, some, some_lines
from brian_caputron.io.arrays.training import ARRAY_FORMATS, as_rows, read_samples
from brian_caputron.io.columns.matching import expected_of, find_fields, read_field
from brian_caputron.io.events.table import read_new_events
from brian_caputron.io.hints import Hints
from brian_caputron.io.layout import Layout, categories_of, classes_of, kind_of_model, layout_of
from brian_caputron.io.limits import reading
from brian_caputron.io.sessions.new_samples import read_new_recording
from brian_caputron.io.sessions.opening import is_session
from brian_caputron.io.tables.delimited import OnlyColumn
from brian_caputron.io.tables.opening import open_table
from brian_caputron.io.tables.table import BLOCK_CELLS, Table
from brian_caputron.io.tables.values import Column, ValueReader, as_frame, as_series

EXAMPLES_KEPT = 1000


class Batch(NamedTuple):
    """``answered`` has an entry for each line of the output: False where ``X`` has no sample for it."""

    X: Any
    trials: list[str] | None = None  # for spikes: the name of each line's trial
    answered: NDArray[np.bool_] | None = None


def read_batches(path: Path, model: BaseEstimator, hints: Hints) -> Iterator[Batch]:
    """The samples of a file, in order. Tables come in batches, so that memory stays flat."""
    kind = kind_of_model(model)
    layout = Layout.of(model) if kind == "series" else layout_of(model)
    with reading(path, is_session=is_session(path)):
        if kind != "events" and (is_session(path) or hints.window or hints.align):
            raise InputError(
                "this model does not take spike trains, which NWB, Phy, --align and --window are for."
            )
        if layout is None and path.suffix.lower() not in ARRAY_FORMATS:
            raise InputError("this model takes time series, from a .ts or .npz file.")
    if layout is None or path.suffix.lower() in ARRAY_FORMATS:
        yield from _array_batches(path, model, layout, hints)
    elif is_session(path):
        recording = model.spike_profile_.recording if getattr(model, "spike_profile_", None) else None
        yield Batch(*read_new_recording(path, layout, model.n_features_in_, recording, hints))
    else:
        yield from _table_batches(path, model, layout, hints)


def _table_batches(path: Path, model: BaseEstimator, layout: Layout, hints: Hints) -> Iterator[Batch]:
    kind, categories = kind_of_model(model), [v for own in categories_of(model).values() for v in own]
    only = OnlyColumn(layout.fields[0], frozenset(fold(str(own)) for own in categories), layout.separator)
    expected = expected_of(layout, [*classes_of(model), *categories])
    with open_table(path, hints, expected, None if layout.fields[1:] else only) as table:
        if kind == "events":
            X, read = read_new_events(path, table, hints, layout, model.n_features_in_, classes_of(model))
            yield Batch(X, read.spikes.trial_names)
        else:
            yield from _row_batches(table, ValueReader(table, hints, layout.usual), model, layout)
        for note in table.skipped():
            warn(f"{note}.")


def _row_batches(table: Table, reader: ValueReader, model: BaseEstimator, layout: Layout) -> Iterator[Batch]:
    """A row with no value to go by keeps its place, so that the answers can be laid beside the rows."""
    encoder, known = getattr(model, "encoder_", None), categories_of(model)
    positions = find_fields(table, layout, classes_of(model), getattr(encoder, "knots_", None))
    unknown: dict[str, dict[str, None]] = defaultdict(dict)
    unanswered: list[int] = []
    for block in table.blocks():
        values, answerable = [], np.zeros(len(block.lines), dtype=bool)
        for n, (own, position) in enumerate(zip(layout.fields, positions, strict=True)):
            column = Column.of(table, [block], position)
            values.append(cells := read_field(column, reader, own, table.source.percent.get(position, False)))
            is_known = ~pd.isna(cells)
            if encoder is not None and not encoder.accepts_missing and not is_known.all():
                raise column.error(is_known.argmin(), "is a gap, and this model's encoder takes none.")
            if own.kind == "category" and 0 < len(known[n]) < MAX_CATEGORIES:  # else new ones share an input
                new = cells.categories[find_known(cells.categories, known[n]) < 0]
                is_known &= ~cells.isin(new)
                if len(new) and len(unknown[column.title]) < EXAMPLES_KEPT:
                    unknown[column.title] |= dict.fromkeys(new)
            answerable |= is_known
        lines = np.union1d(block.lines, _empty_lines(table, block.lines[-1]))
        answered = np.isin(lines, block.lines[answerable])
        unanswered += lines[~answered].tolist()
        values = [own[answerable] for own in values]
        yield Batch(as_series(values) if encoder is None else as_frame(layout.fields, values), None, answered)
    if unanswered:
        warn(f"A row with no value to go by gets an empty label: {some_lines(unanswered)}.")
    if table.source.empty:
        warn(f"Empty rows below the table get no line: {some_lines(table.source.empty)}.")
    for title, texts in unknown.items():
        warn(f"In {title}, the model has not learned the values {some(map(shorten, texts), 5)}.")


def _empty_lines(table: Table, last: int) -> NDArray[np.int64]:
    """Takes them off the source's lists. In a file of one column, an empty cell leaves a blank line."""
    source, found = table.source, []
    for seen in (source.empty, source.blank):
        found += seen[: bisect(seen, last)] if seen is source.empty or table.width == 1 else []
        del seen[: bisect(seen, last)]
    return np.array([line for line in found if line > table.lines_above], dtype=np.int64)


def _array_batches(path: Path, model: BaseEstimator, layout: Layout | None, hints: Hints) -> Iterator[Batch]:
    kind = kind_of_model(model)
    with reading(path):
        if kind == "events" or categories_of(model):
            takes = "spike events" if kind == "events" else "columns of text"
            raise InputError(f"this model takes {takes}, from a text file or a workbook.")
    (X, *_), test = read_samples(path, kind, hints.encoding)
    if test is not None:
        raise InputError(
            f"{path.name}: it holds a training and a test set. Save the samples to predict as X."
        )
    if kind == "series" or layout is None:
        yield Batch(X)
        return
    X = as_rows(X, kind)
    if X.shape[1] != len(layout.fields):
        raise InputError(
            f"{path.name}: it has {X.shape[1]} columns, but the model uses {len(layout.fields)}."
        )
    size, names = max(1, BLOCK_CELLS // X.shape[1]), getattr(model, "feature_names_in_", None)
    for start in range(0, len(X), size):
        answered = ~np.isnan(rows := X[start : start + size]).all(axis=1)
        yield Batch(pd.DataFrame(rows[answered], columns=names), None, answered)

"""New samples for a fitted model, from a file that is read as the training file was."""

from bisect import bisect
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.errors import InputError, warn
from brian_caputron.fitting.notation import fold, shorten, some, some_lines
from brian_caputron.io import as_trained
from brian_caputron.io.event_table import read_new_events
from brian_caputron.io.files import ARRAY_FORMATS, as_rows, read_samples
from brian_caputron.io.hints import Hints
from brian_caputron.io.labelled import as_frame, as_series
from brian_caputron.io.layout import Layout, categories_of, classes_of, kind_of_model, layout_of
from brian_caputron.io.limits import reading
from brian_caputron.io.matching import find_fields
from brian_caputron.io.nwb import is_nwb, read_new_recording
from brian_caputron.io.only_column import OnlyColumn
from brian_caputron.io.opening import open_table
from brian_caputron.io.table import BLOCK_CELLS, Table
from brian_caputron.io.values import Column, ValueReader

EXAMPLES_KEPT = 1000


class Batch(NamedTuple):
    """``answered`` has an entry for each line of the output: False where ``X`` has no sample for it."""

    X: Any
    trials: list[str] | None = None  # for spikes: the name of each line's trial
    answered: NDArray[np.bool_] | None = None


def read_batches(path: Path, model: Any, hints: Hints) -> Iterator[Batch]:
    """The samples of a file, in order. Tables come in batches, so that memory stays flat."""
    kind = kind_of_model(model)
    layout = Layout.of(model) if kind == "series" else layout_of(model)
    with reading(path, any_size=is_nwb(path)):
        if kind != "events" and (is_nwb(path) or hints.window or hints.align):
            raise InputError(
                "this model does not take spike trains, which NWB, --align and --window are for."
            )
        if layout is None and path.suffix.lower() not in ARRAY_FORMATS:
            raise InputError("this model takes time series, from a .ts or .npz file.")
    if layout is None or path.suffix.lower() in ARRAY_FORMATS:
        yield from _array_batches(path, model, layout, hints)
    elif is_nwb(path):
        yield Batch(*read_new_recording(path, layout, model.n_features_in_, hints))
    else:
        yield from _table_batches(path, model, layout, hints)


def _table_batches(path: Path, model: Any, layout: Layout, hints: Hints) -> Iterator[Batch]:
    kind, categories = kind_of_model(model), [v for own in categories_of(model).values() for v in own]
    only = OnlyColumn(layout.fields[0], frozenset(fold(str(own)) for own in categories), layout.separator)
    expected = as_trained.expected_of(layout, [*classes_of(model), *categories])
    with open_table(path, hints, expected, None if layout.fields[1:] else only) as table:
        reader = ValueReader(table, hints, layout.usual)
        if kind == "events":
            X, read = read_new_events(path, table, hints, layout, model.n_features_in_, classes_of(model))
            yield Batch(X, read.spikes.trial_names)
        else:
            places = _Places(table)
            for frame, lines in _frames(table, reader, model, layout):
                yield Batch(as_series(frame) if kind == "series" else frame, None, places.up_to(lines))
            places.warn()
        for note in table.skipped():
            warn(f"{note}.")


class _Places:
    """A row of empty cells keeps its place, so that the answers can be laid beside the rows."""

    def __init__(self, table: Table) -> None:
        self._table, self._last = table, table.lines_above
        self._kept: list[int] = []

    def up_to(self, lines: NDArray[np.int64]) -> NDArray[np.bool_]:
        """For these next rows and the empty ones before the last of them, which are which."""
        source, found = self._table.source, []
        for seen in (source.empty, source.blank):
            count = bisect(seen, lines[-1])
            if seen is source.empty or self._table.width == 1:  # where an empty cell leaves a blank line
                found += [line for line in seen[:count] if line > self._last]
            del seen[:count]
        self._last = int(lines[-1])
        self._kept += found
        return np.isin(np.union1d(lines, found), lines)

    def warn(self) -> None:
        if self._kept:
            warn(f"An empty row gets an empty label: {some_lines(sorted(self._kept))}.")
        if self._table.source.empty:
            warn(f"Empty rows below the table get no line: {some_lines(self._table.source.empty)}.")


def _frames(
    table: Table, reader: ValueReader, model: Any, layout: Layout
) -> Iterator[tuple[pd.DataFrame, NDArray[np.int64]]]:
    positions = find_fields(table, layout, classes_of(model))
    unknown: dict[str, dict[str, None]] = {}
    blank: list[int] = []
    takes_gaps = kind_of_model(model) == "series" or model.encoder_.accepts_missing
    for block in table.blocks():
        values = []
        for number, (own, position) in enumerate(zip(layout.fields, positions, strict=True)):
            column = Column.of(table, [block], position)
            if own.kind == "category":
                texts, strangers = as_trained.as_known(
                    reader.categories(column), categories_of(model).get(number, [])
                )
                if strangers and len(unknown.setdefault(column.title, {})) < EXAMPLES_KEPT:
                    unknown[column.title] |= dict.fromkeys(strangers)
                values.append(texts)
            else:
                is_percent = table.source.percent.get(position, False)
                values.append(as_trained.as_numbers(column, reader, own, is_percent))
                if not takes_gaps and (gaps := np.isnan(values[-1])).any():
                    raise column.error(gaps.argmax(), "is a gap, and this model's encoder takes none.")
        frame = as_frame(layout.fields, values)
        blank += block.lines[frame.isna().all(axis=1)].tolist()[: EXAMPLES_KEPT - len(blank)]
        yield frame, block.lines
    if blank:
        warn(f"With no value to go by, the label is a guess in {some_lines(blank)}.")
    for title, strangers_seen in unknown.items():
        listed = some(map(shorten, strangers_seen), 5)
        warn(f"In {title}, the model has not learned the values {listed}.")


def _array_batches(path: Path, model: Any, layout: Layout | None, hints: Hints) -> Iterator[Batch]:
    kind = kind_of_model(model)
    with reading(path):
        if kind == "events" or categories_of(model):
            takes = "spike events" if kind == "events" else "columns of text"
            raise InputError(f"this model takes {takes}, from a text file or a workbook.")
    (X, _), test = read_samples(path, kind, hints.encoding)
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
        yield Batch(pd.DataFrame(X[start : start + size], columns=names))

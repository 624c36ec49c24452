"""New samples for a fitted model, from a file that is read as the training file was."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.errors import InputError, warn
from brian_caputron.io import events
from brian_caputron.io.files import ARRAY_FORMATS, open_rows, read_samples
from brian_caputron.io.header import Expected
from brian_caputron.io.hints import Hints
from brian_caputron.io.labelled import as_frame, as_series
from brian_caputron.io.layout import Field, Layout, categories_of, kind_of_model, layout_of
from brian_caputron.io.limits import check_shape, reading
from brian_caputron.io.matching import find_fields
from brian_caputron.io.notation import fold, kind_of, shorten, some, some_lines, tidy
from brian_caputron.io.table import BLOCK_CELLS, Table
from brian_caputron.io.values import Column, ValueReader, spread

EXAMPLES_KEPT = 1000


class Batch(NamedTuple):
    X: Any
    trials: list[str] | None = None  # for spike events


def read_batches(path: Path, model: Any, hints: Hints) -> Iterator[Batch]:
    """The samples of a file, in order. Tables come in batches, so that memory stays flat."""
    kind = kind_of_model(model)
    layout = Layout.of(model) if kind == "series" else layout_of(model)
    if path.suffix.lower() in ARRAY_FORMATS:
        yield from _array_batches(path, model, layout, hints)
        return
    with reading(path), open_rows(path, hints) as rows:
        if layout is None:
            raise InputError("this model takes time series, from a .ts or .npz file.")
        known = [*model.classes_.tolist(), *(v for own in categories_of(model).values() for v in own)]
        expected = Expected(frozenset(map(fold, filter(None, layout.names))), frozenset(map(_spelled, known)))
        table = Table(rows, hints, expected)
        reader = ValueReader(table, hints, layout.usual)
        if kind == "events":
            yield _event_batch(table, reader, model, layout, hints)
        else:
            frames = _frames(table, reader, model, layout)
            yield from (Batch(as_series(frame) if kind == "series" else frame) for frame in frames)
        for note in table.skipped():
            warn(f"{note}.")


def _spelled(value: Any) -> str:
    return tidy(str(value))


def _frames(table: Table, reader: ValueReader, model: Any, layout: Layout) -> Iterator[pd.DataFrame]:
    positions = find_fields(table, layout, model.classes_.tolist())
    unknown: dict[str, dict[str, None]] = {}
    blank: list[int] = []
    takes_gaps = kind_of_model(model) == "series" or model.encoder_.accepts_missing
    for block in table.blocks():
        values = []
        for number, (own, position) in enumerate(zip(layout.fields, positions, strict=True)):
            column = Column.of(table, [block], position)
            if own.kind == "category":
                texts, strangers = _as_trained(
                    reader.categories(column), categories_of(model).get(number, [])
                )
                if strangers and len(unknown.setdefault(column.title, {})) < EXAMPLES_KEPT:
                    unknown[column.title] |= dict.fromkeys(strangers)
                values.append(texts)
            else:
                values.append(_numbers(column, reader, own))
                if not takes_gaps and (gaps := np.isnan(values[-1])).any():
                    raise column.error(gaps.argmax(), "is a gap, and this model's encoder takes none.")
        frame = as_frame(layout.fields, values)
        blank += block.lines[frame.isna().all(axis=1)].tolist()[: EXAMPLES_KEPT - len(blank)]
        yield frame
    if blank:
        warn(f"With no value to go by, the label is a guess in {some_lines(blank)}.")
    for title, strangers_seen in unknown.items():
        listed = some(map(shorten, strangers_seen), 5)
        warn(f"In {title}, the model has not learned the values {listed}.")


def _numbers(column: Column, reader: ValueReader, field: Field) -> NDArray[np.float64]:
    kind = field.kind
    if kind == "any":  # in Python the column held numbers, truth values, dates or durations
        lower = np.strings.lower(column.cells)
        cells = np.where(lower == "true", "1", np.where(lower == "false", "0", column.cells))
        column = replace(column, cells=cells)
        kinds = {kind_of(text)[0] for text in spread(column.cells)}
        kind = next((own for own in ("number", "date", "time") if own in kinds), "number")
    return reader.strict_values(column, kind, field.unit).numbers


def _as_trained(texts: pd.Categorical, known: list[Any]) -> tuple[pd.Series, list[str]]:
    """Each text as the model's own value, which may be a number or a truth value; and the texts it lacks."""
    own = {fold(str(value)): value for value in reversed(known)} | {_spelled(value): value for value in known}
    values = [own.get(text, own.get(fold(text), text)) for text in texts.categories]
    strangers = [text for text in texts.categories if text not in own and fold(text) not in own]
    return pd.Series(np.array([*values, None], dtype=object)[texts.codes], dtype=object), strangers


def _event_batch(table: Table, reader: ValueReader, model: Any, layout: Layout, hints: Hints) -> Batch:
    check_shape(table.source.lines, table.width)
    roles = events.named_roles(table) or find_fields(table, layout, model.classes_.tolist())
    unit = events.time_unit(table.names[roles[2]], hints) or layout.fields[2].unit
    blocks = list(table.blocks())
    spikes = events.read_spikes([Column.of(table, blocks, n) for n in roles], reader, unit)
    events.warn_of_merged_trials(
        spikes, (Column.of(table, blocks, n) for n in range(table.least) if n not in roles)
    )
    return Batch(
        events.patterns(spikes, layout.inputs, model.n_features_in_, layout.origin), spikes.trial_names
    )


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
    if X.shape[1] != len(layout.fields):
        raise InputError(
            f"{path.name}: it has {X.shape[1]} columns, but the model uses {len(layout.fields)}."
        )
    size, names = max(1, BLOCK_CELLS // X.shape[1]), getattr(model, "feature_names_in_", None)
    for start in range(0, len(X), size):
        yield Batch(pd.DataFrame(X[start : start + size], columns=names))

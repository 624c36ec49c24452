"""A user's own test set, such as the ``NAME_TEST`` file that lies beside ``NAME_TRAIN``."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing

from brian_caputron.datasets import Dataset
from brian_caputron.errors import InputError, warn
from brian_caputron.intake.column_kinds import find_known
from brian_caputron.intake.notation import shorten
from brian_caputron.io.columns.identifiers import are_among
from brian_caputron.io.columns.matching import expected_of, find_fields, read_field
from brian_caputron.io.events.table import read_new_events
from brian_caputron.io.hints import Hints
from brian_caputron.io.layout import Field, Layout
from brian_caputron.io.tables.opening import open_table
from brian_caputron.io.tables.table import Table
from brian_caputron.io.tables.values import Column, ValueReader, as_frame, as_series
from brian_caputron.spikes.patterns import SpikePatterns

Ids = dict[int | str, pd.Categorical]

_TEST = {"TRAIN": "TEST", "train": "test", "Train": "Test"}
_TRAIN = re.compile(r"(?<=_)(TRAIN|train|Train)(?=(\.\w+)?(\.gz)?$)")


def find_test_file(path: Path) -> Path | None:
    twin = path.with_name(_TRAIN.sub(lambda part: _TEST[part[1]], path.name))
    return twin if twin != path and twin.is_file() else None


def with_test_table(dataset: Dataset, path: Path, hints: Hints) -> Dataset:
    """A table that cannot score the model, such as a competition's without labels, is passed over."""
    try:
        test = _read_like(dataset, path, replace(hints, window=None))
    except InputError as error:
        warn(f"Some training rows are held out in place of the test file. {error}")
        return dataset
    return with_test_set(dataset, path.name, *test)


def with_test_set(dataset: Dataset, source: str, X: Any, y: NDArray[Any], ids: Ids) -> Dataset:
    """Samples whose subjects are in the training set would flatter the model."""
    notes = (*dataset.notes, f"Published test set: {source}")
    is_known, examples = np.zeros(len(y), dtype=bool), []
    for key in filter(ids.__contains__, dataset.ids):
        is_known |= (shared := are_among(ids[key], dataset.ids[key]))
        examples += ids[key][shared][:1].tolist()
    if examples:
        found = f"{is_known.sum():,} of {len(y):,} test samples have an id of training"
        found += f", such as {shorten(examples[0])}"
        remedy = "If the ids start again, or known subjects are to be tested, pass --groups ''."
        if is_known.mean() > 0.5:
            raise InputError(
                f"{dataset.name}: {found}. Keep each id out of the test set ({source}). {remedy}"
            )
        notes += (f"{found}, and are left out",)
        warn(f"{notes[-1]}. {remedy}")
        X, y = _safe_indexing(X, np.flatnonzero(~is_known)), y[~is_known]
    return replace(dataset, test=(X, y), notes=notes)


def _read_like(dataset: Dataset, path: Path, hints: Hints) -> tuple[Any, NDArray[Any], Ids]:
    layout, classes = dataset.layout, np.unique(dataset.y).tolist()
    assert isinstance(layout, Layout)
    fields = [own for own in layout.fields if own.position >= 0]
    label = Field(layout.label, layout.names[layout.label], "category")
    with open_table(path, hints, expected_of(layout, classes)) as table:
        if table.header_line is None and table.width < layout.width:
            raise InputError("it has fewer columns than the training file, so no labels.")
        positions = find_fields(table, replace(layout, fields=[*fields, label]), classes)
        places = {key: n for key in dataset.ids if (n := _place(table, layout, int(key))) is not None}
        X: Any
        if isinstance(dataset.X, SpikePatterns):
            hints = replace(hints, groups=next((table.names[n] or str(n + 1) for n in places.values()), None))
            X, read = read_new_events(path, table, hints, layout, dataset.X.n_inputs, classes, positions[-1])
            reader, columns = read.reader, read.per_trial
        else:
            blocks, reader = table.all_blocks(), ValueReader(table, hints, layout.usual)
            columns = {n: Column.of(table, blocks, n) for n in (*positions, *places.values())}
            values = [
                read_field(columns[n], reader, own, table.source.percent.get(n, False))
                for n, own in zip(positions, fields, strict=False)
            ]
            X = as_series(values) if dataset.holds_series else as_frame(fields, values)
        ids = {key: reader.categories(columns[n]) for key, n in places.items()}
        return X, _labels(columns[positions[-1]], classes), ids


def _place(table: Table, layout: Layout, position: int) -> int | None:
    """Of a column of the training file, which this one may lack."""
    if table.header_line and layout.names[position]:
        return table.find(layout.names[position])
    return position if table.least == layout.width else None


def _labels(column: Column, classes: list[str]) -> NDArray[np.str_]:
    codes, texts = column.distinct()
    if (numbers := find_known(texts, classes)[codes]).min() < 0:
        raise column.error(numbers.argmin(), "is no class of the training file.")
    return np.array(classes)[numbers]

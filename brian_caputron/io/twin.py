"""The ``NAME_TEST`` file that lies beside ``NAME_TRAIN``."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.datasets import Dataset
from brian_caputron.errors import InputError, warn
from brian_caputron.io import as_trained
from brian_caputron.io.event_table import read_new_events
from brian_caputron.io.hints import Hints
from brian_caputron.io.labelled import as_frame, as_series, read_blocks
from brian_caputron.io.layout import Field, Layout
from brian_caputron.io.matching import find_fields
from brian_caputron.io.opening import open_table
from brian_caputron.io.values import Column, ValueReader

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
    return replace(dataset, test=test, notes=(*dataset.notes, f"Published test set: {path.name}"))


def _read_like(dataset: Dataset, path: Path, hints: Hints) -> tuple[Any, NDArray[Any]]:
    layout, classes = dataset.layout, np.unique(dataset.y).tolist()
    assert isinstance(layout, Layout)
    fields = [own for own in layout.fields if own.position >= 0]
    label = Field(layout.label, layout.names[layout.label], "category")
    with open_table(path, hints, as_trained.expected_of(layout, classes)) as table:
        if table.header_line is None and table.width < layout.width:
            raise InputError("it has fewer columns than the training file, so no labels.")
        positions = find_fields(table, replace(layout, fields=[*fields, label]), classes)
        if isinstance(dataset.X, SpikePatterns):
            X, read = read_new_events(path, table, hints, layout, dataset.X.n_inputs, classes, positions[-1])
            return X, _labels(read.per_trial[positions[-1]], classes)
        blocks, reader = read_blocks(table), ValueReader(table, hints, layout.usual)
        *columns, labels = (Column.of(table, blocks, n) for n in positions)
        values = [
            as_trained.as_known(reader.categories(column), list(dataset.X.iloc[:, n].cat.categories))[0]
            if own.kind == "category"
            else as_trained.as_numbers(column, reader, own, table.source.percent.get(positions[n], False))
            for n, (own, column) in enumerate(zip(fields, columns, strict=True))
        ]
        frame = as_frame(fields, values)
        return as_series(frame) if dataset.holds_series else frame, _labels(labels, classes)


def _labels(column: Column, classes: list[str]) -> NDArray[np.str_]:
    codes, texts = column.distinct()
    known, strangers = as_trained.as_known(pd.Categorical.from_codes(codes, texts), classes)
    if strangers:
        raise column.error(np.argmax(column.cells == strangers[0]), "is no class of the training file.")
    return known.to_numpy().astype(str)

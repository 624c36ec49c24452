"""The ``NAME_TEST`` file that lies beside ``NAME_TRAIN``."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.datasets import Dataset
from brian_caputron.errors import InputError, warn
from brian_caputron.intake.column_kinds import find_known
from brian_caputron.io.columns.as_trained import expected_of, read_field
from brian_caputron.io.columns.matching import find_fields
from brian_caputron.io.events.table import read_new_events
from brian_caputron.io.hints import Hints
from brian_caputron.io.layout import Field, Layout
from brian_caputron.io.tables.opening import open_table
from brian_caputron.io.tables.values import Column, ValueReader, as_frame, as_series
from brian_caputron.spikes.patterns import SpikePatterns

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
    with open_table(path, hints, expected_of(layout, classes)) as table:
        if table.header_line is None and table.width < layout.width:
            raise InputError("it has fewer columns than the training file, so no labels.")
        positions = find_fields(table, replace(layout, fields=[*fields, label]), classes)
        if isinstance(dataset.X, SpikePatterns):
            X, read = read_new_events(path, table, hints, layout, dataset.X.n_inputs, classes, positions[-1])
            return X, _labels(read.per_trial[positions[-1]], classes)
        blocks, reader = table.all_blocks(), ValueReader(table, hints, layout.usual)
        *columns, labels = (Column.of(table, blocks, n) for n in positions)
        values = [
            read_field(column, reader, own, table.source.percent.get(n, False))
            for n, own, column in zip(positions, fields, columns, strict=False)
        ]
        return as_series(values) if dataset.holds_series else as_frame(fields, values), _labels(
            labels, classes
        )


def _labels(column: Column, classes: list[str]) -> NDArray[np.str_]:
    codes, texts = column.distinct()
    if (numbers := find_known(texts, classes)[codes]).min() < 0:
        raise column.error(numbers.argmin(), "is no class of the training file.")
    return np.array(classes)[numbers]

"""Training data from a file of arrays: ``.npz`` or ``.ts``."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.core.labels import check_not_continuous
from brian_caputron.datasets import Dataset
from brian_caputron.errors import InputError
from brian_caputron.intake.notation import some
from brian_caputron.io.arrays.npz_samples import Samples, read_npz
from brian_caputron.io.arrays.series import read_series
from brian_caputron.io.columns.identifiers import names_across_files
from brian_caputron.io.hints import Hints
from brian_caputron.io.limits import reading
from brian_caputron.io.twin import find_test_file, with_test_set

ARRAY_FORMATS = (".npz", ".ts")


def read_array_set(path: Path, hints: Hints) -> Dataset:
    with reading(path):
        columns = (hints.label, hints.ignore, hints.use, hints.categorical, hints.groups)
        if any(columns) or hints.session_flag() or hints.window or hints.kind == "events":
            raise InputError("it holds arrays, so --label and the other flags about columns do not apply.")
    (X, y, ids), test = _labelled_arrays(path, hints)
    with reading(path):
        check_not_continuous(y)
    facts = {"shape": X.shape[1:]} if hints.kind == "table" else {}
    X, ids = as_rows(X, hints.kind), ids if hints.groups is None else {}
    groups = next((own for own in ids.values() if 1 < len(np.unique(own)) < len(own)), None)
    notes = (f"Read as {_shape(X)}", *["Samples that share an id stay together"] * (groups is not None))
    known = {
        name: own
        for name, own in _as_texts(ids).items()
        if ids[name] is groups or names_across_files(own, name)
    }
    dataset, source = (
        Dataset(path.name, X, y, None, notes, None, facts, groups, dict(known.items())),
        "the file's own",
    )
    if test is None and (twin := find_test_file(path)):
        test, source = _labelled_arrays(twin, hints)[0], twin.name
    if test is None:
        return dataset
    if new := set(test.y.tolist()) - set(y.tolist()):
        raise InputError(f"{path.name}: the test set has labels that training lacks: {some(map(repr, new))}.")
    return with_test_set(
        dataset, source, as_rows(test.X, hints.kind), test.y, dict(_as_texts(test.ids).items())
    )


def _as_texts(ids: Mapping[str, NDArray[Any]]) -> dict[str, pd.Categorical]:
    return {name: pd.Categorical(own.astype(str)) for name, own in ids.items()}


def as_rows(X: Any, kind: str | None) -> Any:
    return X.reshape(len(X), -1) if kind == "table" else X


def read_samples(path: Path, kind: str | None, encoding: str | None) -> tuple[Samples, Samples | None]:
    """From ``.ts`` or ``.npz``. The second is a test set."""
    if path.suffix.lower() != ".ts":
        with reading(path):
            return read_npz(path, kind)
    X, y = read_series(path, encoding)
    if kind == "table" and isinstance(X, list):
        raise InputError(
            f"{path.name}: its series differ in length, so they cannot be the Caputron's rows. Plain train "
            "takes them."
        )
    return Samples(X, y), None


def _labelled_arrays(path: Path, hints: Hints) -> tuple[Samples, Samples | None]:
    train, test = read_samples(path, hints.kind, hints.encoding)
    if train.y is None or (test is not None and test.y is None):
        raise InputError(
            f"{path.name}: it holds no labels (an array y, or @classLabel), and training needs them."
        )
    return train, test


def _shape(X: Any) -> str:
    if X[0].ndim == 1:
        return f"rows of {len(X[0]):,} values, all used"
    shortest, longest = min(x.shape[1] for x in X), max(x.shape[1] for x in X)
    steps = f"{longest:,}" if shortest == longest else f"{shortest:,} to {longest:,}"
    return f"time series of {len(X[0]):,} channel{'s' * (len(X[0]) > 1)} and {steps} steps"

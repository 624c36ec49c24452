"""Training data from a file of any format."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from brian_caputron.errors import InputError
from brian_caputron.io.arrays import read_npz
from brian_caputron.io.datasets import Dataset
from brian_caputron.io.delimited import open_delimited
from brian_caputron.io.header import Expected
from brian_caputron.io.hints import Hints
from brian_caputron.io.labelled import LabelledTable
from brian_caputron.io.limits import reading
from brian_caputron.io.notation import fold, some
from brian_caputron.io.rows import Rows
from brian_caputron.io.series import read_series
from brian_caputron.io.sheets import open_sheet
from brian_caputron.io.table import Table

ARRAY_FORMATS = (".npz", ".ts")
WORKBOOKS = (".xlsx", ".xlsm")


def read_file(path: Path, hints: Hints) -> Dataset:
    with reading(path):
        if path.suffix.lower() not in ARRAY_FORMATS:
            expected = Expected(names=frozenset(fold(name) for name in (hints.label, *hints.ignore) if name))
            with open_rows(path, hints) as rows:
                return LabelledTable(Table(rows, hints, expected), hints).dataset(path.name)
        if hints.label or hints.ignore or hints.use or hints.categorical or hints.kind == "events":
            raise InputError("it holds arrays, so --label and the other flags about columns do not apply.")
    (X, y), test = _labelled_arrays(path, hints)
    notes = [f"Read as {_shape(X)}"]
    if test is None and (twin := find_test_file(path)):
        test = _labelled_arrays(twin, hints)[0]
        notes.append(f"Published test set: {twin.name}")
    elif test is not None:
        notes.append("Published test set: the file's own")
    if test is not None and (new := set(test[1].tolist()) - set(y.tolist())):
        raise InputError(f"{path.name}: the test set has labels that training lacks: {some(map(repr, new))}.")
    return Dataset(path.name, X, y, test, tuple(notes))


def open_rows(path: Path, hints: Hints) -> AbstractContextManager[Rows]:
    return (open_sheet if path.suffix.lower() in WORKBOOKS else open_delimited)(path, hints)


def read_samples(path: Path, kind: str | None, encoding: str | None) -> tuple[Any, Any]:
    """From ``.ts`` or ``.npz``: a pair of samples and labels, and another pair or None for a test set."""
    if path.suffix.lower() != ".ts":
        with reading(path):
            return read_npz(path, kind)
    X, y = read_series(path, encoding)
    if kind != "table":
        return (X, y), None
    if isinstance(X, list):
        raise InputError(
            f"{path.name}: its series differ in length, so they cannot be the Caputron's rows. Plain train "
            "takes them."
        )
    return (X.reshape(len(X), -1), y), None


def find_test_file(path: Path) -> Path | None:
    """The ``NAME_TEST`` file that lies beside ``NAME_TRAIN``, if there is one."""
    for train, test in (("_TRAIN", "_TEST"), ("_train", "_test"), ("_Train", "_Test")):
        if path.stem.endswith(train):
            twin = path.with_stem(path.stem.removesuffix(train) + test)
            return twin if twin.is_file() else None
    return None


def _labelled_arrays(path: Path, hints: Hints) -> tuple[Any, Any]:
    train, test = read_samples(path, hints.kind, hints.encoding)
    if train[1] is None or (test is not None and test[1] is None):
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

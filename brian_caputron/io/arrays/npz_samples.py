"""Samples from an ``.npz`` file: rows of features, or time series."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.labels import as_labels
from brian_caputron.errors import InputError
from brian_caputron.intake.column_kinds import ID_NAME, SUBJECT_NAME
from brian_caputron.intake.notation import some
from brian_caputron.io.arrays.npz import read_arrays
from brian_caputron.io.limits import MAX_FILE_BYTES, check_shape

_SAMPLES = ("x", "data", "features", "series", "images")
_LABELS = ("y", "labels", "label", "target", "targets", "classes")


class Samples(NamedTuple):
    X: Any
    y: Any
    ids: Mapping[str, NDArray[Any]] = {}


def read_npz(path: Path, kind: str | None) -> tuple[Samples, Samples | None]:
    """The samples and their labels, if any; and those of a test set, if the file has one.

    Samples of two dimensions are rows and those of three are series, unless ``kind`` says otherwise. With
    ``"table"`` they keep their shape.
    """
    arrays = read_arrays(path, MAX_FILE_BYTES)
    main = _part(arrays, "train", kind) or _by_shape(arrays, kind) or _part(arrays, "", kind)
    if main is None:
        found = some(f"{name} {array.shape}" for name, array in arrays.items()) or "no arrays"
        raise InputError(f"it holds {found}. Write it with numpy.savez(file, X=samples, y=labels).")
    return main, _part(arrays, "test", kind) if len(arrays) > 2 else None


def _part(arrays: dict[str, NDArray[Any]], part: str, kind: str | None) -> Samples | None:
    """The arrays with names such as X, X_train or train_images."""
    folded = {name.lower().replace("_", ""): array for name, array in arrays.items()}
    X, y = (
        next((folded[key] for name in names for key in (name + part, part + name) if key in folded), None)
        for names in (_SAMPLES, _LABELS)
    )
    if X is None:
        return None
    ids = {
        name.replace(part, "").strip("_").removesuffix("s"): own
        for name, own in arrays.items()
        if own.shape == X.shape[:1] and own is not y and ("test" in name.lower()) == (part == "test")
    }
    return _checked(X, y, kind)._replace(ids={stem: own for stem, own in ids.items() if _names_ids(stem)})


def _names_ids(stem: str) -> bool:
    return bool(stem.lower() == "group" or SUBJECT_NAME.fullmatch(stem) or ID_NAME.fullmatch(stem))


def _by_shape(arrays: dict[str, NDArray[Any]], kind: str | None) -> Samples | None:
    """Under any names: one array of samples, and perhaps one with a value for each."""
    found = sorted(arrays.values(), key=lambda array: -array.ndim)
    if len(found) == 2 and found[0].ndim > 1 and found[1].shape == found[0].shape[:1]:
        return _checked(found[0], found[1], kind)
    return _checked(found[0], None, kind) if len(found) == 1 and found[0].ndim > 1 else None


def _checked(X: NDArray[Any], y: NDArray[Any] | None, kind: str | None) -> Samples:
    if X.ndim < 2 or (X.ndim > 3 and kind != "table") or X.dtype.kind not in "biuf" or not X.size:
        raise InputError(
            "the samples must be numbers of shape (samples, features) or (samples, channels, steps), "
            f"not {X.dtype} of shape {X.shape}. To flatten images, pass --kind table."
        )
    if y is not None:
        if y.shape not in ((len(X),), (len(X), 1)) or y.dtype.kind not in "biufSU":
            raise InputError(f"{len(X):,} samples need one label each, not {y.dtype} of shape {y.shape}.")
        try:
            y = as_labels((np.char.decode(y, "utf-8") if y.dtype.kind == "S" else y).ravel())
        except UnicodeError:
            raise InputError("its labels are bytes, but not UTF-8. Save them as text.") from None
    if kind == "series" or (X.ndim == 3 and kind != "table"):
        return Samples(X.reshape(len(X), -1, X.shape[-1]), y)
    check_shape(len(X), X[0].size)
    return Samples(X, y)

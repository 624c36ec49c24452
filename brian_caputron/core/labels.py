"""Class labels of any type, to and from class numbers. Every classifier uses these."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from brian_caputron.errors import InputError, input_errors, warn

MAX_CLASSES = 10_000


def as_labels(y: Any, samples: int | None = None) -> NDArray[Any]:
    """``y`` as a flat array that keeps each label's own type."""
    if y is None:
        raise InputError("This classifier requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) and _numpy_would_alter(y):
        labels = np.fromiter(y, dtype=object, count=len(y))
    else:
        labels = np.asarray(y)
        if labels.ndim != 1:
            with input_errors():
                labels = column_or_1d(labels, warn=True)
    if samples is not None and len(labels) != samples:
        raise InputError(f"X has {samples} samples but y has {len(labels)} labels; give one label for each.")
    missing = _missing(labels)
    if missing.any():
        sample = int(missing.argmax())
        raise InputError(
            f"The label of sample {sample} is {labels[sample]}; y must hold no NaN, None or infinity."
        )
    return labels


def find_classes(labels: NDArray[Any]) -> NDArray[Any]:
    """The distinct labels in sorted order; labels that cannot be compared sort by their ``repr``."""
    if labels.dtype == object:
        distinct = list(dict.fromkeys(labels))
        try:
            distinct.sort()
        except TypeError:
            distinct.sort(key=repr)
        classes = np.fromiter(distinct, dtype=object, count=len(distinct))
    else:
        classes = np.unique(labels)
    if len(classes) < 2:
        found = f"one class, {classes.tolist()[0]!r}" if len(classes) else "no labels"
        raise InputError(f"y holds {found}; a classifier needs samples of at least two classes.")
    if classes.dtype.kind == "f" and len(classes) > max(10, len(labels) / 2) and (classes % 1).any():
        raise InputError(
            f"Unknown label type: y looks continuous, with {len(classes)} different values in "
            f"{len(labels)} samples. Cut it into classes first."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(f"y holds {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    return classes


def class_numbers(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.int64]:
    """Each label's position in ``classes``."""
    position = {label: number for number, label in enumerate(classes.tolist())}
    try:
        return np.fromiter(map(position.__getitem__, labels.tolist()), dtype=np.int64, count=len(labels))
    except KeyError as unknown:
        raise InputError(f"The label {unknown} is not among the classes {classes.tolist()}.") from None


def accuracy(predicted: NDArray[Any], y: Any, classes: NDArray[Any], sample_weight: Any = None) -> float:
    labels = as_labels(y, len(predicted)).astype(object)
    correct = predicted.astype(object) == labels
    if len(labels) and not correct.any() and set(labels).isdisjoint(classes.astype(object)):
        warn(
            f"No label of y, such as {labels[0]!r}, is among the classes {classes.tolist()!r:.100}, so the "
            "score is 0. Give the labels the type and the spelling that they had in training."
        )
    return float(np.average(correct, weights=sample_weight))


def _numpy_would_alter(labels: list[Any] | tuple[Any, ...]) -> bool:
    """NumPy unpacks tuples, and turns numbers that stand among strings into strings."""
    kinds = set(map(type, labels))
    text = [issubclass(kind, str) for kind in kinds]
    return any(issubclass(kind, tuple) for kind in kinds) or (any(text) and not kinds <= {str, np.str_})


def _missing(labels: NDArray[Any]) -> NDArray[np.bool_]:
    if labels.dtype == object:
        import pandas as pd

        return pd.isna(labels)
    return ~np.isfinite(labels) if labels.dtype.kind in "fmM" else np.zeros(len(labels), dtype=bool)


def labels_of_outputs(classes: Any, count: int) -> NDArray[Any]:
    """The ``classes`` that a user gives for a ready network, or else ``count`` numbers."""
    labels = as_labels(np.arange(count) if classes is None else classes)
    if find_classes(labels).tolist() != labels.tolist():
        raise InputError(f"classes must be distinct and sorted, as the outputs are, not {labels.tolist()}.")
    return labels

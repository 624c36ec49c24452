"""Class labels of any type, to and from class numbers. Every classifier uses these."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from brian_caputron.errors import InputError, input_errors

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
    if len(classes) > MAX_CLASSES:
        raise InputError(f"y holds {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    return classes


def check_not_continuous(
    labels: NDArray[Any], name: str = "y", remedy: str = "If these are classes, give them as text."
) -> None:
    """An experiment repeats each of its conditions, whereas a measurement has many values that are rare."""
    if labels.dtype == object and all(isinstance(label, Real) for label in labels):
        labels = labels.astype(np.float64)
    if labels.dtype.kind not in "iuf":
        return
    values, counts = np.unique(labels, return_counts=True)
    lone = np.count_nonzero(counts == 1)
    if (values % 1).any():
        is_measured = len(values) > 10 and (
            lone > 1 or (len(values) > 30 and counts.max() > 3 * counts.min())
        )
    else:
        is_measured = len(values) > 50 and lone > len(values) / 5
    if is_measured:
        raise InputError(
            f"Unknown label type: {name} looks continuous, with {len(values)} different values in "
            f"{len(labels)} samples. Cut it into classes, or estimate it with a CaputronRegressor or "
            f"decode_signal. {remedy}"
        )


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
    known = set(classes.astype(object))
    if strange := set(labels) - known:
        respelled = set(map(_spelling, known))
        is_text = {isinstance(label, str) for label in known}
        for label in strange:  # any other is a class that training lacked, and counts as a miss
            if _spelling(label) in respelled or (
                isinstance(label, str) not in is_text and len(strange) == len(set(labels))
            ):
                raise InputError(
                    f"The label {label!r} is not among the classes {classes.tolist()!r:.100}. Give the "
                    "labels the type and the spelling that they had in training."
                )
    return float(np.average(correct, weights=sample_weight))


def _spelling(label: Any) -> float | str:
    """The same for 1 and "1.0", and for "Rose " and "rose"."""
    text = (label.decode(errors="replace") if isinstance(label, bytes) else str(label)).strip().casefold()
    try:
        return float(text)
    except ValueError:
        return text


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

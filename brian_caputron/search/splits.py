"""Which rows train, which validate and which are kept for the test."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import check_cv

from brian_caputron.core.labels import class_numbers, find_classes
from brian_caputron.errors import InputError, input_errors

Split = tuple[NDArray[np.int64], NDArray[np.int64]]

VALIDATION_SHARE = 0.25


def validation_splits(y: NDArray[Any], cv: Any, groups: Any, starts: int, seed: int) -> list[Split]:
    """Those of the scikit-learn splitter ``cv``, or else one for each start."""
    if cv is None:
        return stratified_splits(y, VALIDATION_SHARE, starts, seed)
    numbers = class_numbers(y, find_classes(y))
    with input_errors():
        splits = list(check_cv(cv, numbers, classifier=True).split(numbers, numbers, groups))
    if not splits:
        raise InputError(f"cv={cv!r} gives no splits.")
    return splits


def stratified_splits(y: NDArray[Any], share: float, count: int, seed: int, kept: int = 1) -> list[Split]:
    """``count`` random splits that set aside ``share`` of each class: one row or more, leaving ``kept``.

    scikit-learn's splitters may put all of a rare class on one side.
    """
    classes = find_classes(y)
    numbers = class_numbers(y, classes)
    sizes = np.bincount(numbers)
    if sizes.min() <= kept:
        raise InputError(
            f"The class {classes.tolist()[sizes.argmin()]!r} is too small to split. A search needs 3 or more "
            "rows of each class: to train, to validate and to test. Add rows, or leave that class out."
        )
    members = np.split(np.argsort(numbers, kind="stable"), np.cumsum(sizes)[:-1])
    wanted = np.clip(np.round(share * sizes).astype(np.int64), 1, sizes - kept)
    generator, splits = np.random.default_rng(seed), []
    for _ in range(count):
        aside = np.zeros(len(y), dtype=bool)
        for rows, size in zip(members, wanted, strict=True):
            aside[generator.choice(rows, size, replace=False)] = True
        splits.append((np.flatnonzero(~aside), np.flatnonzero(aside)))
    return splits

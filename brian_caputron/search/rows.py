"""Which rows train, which validate and which are kept for the test."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.model_selection import check_cv
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _check_method_params

from brian_caputron.core.labels import class_numbers, find_classes
from brian_caputron.errors import InputError, input_errors

Split = tuple[NDArray[np.int64], NDArray[np.int64]]

VALIDATION_SHARE = 0.25


@dataclass(frozen=True)
class Rows:
    """Samples and labels, with what else the estimator's ``fit`` and the scorer are given."""

    X: Any
    y: NDArray[Any]
    to_fit: dict[str, Any] = field(default_factory=dict)
    to_score: dict[str, Any] = field(default_factory=dict)

    def divided(self, split: Split, model: BaseEstimator) -> tuple["Rows", "Rows"]:
        """Of a precomputed kernel, both parts keep the columns of the training rows only."""

        def part(own: NDArray[np.int64]) -> Rows:
            given = (_check_method_params(self.X, each, own) for each in (self.to_fit, self.to_score))
            X, y = _safe_split(model, self.X, self.y, own, split[0])
            return Rows(X, y, *given)

        with input_errors():
            return part(split[0]), part(split[1])

    def fit(self, model: BaseEstimator, **more: object) -> BaseEstimator:
        model.fit(self.X, self.y, **self.to_fit, **more)
        return model

    def score(self, model: BaseEstimator, scorer: Callable[..., float]) -> float:
        return float(scorer(model, self.X, self.y, **self.to_score))


def validation_splits(rows: Rows, cv: Any, to_split: dict[str, Any], starts: int, seed: int) -> list[Split]:
    """Those of the scikit-learn splitter ``cv``, or else one for each start."""
    y = rows.y
    if cv is None:
        return stratified_splits(y, VALIDATION_SHARE, starts, seed)
    if not (y.dtype.kind in "biu" or all(isinstance(label, str) for label in y)):
        y = class_numbers(y, find_classes(y))  # scikit-learn would not take them for classes
    with input_errors():
        splits = list(check_cv(cv, y, classifier=True).split(rows.X, y, **to_split))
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

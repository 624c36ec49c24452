"""The rival that knows only how often each unit fired in a trial."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from brian_caputron.decoding.folds import Fold, Numbers, spread_of_classes, stratified_folds

MANY_TRIALS = 1000
MOST_TRIALS_FOR_SVC = 10_000  # its time grows with their square


def predict_from_counts(
    counts: NDArray[Any], y: Numbers, groups: Numbers | None, fold: Fold, seed: int
) -> Numbers:
    """The fold's test trials, by the decoder that does best in a cross-validation of its training trials."""
    scaler = StandardScaler().fit(counts[fold.train])
    X, y, groups = (
        scaler.transform(counts[fold.train]),
        y[fold.train],
        None if groups is None else groups[fold.train],
    )
    count = 5 if len(y) < MANY_TRIALS else 3
    if groups is not None and spread_of_classes(y, groups).min() < 2:
        groups = None  # too few to hold one out. This touches the choice only, never the test trials
    count = min(count, np.bincount(y).max() if groups is None else len(np.unique(groups)))
    inner = stratified_folds(count, y, groups, seed) if count > 1 else []
    inner = [own for own in inner if len(np.unique(y[own.train])) > 1]

    def hits(decoder: Any) -> int:
        return sum(
            np.sum(decoder.fit(X[train], y[train]).predict(X[test]) == y[test]) for train, test in inner
        )

    return max(_decoders(len(y)), key=hits).fit(X, y).predict(scaler.transform(counts[fold.test]))


def _decoders(trials: int) -> list[Any]:
    """The first wins a tie. Without nonlinear ones, a hidden layer's gain would pass for that of timing."""
    logistic = [LogisticRegression(C=C, max_iter=200) for C in (0.1, 1, 0.01, 30)]
    nonlinear = [SVC(C=C) for C in (1, 10) if trials <= MOST_TRIALS_FOR_SVC]
    return [*logistic, RidgeClassifierCV(np.logspace(0, 5, 11)), *nonlinear]

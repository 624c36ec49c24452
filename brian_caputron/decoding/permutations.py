"""The p-value. Cross-validated hits depend on one another, so a binomial test would be too bold."""

import numpy as np
from numpy.typing import NDArray

from brian_caputron.decoding.folds import Numbers
from brian_caputron.errors import warn

LEVEL = 0.05
COLUMNS_AT_ONCE = 500


def p_value(
    weights: NDArray[np.float64],
    y: Numbers,
    groups: Numbers | None,
    count: int,
    generator: np.random.Generator,
) -> float:
    """The share of labellings, the true one and ``count`` shuffled ones, that are decoded at least as well.

    ``weights`` are ``held_out_weights``. They know no label, which makes the test exact for any class sizes.
    """
    shuffles, classes = _Shuffles(y, groups, generator), int(y.max()) + 1
    observed, as_good, unchanged = _own_scores(weights, y[None])[0], 1, 0
    at_once = max(1, COLUMNS_AT_ONCE // classes)
    for done in range(0, count, at_once):
        shuffled = np.array([shuffles.draw() for _ in range(min(at_once, count - done))])
        as_good += int(np.sum(_own_scores(weights, shuffled) >= observed - 1e-9))
        unchanged += sum(len(np.unique(y * classes + own)) == len(np.unique(y)) for own in shuffled)
    if max(unchanged, 1) / (count + 1) >= LEVEL:
        too_few = "permutations" if unchanged <= 1 else "trials" if groups is None else "groups"
        warn(f"With so few {too_few}, the p-value cannot fall below {LEVEL}, whatever the spikes say.")
    return as_good / (count + 1)


def _own_scores(weights: NDArray[np.float64], labellings: Numbers) -> NDArray[np.float64]:
    """The held-out score that a trial gives to its own class, averaged in each class, summed over classes.

    Unlike accuracy, this shows what the spikes say of a rare class even if that class never wins.
    """
    targets = (labellings.T[:, :, None] == np.unique(labellings)).astype(np.float64)
    scores = (weights @ targets.reshape(len(targets), -1)).reshape(targets.shape)
    return np.sum(np.sum(scores * targets, axis=0) / targets.sum(axis=0), axis=1)


class _Shuffles:
    """Labels move within a group. Groups that hold one class each trade their labels whole."""

    def __init__(self, y: Numbers, groups: Numbers | None, generator: np.random.Generator) -> None:
        self._y, self._generator = y, generator
        self._groups = np.zeros_like(y) if groups is None else np.unique(groups, return_inverse=True)[1]
        self._by_group = np.argsort(self._groups, kind="stable")
        pairs = np.unique([self._groups, y], axis=1)
        is_pure = np.bincount(pairs[0]) == 1
        self._pure_groups, self._their_labels = pairs[:, is_pure[pairs[0]]]
        self._in_pure = is_pure[self._groups]

    def draw(self) -> Numbers:
        shuffled = np.empty_like(self._y)
        shuffled[self._by_group] = self._y[np.lexsort((self._generator.random(len(self._y)), self._groups))]
        traded = self._generator.permutation(self._their_labels)
        shuffled[self._in_pure] = traded[np.searchsorted(self._pure_groups, self._groups[self._in_pure])]
        return shuffled

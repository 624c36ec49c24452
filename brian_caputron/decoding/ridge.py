"""A closed-form relative of the delay line: kernel ridge regression from binned counts to the labels.

Like the delay line, it is linear in the spikes and has weights for each unit and each part of the trial. Its
prior mixes three time scales: single bins, runs of four, and the whole trial so far. Nothing in it is tuned,
so its held-out scores are linear in the labels, and a thousand permutations cost one matrix product.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array

from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.decoding.folds import Fold, Numbers

BINS, RUN = 32, 4
SHARES = np.array([0.6, 0.2, 0.2])
"""Of the prior's variance: for single bins, runs, and the whole trial."""
PENALTY, INTERCEPT = 1.0, 3.0
"""Both are relative to the mean squared length of a trial's features."""

Matrix = NDArray[np.float32]


class Features:
    """The trials' counts at the three time scales, centred and scaled for each unit. They use no label.

    They are made bin by bin, so memory follows trials × units and not the number of bins.
    """

    def __init__(self, patterns: SpikePatterns) -> None:
        self.shape = trials, units = patterns.shape
        self.ends = np.arange(1, BINS + 1) * patterns.duration / BINS
        bins = np.minimum(TimeGrid(BINS, patterns.duration / BINS).step_of(patterns.times), BINS - 1)
        rows = bins * trials + np.repeat(np.arange(trials), np.diff(patterns.offsets))
        ones = np.ones(len(rows), np.float32)
        self._counts = csr_array((ones, (rows, patterns.indices)), shape=(BINS * trials, units))
        self._scales = np.ones((3, units), np.float32)
        variances = np.zeros((3, units))
        for scale, block in self.blocks():
            variances[scale] += np.mean(block**2, axis=0)
        # A tenth of the mean variance keeps a unit's few spikes from counting as much as another's many.
        weights = _ratio(1, variances + 0.1 * variances.mean(axis=1, keepdims=True))
        weights *= _ratio(SHARES, (weights * variances).sum(axis=1))[:, None]
        self._scales = np.sqrt(weights).astype(np.float32)

    def blocks(self) -> Iterator[tuple[int, Matrix]]:
        """All features of the whole trial, as (time scale, array of shape (trials, units))."""
        for single, run, whole in self._by_bin():  # noqa: B007
            yield from enumerate((single, run))
        yield 2, whole

    def kernels(self) -> Iterator[Matrix]:
        """The trials' products, from the spikes before each of ``ends``. The diagonal's mean is 1."""
        so_far = np.zeros((self.shape[0],) * 2, np.float32)
        for single, run, whole in self._by_bin():
            so_far += single @ single.T
            so_far += run @ run.T
            kernel = whole @ whole.T
            kernel += so_far
            kernel /= kernel.diagonal().mean() or 1
            yield kernel

    def _by_bin(self) -> Iterator[tuple[Matrix, Matrix, Matrix]]:
        trials, recent, total = self.shape[0], deque[Matrix](maxlen=RUN), np.zeros(self.shape, np.float32)
        for first in range(0, BINS * trials, trials):
            recent.append(self._counts[first : first + trials].toarray())
            total += recent[-1]
            single, run, whole = (
                (counts - counts.mean(axis=0)) * scale
                for counts, scale in zip(
                    (recent[-1], np.sum(recent, axis=0), total), self._scales, strict=True
                )
            )
            yield single, run, whole


def count_hits(kernel: Matrix, y: Numbers, fold: Fold) -> int:
    return int(np.sum(_fit(kernel, y, fold)[1].argmax(axis=1) == y[fold.test]))


def importance(features: Features, kernel: Matrix, y: Numbers, folds: list[Fold]) -> NDArray[np.float64]:
    """How much the held-out squared error grows when a unit is held at its mean, over the labels' variance.

    Accuracy would not do: it is noisy, and stays at 100% as long as any good unit is left.
    """
    targets, loss = _one_hot(y), np.zeros(features.shape[1])
    for fold in folds:
        duals, scores = _fit(kernel, y, fold)
        shares = np.zeros((features.shape[1], *scores.shape), np.float32)  # each unit's part of the scores
        for _, block in features.blocks():
            shares += block[fold.test].T[:, :, None] * (block[fold.train].T @ duals)[:, None, :]
        loss += np.einsum("utc,utc->u", shares, shares + 2 * (targets[fold.test] - scores))
    return loss / (sum(len(fold.test) for fold in folds) * targets.var(axis=0).sum())


def held_out_weights(kernel: Matrix, groups: Numbers | None) -> NDArray[np.float64]:
    """H, such that H @ targets scores each trial by a fit without it, or without its whole group."""
    inverse = np.linalg.inv(_penalised(kernel).astype(np.float64))
    if groups is None:
        inverse /= inverse.diagonal().copy()[:, None]
    else:
        for members in (np.flatnonzero(groups == group) for group in np.unique(groups)):
            inverse[members] = np.linalg.solve(inverse[np.ix_(members, members)], inverse[members])
    return np.eye(len(kernel)) - inverse


def _fit(kernel: Matrix, y: Numbers, fold: Fold) -> tuple[Matrix, Matrix]:
    """The weights of the training trials, and the scores of the test trials."""
    system = _penalised(kernel[fold.train][:, fold.train]).T  # symmetric, and now in LAPACK's order
    targets = _one_hot(y)[fold.train]
    mean = targets.mean(axis=0)
    duals = cho_solve(cho_factor(system, overwrite_a=True, check_finite=False), targets - mean)
    return duals, (kernel[fold.test][:, fold.train] + INTERCEPT) @ duals + mean


def _penalised(kernel: Matrix) -> Matrix:
    system = kernel + np.float32(INTERCEPT)
    system[np.diag_indices(len(system))] += PENALTY
    return system


def _one_hot(y: Numbers) -> Matrix:
    return (y[:, None] == np.arange(y.max() + 1)).astype(np.float32)


def _ratio(above: NDArray[np.float64] | float, below: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.divide(above, below, out=np.zeros_like(below), where=below > 0)

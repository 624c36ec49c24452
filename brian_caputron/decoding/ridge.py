"""A closed-form relative of the delay line: ridge regression from binned counts to the labels.

Like the delay line, it is linear in the spikes and has weights for each unit and each part of the trial. Its
prior mixes three time scales: single bins, short windows, and the whole trial so far. Nothing in it is
tuned, and it weighs all classes alike.
"""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from brian_caputron.decoding.bins import Bins
from brian_caputron.decoding.folds import Fold
from brian_caputron.decoding.sharing import Numbers
from brian_caputron.spikes.patterns import SpikePatterns

BINS, WINDOWS_IN_A_TRIAL = 32, 8
SHARES = np.array([0.6, 0.2, 0.2])
"""Of the prior's variance: for single bins, short windows, and the whole trial."""
PENALTY, INTERCEPT = 1.0, 3.0
"""Both are relative to the mean squared length of a trial's features."""
MOST_KEPT = 100_000  # trials × units

Matrix = NDArray[np.float32]


class Features:
    """The trials' counts at the three time scales, centred and scaled for each unit. They use no label.

    Large ones are made anew, bin by bin, so that memory follows trials × units and not the number of bins.
    """

    def __init__(self, patterns: SpikePatterns) -> None:
        self.bins, self.shape = Bins(patterns, BINS), patterns.shape
        self.bins_in_window = max(round(len(self.bins) / WINDOWS_IN_A_TRIAL), 1)
        self._kept: list[tuple[Matrix, Matrix, Matrix]] = []
        self._scales = np.ones((3, self.shape[1]), np.float32)
        variances = np.zeros(self._scales.shape)
        for scale, block in self.blocks():
            variances[scale] += np.mean(block**2, axis=0)
        # A tenth of the mean variance keeps a unit's few spikes from counting as much as another's many.
        weights = _ratio(1, variances + 0.1 * variances.mean(axis=1, keepdims=True))
        weights *= _ratio(SHARES, (weights * variances).sum(axis=1))[:, None]
        self._scales = np.sqrt(weights).astype(np.float32)
        if self.shape[0] * self.shape[1] <= MOST_KEPT:
            self._kept = list(self._made())

    def blocks(self) -> Iterator[tuple[int, Matrix]]:
        """All features of the whole trial, as (time scale, array of shape (trials, units))."""
        for single, window, whole in self._by_bin():  # noqa: B007
            yield from enumerate((single, window))
        yield 2, whole

    def windows(self) -> Iterator[Matrix]:
        return (window for _, window, _ in self._by_bin())

    def kernels(self) -> Iterator[Matrix]:
        """The trials' products, from the spikes up to the end of each bin."""
        so_far = np.zeros((self.shape[0],) * 2, np.float32)
        for single, window, whole in self._by_bin():
            so_far += single @ single.T
            so_far += window @ window.T
            yield normalised(whole @ whole.T + so_far)

    def _by_bin(self) -> Iterable[tuple[Matrix, Matrix, Matrix]]:
        return self._kept or self._made()

    def _made(self) -> Iterator[tuple[Matrix, Matrix, Matrix]]:
        recent, total = deque[Matrix](maxlen=self.bins_in_window), np.zeros(self.shape, np.float32)
        for number in range(len(self.bins)):
            counts = self.bins.of_bin(number)
            recent.append(counts - counts.mean(axis=0))
            total += recent[-1]
            yield recent[-1] * self._scales[0], sum(recent) * self._scales[1], total * self._scales[2]


def normalised(kernel: Matrix) -> Matrix:
    return kernel / (kernel.diagonal().mean() or np.float32(1))


def hits(kernel: Matrix, y: Numbers, folds: list[Fold]) -> NDArray[np.bool_]:
    return np.concatenate([_fit(kernel, y, fold)[1].argmax(axis=1) == y[fold.test] for fold in folds])


def losses(features: Features, kernel: Matrix, y: Numbers, fold: Fold) -> Matrix:
    """How much each test trial's squared error grows when a unit is held at its mean, over the labels'
    variance. Accuracy would not do: it is noisy, and stays at 100% as long as any good unit is left.
    """
    duals, scores = _fit(kernel, y, fold)
    shares = np.zeros((features.shape[1], *scores.shape), np.float32)  # each unit's part of the scores
    for _, block in features.blocks():
        shares += block[fold.test].T[:, :, None] * (block[fold.train].T @ duals)[:, None, :]
    errors = _targets(y)[fold.test] - scores
    return np.einsum("utc,utc->ut", shares, shares + 2 * errors) / (1 - 1 / scores.shape[1])


def hits_across_windows(features: Features, y: Numbers, fold: Fold) -> NDArray[np.bool_]:
    """Of shape (window of training, window of test, test trials)."""
    weights, targets = _class_weights(y[fold.train])[:, None], _targets(y)[fold.train]
    roots, slopes, intercepts = np.sqrt(weights), [], []
    for window in features.windows():
        centre = np.mean(window[fold.train] * weights, axis=0)
        rows = (window[fold.train] - centre) * roots
        penalty = PENALTY * (np.sum(rows**2) / len(rows) or 1)
        if len(rows) < rows.shape[1]:  # the smaller of two equal systems
            slopes.append(rows.T @ _solve(rows @ rows.T, penalty, targets * roots))
        else:
            slopes.append(_solve(rows.T @ rows, penalty, rows.T @ (targets * roots)))
        intercepts.append(-centre @ slopes[-1])
    stacked, offsets = np.array(slopes), np.array(intercepts)[:, None]
    answers = [(window[fold.test] @ stacked + offsets).argmax(axis=2) for window in features.windows()]
    return np.stack(answers, axis=1) == y[fold.test]


def _fit(kernel: Matrix, y: Numbers, fold: Fold) -> tuple[Matrix, Matrix]:
    """The weights of the training trials, and the scores of the test trials."""
    system = kernel[fold.train][:, fold.train] + np.float32(INTERCEPT)
    duals = _solve(system, PENALTY / _class_weights(y[fold.train]), _targets(y)[fold.train])
    return duals, (kernel[fold.test][:, fold.train] + np.float32(INTERCEPT)) @ duals


def _solve(system: Matrix, penalty: Matrix | float, targets: Matrix) -> Matrix:
    system[np.diag_indices(len(system))] += penalty
    factor = cho_factor(system.T, overwrite_a=True, check_finite=False)  # symmetric, and so in LAPACK's order
    return cho_solve(factor, targets, check_finite=False)


def _class_weights(y: Numbers) -> Matrix:
    weights = 1 / np.bincount(y)[y]
    return (weights / weights.mean()).astype(np.float32)


def _targets(y: Numbers) -> Matrix:
    return ((y[:, None] == np.arange(y.max() + 1)) - 1 / (y.max() + 1)).astype(np.float32)


def _ratio(above: NDArray[np.float64] | float, below: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.divide(above, below, out=np.zeros_like(below), where=below > 0)

"""The rivals, which know only how often each unit fired: in the whole trial, or in the best single window.

All that they choose, they choose from a fold's training trials. They weigh all classes alike.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, softmax
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from brian_caputron.decoding.bins import Bins
from brian_caputron.decoding.folds import Fold
from brian_caputron.decoding.sharing import Numbers, crossed, first_of_each
from brian_caputron.spikes.patterns import SpikePatterns

SHRINKAGES = (0.7, 0.3, 0.03)
"""Of the units' correlations towards none. The discriminant without any is tried too."""
MOST_CORRELATED = 1000  # units
MOST_TO_CHOOSE, MOST_FOR_SVC = 2000, 10_000  # trials. The machine's time grows with their square
CELLS_AT_ONCE = 2_000_000

Matrix = NDArray[np.float32]


class Rivals(NamedTuple):
    """The answers to a fold's test trials, and the window in ms from a trial's beginning."""

    whole: Numbers
    windowed: Numbers
    window: tuple[float, float]


def rival_bins(patterns: SpikePatterns) -> Bins:
    """The search for a window takes time with the square of their number."""
    return Bins(patterns, 128 if patterns.n_inputs * max(len(patterns), 1000) <= 1_000_000 else 32)


def predict_from_counts(bins: Bins, y: Numbers, blocks: Numbers, seed: int, fold: Fold) -> Rivals:
    some = np.random.default_rng(seed).permutation(fold.train)
    inner, whole = _inner_folds(some[:MOST_TO_CHOOSE], y, blocks), (0, len(bins))
    tried = {
        window: _best_decoder(np.sqrt(bins.between(*window)), y, inner, Fold(some, fold.test))
        for window in dict.fromkeys([whole, *_best_windows(bins, y, fold.train)])
    }
    first, stop = best = max(tried, key=lambda window: tried[window][0])
    return Rivals(tried[whole][1], tried[best][1], (float(bins.edges[first]), float(bins.edges[stop])))


def _best_windows(bins: Bins, y: Numbers, train: Numbers) -> list[tuple[int, int]]:
    """Of all windows, those in which the classes differ most: in all units together, and in a few."""
    members = (y[train] == np.arange(y.max() + 1)[:, None]).astype(float)
    members /= np.sqrt(members.sum(axis=1, keepdims=True))
    units, by_chance, edges = bins.shape[1], len(members) - 1, len(bins) + 1
    scores, outstanding = np.zeros((2, edges, edges)), chdtri(by_chance, 0.1 / units)
    at_once = max(CELLS_AT_ONCE // (edges * max(bins.shape[0], edges)), 1)
    for first in range(0, units, at_once):
        counts = bins.of_units(np.arange(first, min(first + at_once, units)))[train].swapaxes(0, 1)
        so_far = np.pad(counts.cumsum(axis=2, dtype=float), ((0, 0), (0, 0), (1, 0)))
        usual = so_far.mean(axis=1, keepdims=True)
        so_far -= usual
        between, total = _squares_in_windows(members @ so_far), _squares_in_windows(so_far)
        chi_square = -len(train) * np.log1p(-between / (total + 1))
        scores[0] += np.sum(chi_square - by_chance * total / (total + 1), axis=0)
        # Few units tell a window's variance poorly. It is taken to follow the mean, as in the whole trial.
        means = np.abs(usual - usual.swapaxes(1, 2)) + 2 / len(train)
        fano = np.maximum((total - between)[:, :1, -1:] / len(train) / means[:, :1, -1:], 1)
        scores[1] += np.maximum(between / (fano * means) - outstanding, 0).sum(axis=0)
    firsts, stops = np.triu_indices(edges, 1)
    return [(firsts[best], stops[best]) for best in scores[:, firsts, stops].argmax(axis=1)]


def _squares_in_windows(so_far: NDArray[np.float64]) -> NDArray[np.float64]:
    """From (units, rows, edges), the rows' sum of squared differences between any two edges."""
    products = so_far.swapaxes(1, 2) @ so_far
    own = products.diagonal(axis1=1, axis2=2)
    return own[:, :, None] + own[:, None, :] - 2 * products


def _inner_folds(trials: Numbers, y: Numbers, blocks: Numbers) -> list[Fold]:
    """Blocks are dealt out class by class. With too few, trials are: that touches only the choice."""
    own, count = crossed(blocks[trials]), 5 if len(trials) < 1000 else 3
    if np.bincount(y[trials][first_of_each(crossed(own, y[trials]))]).min() < 2:
        own = np.arange(len(trials))
    first = first_of_each(own)
    place = np.lexsort((first, y[trials][first])).argsort()[own] % count
    folds = (Fold(trials[place != number], trials[place == number]) for number in np.unique(place))
    return [fold for fold in folds if len(np.unique(y[fold.train])) > 1]


def _best_decoder(X: Matrix, y: Numbers, inner: list[Fold], fold: Fold) -> tuple[float, Numbers]:
    """A merit by which windows are ranked, from the inner folds, and the best decoder's answers."""
    if not inner:
        return 0, _discriminants(X, y, fold)[0].argmax(axis=1)
    truth = np.concatenate([y[test] for _, test in inner])
    weights, wanted = 1 / np.bincount(truth)[truth], truth[:, None] == np.arange(y.max() + 1)
    scores = np.concatenate([_discriminants(X, y, own) for own in inner], axis=1)
    # Brier's score varies less by chance than the hits do.
    errors = [((softmax(scores * own, axis=2) - wanted) ** 2).sum(axis=2) @ weights for own in (1, 0.3, 0.1)]
    best, error = np.min(errors, axis=0).argmin(), np.min(errors)
    linear = (scores[best].argmax(axis=1) == truth) @ weights
    # Without a nonlinear decoder, a hidden layer's gain would pass for that of timing.
    nonlinear = (np.concatenate([_machine(X, y, own) for own in inner]) == truth) @ weights
    if nonlinear > linear:
        return nonlinear - error, _machine(X, y, fold)
    return linear - error, _discriminants(X, y, fold)[best].argmax(axis=1)


def _discriminants(X: Matrix, y: Numbers, fold: Fold) -> NDArray[np.float64]:
    """Linear discriminants' scores, of shape (decoders, test trials, classes): on all units, the best third,
    the best ninth and so on; at each shrinkage, and for Poisson counts. ``X`` holds the counts' roots.
    """
    train, labels = X[fold.train], y[fold.train]
    members = (labels == np.arange(y.max() + 1)[:, None]).astype(np.float32)
    sizes, centre = members.sum(axis=1), train.mean(axis=0)
    means = members @ (train - centre) / np.maximum(sizes, 1)[:, None]
    rest = train - centre - means[labels]
    variances = rest.var(axis=0)
    scale = np.sqrt(variances + 0.05 * variances.mean() + 1e-6)
    ranked = np.argsort(-sizes @ (means / scale) ** 2, kind="stable")
    means, test = (means / scale)[:, ranked].astype(float), ((X[fold.test] - centre) / scale)[:, ranked]
    rest = (rest / scale)[:, ranked[:MOST_CORRELATED]]
    fired, rates = (
        X[fold.test][:, ranked] ** 2,
        (members @ train**2 + np.mean(train**2, axis=0) + 0.1)[:, ranked],
    )
    rates /= sizes[:, None] + 1
    correlations, scores = (rest.T @ rest).astype(float) / len(rest), []
    for count in dict.fromkeys(-(-len(ranked) // 3**power) for power in range(12)):
        own = means[:, :count].T
        systems = (
            (1 - shrinkage) * correlations[:count, :count] + shrinkage * np.eye(count)
            for shrinkage in (SHRINKAGES if 1 < count <= MOST_CORRELATED else ())
        )
        for weights in (own, *(np.linalg.solve(system, own) for system in systems)):
            scores.append(test[:, :count] @ weights - np.sum(own * weights, axis=0) / 2)
        scores.append(fired[:, :count] @ np.log(rates[:, :count]).T - rates[:, :count].sum(axis=1))
    return np.where(sizes > 0, scores, -np.inf)


def _machine(X: Matrix, y: Numbers, fold: Fold) -> Numbers:
    train = fold.train[:MOST_FOR_SVC]
    variances = X[train].var(axis=0)
    scale = np.sqrt(variances + 0.05 * variances.mean() + 1e-6)
    # The whole kernel at once is several times faster, and takes memory with the square of the trials.
    kernel = rbf_kernel if len(train) + len(fold.test) <= 2 * MOST_TO_CHOOSE else "rbf"
    machine = SVC(C=5, kernel=kernel, gamma="auto", class_weight="balanced").fit(X[train] / scale, y[train])
    return machine.predict(X[fold.test] / scale)

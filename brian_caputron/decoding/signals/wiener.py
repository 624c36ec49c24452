"""The linear rival: ridge regression from the roots of spike counts, in bins that widen into the past."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, cholesky

from brian_caputron.decoding.folds import Fold
from brian_caputron.decoding.signals.signal import Signal
from brian_caputron.model.network import Array

NEAREST, FARTHEST = 1 / 16, 4  # the bins' far edges, in the signal's times to change
MOST_BINS, MOST_FEATURES, MOST_ROWS = 7, 3000, 15_000
PENALTIES = 10.0 ** np.arange(-4, 2)  # for each row
TUNED_ON = 0.2  # the last of the training rows

Counts = NDArray[np.float32]


def wiener_estimates(signal: Signal, fold: Fold, lookahead: float) -> Array:
    """For the fold's test samples. The bins, how many of them, and the penalty come from its training."""
    stream, space = signal.stream, signal.space
    bins = int(np.clip(MOST_FEATURES // stream.n_inputs, 2, MOST_BINS))
    reaches = np.geomspace(FARTHEST / min(FARTHEST / NEAREST, 4**bins), FARTHEST, bins)
    edges = lookahead - signal.slowness(fold.train) * np.r_[0, reaches]
    ends = np.bincount(stream.spike_units, minlength=stream.n_inputs).cumsum()[:-1]
    trains = np.split(stream.spike_times[np.argsort(stream.spike_units, kind="stable")], ends)

    rows = fold.train[:: math.ceil(len(fold.train) / MOST_ROWS)]
    counts, points = _counts(trains, stream.times[rows], edges), space.points(signal.truth[rows])
    inner, errors = round((1 - TUNED_ON) * len(rows)), {}
    ridge = Ridge(counts[:inner], points[:inner])
    for penalty in PENALTIES:
        for used in range(len(trains), counts.shape[1] + 1, len(trains)):
            tried = ridge.estimates(counts[inner:], penalty, used)
            errors[penalty, used] = signal.error(space.values(tried), rows[inner:])
    ridge, best = Ridge(counts, points), min(errors, key=errors.__getitem__)
    parts = np.array_split(stream.times[fold.test], math.ceil(len(fold.test) / MOST_ROWS))
    return space.values(np.vstack([ridge.estimates(_counts(trains, own, edges), *best) for own in parts]))


class Ridge:
    """One factorisation for each penalty serves any number of leading features."""

    def __init__(self, counts: Counts, points: Array) -> None:
        self._usual, self._mean = counts.mean(axis=0, dtype=np.float64), points.mean(axis=0)
        centred = counts - self._usual
        self._products, self._moments = centred.T @ centred / len(counts), centred.T @ points / len(counts)
        self._penalty, self._factor = math.nan, np.empty(0)

    def estimates(self, counts: Counts, penalty: float, used: int) -> Array:
        if penalty != self._penalty:
            self._penalty = penalty
            self._factor = cholesky(self._products + penalty * np.eye(len(self._products)))
        weights = cho_solve((self._factor[:used, :used], False), self._moments[:used])
        return self._mean + (counts[:, :used] - self._usual[:used]) @ weights


def _counts(trains: list[Array], times: Array, edges: Array) -> Counts:
    """Of shape (times, bins × units), with the latest bin first."""
    found = np.empty((len(edges) - 1, len(trains), len(times)), np.float32)
    for unit, train in enumerate(trains):
        found[:, unit] = np.sqrt(-np.diff(np.searchsorted(train, edges[:, None] + times), axis=0))
    return found.reshape(-1, len(times)).T

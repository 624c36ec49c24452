"""What held-out estimates achieve by chance, if the signal and the spikes are slow but unrelated.

Their levels and trends prove nothing: a model that trained before and after a stretch carries any shared
drift into it, and the mean of the other folds lies opposite to this one's. So the test looks only at how both
move around their own straight lines, within short blocks. Without a relation, a block is as likely to
disagree as to agree, however slow either series is.
"""

import math

import numpy as np
from scipy.stats import t as student

from brian_caputron.decoding.folds import Fold
from brian_caputron.decoding.signals.signal import Signal
from brian_caputron.decoding.signals.stretches import without_pauses
from brian_caputron.model.network import Array

FEWEST_BLOCKS, SHORTEST_BLOCK = 12, 10  # blocks; samples
DEPENDENCE = 2  # folds train on each other, which up to doubles the variance, as in ``permutations``
ROUNDING = 1e-6  # of the signal's spread
SHIFTS = 50


def p_value(signal: Signal, estimates: Array, folds: list[Fold], gap: float) -> float:
    """Of a one-sided t-test on the blocks' correlations. A longer recording has more, and longer, blocks."""
    times, tests = signal.stream.times, [signal.known_among(fold.test) for fold in folds]
    ours, true = signal.space.points(estimates), signal.space.points(signal.truth)
    gaps = without_pauses(np.unique(times[signal.known])) / gap
    count = max(min(math.sqrt(FEWEST_BLOCKS * gaps), signal.known.sum() / SHORTEST_BLOCK), FEWEST_BLOCKS)
    blocks = [rows for test in tests for rows in np.array_split(test, max(round(count / len(folds)), 1))]
    found = [_agreement(times[rows], ours[rows], true[rows]) for rows in blocks]
    scatter = max(float(np.std(found, ddof=1)), ROUNDING)
    return float(student.sf(np.mean(found) / scatter * math.sqrt(len(found) / DEPENDENCE), len(found) - 1))


def chance_error(signal: Signal, estimates: Array, folds: list[Fold]) -> float:
    """The error of the training mean, or if less, that of the estimates when moved round in their stretch."""
    totals, space = np.zeros(2), signal.space
    for train, test in folds:
        rows, mean = signal.known_among(test), space.points(signal.truth[train]).mean(axis=0, keepdims=True)
        shifts = np.linspace(0, len(rows), SHIFTS + 2)[1:-1].astype(int)
        moved = np.mean([signal.error(estimates[np.roll(rows, shift)], rows) for shift in shifts])
        totals += len(rows) * np.array([signal.error(space.values(mean), rows), moved])
    return float(totals.min() / signal.known.sum())


def _agreement(times: Array, estimates: Array, truth: Array) -> float:
    line = np.c_[np.ones(len(times)), times - times.mean()]
    ours, true = (own - line @ np.linalg.lstsq(line, own, rcond=None)[0] for own in (estimates, truth))
    if min(ours.std(), true.std()) < ROUNDING:
        return 0.0
    return float((ours * true).sum() / (np.linalg.norm(ours) * np.linalg.norm(true)))

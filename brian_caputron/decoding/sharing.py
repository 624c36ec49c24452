"""Trials that share spikes, as copies or through overlapping windows. They are not separate evidence."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from brian_caputron.spikes.patterns import SpikePatterns
from brian_caputron.spikes.sources.arrays import sample_of_spikes

Numbers = NDArray[np.int64]

PIECES = 20
"""Long chains of overlapping trials are cut, into about so many in all, for the folds to split them."""
SAME_TIME = 1e-3  # of a trial's duration. A copy may have been rounded


def joined(*partitions: Numbers) -> Numbers:
    """Sets of trials, numbered from 0, such that trials that are together in any partition are together."""
    trials = np.arange(len(partitions[0]))
    firsts = np.concatenate([first_of_each(own)[crossed(own)] for own in partitions])
    links = coo_array((np.ones(len(firsts)), (np.tile(trials, len(partitions)), firsts)), (len(trials),) * 2)
    return connected_components(links, directed=False)[1].astype(np.int64)


def crossed(*partitions: Numbers) -> Numbers:
    """Sets of trials, numbered from 0, such that only trials that are together in all partitions are."""
    return np.unique(partitions, axis=1, return_inverse=True)[1].ravel()


def first_of_each(partition: Numbers) -> Numbers:
    return np.unique(partition, return_index=True)[1]


def originals(patterns: SpikePatterns) -> Numbers:
    """For each trial, the first with the same spikes. Sparse trials that may match by chance stay apart."""
    first, tolerance = _first_alike(patterns), SAME_TIME * patterns.duration
    if np.array_equal(first, np.arange(len(first))):
        return first
    # The chance of a match, were a unit's count at a time independent of the others.
    cells = (patterns.times / tolerance).astype(np.int64) * patterns.n_inputs + patterns.indices
    cells = np.unique(cells, return_inverse=True)[1]
    pairs, counts = np.unique(cells * len(first) + sample_of_spikes(patterns.offsets), return_counts=True)
    _, kinds, found = np.unique(
        pairs // len(first) * (counts.max() + 1) + counts, return_inverse=True, return_counts=True
    )
    log_chance = np.bincount(pairs % len(first), np.log(found[kinds] / len(first)), len(first))
    is_copy = log_chance + 2 * np.log(len(first)) < np.log(0.1)
    return np.where(is_copy, first, np.arange(len(first)))


def overlapping(patterns: SpikePatterns) -> Numbers:
    """Sets of trials whose windows overlap, each with the next."""
    trials = np.arange(len(patterns))
    if patterns.onsets is None:
        return trials
    order = np.argsort(patterns.onsets, kind="stable")
    begins = np.diff(patterns.onsets[order], prepend=-np.inf) >= _reach(patterns)
    place = trials - np.maximum.accumulate(trials * begins)
    is_long = np.bincount(chain := begins.cumsum())[chain] > 2 * len(trials) / PIECES
    begins |= is_long & (place % -(-len(trials) // PIECES) == 0)
    return begins.cumsum()[order.argsort()]


def apart_from(test: Numbers, train: Numbers, patterns: SpikePatterns, original: Numbers) -> Numbers:
    """The training trials that share no spike with a test trial."""
    train = train[~np.isin(original[train], original[test])]
    if patterns.onsets is None:
        return train
    tested, own, reach = np.sort(patterns.onsets[test]), patterns.onsets[train], _reach(patterns)
    return train[np.searchsorted(tested, own - reach, "right") == np.searchsorted(tested, own + reach)]


def _first_alike(patterns: SpikePatterns) -> Numbers:
    def by_unit(trial: int) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        units, times = patterns[trial]
        order = np.argsort(units, kind="stable")
        return units[order], times[order]

    # Sorted by their units and by an arbitrary mix of their times, copies lie next to each other.
    first = np.arange(len(patterns))
    keys = [
        (hash(units.tobytes()), times @ np.cos(np.arange(len(times))))
        for units, times in map(by_unit, first.tolist())
    ]
    for one, other in pairwise(sorted(first.tolist(), key=keys.__getitem__)):
        if keys[one][0] == keys[other][0]:
            gaps = np.abs(by_unit(one)[1] - by_unit(other)[1])
            first[other] = first[one] if (gaps < SAME_TIME * patterns.duration).all() else other
    return first_of_each(first)[crossed(first)]


def _reach(patterns: SpikePatterns) -> float:
    """Windows that only touch, give or take the rounding of their onsets, do not overlap."""
    return 0.999 * patterns.duration

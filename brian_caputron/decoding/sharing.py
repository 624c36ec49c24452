"""Trials that share spikes, as copies or through overlapping windows. They are not separate evidence."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.core.sources.arrays import sample_of_spikes

Numbers = NDArray[np.int64]

PIECES = 20
"""Long chains of overlapping trials are cut, into about so many in all, for the folds to split them."""
TICKS = 1000  # in a ms. Times that round alike are the same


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
    ticks, seen = np.rint(patterns.times * TICKS).astype(np.int64), dict[int, int]()
    cells = ticks * patterns.n_inputs + patterns.indices
    trials = np.split(cells, patterns.offsets[1:-1])
    first = np.array([seen.setdefault(hash(np.sort(own).tobytes()), n) for n, own in enumerate(trials)])
    if len(seen) == len(first):
        return first
    # The chance of a match, were a unit's count at a time independent of the others.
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


def _reach(patterns: SpikePatterns) -> float:
    """Windows that only touch, give or take the rounding of their onsets, do not overlap."""
    return 0.999 * patterns.duration

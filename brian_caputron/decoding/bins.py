"""Spike counts in bins of time."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from brian_caputron.core.grid import in_steps
from brian_caputron.spikes.patterns import SpikePatterns


def bin_edges(patterns: SpikePatterns, most: int) -> NDArray[np.float64]:
    """In ms from a trial's beginning. No edge cuts a bin in which the spikes were counted."""
    if not patterns.bin_width:
        return np.linspace(0, patterns.duration, most + 1)
    whole = max(round(patterns.duration / patterns.bin_width), 1)
    return np.unique(np.rint(np.linspace(0, whole, most + 1))) * patterns.bin_width


class Bins:
    """Counts that are held sparsely, so that memory follows the spikes."""

    def __init__(self, patterns: SpikePatterns, most: int) -> None:
        self.edges, self.shape = bin_edges(patterns, most), patterns.shape
        width = patterns.bin_width or self.edges[1]
        bins = np.searchsorted(self.edges[1:-1] / width, in_steps(patterns.times, width), "right")
        columns = patterns.indices * np.int64(len(self)) + bins
        shape = len(patterns), patterns.n_inputs * len(self)
        self._counts = csr_array((np.ones(len(bins), np.float32), columns, patterns.offsets), shape).tocsc()

    def __len__(self) -> int:
        return len(self.edges) - 1

    def of_units(self, units: NDArray[np.int64]) -> NDArray[np.float32]:
        """Of shape (trials, units, bins)."""
        columns = units[:, None] * len(self) + np.arange(len(self))
        return self._counts[:, columns.ravel()].toarray(order="C").reshape(-1, *columns.shape)

    def of_bin(self, number: int) -> NDArray[np.float32]:
        """Of shape (trials, units)."""
        return self._counts[:, np.arange(self.shape[1]) * len(self) + number].toarray(order="C")

    def between(self, first: int, stop: int) -> NDArray[np.float32]:
        """The sum of these bins, of shape (trials, units)."""
        columns = (np.arange(self.shape[1])[:, None] * len(self) + np.arange(first, stop)).ravel()
        sums = (np.ones(len(columns), np.float32), (columns, columns // len(self)))
        return (self._counts @ csr_array(sums, (self._counts.shape[1], self.shape[1]))).toarray(order="C")

"""The two kinds of input that an engine takes: rows for an encoder layer, or spikes on the grid."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import TimeGrid
from brian_caputron.spikes.encoders import Encoder


@dataclass(frozen=True)
class EncodedRows:
    """Rows and their fitted encoder. Each engine integrates the drives into spikes by itself."""

    encoder: Encoder
    rows: NDArray[Any]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, samples: slice) -> "EncodedRows":
        return EncodedRows(self.encoder, self.rows[samples])

    def take(self, samples: NDArray[np.int64]) -> "EncodedRows":
        return EncodedRows(self.encoder, self.rows[samples])

    @property
    def n_inputs(self) -> int:
        return self.drives(slice(0, 1)).shape[1]

    def drives(self, samples: slice | NDArray[np.int64]) -> NDArray[np.float64]:
        return np.ascontiguousarray(self.encoder.drives(self.rows[samples]), dtype=np.float64)


@dataclass(frozen=True)
class Raster:
    """Input spikes on the grid, sample after sample.

    Sample n owns the entries ``offsets[n]:offsets[n + 1]`` of ``indices`` and ``steps``, sorted by step.
    It runs for ``lengths[n]`` steps, or without ``lengths`` for those of the network's grid.
    """

    offsets: NDArray[np.int64]
    indices: NDArray[np.int32]
    steps: NDArray[np.int32]
    n_inputs: int
    lengths: NDArray[np.int64] | None = None

    @classmethod
    def of(
        cls, samples: NDArray[Any], indices: NDArray[Any], steps: NDArray[Any], shape: tuple[int, int]
    ) -> "Raster":
        """From each spike's sample, input and step, in any order. ``shape`` is (samples, inputs)."""
        order = np.lexsort((indices, steps, samples))
        offsets = np.searchsorted(samples[order], np.arange(shape[0] + 1))
        return cls(offsets, indices[order].astype(np.int32), steps[order].astype(np.int32), shape[1])

    @property
    def arrays(self) -> tuple[NDArray[Any], ...]:
        """As compiled code takes them."""
        return self.offsets, self.indices, self.steps

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, samples: slice) -> "Raster":
        """Consecutive samples, without a copy."""
        start, stop, _ = samples.indices(len(self))
        lengths = None if self.lengths is None else self.lengths[samples]
        return Raster(self.offsets[start : stop + 1], self.indices, self.steps, self.n_inputs, lengths)

    def take(self, samples: NDArray[np.int64]) -> "Raster":
        offsets, kept = gather(self.offsets[samples], self.offsets[samples + 1])
        lengths = None if self.lengths is None else self.lengths[samples]
        return Raster(offsets, self.indices[kept], self.steps[kept], self.n_inputs, lengths)

    def listed(self) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32]]:
        """The sample, the input and the step of each spike."""
        own = slice(self.offsets[0], self.offsets[-1])
        return np.repeat(np.arange(len(self)), np.diff(self.offsets)), self.indices[own], self.steps[own]

    def counts(self, sample: int, steps: int) -> NDArray[np.int64]:
        """One sample's spikes in its first ``steps`` steps, of shape (inputs, steps)."""
        indices, at = self.spikes(sample)
        cells = (indices.astype(np.int64) * steps + at)[at < steps]
        return np.bincount(cells, minlength=self.n_inputs * steps).reshape(-1, steps)

    def spikes(self, sample: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The input index and the step of each spike of one sample."""
        own = slice(self.offsets[sample], self.offsets[sample + 1])
        return self.indices[own], self.steps[own]


Inputs = EncodedRows | Raster


def lengths_of(inputs: Inputs, grid: TimeGrid) -> NDArray[np.int64]:
    """The number of steps for which each sample runs."""
    lengths = inputs.lengths if isinstance(inputs, Raster) else None
    return np.full(len(inputs), grid.steps) if lengths is None else lengths.copy()


def gather(
    starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The offsets and the positions of these ranges, laid end to end."""
    offsets = np.concatenate([[0], np.cumsum(stops - starts)])
    return offsets, np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], stops - starts)

"""Samples that each have their own length, and what a simulator has to offer to ``CaputronCounter``."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.backend import Batch
from brian_caputron.core.counting_rule import CountingRule
from brian_caputron.core.grid import in_steps
from brian_caputron.core.inputs import Raster
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.network import Network
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.errors import InputError

MAX_STREAM_STEPS = 2_000_000_000
SPIKES_AT_ONCE = 1 << 18
VALUES_IN_STRETCH = 1 << 16


@dataclass(frozen=True)
class Streams:
    """Input spikes on the grid, and the number of steps for which each sample runs."""

    raster: Raster
    lengths: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, samples: slice) -> "Streams":
        return Streams(self.raster[samples], self.lengths[samples])


class Stretch(NamedTuple):
    """Consecutive steps of one sample, from ``first_step`` on. The arrays have shape (outputs, steps).

    A potential is taken before the reset of its step.
    """

    sample: int
    first_step: int
    potentials: NDArray[np.float64]
    fired: NDArray[np.bool_]


OnBatch = Callable[[Batch, NDArray[np.int64]], None]
"""Called with a batch and the spike counts of its trials. They and its targets are (trials, outputs)."""


class CountingBackend(Protocol):
    def batch_size(self, streams: Streams, network: Network) -> int:
        """How many trials take a fraction of a second. Results do not depend on it."""

    def simulate(self, streams: Streams, network: Network, on_stretch: Callable[[Stretch], None]) -> None:
        """Run each sample from rest, without learning. A sample's stretches come in order."""

    def train(
        self,
        streams: Streams,
        network: Network,
        rule: CountingRule,
        batches: Iterable[Batch],
        on_batch: OnBatch,
    ) -> None:
        """Learn from each trial in turn. The network's weights change in place."""


def last_spikes(patterns: SpikePatterns) -> NDArray[np.float64]:
    """The time of each sample's last spike, or 0."""
    times, spiking = np.zeros(len(patterns)), np.diff(patterns.offsets) > 0
    times[spiking] = patterns.times[patterns.offsets[1:][spiking] - 1]
    return times


def lengths_of(patterns: SpikePatterns, kernel: Kernel, dt: float, longest_delay: int) -> NDArray[np.float64]:
    """In steps: a sample runs until the potential of its last spike is well past its peak.

    So a sample's answer depends neither on the other samples nor on the ``duration`` that they share.
    """
    return (
        np.floor(in_steps(last_spikes(patterns), dt))
        + longest_delay
        + math.ceil(3 * kernel.peak_time / dt)
        + 2
    )


def as_streams(patterns: SpikePatterns, kernel: Kernel, dt: float, longest_delay: int) -> Streams:
    lengths = lengths_of(patterns, kernel, dt, longest_delay)
    if lengths.max() > MAX_STREAM_STEPS:
        raise InputError(
            f"Sample {lengths.argmax()} lasts {lengths.max():,.0f} steps of {dt:g} ms; the limit is "
            f"{MAX_STREAM_STEPS:,}. Its times must be in ms and count from its own start."
        )
    steps = np.empty(len(patterns.times), np.int32)
    for start in range(0, len(steps), SPIKES_AT_ONCE):
        own = slice(start, start + SPIKES_AT_ONCE)
        steps[own] = in_steps(patterns.times[own], dt)
    # numba would compile anew for read-only arrays
    raster = Raster(patterns.offsets.copy(), patterns.indices.copy(), steps, patterns.n_inputs)
    return Streams(raster, lengths.astype(np.int64))


def count_spikes(backend: CountingBackend, streams: Streams, network: Network) -> NDArray[np.int64]:
    """Of shape (samples, outputs)."""
    counts = np.zeros((len(streams), network.n_outputs), np.int64)

    def add(stretch: Stretch) -> None:
        counts[stretch.sample] += stretch.fired.sum(axis=1)

    backend.simulate(streams, network, add)
    return counts


def whole_sample(backend: CountingBackend, streams: Streams, network: Network, sample: int) -> Stretch:
    """All the steps of one sample."""
    shape = (network.n_outputs, streams.lengths[sample])
    whole = Stretch(sample, 0, np.empty(shape), np.empty(shape, np.bool_))

    def fill(stretch: Stretch) -> None:
        own = slice(stretch.first_step, stretch.first_step + stretch.fired.shape[1])
        whole.potentials[:, own], whole.fired[:, own] = stretch.potentials, stretch.fired

    backend.simulate(streams[sample : sample + 1], network, fill)
    return whole

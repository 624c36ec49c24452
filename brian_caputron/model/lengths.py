"""Samples that each have their own length, as ``CaputronCounter`` runs them."""

import math

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import in_steps
from brian_caputron.errors import InputError
from brian_caputron.model.kernel import Kernel
from brian_caputron.spikes.inputs import Raster
from brian_caputron.spikes.patterns import SpikePatterns

MAX_STREAM_STEPS = 2_000_000_000
SPIKES_AT_ONCE = 1 << 18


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


def as_streams(patterns: SpikePatterns, kernel: Kernel, dt: float, longest_delay: int) -> Raster:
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
    offsets, indices = np.array(patterns.offsets), np.array(patterns.indices)
    return Raster(offsets, indices, steps, patterns.n_inputs, lengths.astype(np.int64))

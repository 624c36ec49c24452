"""The trials that training shows: samples in a given order, thinned out and moved."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.compiled import entry_point
from brian_caputron.spikes.inputs import Raster

_HALF = np.uint64(32)  # of a seed's bits
_GOLDEN, _MIXER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


def distorted(
    raster: Raster,
    samples: NDArray[np.int64],
    seeds: NDArray[np.uint64],
    lost: float,
    moves: NDArray[np.int32],
    doubled: float = 0.0,
    warp: float = 0.0,
    length: int = 2**31 - 1,
) -> Raster:
    """The ``samples``, each with the share ``lost`` of its spikes left out and the share ``doubled`` twice.

    Each is moved by one row of ``moves``, which gives each input's new place, or −1 for none. It is stretched
    in time by up to the share ``warp``, and shifted by half that share of the ``length``, at which it is cut
    off. A trial depends on its own seed alone.
    """
    chances = np.uint64(lost * 2**32), np.uint64((1 - doubled) * 2**32)
    offsets, indices, steps = _distort(raster.arrays, samples, seeds, chances, moves, float(warp), length)
    return Raster(offsets, indices, steps, raster.n_inputs)


@entry_point
def _distort(
    raster: Any, samples: Any, seeds: Any, chances: Any, moves: Any, warp: float, length: int
) -> Any:
    (offsets, indices, steps), (lost_below, doubled_from) = raster, chances
    most = 0
    for sample in samples:
        most += offsets[sample + 1] - offsets[sample]
    most = (most if doubled_from >> _HALF else 2 * most) + 1
    kept_offsets, count = np.zeros(len(samples) + 1, np.int64), np.uint64(0)
    kept_indices, kept_steps = np.empty(most, np.int32), np.empty(most, np.int32)
    for trial, sample in enumerate(samples):
        state = seeds[trial]
        places = moves[state % np.uint64(len(moves))]
        stretch = 1 + warp * (np.int32(state >> _HALF) / 2**31)
        shift = warp * length / 2 * (np.int32(state) / 2**31)
        for spike in range(np.uint64(offsets[sample]), np.uint64(offsets[sample + 1])):
            state += _GOLDEN
            draw = ((state ^ (state >> np.uint64(30))) * _MIXER) >> _HALF
            place, step = places[np.uint64(indices[spike])], steps[spike]
            if warp:
                step = np.int32(np.floor((step + 0.5) * stretch + shift))
                place = place if 0 <= step < length else -1
            kept_indices[count], kept_steps[count] = place, step
            count += np.uint64((draw >= lost_below) & (place >= 0))
            if not doubled_from >> _HALF:
                kept_indices[count], kept_steps[count] = place, step
                count += np.uint64((draw >= doubled_from) & (place >= 0))
        kept_offsets[trial + 1] = count
    return kept_offsets, kept_indices[:count], kept_steps[:count]

"""The trials that training shows: samples in a given order, thinned out and moved."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.compiled import entry_point
from brian_caputron.spikes.inputs import Raster

_GOLDEN, _MIXER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


def distorted(
    raster: Raster,
    samples: NDArray[np.int64],
    seeds: NDArray[np.uint64],
    lost: float,
    moves: NDArray[np.int32],
) -> Raster:
    """The ``samples``, each without the share ``lost`` of its spikes, and moved by one row of ``moves``.

    Such a row gives each input's new place, or −1 for none. A trial depends on its own seed alone.
    """
    offsets, indices, steps = _distort(raster.arrays, samples, seeds, np.uint64(lost * 2**32), moves)
    return Raster(offsets, indices, steps, raster.n_inputs)


@entry_point
def _distort(raster: Any, samples: Any, seeds: Any, lost_below: int, moves: Any) -> Any:
    offsets, indices, steps = raster
    most = 0
    for sample in samples:
        most += offsets[sample + 1] - offsets[sample]
    kept_offsets, count = np.zeros(len(samples) + 1, np.int64), np.uint64(0)
    kept_indices, kept_steps = np.empty(most, np.int32), np.empty(most, np.int32)
    for trial, sample in enumerate(samples):
        state = seeds[trial]
        places = moves[state % np.uint64(len(moves))]
        for spike in range(np.uint64(offsets[sample]), np.uint64(offsets[sample + 1])):
            state += _GOLDEN
            draw = ((state ^ (state >> np.uint64(30))) * _MIXER) >> np.uint64(32)
            place = places[np.uint64(indices[spike])]
            kept_indices[count], kept_steps[count] = place, steps[spike]
            count += np.uint64((draw >= lost_below) & (place >= 0))
        kept_offsets[trial + 1] = count
    return kept_offsets, kept_indices[:count], kept_steps[:count]

"""How a network's training varies its samples, so that it does not learn them by heart."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from brian_caputron.engines.fast.layered.distort import distorted
from brian_caputron.learning.learner import Learner
from brian_caputron.spikes.inputs import Raster

SHIFT_FROM = 0.96  # training accuracy; below it, moving the images only slows learning


@dataclass(frozen=True)
class Distortion:
    """Each trial loses the share ``lost`` of its spikes, and has the share ``doubled`` twice.

    An image moves by up to ``shift`` pixels, and time is stretched by up to the share ``warp``.
    """

    lost: float
    shift: int
    doubled: float = 0.0
    warp: float = 0.0

    def __call__(
        self, raster: Raster, samples: NDArray[np.int64], seeds: NDArray[np.uint64], learner: Learner
    ) -> Raster:
        shift = self.shift and self.shift * any(epoch["accuracy"] >= SHIFT_FROM for epoch in learner.history)
        shape = learner.plastic.network.layers[0].input_shape or (1, 1, raster.n_inputs)
        places, steps = moves(tuple(shape), shift), learner.plastic.network.grid.steps
        return distorted(raster, samples, seeds, self.lost, places, self.doubled, self.warp, steps)


@lru_cache(maxsize=2)
def moves(shape: tuple[int, ...], shift: int) -> NDArray[np.int32]:
    """For each way to move an image by up to ``shift`` pixels, each input's new place, or −1."""
    places = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    framed = np.pad(places, [(0, 0), (shift, shift), (shift, shift)], constant_values=-1)
    windows = np.lib.stride_tricks.sliding_window_view(framed, shape)
    return np.array(windows, order="C").reshape(-1, places.size)

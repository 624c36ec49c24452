"""A stream is learned in short stretches, each from rest. Those that begin at every step are its samples."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from brian_caputron.learning.learner import Learner
from brian_caputron.learning.places import Places
from brian_caputron.learning.schedule import Distortion, Examples
from brian_caputron.spikes.inputs import Raster, gather
from brian_caputron.spikes.stream import StreamRaster


def as_stretches(examples: Examples, places: Places, length: int) -> tuple[Examples, NDArray[np.int64]]:
    """The stream without the time that no target needs, and the first steps of the stretches that teach.

    The samples that share a step become their mean.
    """
    stream, space = examples.inputs, places.space
    assert isinstance(stream, StreamRaster)
    reads, owner = np.unique(stream.reads, return_inverse=True)
    moved = np.cumsum(np.diff(reads, prepend=-length).clip(max=length))
    kept = stream.steps <= reads[-1]
    steps = stream.steps[kept]
    following = np.searchsorted(reads, steps)
    ahead = reads.astype(np.int32)[following] - steps
    kept[kept] = is_near = ahead < length
    steps = (moved.astype(np.int32)[following] - ahead)[is_near]
    raster = Raster(np.array([0, len(steps)]), stream.indices[kept], steps, stream.n_inputs)

    weights = np.bincount(owner, examples.importance)
    sums = [np.bincount(owner, examples.importance * own) for own in space.points(examples.targets).T]
    targets = np.zeros((moved[-1] + 1, len(space.periods) + 1))
    targets[moved] = np.c_[space.values(np.transpose(sums / weights)), weights / weights.mean()]
    starts = np.arange(len(targets) - length + 1)
    taught = np.searchsorted(moved, starts + length) - np.searchsorted(moved, starts + places.settle)
    stretches = sliding_window_view(targets, length, axis=0)
    return Examples(raster, stretches, np.broadcast_to(1.0, len(starts))), starts[taught > 0]


def cut(stream: Raster, starts: NDArray[np.int64], length: int) -> Raster:
    offsets, kept = gather(*np.searchsorted(stream.steps, np.array([starts, starts + length], np.int32)))
    steps = stream.steps[kept] - np.repeat(starts.astype(np.int32), np.diff(offsets))
    return Raster(offsets, stream.indices[kept], steps, stream.n_inputs)


@dataclass(frozen=True)
class Cutting:
    """The ``Distortion`` that cuts the stretches out, and then varies them."""

    muted: float
    then: Distortion

    def __call__(
        self, raster: Raster, samples: NDArray[np.int64], seeds: NDArray[np.uint64], learner: Learner
    ) -> Raster:
        stretches = cut(raster, samples, learner.plastic.network.grid.steps)
        if self.muted:
            draws = np.array([np.random.default_rng(seed).random(raster.n_inputs) for seed in seeds])
            trials, units, steps = stretches.listed()
            copies = np.digitize(draws, [self.muted, 1 - self.muted])[trials, units]
            offsets = np.r_[0, np.cumsum(copies)][stretches.offsets]
            stretches = Raster(offsets, units.repeat(copies), steps.repeat(copies), raster.n_inputs)
        return self.then(stretches, np.arange(len(samples)), seeds, learner)

"""Synapses that tire. A spike of an input counts 1/√(1 + use·x), where x is that input's fatigue.

The fatigue starts at 0 and fades by exp(−dt/recovery) in each step. Each spike adds 1 to it once it has been
counted, so spikes that share a step count one after the other. A burst of n counts about 2√(n/use).
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_positive
from brian_caputron.core.compiled import in_place
from brian_caputron.spikes.inputs import Raster


@dataclass(frozen=True)
class Depression:
    """``recovery`` is in ms."""

    use: float
    recovery: float

    def __post_init__(self) -> None:
        for name in ("use", "recovery"):
            object.__setattr__(self, name, check_positive(name, getattr(self, name)))

    def strengths(
        self, raster: Raster, dt: float, fatigue: NDArray[np.float64] | None = None
    ) -> NDArray[np.float64]:
        """What each entry of the raster's arrays counts, from this ``fatigue`` at step 0, or from none."""
        found, room = np.empty(len(raster.steps)), np.empty((2, raster.n_inputs))
        start = np.zeros(raster.n_inputs) if fatigue is None else fatigue
        last = int(raster.steps[raster.offsets[0] : raster.offsets[-1]].max(initial=0))
        _count(
            raster.arrays, start, np.exp(np.arange(last + 1) * (-dt / self.recovery)), self.use, room, found
        )
        return found

    def fatigue_at(
        self, step: int, fatigue: NDArray[np.float64], spikes: NDArray[np.int32], dt: float
    ) -> NDArray[np.float64]:
        """From the ``fatigue`` at step 0, and those ``spikes`` (inputs, steps) that come before ``step``."""
        inputs, steps = spikes[:, spikes[1] < step]
        added = np.bincount(inputs, np.exp((steps - step) * dt / self.recovery), len(fatigue))
        return fatigue * math.exp(-step * dt / self.recovery) + added


@in_place
def _count(raster: Any, start: Any, fading: Any, use: float, room: Any, strengths: Any) -> None:
    offsets, inputs, steps = raster
    fatigue, since = room[0], room[1]
    for sample in range(len(offsets) - 1):
        spikes = range(np.uint64(offsets[sample]), np.uint64(offsets[sample + 1]))
        for spike in spikes:
            own = np.uint64(inputs[spike])
            fatigue[own], since[own] = start[own], 0
        for spike in spikes:
            own = np.uint64(inputs[spike])
            now = fatigue[own] * fading[np.uint64(steps[spike] - since[own])]
            strengths[spike], fatigue[own], since[own] = now, now + 1, steps[spike]
        for spike in spikes:  # apart, so that it is vectorised
            strengths[spike] = 1 / math.sqrt(1 + use * strengths[spike])

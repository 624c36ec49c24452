"""A counter before its first trial."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import TimeGrid
from brian_caputron.estimators.counting.start import activity_of, draw_start
from brian_caputron.learning.counting_rule import CountingRule
from brian_caputron.learning.learner import Learner
from brian_caputron.learning.lessons import Plastic
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.lengths import as_streams, lengths_of
from brian_caputron.model.network import Layer, Network
from brian_caputron.spikes.inputs import Raster
from brian_caputron.spikes.patterns import SpikePatterns


@dataclass(frozen=True)
class Timing:
    """Each input reaches each output through ``taps`` synapses, whose delays lie τm apart."""

    kernel: Kernel
    dt: float
    taps: int

    @property
    def delays(self) -> NDArray[np.int64]:
        return np.arange(self.taps) * max(1, round(self.kernel.tau_m / self.dt))

    def lengths(self, patterns: SpikePatterns) -> NDArray[np.float64]:
        return lengths_of(patterns, self.kernel, self.dt, self.delays[-1])

    def streams(self, patterns: SpikePatterns) -> Raster:
        return as_streams(patterns, self.kernel, self.dt, self.delays[-1])


def new_counter(
    streams: Raster, counts: NDArray[np.int64], timing: Timing, alpha: float, seed: int
) -> Learner[CountingRule]:
    assert streams.lengths is not None
    weights, generator = (
        np.empty((counts.shape[1], streams.n_inputs, timing.taps)),
        np.random.default_rng(seed),
    )
    layer = Layer(weights, timing.delays, np.zeros(len(weights)), timing.kernel, reset="zero")
    network = Network(TimeGrid(int(streams.lengths.max()), timing.dt), (layer,), readout="count")
    rule = CountingRule.of(network, alpha, activity_of(streams))
    weights[:] = draw_start(streams, counts, rule, timing.taps, generator)
    return Learner(Plastic(network), rule, generator)

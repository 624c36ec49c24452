"""The compiled counter behind the ``CountingBackend`` interface."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from brian_caputron.core.backend import Batch
from brian_caputron.core.counting import VALUES_IN_STRETCH, OnBatch, Streams, Stretch
from brian_caputron.core.counting_rule import CountingRule, decays_of
from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.core.network import Network
from brian_caputron.fast.counting import learn, neuron

WORK_PER_CALL = 50_000_000  # Python sees Ctrl-C only between compiled calls


class FastCountingBackend:
    def batch_size(self, streams: Streams, network: Network) -> int:
        outputs, inputs, taps = network.layers[0].weights.shape
        work = outputs * (streams.lengths.mean() + taps * (np.diff(streams.raster.offsets).mean() + inputs))
        return max(1, int(WORK_PER_CALL / work))

    def simulate(self, streams: Streams, network: Network, on_stretch: Callable[[Stretch], None]) -> None:
        weights, constants = np.ascontiguousarray(network.layers[0].weights), _constants(network)
        size = max(VALUES_IN_STRETCH // len(weights), 64)
        for sample, length in enumerate(streams.lengths.tolist()):
            spikes, states = streams.raster.spikes(sample), np.zeros((len(weights), 2))
            for first in range(0, length, size):
                v = np.empty((len(weights), min(size, length - first)))
                neuron.simulate(weights, constants, *spikes, first, states, v)
                on_stretch(Stretch(sample, first, v, v >= THRESHOLD))

    def train(
        self,
        streams: Streams,
        network: Network,
        rule: CountingRule,
        batches: Iterable[Batch],
        on_batch: OnBatch,
    ) -> None:
        weights, raster = network.layers[0].weights, streams.raster
        arrays = (raster.offsets, raster.indices, raster.steps, streams.lengths)
        settings = (rule.alpha, rule.kernel, rule.activity, rule.scales, rule.usual_reach)
        room = (
            np.empty(2),
            np.empty(streams.lengths.max()),
            np.empty_like(weights[0]),
            np.empty(weights[0].size),
        )
        for batch in batches:
            schedule, counts = (batch.samples, batch.targets, batch.rates), np.empty_like(batch.targets)
            learn.train(weights, _constants(network), arrays, schedule, settings, room, counts)
            on_batch(batch, counts)


def _constants(network: Network) -> tuple[Any, ...]:
    layer = network.layers[0]
    return np.array(layer.delays, np.int64), *decays_of(network), layer.kernel.v0

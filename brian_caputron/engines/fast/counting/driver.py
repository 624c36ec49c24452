"""Feeds the loops that are tuned for a counter and its rule."""

from collections.abc import Callable
from typing import Any

import numpy as np

from brian_caputron.engines.fast.counting import learn, neuron
from brian_caputron.learning.counting_rule import CountingRule, decays_of
from brian_caputron.learning.lessons import Lessons, Plastic
from brian_caputron.model.network import THRESHOLD, Network
from brian_caputron.model.record import Keep, Record, Recorder
from brian_caputron.spikes.inputs import Raster, lengths_of

WORK_PER_CALL = 50_000_000  # Python sees Ctrl-C only between compiled calls
VALUES_IN_STRETCH = 1 << 16


def suits(network: Network) -> bool:
    first = network.layers[0]
    if not first.is_plain or network.depression is not None:
        return False
    return (
        network.readout == "count"
        and len(network.layers) == 1
        and first.reset == "zero"
        and not first.bias.any()
    )


def batches_at_once(network: Network, raster: Raster, size: int) -> int:
    (outputs, inputs, taps), steps = network.layers[0].weights.shape, lengths_of(raster, network.grid).mean()
    return max(1, int(WORK_PER_CALL / (outputs * (steps + taps * (np.diff(raster.offsets).mean() + inputs)))))


def run(network: Network, raster: Raster, keep: Keep) -> Record:
    """A stretch at a time, so that a long sample takes no more memory than its spikes."""
    weights, constants = np.ascontiguousarray(network.layers[0].weights), _constants(network)
    recorder = Recorder(network, lengths_of(raster, network.grid), keep)
    size = max(VALUES_IN_STRETCH // len(weights), 64)
    for sample, length in enumerate(recorder.lengths.tolist()):
        spikes, states = raster.spikes(sample), np.zeros((len(weights), 2))
        for first in range(0, length, size):
            v = np.empty((len(weights), min(size, length - first)))
            neuron.simulate(weights, constants, *spikes, first, states, v)
            outputs, steps = np.nonzero(v >= THRESHOLD)
            recorder.add_spikes(0, sample, outputs, first + steps)
            for potentials in recorder.potentials:
                potentials[sample, :, first : first + v.shape[1]] = v
    return recorder.finish()


def teacher(plastic: Plastic, rule: CountingRule, first: Lessons, *_: Any) -> Callable[[Lessons], Record]:
    network, weights = plastic.network, plastic.network.layers[0].weights
    settings = (rule.alpha, rule.kernel, rule.activity, rule.scales, rule.usual_reach)

    def teach(lessons: Lessons) -> Record:
        assert isinstance(lessons.inputs, Raster)
        lengths, counts = lengths_of(lessons.inputs, network.grid), np.empty_like(lessons.targets)
        room = np.empty(2), np.empty(lengths.max()), np.empty_like(weights[0]), np.empty(weights[0].size)
        batch = lessons.rows, lessons.targets, lessons.rates * lessons.importance
        learn.train(
            weights, _constants(network), (*lessons.inputs.arrays, lengths), batch, settings, room, counts
        )
        plastic.updates += len(lessons)
        last_steps = np.broadcast_to(lengths[lessons.rows, None].astype(np.int32) - 1, counts.shape)
        return Record(counts.astype(np.float64), last_steps)

    return teach


def _constants(network: Network) -> tuple[Any, ...]:
    layer = network.layers[0]
    return np.array(layer.delays, np.int64), *decays_of(network), layer.kernel.v0

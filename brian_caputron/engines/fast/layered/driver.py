"""Feeds the general loops, and those of the rule for layered networks."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from brian_caputron.core.threads import in_threads
from brian_caputron.engines.fast.encode import as_raster, rows_at_once
from brian_caputron.engines.fast.layered import forward, hidden_rule, line_rule
from brian_caputron.engines.fast.layered.layout import Layout, padded
from brian_caputron.engines.fast.layered.runner import Runner
from brian_caputron.engines.fast.layered.steps import LEARNED, Settings, Trials, learning_of
from brian_caputron.learning.cross_entropy import CrossEntropy
from brian_caputron.learning.lessons import LearningRule, Lessons, Plastic
from brian_caputron.learning.network_rule import NetworkRule
from brian_caputron.model.network import Network
from brian_caputron.model.record import Keep, Record, Recorder, State
from brian_caputron.spikes.inputs import Inputs, Raster, lengths_of

# Python sees Ctrl-C only between compiled calls. This much ``work_of`` takes a fraction of a second.
WORK_PER_CALL = 2_000_000_000
SPIKES_PER_CALL = 2_000_000


def work_of(network: Network, spikes: float, batch_size: float = math.inf) -> float:
    """About how many additions a trial with so many input spikes takes, with its share of a batch's step."""
    work, spikes = 0.0, max(spikes, 1)
    is_line = network.readout == "end" and len(network.layers) == 1
    for layer in network.layers:
        neurons, rows = padded(layer.n_neurons), layer.weights[0].size
        cells, weights = network.grid.steps * max(neurons, 48), rows * padded(len(layer.weights))
        if is_line:  # a spike leaves its K in about 16 of its synapses
            return 40 * spikes + 3 * min(16 * spikes, rows) * neurons + 40 * weights / batch_size
        work += spikes * neurons * rows / layer.n_inputs + 10 * cells + 20 * weights / batch_size
        spikes = cells / 15
        if layer.recurrent is not None:  # its spikes forward and back, and its potentials near the threshold
            work += (2 * spikes + cells / 3) * neurons + 100 * (weights + neurons**2) / batch_size
    return work


def suits(network: Network, rule: LearningRule) -> bool:
    """Whether the loops that take a whole training step can train this."""
    is_usual = (
        type(rule) is NetworkRule and type(rule.objective) is CrossEntropy and not rule.objective.smoothing
    )
    return (
        is_usual
        and network.readout != "mean"
        and all(own.is_plain and own.limits is None for own in network.layers)
    )


def batches_at_once(network: Network, raster: Raster, size: int) -> int:
    spikes = max(np.diff(raster.offsets).mean(), 1)
    return int(min(WORK_PER_CALL / work_of(network, spikes, size), SPIKES_PER_CALL / spikes) / size) + 1


def run(network: Network, inputs: Inputs, keep: Keep, threads: int) -> Record:
    steps, recorder = network.grid.steps, Recorder(network, lengths_of(inputs, network.grid), keep)
    if keep or recorder.keeps_spikes or (recorder.lengths != steps).any():
        return Runner(network, int(recorder.lengths.max())).from_rest(
            as_raster(inputs, steps, threads), recorder
        )
    layout = Layout(network, np.float64)
    weights = layout.pack_network()
    spikes = np.diff(inputs.offsets).mean() if isinstance(inputs, Raster) else network.n_inputs
    size = min(int(WORK_PER_CALL / work_of(network, spikes)) + 1, -(-len(inputs) // threads))
    if not isinstance(inputs, Raster):  # simulate the spikes while they are still in the cache
        size = min(size, rows_at_once(network.n_inputs))

    def run_from(start: int) -> None:
        own = slice(start, start + size)
        raster = layout.arrays(as_raster(inputs[own], steps))
        forward.simulate(
            layout.plan, weights, layout.scratch(), raster, recorder.scores[own], recorder.score_steps[own]
        )

    list(in_threads(run_from, range(0, len(inputs), size), threads))
    return recorder.finish()


def run_on(network: Network, raster: Raster, keep: Keep, state: State) -> Record:
    (steps,) = lengths_of(raster, network.grid).tolist()
    return Runner(network, steps, state).record_of(raster, keep, state.step)


def teacher(
    plastic: Plastic, rule: NetworkRule, first: Lessons, threads: int, precision: Any
) -> Callable[[Lessons], Record]:
    network, layout = plastic.network, Layout(plastic.network, precision)
    assert isinstance(rule.objective, CrossEntropy)
    steps = [
        [rule.steps.get((position, name), 0) for name in LEARNED] for position in range(len(network.layers))
    ]
    settings = Settings(float(rule.alpha), np.array(steps, float), float(rule.objective.confident))
    if rule.metric is None:
        shares = hidden_rule.count_shares(layout, first.size)
        train = partial(
            hidden_rule.train, layout.plan, [layout.scratch() for _ in range(min(threads, shares))]
        )
    else:
        shares, train = 1, partial(line_rule.train, layout.plan, line_rule.line_of(layout, rule.metric))
    means, squares = (
        {key: plastic.memory(own, key) for key in rule.steps} for own in (plastic.means, plastic.squares)
    )
    learned = {key: network.parameters[key] for key in rule.steps}, means, squares
    learning = learning_of(layout, means, squares, shares)

    def teach(lessons: Lessons) -> Record:
        scores, spikes = (
            np.empty((len(lessons), network.n_outputs)),
            np.zeros((len(lessons), len(network.layers) - 1), np.int64),
        )
        numbers = lessons.targets, lessons.importance, lessons.rates, lessons.size, plastic.updates
        train(learning, settings, layout.arrays(lessons.shown), Trials(*numbers, scores, spikes))
        plastic.updates += len(lessons.rates)
        for flat, parameters in zip(learning, learned, strict=False):
            layout.unpack(flat, parameters)
        return Record(
            scores, np.empty((len(scores), 0), np.int32), hidden_spikes=tuple(spikes.sum(axis=0).tolist())
        )

    return teach

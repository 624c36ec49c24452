"""The compiled simulator behind the ``NetworkBackend`` interface."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.activity import Activity, check_trace_size
from brian_caputron.core.inputs import Inputs, Raster
from brian_caputron.core.network import Network
from brian_caputron.core.network_backend import Batches, OnBatches
from brian_caputron.core.network_rule import NetworkRule, PlasticNetwork, parameters_of
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.errors import InputError, UnsupportedError
from brian_caputron.fast.encode import as_raster, rows_at_once
from brian_caputron.fast.layered import forward, hidden_rule, line_rule
from brian_caputron.fast.layered.layout import Layout, padded
from brian_caputron.fast.layered.steps import Learning, Lessons, Settings, learning_of
from brian_caputron.fast.threads import in_threads

# Python sees Ctrl-C only between compiled calls. This much ``work_of`` takes a fraction of a second.
WORK_PER_CALL = 2_000_000_000
MAX_SPIKES_KEPT = 200_000_000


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
    return work


class LayeredBackend:
    """``precision`` is that of training. Simulation is always in float64, from the same source."""

    def __init__(self, threads: int = 1, precision: Any = np.float32) -> None:
        self.threads, self.precision = threads, precision

    def simulate(
        self, inputs: Inputs, network: Network, hidden: bool = False, traces: bool = False
    ) -> Activity:
        layout = _layout(network, np.float64)
        weights, shape = layout.packed(parameters_of(network)), (len(inputs), network.n_outputs)
        scores, score_steps = np.empty(shape), np.empty(shape, np.int32)
        if hidden or traces:
            return _record(
                as_raster(inputs, network.grid.steps), layout, weights, Activity(scores, score_steps), traces
            )
        spikes = np.diff(inputs.offsets).mean() if isinstance(inputs, Raster) else network.n_inputs
        size = min(int(WORK_PER_CALL / work_of(network, spikes)) + 1, -(-len(inputs) // self.threads))
        if not isinstance(inputs, Raster):  # simulate the spikes while they are still in the cache
            size = min(size, rows_at_once(network.n_inputs))

        def run(start: int) -> None:
            own = slice(start, start + size)
            raster = _arrays(as_raster(inputs[own], network.grid.steps))
            forward.simulate(layout.plan, weights, layout.scratch(), raster, scores[own], score_steps[own])

        list(in_threads(run, range(0, len(inputs), size), self.threads))
        return Activity(scores, score_steps)

    def train(
        self, plastic: PlasticNetwork, rule: NetworkRule, schedule: Iterable[Batches], on_batches: OnBatches
    ) -> None:
        network, layout = plastic.network, _layout(plastic.network, self.precision)
        settings = Settings(
            float(rule.alpha), np.array(rule.scales, float), float(rule.bias_scale), float(rule.confident)
        )
        train = None
        for batches in schedule:
            if train is None:
                learning, train = self._prepare(layout, plastic, rule, batches.size)
            trials = len(batches.targets)
            scores, spikes = (
                np.empty((trials, network.n_outputs)),
                np.zeros((trials, len(network.layers) - 1), np.int64),
            )
            numbers = batches.targets, batches.importance, batches.rates, batches.size, plastic.updates
            train(learning, settings, _arrays(batches.inputs), Lessons(*numbers, scores, spikes))
            plastic.updates += len(batches.rates)
            layout.unpack(learning.weights, plastic.parameters)
            layout.unpack(learning.means, plastic.means)
            layout.unpack(learning.squares, plastic.squares)
            on_batches(batches, scores, spikes.sum(axis=0))

    def _prepare(
        self, layout: Layout, plastic: PlasticNetwork, rule: NetworkRule, batch_size: int
    ) -> tuple[Learning, Callable[..., None]]:
        if rule.metric is not None:
            line = line_rule.line_of(layout, rule.metric)
            return learning_of(layout, plastic, shares=1), partial(line_rule.train, layout.plan, line)
        shares = hidden_rule.count_shares(layout, batch_size)
        scratches = [layout.scratch() for _ in range(min(self.threads, shares))]
        return learning_of(layout, plastic, shares), partial(hidden_rule.train, layout.plan, scratches)


def _layout(network: Network, precision: Any) -> Layout:
    if network.winner_take_all or any(layer.shunting for layer in network.layers):
        raise UnsupportedError("Winner-take-all and shunting exist in CaputronClassifier only.")
    return Layout(network, precision)


def _arrays(raster: Raster) -> tuple[NDArray[Any], ...]:
    return raster.offsets, raster.indices, raster.steps


def _record(raster: Raster, layout: Layout, weights: NDArray[Any], blank: Activity, traces: bool) -> Activity:
    """Run one trial at a time, and read each layer before the next trial overwrites it."""
    network, scratch, kept = layout.network, layout.scratch(), 0
    grid, hidden = network.grid, network.layers[:-1]
    if traces:
        check_trace_size(network, len(raster))
    potentials = [np.empty((len(raster), layer.n_neurons, grid.steps)) for layer in network.layers if traces]
    spikes: list[list[Any]] = [[] for _ in hidden]
    for trial in range(len(raster)):
        own = slice(trial, trial + 1)
        forward.simulate(
            layout.plan, weights, scratch, _arrays(raster[own]), blank.scores[own], blank.score_steps[own]
        )
        kept += scratch.spike_counts[:-1].sum()
        if kept > MAX_SPIKES_KEPT:
            raise InputError(
                f"The first {trial + 1:,} samples have more than {MAX_SPIKES_KEPT:,} hidden spikes, which "
                "is the limit. Simulate fewer samples at once."
            )
        for position, trials in enumerate(spikes):
            trials.append(layout.spikes(scratch, position))
        for position, layer_potentials in enumerate(potentials):
            layer_potentials[trial] = layout.potentials(scratch, position)
    patterns = tuple(
        SpikePatterns(
            np.cumsum([0, *(len(neurons) for neurons, _ in trials)]),
            np.concatenate([neurons for neurons, _ in trials]),
            np.concatenate([steps for _, steps in trials]) * grid.dt,
            layer.n_neurons,
            grid.steps * grid.dt,
        )
        for layer, trials in zip(hidden, spikes, strict=True)
    )
    return Activity(
        blank.scores, blank.score_steps, patterns, potentials[-1] if traces else None, tuple(potentials[:-1])
    )

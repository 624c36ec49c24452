"""Feeds the loops that are tuned for the paper's network and its rule."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from brian_caputron.core.grid import NO_STEP
from brian_caputron.core.threads import in_threads
from brian_caputron.engines.fast.encode import as_raster, rows_at_once
from brian_caputron.engines.fast.one_layer import learn, trial
from brian_caputron.learning.lessons import Lessons, Plastic
from brian_caputron.learning.paper_rule import WEIGHTS, Rule
from brian_caputron.learning.peak_loss import groups_of
from brian_caputron.model.network import Network
from brian_caputron.model.record import Keep, Record, Recorder
from brian_caputron.spikes.inputs import Inputs, Raster, lengths_of

# Python sees Ctrl-C only between compiled calls. This many operations take a fraction of a second.
WORK_PER_CALL = 200_000_000
RECORDS_PER_CALL = 100_000


def batches_at_once(network: Network, inputs: Inputs, size: int = 1) -> int:
    spikes = np.diff(inputs.offsets).mean() if isinstance(inputs, Raster) else 0
    work = max(network.n_outputs, 4) * (network.grid.steps + spikes + network.n_inputs / 2)
    return max(1, min(int(WORK_PER_CALL / work), RECORDS_PER_CALL))


def run(network: Network, inputs: Inputs, keep: Keep, threads: int) -> Record:
    recorder = Recorder(network, lengths_of(inputs, network.grid), keep)
    first_spikes = np.empty_like(recorder.score_steps)
    weights = np.array(network.layers[0].weights[:, :, 0], dtype=np.float64, order="C")
    width, constants = trial.width_for(len(weights)), trial.constants_of(network)
    padded = trial.by_input(weights, width)
    size = min(batches_at_once(network, inputs), -(-len(inputs) // threads))
    if not isinstance(inputs, Raster):  # simulate the spikes while they are still in the cache
        size = min(size, rows_at_once(network.n_inputs))

    def run_from(start: int) -> None:
        own = slice(start, start + size)
        raster = as_raster(inputs[own], network.grid.steps).arrays
        results = first_spikes[own], recorder.scores[own], recorder.score_steps[own]
        trial.simulate(width, padded, trial.blank_state(padded), raster, constants, results)
        for traces in recorder.potentials:
            trial.trace(weights, raster, constants, first_spikes[own], traces[own])

    list(in_threads(run_from, range(0, len(inputs), size), threads))
    if recorder.keeps_spikes:
        samples, outputs = np.nonzero(first_spikes != NO_STEP)
        recorder.add_spikes(0, samples, outputs, first_spikes[samples, outputs])
    return replace(recorder.finish(), first_spikes=first_spikes)


def teacher(plastic: Plastic, rule: Rule, first: Lessons, *_: Any) -> Callable[[Lessons], Record]:
    network, weights = plastic.network, plastic.network.layers[0].weights[:, :, 0]
    outputs, constants, settings = len(weights), trial.constants_of(network), learn.rule_constants_of(rule)
    width, kernel = trial.width_for(outputs), network.layers[0].kernel(network.grid.times)
    padded = trial.by_input(weights, width)
    last_update = plastic.memory(plastic.means, WEIGHTS)[:, :, 0] if rule.momentum else np.empty((outputs, 0))
    layer = (padded, trial.blank_state(padded), weights.min(axis=1), last_update)

    def teach(lessons: Lessons) -> Record:
        raster, shape = lessons.inputs, (len(lessons), outputs)
        assert isinstance(raster, Raster)
        first_spikes, peaks, peak_steps = results = (
            np.empty(shape, np.int32),
            np.empty(shape),
            np.empty(shape, np.int32),
        )
        batch = lessons.rows, groups_of(network, lessons.targets), lessons.rates * lessons.importance
        factors = np.empty(np.diff(raster.offsets).max())
        learn.train(width, layer, raster.arrays, batch, constants, kernel, settings, factors, results)
        plastic.updates += len(lessons)
        weights[:] = padded[:, :outputs].T
        return Record(peaks, peak_steps, first_spikes)

    return teach

"""The right answer to a case, from the fast simulators."""

from dataclasses import replace

import numpy as np

from brian_caputron.compare.trials import Case, Expected
from brian_caputron.core.backend import Batch, Plastic
from brian_caputron.core.dynamics import as_one_layer
from brian_caputron.core.grid import NO_STEP
from brian_caputron.core.inputs import Raster
from brian_caputron.core.network import Layer
from brian_caputron.fast.backend import FastBackend
from brian_caputron.fast.layered import LayeredBackend


def expected_of(case: Case) -> Expected:
    return _of_layers(case) if case.is_layered else _of_classifier(case)


def _raster(case: Case) -> Raster:
    order = np.argsort(case.input_steps, kind="stable")
    indices, steps = (values[order].astype(np.int32) for values in (case.input_indices, case.input_steps))
    return Raster(np.array([0, len(order)]), indices, steps, case.network.n_inputs)


def _of_classifier(case: Case) -> Expected:
    backend, raster, (dynamics, weights) = FastBackend(), _raster(case), as_one_layer(case.network)
    trial = backend.simulate(raster, dynamics, weights, traces=True)
    assert trial.traces is not None
    update = None
    if case.lesson is not None:
        plastic = Plastic.at_rest(weights, case.lesson.rule)
        batch = Batch(np.array([0]), np.array([case.lesson.target]), np.array([case.lesson.rate]))
        backend.train(raster, dynamics, case.lesson.rule, plastic, [batch], lambda *_: None)
        update = plastic.weights - weights
    spike_steps, peak_steps = trial.spike_steps[0].astype(np.int64), trial.peak_steps[0].astype(np.int64)
    ended_early = dynamics.winner_take_all and spike_steps.max() != NO_STEP
    last_step = int(spike_steps.max()) if ended_early else dynamics.grid.steps - 1
    return Expected(
        spike_steps, update=update, traces=trial.traces[0], peak_steps=peak_steps, last_step=last_step
    )


def _of_layers(case: Case) -> Expected:
    """The back end keeps the spikes of hidden layers, so one more layer goes on top."""
    network = case.network
    top = Layer(
        np.zeros((1, network.n_outputs, 1)), np.array([0]), np.zeros(1), network.layers[-1].kernel, None
    )
    covered = replace(network, layers=(*network.layers, top))
    activity = LayeredBackend().simulate(_raster(case), covered, hidden=True, traces=True)
    firsts, traces = case.first_neurons, np.concatenate([own[0] for own in activity.hidden_traces])
    indices = np.concatenate([own.indices + firsts[position] for position, own in enumerate(activity.hidden)])
    steps, last = (
        np.concatenate([case.grid.step_of(own.times) for own in activity.hidden]),
        case.grid.steps - 1,
    )
    return Expected(steps, None, indices, traces=traces, peak_steps=traces.argmax(axis=1), last_step=last)

"""The right answer to a case, from the fast simulators."""

from dataclasses import replace

import numpy as np

from brian_caputron.compare.trials import AnyCase, Case, Expected, LayeredCase
from brian_caputron.core.backend import Batch, Plastic
from brian_caputron.core.grid import NO_STEP
from brian_caputron.core.inputs import Raster
from brian_caputron.core.network import Layer
from brian_caputron.fast.backend import FastBackend
from brian_caputron.fast.layered import LayeredBackend


def expected_of(case: AnyCase) -> Expected:
    return _of_classifier(case) if isinstance(case, Case) else _of_layers(case)


def _raster(case: AnyCase, inputs: int) -> Raster:
    order = np.argsort(case.input_steps, kind="stable")
    indices, steps = (values[order].astype(np.int32) for values in (case.input_indices, case.input_steps))
    return Raster(np.array([0, len(order)]), indices, steps, inputs)


def _of_classifier(case: Case) -> Expected:
    backend, dynamics, raster = FastBackend(), case.dynamics, _raster(case, case.weights.shape[1])
    trial = backend.simulate(raster, dynamics, case.weights, traces=True)
    assert trial.traces is not None
    update = None
    if case.lesson is not None:
        plastic = Plastic.at_rest(case.weights, case.lesson.rule)
        batch = Batch(np.array([0]), np.array([case.lesson.target]), np.array([case.lesson.rate]))
        backend.train(raster, dynamics, case.lesson.rule, plastic, [batch], lambda *_: None)
        update = plastic.weights - case.weights
    spike_steps, peak_steps = trial.spike_steps[0].astype(np.int64), trial.peak_steps[0].astype(np.int64)
    ended_early = dynamics.winner_take_all and spike_steps.max() != NO_STEP
    last_step = int(spike_steps.max()) if ended_early else dynamics.grid.steps - 1
    return Expected(
        spike_steps, update=update, traces=trial.traces[0], peak_steps=peak_steps, last_step=last_step
    )


def _of_layers(case: LayeredCase) -> Expected:
    """The back end keeps the spikes of hidden layers, so one more layer goes on top."""
    network = case.network
    top = Layer(
        np.zeros((1, network.n_outputs, 1)), np.array([0]), np.zeros(1), network.layers[-1].kernel, None
    )
    covered = replace(network, layers=(*network.layers, top))
    activity = LayeredBackend().simulate(_raster(case, network.n_inputs), covered, hidden=True, traces=True)
    return Expected.of_layers(
        np.concatenate(
            [own.indices + first for own, first in zip(activity.hidden, case.first_neurons, strict=False)]
        ),
        np.concatenate([case.grid.step_of(own.times) for own in activity.hidden]),
        np.concatenate([traces[0] for traces in activity.hidden_traces]),
    )

"""One suite for every engine."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from brian2.utils.logger import catch_logs

from brian_caputron.engines.brian import copies
from brian_caputron.engines.brian.blocks.network import count_synapses
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.learning.lessons import Plastic
from brian_caputron.model.record import Keep, State
from brian_caputron.spikes.inputs import Raster
from tests.engines import drawn
from tests.engines.plain import plain_scores, plain_trial


@pytest.mark.parametrize("kind", drawn.ALL_KINDS)
def test_every_layer_does_what_the_plain_loop_does(engine, kind, monkeypatch):
    network = drawn.network(kind)
    inputs, steps = drawn.raster(network.n_inputs, samples=5), network.grid.steps
    synapses = sum(map(count_synapses, network.layers))
    monkeypatch.setattr(copies, "SYNAPSES_SIDE_BY_SIDE", 2 * synapses)  # the last round is not full
    with catch_logs() as logs:
        record = engine.run(network, inputs, Keep.ALL)
    assert logs == []
    for sample in range(len(inputs)):
        for position, (spikes, v) in enumerate(plain_trial(network, inputs, sample)):
            np.testing.assert_allclose(record.potentials[position][sample], v, atol=1e-12)
            np.testing.assert_array_equal(record.spikes[position].counts(sample, steps), spikes)
        np.testing.assert_allclose(record.scores[sample], plain_scores(network, spikes, v), atol=1e-12)
    assert all(
        len(own.steps) for own, layer in zip(record.spikes, network.layers, strict=True) if layer.reset
    )
    np.testing.assert_allclose(FastEngine(threads=2).run(network, inputs).scores, record.scores, atol=1e-12)


def test_a_potential_of_exactly_one_fires(engine):
    network = drawn.network("dense")
    hidden = replace(network.layers[0], bias=np.r_[1.0, np.nextafter(1, 0), np.zeros(68)])
    network = replace(network, layers=(hidden, network.layers[1]))
    neurons, steps = engine.run(network, drawn.raster(9), Keep.SPIKES).spikes[0].spikes(0)
    assert neurons[steps == 0].tolist() == [0]


@pytest.mark.parametrize("kind", ["delays", "counter"])
def test_each_sample_runs_for_its_own_length(engine, kind):
    network, whole = drawn.network(kind), drawn.raster(9, samples=3)
    (samples, indices, steps), lengths = whole.listed(), np.array([14, 5, 9])
    inside = steps < lengths[samples]
    inputs = replace(Raster.of(samples[inside], indices[inside], steps[inside], (3, 9)), lengths=lengths)
    record = engine.run(network, inputs, Keep.ALL)
    for sample, length in enumerate(lengths):
        spikes, v = (own[:, :length] for own in plain_trial(network, inputs, sample)[-1])
        np.testing.assert_allclose(
            record.potentials[-1][sample], np.pad(v, [(0, 0), (0, 14 - length)]), atol=1e-12
        )
        np.testing.assert_allclose(record.scores[sample], plain_scores(network, spikes, v), atol=1e-12)


def in_stretches(engines, network, inputs, cuts, tamper=lambda state: state):
    """Each layer's spikes and potentials. The engines take turns."""
    (indices, steps), state, pieces = inputs.spikes(0), State.at_rest(network), []
    for turn, (start, stop) in enumerate(pairwise([0, *cuts, network.grid.steps])):
        own, length = (start <= steps) & (steps < stop), int(stop - start)
        stretch = Raster(
            np.array([0, own.sum()]),
            indices[own],
            steps[own] - int(start),
            inputs.n_inputs,
            np.array([length]),
        )
        record = engines[turn % len(engines)].run(network, stretch, Keep.ALL, tamper(state))
        pieces.append(
            [*(spikes.counts(0, length) for spikes in record.spikes), *(v[0] for v in record.potentials)]
        )
        state = record.state
    assert state.step == network.grid.steps
    return np.vstack([np.hstack(layer) for layer in zip(*pieces, strict=True)])


def as_a_whole(network, inputs):
    spikes, potentials = zip(*plain_trial(network, inputs, 0), strict=True)
    return np.vstack([*spikes, *potentials])


def drawn_split(seed):
    network, inputs = drawn.random_network(seed)
    if seed % 3 == 2:
        network = drawn.network(drawn.ALL_KINDS[seed // 3 % len(drawn.ALL_KINDS)], seed)
        inputs = drawn.raster(network.n_inputs, seed=seed)
    return network, inputs, np.unique(np.random.default_rng(seed).integers(1, network.grid.steps, 3))


@pytest.mark.parametrize("seed", range(60))
def test_any_split_of_a_fast_run_equals_the_whole_to_the_bit(seed):
    network, inputs, cuts = drawn_split(seed)
    split = in_stretches([FastEngine()], network, inputs, cuts)
    if network.depression is None:  # a fatigue fades in one product, or in two
        np.testing.assert_array_equal(split, in_stretches([FastEngine()], network, inputs, []))
    np.testing.assert_allclose(split, as_a_whole(network, inputs), atol=1e-12)


@pytest.mark.parametrize(
    "seed", [1, 6, 20, *(pytest.param(n, marks=pytest.mark.slow) for n in range(21, 45))]
)
def test_any_split_equals_the_whole_also_where_the_engines_take_turns(engine, seed):
    network, inputs, cuts = drawn_split(seed)
    split = in_stretches([engine, engine, FastEngine()], network, inputs, cuts)
    np.testing.assert_allclose(split, as_a_whole(network, inputs), atol=1e-12)


def test_a_state_that_lost_its_spikes_in_flight_is_caught(engine):
    def emptied(state):
        return replace(
            state, layers=tuple(own._replace(in_flight=own.in_flight[:, :0]) for own in state.layers)
        )

    network, inputs = drawn.network("delays"), drawn.raster(9)
    assert not np.allclose(in_stretches([engine], network, inputs, [6], emptied), as_a_whole(network, inputs))


def test_each_batch_starts_from_the_last_update_and_weights_keep_their_limits(engine):
    network, inputs = drawn.random_network(1)
    weights = network.layers[0].weights
    limits = np.minimum(weights, 0), np.where(weights > 0, np.inf, 0)
    network = replace(network, layers=(replace(network.layers[0], limits=limits), network.layers[1]))
    plastic, expected, errors = Plastic(network).copy(), [network], []

    def on_lessons(batch, record):
        errors.append(
            abs(record.scores[0] - plain_trial(expected[-1], batch.shown, 0)[-1][1].max(axis=1)).max()
        )
        expected.append(plastic.copy().network)

    exact = FastEngine(precision=np.float64) if isinstance(engine, FastEngine) else engine
    exact.train(plastic, drawn.adam(network), [*drawn.lessons_of(inputs, network).batches()] * 2, on_lessons)
    learned = plastic.network.layers[0].weights
    assert (plastic.updates, len(errors)) == (4, 4)
    assert max(errors) < 1e-12
    assert (learned.clip(*limits) == learned).all()
    assert 0 < (learned == limits[0]).mean() < 0.9

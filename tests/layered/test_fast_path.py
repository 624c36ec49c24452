"""The compiled simulator against a plain one, and the compiled rule against NumPy's."""

from dataclasses import replace

import numpy as np
import pytest

from brian_caputron import Kernel, TimeGrid
from brian_caputron.core.network import Layer, Network
from brian_caputron.core.network_backend import Batches
from brian_caputron.core.network_rule import Metric, NetworkRule, PlasticNetwork, learn
from brian_caputron.core.patterns import rasterize
from brian_caputron.fast.layered import LayeredBackend, hidden_rule
from tests.layered import drawn


@pytest.mark.parametrize("kind", drawn.KINDS)
def test_every_layer_does_what_the_plain_loop_does(kind):
    network = drawn.network(kind)
    inputs = drawn.raster(network.n_inputs)
    activity = LayeredBackend().simulate(inputs, network, hidden=True, traces=True)
    spikes = drawn.counts(inputs)
    for position, layer in enumerate(network.layers):
        v, spikes = map(np.array, zip(*(drawn.plain_potentials(layer, own) for own in spikes), strict=True))
        np.testing.assert_allclose((*activity.hidden_traces, activity.traces)[position], v, atol=1e-12)
        if layer.reset is not None:
            assert 0 < spikes.mean() < 0.8
            np.testing.assert_array_equal(
                drawn.counts(rasterize(activity.hidden[position], drawn.GRID)), spikes
            )
    scores = v[:, :, -1] if network.readout == "end" else v.max(axis=2)
    np.testing.assert_allclose(activity.scores, scores, atol=1e-12)
    np.testing.assert_array_equal(LayeredBackend(threads=2).simulate(inputs, network).scores, activity.scores)


def test_a_potential_of_exactly_one_fires():
    network = drawn.network("dense")
    hidden = replace(network.layers[0], bias=np.r_[1.0, np.nextafter(1, 0), np.zeros(68)])
    network = replace(network, layers=(hidden, network.layers[1]))
    neurons, times = LayeredBackend().simulate(drawn.raster(9), network, hidden=True).hidden[0][0]
    assert neurons[times == 0].tolist() == [0]


def test_a_long_delay_line_trains_on_the_scores_that_it_predicts_with():
    rng, heard = np.random.default_rng(0), []
    layer = Layer(rng.normal(size=(2, 9, 100)), 2 * np.arange(100), np.ones(2), Kernel(1.0, 0.25), None)
    network, inputs = Network(TimeGrid(200, 0.5), (layer,), "end"), drawn.raster(9)
    rule = NetworkRule(0.8, (1.0,), metric=Metric(np.zeros((9, 100)), np.eye(100), np.ones((9, 100)), 0.0))
    batch = Batches(inputs, np.arange(6), np.arange(6) % 2, np.ones(6), np.zeros(1), 6)
    backend = LayeredBackend(precision=np.float64)
    backend.train(PlasticNetwork.at_rest(network), rule, [batch], lambda _, scores, __: heard.append(scores))
    np.testing.assert_allclose(heard[0], backend.simulate(inputs, network).scores, atol=1e-13)


def trained_both_ways(kind, alpha, precision, numpy_alpha=None):
    network, rng = drawn.network(kind), np.random.default_rng(1)
    rule = NetworkRule(alpha, (0.3, 0.2, 0.1)[: len(network.layers)], confident=0.9)
    if kind == "delay line":
        basis = np.c_[np.eye(4), [0, 1, 0.5, 0], np.ones(4)]
        rule = replace(rule, metric=Metric(rng.random((9, 4)), basis, rng.random((9, 6)), 0.01))
    inputs, targets = drawn.raster(network.n_inputs, 8), rng.integers(3, size=8)
    batches = Batches(inputs, np.arange(8), targets, rng.uniform(0.5, 2, 8), np.array([0.1, 0.2, 0.1]), 3)
    compiled, plain = PlasticNetwork.at_rest(network).copy(), PlasticNetwork.at_rest(network).copy()
    LayeredBackend(precision=precision).train(compiled, rule, [batches], lambda *_: None)
    for batch in batches:
        activity = LayeredBackend().simulate(batch.inputs, plain.network, hidden=True, traces=True)
        own_rule = replace(rule, alpha=numpy_alpha or alpha)
        learn(plain, own_rule, batch.inputs, activity, batch.targets, batch.importance, batch.rates[0])
    assert all(
        (now != start).any()
        for now, start in zip(plain.parameters, PlasticNetwork.at_rest(network).parameters, strict=True)
    )
    return [
        np.concatenate([values.ravel() for values in own.parameters + own.means]) for own in (compiled, plain)
    ]


@pytest.mark.parametrize("alpha", [0.6, 1.0])
@pytest.mark.parametrize("kind", drawn.KINDS)
def test_the_compiled_rule_is_numpys(kind, alpha):
    np.testing.assert_allclose(*trained_both_ways(kind, alpha, np.float64), atol=1e-8)


@pytest.mark.parametrize("kind", ["dense", "delay line"])
def test_float32_follows_to_three_digits_and_another_alpha_does_not(kind):
    np.testing.assert_allclose(*trained_both_ways(kind, 0.6, np.float32), atol=2e-3)
    assert not np.allclose(*trained_both_ways(kind, 0.6, np.float32, numpy_alpha=0.8), atol=2e-3)


def trained_in_shares(kind, shares, threads, monkeypatch):
    monkeypatch.setattr(hidden_rule, "count_shares", lambda *_: shares)
    network, rng = drawn.network(kind), np.random.default_rng(1)
    rule = NetworkRule(0.8, (0.3, 0.2, 0.1)[: len(network.layers)], confident=0.9)
    inputs, targets = drawn.raster(network.n_inputs, 203), rng.integers(3, size=203)
    batches = Batches(inputs, np.arange(203), targets, np.ones(203), np.full(21, 0.1), 10)
    plastic, heard = PlasticNetwork.at_rest(network).copy(), []
    LayeredBackend(threads).train(plastic, rule, [batches], lambda _, *results: heard.extend(results))
    return np.concatenate([values.ravel() for values in (*plastic.parameters, *plastic.squares, *heard)])


@pytest.mark.parametrize("shares", [2, 8])
@pytest.mark.parametrize("kind", [kind for kind in drawn.KINDS if kind != "delay line"])
def test_threads_change_no_bit_of_training_and_another_order_of_sums_does(kind, shares, monkeypatch):
    alone = trained_in_shares(kind, shares, 1, monkeypatch)
    for threads in (2, 3, 9):
        np.testing.assert_array_equal(trained_in_shares(kind, shares, threads, monkeypatch), alone)
    assert (trained_in_shares(kind, 4, 1, monkeypatch) != alone).any()


def test_a_thread_whose_partner_comes_late_does_all_the_work(monkeypatch):
    together = trained_in_shares("dense", 4, 2, monkeypatch)
    monkeypatch.setattr(hidden_rule, "in_threads", lambda work, threads, _: map(work, reversed(threads)))
    np.testing.assert_array_equal(trained_in_shares("dense", 4, 2, monkeypatch), together)

"""The compiled rule of layered networks against NumPy's."""

from dataclasses import replace

import numpy as np
import pytest

from brian_caputron import Kernel, TimeGrid
from brian_caputron.engines.contract import Engine
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.engines.fast.layered import hidden_rule
from brian_caputron.learning.lessons import Lessons, Plastic
from brian_caputron.learning.network_rule import Metric
from brian_caputron.model.network import Layer, Network
from tests.engines import drawn


def flattened(*parameters):
    return np.concatenate([own[key].ravel() for own in parameters for key in sorted(own)])


def test_a_long_delay_line_trains_on_the_scores_that_it_predicts_with():
    rng, heard = np.random.default_rng(0), []
    layer = Layer(rng.normal(size=(2, 9, 100)), 2 * np.arange(100), np.ones(2), Kernel(1.0, 0.25), None)
    network, inputs = Network(TimeGrid(200, 0.5), (layer,), "end"), drawn.raster(9)
    rule = replace(
        drawn.adam(network), metric=Metric(np.zeros((9, 100)), np.eye(100), np.ones((9, 100)), 0.0)
    )
    engine, batch = FastEngine(precision=np.float64), Lessons.of(inputs, np.arange(6) % 2, 0.0)
    engine.train(Plastic(network), rule, [batch], lambda _, record: heard.append(record.scores))
    np.testing.assert_allclose(heard[0], engine.run(network, inputs).scores, atol=1e-13)


def trained_both_ways(kind, alpha, precision, numpy_alpha=None):
    network, rng, rows = drawn.network(kind), np.random.default_rng(1), np.arange(8)
    rule = drawn.adam(network, alpha, confident=0.9)
    if "line" in kind:
        basis = np.c_[np.eye(4), [0, 1, 0.5, 0], np.ones(4)]
        rule = replace(rule, metric=Metric(rng.random((9, 4)), basis, rng.random((9, 6)), 0.01))
    inputs, targets = drawn.raster(network.n_inputs, 8), rng.integers(3, size=8)
    lessons = Lessons(inputs, rows, rows, targets, rng.uniform(0.5, 2, 8), np.array([0.1, 0.2, 0.1]), 3)
    compiled, plain = Plastic(network).copy(), Plastic(network).copy()
    FastEngine(precision=precision).train(compiled, rule, [lessons], lambda *_: None)
    Engine.train(FastEngine(), plain, replace(rule, alpha=numpy_alpha or alpha), [lessons], lambda *_: None)
    assert all(
        (now != network.parameters[key]).any()
        for key, now in plain.network.parameters.items()
        if key in rule.steps
    )
    return [flattened(own.network.parameters, own.means) for own in (compiled, plain)]


@pytest.mark.parametrize("alpha", [0.6, 1.0])
@pytest.mark.parametrize("kind", [*drawn.KINDS, *drawn.LOOP_KINDS, "tiring line"])
def test_the_compiled_rule_is_numpys(kind, alpha):
    np.testing.assert_allclose(*trained_both_ways(kind, alpha, np.float64), atol=1e-8)


@pytest.mark.parametrize("kind", ["dense", "delay line"])
def test_float32_follows_to_three_digits_and_another_alpha_does_not(kind):
    np.testing.assert_allclose(*trained_both_ways(kind, 0.6, np.float32), atol=2e-3)
    assert not np.allclose(*trained_both_ways(kind, 0.6, np.float32, numpy_alpha=0.8), atol=2e-3)


def centred_training(kind, engine, train=FastEngine.train, alpha=0.8):
    network, rng, rows = drawn.network(kind), np.random.default_rng(1), np.arange(11)
    inputs, targets = drawn.raster(network.n_inputs, 11), rng.integers(3, size=11)
    rates = np.array([0.1, 0.2, 0.1, 0.1])
    lessons = Lessons(inputs, rows, rows, targets, np.r_[np.ones(9), 30, 30], rates, 3)  # the last is clipped
    plastic, rule = drawn.centred(network, alpha)
    plastic.network.layers[0].time_scales[0] = 1.5  # NumPy finds no slope in those of plain layers
    train(engine, plastic, rule, [lessons, lessons], lambda *_: None)
    learned = flattened(plastic.network.parameters, plastic.means)
    return np.r_[learned, np.concatenate(plastic.rates), plastic.norm, plastic.updates]


@pytest.mark.parametrize("kind", [*drawn.LOOP_KINDS, *drawn.KINDS])
def test_the_compiled_centred_rule_is_numpys_on_any_number_of_threads(kind):
    compiled = centred_training(kind, FastEngine(1, np.float64))
    np.testing.assert_array_equal(centred_training(kind, FastEngine(2, np.float64)), compiled)
    np.testing.assert_allclose(compiled, centred_training(kind, FastEngine(), Engine.train), atol=1e-7)
    assert not np.allclose(compiled, centred_training(kind, FastEngine(), Engine.train, 0.7), atol=1e-7)


def trained_in_shares(kind, shares, threads, monkeypatch):
    monkeypatch.setattr(hidden_rule, "count_shares", lambda *_: shares)
    network, rng = drawn.network(kind), np.random.default_rng(1)
    inputs, targets, rows = drawn.raster(network.n_inputs, 203), rng.integers(3, size=203), np.arange(203)
    lessons = Lessons(inputs, rows, rows, targets, np.ones(203), np.full(21, 0.1), 10)
    plastic, heard = Plastic(network).copy(), []
    FastEngine(threads).train(
        plastic, drawn.adam(network, confident=0.9), [lessons], lambda _, record: heard.append(record)
    )
    return np.r_[
        flattened(plastic.network.parameters, plastic.squares),
        heard[0].scores.ravel(),
        heard[0].hidden_spikes,
    ]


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

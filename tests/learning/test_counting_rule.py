"""The NumPy rule against a naive neuron, and the compiled rule against the NumPy one."""

import numpy as np
import pytest

from brian_caputron import Kernel, SpikePatterns, TimeGrid
from brian_caputron.engines.fast.counting import driver
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.learning import counting_rule
from brian_caputron.learning.counting_rule import CountingRule, Peak
from brian_caputron.learning.lessons import Lessons, Plastic, learn
from brian_caputron.model.lengths import as_streams
from brian_caputron.model.network import Layer, Network
from brian_caputron.model.record import Keep

KERNEL, DT = Kernel.normalized(10, 2.5), 1.0


def naive(weights, delays, indices, steps, length, resets=None):
    """One neuron's potentials. With ``resets`` it is reset at those steps, whatever its potential."""
    a, b, v = 0.0, 0.0, []
    for step in range(length):
        a, b = a * np.exp(-DT / KERNEL.tau_m), b * np.exp(-DT / KERNEL.tau_s)
        v.append(a - b)
        for tap, delay in enumerate(delays):
            arriving = KERNEL.v0 * weights[indices[steps == step - delay], tap].sum()
            a, b = a + arriving, b + arriving
        if v[-1] >= 1 if resets is None else step in resets:
            a = b
    return np.array(v)


def random_case(seed, delays=(0, 7), alpha=0.8):
    rng = np.random.default_rng(seed)
    events = [(rng.integers(12, size=n), rng.uniform(0, 2 * n, n)) for n in (70, 0, 25, 110)]
    streams = as_streams(SpikePatterns.from_events(events, 12), KERNEL, DT, delays[-1])
    weights = rng.normal(0.08, 0.2, (2, 12, len(delays)))
    network = Network(
        TimeGrid(2, DT), (Layer(weights, np.array(delays), np.zeros(2), KERNEL, "zero"),), "count"
    )
    return streams, network, CountingRule.of(network, alpha, rng.uniform(0.01, 0.08, 12))


def test_the_fast_neuron_is_the_naive_one_also_across_stretches(monkeypatch):
    monkeypatch.setattr(driver, "VALUES_IN_STRETCH", 1)
    streams, network, _ = random_case(0)
    layer = network.layers[0]
    for sample, length in enumerate(streams.lengths):
        whole = FastEngine().run(network, streams[sample : sample + 1], Keep.ALL)
        expected = [naive(own, layer.delays, *streams.spikes(sample), length) for own in layer.weights]
        assert whole.potentials[0][0] == pytest.approx(np.array(expected), abs=1e-12)
    assert whole.scores.sum() > 3


def test_the_kernels_at_a_peak_are_its_slopes_in_the_weights():
    streams, network, rule = random_case(1)
    spikes, delays = streams.spikes(0), network.layers[0].delays
    kernels = counting_rule.kernels_at(Peak(0, step=60, reset=55), *spikes, delays, rule)
    slopes = [naive(one.reshape(12, 2), delays, *spikes, 61, resets=[55])[60] for one in np.eye(24)]
    assert kernels.ravel() == pytest.approx(slopes, abs=1e-12)
    assert kernels.max() > 0.1


@pytest.mark.parametrize(
    ("v", "wanted", "sign", "step"),
    [
        ([0, 0.5, 0, 0.7, 0, 1.3, 0, 0], 2, 1, 3),
        ([0, 1.6, 0, 0, -1, 1.1, 0.3, -1], 1, -1, 6),  # without the reset it would have risen to 1.295
        ([0, 0.9, 0, 1.4, 0, -1], 1, -counting_rule.MARGIN_STEP, 1),
        ([0, 0.5, 0, 1.05, 0, -1], 1, counting_rule.MARGIN_STEP, 3),
        ([0, 0.5, 0, 1.4, 0, -1], 1, 0, 1),
    ],
)
def test_which_peak_moves(v, wanted, sign, step):
    v, rule = np.array(v), random_case(0)[2]
    found, peak = counting_rule.correction(v, np.flatnonzero(v >= 1), wanted, rule.decays[0])
    assert (found, peak.step) == (sign, step)


@pytest.mark.parametrize(("delays", "alpha"), [((0,), 1.0), ((0,), 0.5), ((0, 7, 14), 0.8)])
def test_the_compiled_update_is_the_numpy_one(delays, alpha):
    streams, network, rule = random_case(2, delays, alpha)
    rng, fast, signs = np.random.default_rng(0), FastEngine(), set()
    for sample in rng.integers(4, size=60):
        trial, expected = fast.run(network, streams[sample : sample + 1], Keep.ALL), Plastic(network).copy()
        wanted = np.maximum(trial.scores.astype(np.int64) + rng.integers(-1, 2, 2), 0)
        signs.add(-rule.objective.slopes(network, trial, wanted)[0, 0].sum())
        batch = Lessons.of(streams[sample : sample + 1], wanted, 0.2)
        learn(expected, rule, batch, trial)
        fast.train(Plastic(network), rule, [batch], lambda *_: None)
        assert network.layers[0].weights == pytest.approx(expected.network.layers[0].weights, abs=1e-12)
    assert len(signs) == 5

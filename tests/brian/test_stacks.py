"""The trainer on several synapses: populations side by side, and stacks."""

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms

from brian_caputron import SpikePatterns
from brian_caputron.brian import CaputronTrainer, PatternGroup, TempotronGroup
from brian_caputron.engines.brian.blocks.network import build_network
from brian_caputron.engines.brian.engine import Brian2Engine
from brian_caputron.learning.backpropagation import gradients
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.model.record import Keep
from tests.brian.blocks import DT, connected
from tests.engines.drawn import random_network

pytestmark = pytest.mark.usefixtures("fresh_brian2")


@pytest.mark.parametrize(("seed", "taught"), [(2, [0, 1, 2]), (10, [2, 0])])
@pytest.mark.slow
def test_each_layer_steps_down_the_gradient_of_the_outputs_loss(seed, taught):
    network, raster = random_network(seed)
    activity = Brian2Engine().run(network, raster[:1], Keep.ALL)
    target = int(activity.scores.argmin())
    signs = np.where(np.arange(network.n_outputs) == target, -1.0, activity.scores[0] >= 0.5)
    assert activity.scores.min() < 1.5
    slopes = gradients(
        network,
        raster[:1],
        activity,
        signs[:, None] * (activity.score_steps[:, :, None] == np.arange(network.grid.steps)),
    )

    layers = build_network(raster, network)
    trainer = CaputronTrainer([layers.synapses[n] for n in taught], [target], layers.trial, 1, margin=0.5)
    brian = b2.Network(layers, trainer)
    brian.run(5 * layers.clock.dt)
    brian.store()  # inside the trial
    brian.run(3 * layers.clock.dt)
    brian.restore()
    brian.run(layers.trial - 5 * layers.clock.dt)
    for position, (layer, synapses) in enumerate(zip(network.layers, layers.synapses, strict=True)):
        change, slope = synapses.w[:] - layer.weights.ravel(), slopes[position, "weights"].ravel()
        rate = -(change @ slope) / (slope @ slope)
        np.testing.assert_allclose(change, -rate * slope, atol=1e-12)
        assert (rate > 0) == (position in taught)
    assert rate == pytest.approx(0.05)


@pytest.mark.slow
def test_populations_in_one_list_share_their_lowest_weight():
    def trained(*parts):
        source = b2.NeuronGroup(4, "", threshold="t_in_timesteps == i", reset="", dt=DT)
        outputs = TempotronGroup(1, dt=DT)
        synapses = [connected(source[part], outputs, np.array([0.1, 0.2, 0.3, 0.4])[part]) for part in parts]
        b2.Network(source, outputs, synapses, CaputronTrainer(synapses, [1], 20 * ms)).run(20 * ms)
        return np.concatenate([one.w[:] for one in synapses])

    apart = trained(slice(2), slice(2, 4))
    assert apart[2] > 0.3 + 0.01 * Rule(0.8).fractional_factor(0.2)
    np.testing.assert_allclose(apart, trained(slice(4)), atol=1e-12)


def sparse_stack(patterns, first_weights):
    source, hidden, outputs = (
        PatternGroup(patterns, dt=DT),
        TempotronGroup(8, dt=DT),
        TempotronGroup(2, dt=DT),
    )
    first, second = connected(source, hidden, first_weights, p=0.7), connected(hidden, outputs, "0.5*rand()")
    return source, hidden, outputs, first, second


@pytest.mark.slow
def test_a_sparse_stack_learns_xor_better_than_its_read_out_alone():
    rng = np.random.default_rng(1)
    bits = rng.integers(2, size=(400, 2))
    labels, fires = bits[:, 0] ^ bits[:, 1], np.repeat(np.c_[bits, 1 - bits], 4, axis=1)
    patterns = SpikePatterns.from_array(np.where(fires, rng.uniform(0, 2, fires.shape), np.nan))
    accuracies = []
    for layers in (2, 1):
        b2.seed(1)
        blocks = sparse_stack(patterns, "0.45 + 0.3*randn()")
        trainer = CaputronTrainer(blocks[-layers:], labels, 20 * ms, learning_rate=0.1, margin=0.2)
        b2.Network(blocks, trainer).run(400 * 20 * ms)
        accuracies.append((trainer.predictions == labels)[-100:].mean())
    assert accuracies[0] >= 0.98
    assert accuracies[1] < 0.9


@pytest.mark.slow
def test_a_silent_hidden_group_is_named():
    blocks = sparse_stack(SpikePatterns.from_array(np.zeros((1, 4))), "0.01*rand()")
    trainer = CaputronTrainer(blocks[-2:], [0, 1] * 5, 5 * ms)
    with pytest.warns(UserWarning, match=f"No neuron of '{blocks[1].name}' fired"):
        b2.Network(blocks, trainer).run(50 * ms)


def test_synapses_that_are_no_stack_are_refused():
    source = b2.PoissonGroup(2, 0 * b2.Hz, dt=DT)
    left, right = (connected(source, TempotronGroup(2, dt=DT), 1) for _ in range(2))
    with pytest.raises(ValueError, match="do not lead to one group of outputs"):
        CaputronTrainer([left, right], [0], 5 * ms)
    with pytest.raises(ValueError, match="same synapses twice"):
        CaputronTrainer([left, left], [0], 5 * ms)

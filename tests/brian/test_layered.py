import brian2 as b2
import numpy as np
import pytest
from brian2.utils.logger import catch_logs

from brian_caputron.brian import TempotronGroup, TempotronSynapses
from brian_caputron.brian.layered import Brian2LayeredBackend, backend, blocks, build_network
from brian_caputron.core.network_rule import NetworkRule, PlasticNetwork
from tests.layered_networks import SAMPLES, batches_of, naive_trial, random_network

pytestmark = pytest.mark.usefixtures("fresh_brian2")


@pytest.mark.parametrize("seed", [8, 3, 6])
def test_every_layer_follows_the_step_also_in_rounds_of_copies(seed, monkeypatch):
    network, raster = random_network(seed)
    synapses = sum(map(blocks.count_synapses, network.layers))
    monkeypatch.setattr(backend, "SYNAPSES_SIDE_BY_SIDE", 2 * synapses)  # the last round is not full
    activity = Brian2LayeredBackend().simulate(raster[:5], network, hidden=True, traces=True)
    assert all(len(layer.times) > 10 for layer in activity.hidden)
    for sample in range(5):
        *hidden, (_, v) = naive_trial(network, raster, sample)
        np.testing.assert_allclose(activity.traces[sample], v, atol=1e-12)
        steps = v.argmax(axis=1) if network.readout == "peak" else np.full(len(v), network.grid.steps - 1)
        np.testing.assert_array_equal(activity.score_steps[sample], steps)
        np.testing.assert_allclose(activity.scores[sample], v[np.arange(len(v)), steps], atol=1e-12)
        for (spikes, v), patterns, traces in zip(
            hidden, activity.hidden, activity.hidden_traces, strict=True
        ):
            step, neuron = np.nonzero(spikes.T)
            np.testing.assert_array_equal(patterns[sample], (neuron, network.grid.times[step]))
            np.testing.assert_allclose(traces[sample], v, atol=1e-12)


def test_building_a_network_draws_no_warning_from_brian2():
    network, raster = random_network(8)
    with catch_logs() as logs:
        Brian2LayeredBackend().simulate(raster[:1], network)
    assert logs == []


@pytest.mark.slow
def test_training_takes_one_run_and_each_batch_starts_from_the_last_update(monkeypatch):
    runs, run = [], b2.Network.run
    monkeypatch.setattr(b2.Network, "run", lambda *args, **kwargs: runs.append(run(*args, **kwargs)))
    network, raster = random_network(1)
    plastic, errors = PlasticNetwork.at_rest(network), []
    first_scores = naive_trial(network, raster, 0)[-1][1].max(axis=1)
    expected = [first_scores]

    def on_batches(batches, scores, spikes):
        assert (scores.shape, spikes.shape) == ((SAMPLES, network.n_outputs), (1,))
        errors.append(abs(scores[0] - expected[-1]).max())
        expected.append(naive_trial(plastic.network, raster, 0)[-1][1].max(axis=1))

    schedule = [batches_of(raster, network)] * 2
    Brian2LayeredBackend().train(plastic, NetworkRule(0.8, (0.1, 0.1)), schedule, on_batches)
    assert (len(runs), plastic.updates) == (1, 4)
    assert max(errors) < 1e-12
    assert abs(expected[1] - first_scores).max() > 1e-3


@pytest.mark.slow
def test_the_layers_are_blocks_that_a_magic_run_finds():
    network, raster = random_network(1)
    layers = build_network(raster, network)
    assert [type(block) for block in layers][1:] == [TempotronGroup] * 2 + [TempotronSynapses] * 2
    for sample in range(2):
        b2.run(layers.trial)
        expected = naive_trial(network, raster, sample)[-1][1].max(axis=1)
        np.testing.assert_allclose(layers.outputs.scores, expected, atol=1e-12)
        layers.reset_trial()


def test_too_many_synapses_are_refused_by_layer(monkeypatch):
    monkeypatch.setattr(blocks, "MAX_SYNAPSES", 50)
    network, raster = random_network(1)
    with pytest.raises(ValueError, match="of them in hidden layer 0; the limit is 50"):
        build_network(raster, network)

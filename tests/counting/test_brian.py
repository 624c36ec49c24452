"""The counter in Brian2, and the lockstep that compares it with the fast one."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from brian2 import Network, SpikeMonitor, ms, prefs

from brian_caputron import CaputronCounter, Kernel, SpikePatterns, crosscheck
from brian_caputron.brian import counting
from brian_caputron.compare.counter_lockstep import crosscheck_counter
from brian_caputron.fast.counting import FastCountingBackend

pytestmark = pytest.mark.filterwarnings("ignore::brian_caputron.errors.TrainingWarning")
MODEL = CaputronCounter(kernel=Kernel.normalized(20, 5), epochs=1, random_state=0)


@pytest.mark.parametrize("settings", [{"alpha": 1}, {"alpha": 0.6, "delays": 3}])
def test_brian2_and_the_fast_path_agree_in_lockstep(small, settings):
    X, counts, _ = small
    report = crosscheck(copy.copy(MODEL).set_params(epochs=2, **settings), X[:6], counts[:6])
    assert (report.agree, report.trials, report.borderline) == (True, 12, 0), str(report)
    assert min(report.spikes, report.updates) > 10
    assert max(report.max_peak_error, report.max_weight_error) < 1e-12
    assert report.model.predict(X).shape == counts.shape


class Faulty(FastCountingBackend):
    def __init__(self, layer=None, rule=None, stretch=None):
        self.layer, self.rule, self.stretch = layer or {}, rule or {}, stretch or (lambda own: own)

    def simulate(self, streams, network, on_stretch):
        network = replace(network, layers=(replace(network.layers[0], **self.layer),))
        super().simulate(streams, network, lambda own: on_stretch(self.stretch(own)))

    def train(self, streams, network, rule, batches, on_batch):
        super().train(streams, network, replace(rule, **self.rule), batches, on_batch)


@pytest.mark.parametrize(
    ("follower", "quantity"),
    [
        (Faulty(layer={"delays": np.array([1])}), "potential"),
        (Faulty(layer={"kernel": Kernel.normalized(20.001, 5)}), "potential"),
        (Faulty(stretch=lambda own: own._replace(fired=own.potentials >= 0.5)), "spikes"),
        (Faulty(rule={"alpha": 0.81}), "weight"),
    ],
)
def test_a_wrong_follower_is_caught(small, follower, quantity):
    report = crosscheck_counter(MODEL, small[0][:3], small[1][:3], follower=follower)
    assert (report.agree, report.borderline) == (False, 0)
    assert report.first_difference.quantity == quantity
    assert "DISAGREE" in str(report)


def test_a_tie_between_two_peaks_is_counted_apart():
    """Two like spikes, far apart. The follower rounds the later peak up, and the earlier one is Brian2's."""
    X = SpikePatterns.from_events([([0, 1], [0, 1000]), ([0, 1], [0, 1000])])

    class Rounding(FastCountingBackend):
        def train(self, streams, network, *rest):
            network.layers[0].weights[0, 1] *= 1 + 1e-14
            super().train(streams, network, *rest)

        def simulate(self, streams, network, on_stretch):
            nudged = copy.deepcopy(network)
            nudged.layers[0].weights[0, 1] *= 1 + 1e-14
            super().simulate(streams, nudged, on_stretch)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("brian_caputron.fitting.counting.training.draw_start", lambda *_: 0.5)
        report = crosscheck_counter(copy.copy(MODEL).set_params(alpha=1), X, [1, 1], follower=Rounding())
    assert (report.agree, report.borderline) == (True, 1)


def test_brian2_detects_the_same_spikes_in_rounds_and_stretches(small, counter, monkeypatch):
    monkeypatch.setattr(counting, "SYNAPSES_SIDE_BY_SIDE", 3 * counter.network_.layers[0].weights.size)
    monkeypatch.setattr(counting, "VALUES_IN_STRETCH", 1)
    X = small[0][:5]
    fast, brian = counter.detect(X), copy.copy(counter).set_params(backend="brian2").detect(X)
    assert len(fast.times) > 5
    for name in ("offsets", "indices", "times"):
        assert np.array_equal(getattr(fast, name), getattr(brian, name))


def test_to_brian_runs_in_a_users_network(small, counter, monkeypatch):
    monkeypatch.setitem(prefs, "codegen.target", "numpy")
    X = small[0][:1]
    layers = counter.to_brian(X)
    monitor = SpikeMonitor(layers.outputs)
    Network(layers, monitor).run(layers.trial)
    assert monitor.num_spikes > 0
    assert monitor.t / ms == pytest.approx(counter.detect(X).times)


def test_ctrl_c_in_brian2_leaves_the_model_unfitted(small):
    def interrupt(done, total):
        raise KeyboardInterrupt

    model = copy.copy(MODEL).set_params(backend="brian2")
    with pytest.raises(KeyboardInterrupt):
        model.fit(*small[:2], progress=interrupt)
    assert not hasattr(model, "network_")

"""The counter in Brian2, and the lockstep that compares it with the fast one."""

import copy

import numpy as np
import pytest
from brian2 import Network, SpikeMonitor, ms, prefs

from brian_caputron import CaputronCounter, Kernel, SpikePatterns, crosscheck
from brian_caputron.compare.lockstep import run_in_lockstep
from brian_caputron.engines.brian import copies
from tests.compare.faulty import Faulty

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


@pytest.mark.parametrize(
    ("follower", "quantity"),
    [
        (Faulty(lambda _: {"delays": np.array([1])}), "potential"),
        (Faulty(lambda _: {"kernel": Kernel.normalized(20.001, 5)}), "potential"),
        (Faulty(lambda _: {"reset": None}), "spikes"),
        (Faulty(rule={"alpha": 0.81}), "weight"),
    ],
)
def test_a_wrong_follower_is_caught(small, follower, quantity):
    report = run_in_lockstep(MODEL, small[0][:3], small[1][:3], follower)
    assert (report.agree, report.borderline) == (False, 0)
    assert report.first_difference.quantity == quantity
    assert "DISAGREE" in str(report)


def test_a_tie_between_two_peaks_is_counted_apart():
    """Two like spikes, far apart. The follower rounds the later peak up, and the earlier one is Brian2's."""
    X = SpikePatterns.from_events([([0, 1], [0, 1000]), ([0, 1], [0, 1000])])

    def nudged(layer):
        return {"weights": layer.weights * np.array([1, 1 + 1e-14])[:, None]}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("brian_caputron.estimators.counting.training.draw_start", lambda *_: 0.5)
        report = run_in_lockstep(copy.copy(MODEL).set_params(alpha=1), X, [1, 1], Faulty(nudged))
    assert (report.agree, report.borderline) == (True, 1)


def test_brian2_detects_the_same_spikes_in_rounds(small, counter, monkeypatch):
    monkeypatch.setattr(copies, "SYNAPSES_SIDE_BY_SIDE", 3 * counter.network_.layers[0].weights.size)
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

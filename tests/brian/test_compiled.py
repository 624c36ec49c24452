"""Layered networks on Cython and under cpp_standalone, compiled without optimisation to save time."""

from dataclasses import replace

import brian2 as b2
import numpy as np
import pytest
from brian2 import Hz, ms
from brian2.codegen.runtime.cython_rt.extension_manager import cython_extension_manager
from brian2.devices.device import reset_device

from brian_caputron import CaputronNetwork, Dense, Recurrent, SpikePatterns, SpikeStream, crosscheck
from brian_caputron.brian import LearningNetwork, TrainedNetwork
from brian_caputron.errors import UnsupportedError
from brian_caputron.model.depression import Depression
from tests.brian.test_learning import COARSE, TICK, TRIAL, fitted, trials
from tests.brian.test_signals import MIXED, follower


@pytest.fixture(autouse=True)
def _unoptimised(monkeypatch):
    monkeypatch.setitem(b2.prefs, "codegen.cpp.extra_compile_args_gcc", ["-w", "-O0", "-g0", "-std=c++11"])
    monkeypatch.setitem(b2.prefs, "devices.cpp_standalone.extra_make_args_unix", ["-j2"])


def test_further_layers_need_no_further_cython_code(monkeypatch):
    def codes(depth):
        found, model = set(), fitted(CaputronNetwork([Dense(4, delays=2)] * depth, grid=COARSE))
        monkeypatch.setattr(cython_extension_manager, "create_extension", lambda code, **_: found.add(code))
        b2.Network(model.to_brian(trials(2)[0])).run(0 * ms)
        return found

    monkeypatch.setitem(b2.prefs, "codegen.target", "cython")
    assert len(shallow := codes(1)) > 5
    assert codes(3) == shallow


@pytest.mark.slow
def test_a_layered_network_agrees_on_cython(monkeypatch, tmp_path):
    monkeypatch.setitem(b2.prefs, "codegen.target", "cython")
    # Brian2 would find this unoptimised code again for the user's own scripts.
    monkeypatch.setitem(b2.prefs, "codegen.runtime.cython.cache_dir", str(tmp_path))
    model = CaputronNetwork([Dense(6, delays=2), Dense(5)], grid=COARSE, epochs=2, random_state=0)
    assert crosscheck(model, *trials(8)).agree
    assert list(tmp_path.glob("_cython_magic_*"))


@pytest.mark.slow
def test_a_layered_network_agrees_under_standalone(tmp_path):
    model = fitted(CaputronNetwork([Dense(6, delays=2), Recurrent(5)], grid=COARSE))
    model.learner_.plastic.network = replace(model.network_, depression=Depression(0.5, 4.0))
    onsets = (1 + 14.5 * np.arange(6)) * ms
    b2.set_device("cpp_standalone", directory=str(tmp_path))
    try:
        b2.seed(0)
        source = b2.PoissonGroup(8, 300 * Hz, dt=TICK * ms)
        with pytest.raises(UnsupportedError, match="LearningNetwork needs a NetworkOperation"):
            LearningNetwork(model, source, [])
        trained, spikes = TrainedNetwork(model, source, onsets=onsets), b2.SpikeMonitor(source)
        b2.Network(source, trained, spikes).run(onsets[-1] + TRIAL, namespace={})
        scores, trains = trained.scores, spikes.spike_trains()
    finally:
        b2.get_device().reinit()
        reset_device()
    patterns = SpikePatterns.from_recording(trains, onsets, window=(0 * ms, TRIAL))
    np.testing.assert_allclose(scores, model.simulate(patterns).scores, atol=1e-9)
    assert len(np.unique(scores)) == scores.size


@pytest.mark.slow
def test_an_estimate_agrees_under_standalone_for_minutes(tmp_path):
    """After a minute, the source's clock and the model's round the same time differently."""
    model = follower([Recurrent(8, delays=2)], **MIXED)
    b2.set_device("cpp_standalone", directory=str(tmp_path))
    try:
        b2.seed(0)
        source = b2.PoissonGroup(12, 10 * Hz, dt=2 * ms)
        trained, spikes = TrainedNetwork(model, source), b2.SpikeMonitor(source)
        monitor = b2.StateMonitor(trained.estimate, "value", True)
        b2.Network(source, trained, spikes, monitor).run(300 * b2.second, namespace={})
        values, X = monitor.value.T, SpikeStream(spikes, monitor.t, start=0)
    finally:
        b2.get_device().reinit()
        reset_device()
    np.testing.assert_allclose(values, model.predict(X), atol=1e-6)

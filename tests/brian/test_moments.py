"""The poster's model in Brian2, against NumPy."""

import brian2 as b2
import numpy as np
import pytest

from brian_caputron.brian import PatternGroup
from brian_caputron.brian.moments import CumulantGroup, CumulantSynapses
from brian_caputron.cumulants import CumulantPerceptron, make_series
from brian_caputron.spikes.patterns import SpikePatterns


@pytest.fixture(autouse=True)
def numpy_target():
    before, b2.prefs.codegen.target = b2.prefs.codegen.target, "numpy"
    yield
    b2.prefs.codegen.target = before


@pytest.fixture(scope="module")
def spiking():
    rng = np.random.default_rng(0)
    events = [(rng.integers(3, size=40), rng.uniform(0, 50, 40)) for _ in range(6)]
    patterns = SpikePatterns.from_events(events, n_inputs=3, duration=50)
    model = CumulantPerceptron.from_poster((2, 3), tau=4 * b2.ms, dt=0.5, random_state=0)
    return model.fit(patterns, list("ababab")), patterns


def test_a_timed_array_gives_the_outputs_of_numpy():
    X, y = make_series({1: 1, 3: 0.5}, samples=9, channels=4, steps=30, classes=3, random_state=0)
    model = CumulantPerceptron.from_poster((1, 2, 3, 4), bias=True, random_state=0).fit(X + 1, y)
    clock = b2.Clock(b2.ms)
    stimulus = b2.TimedArray(np.concatenate([X + 1, X], axis=2).reshape(36, 60).T, dt=b2.ms)
    source = b2.NeuronGroup(36, "x = stimulus(t, i) : 1", namespace={"stimulus": stimulus}, clock=clock)
    units = CumulantGroup(model, copies=9, clock=clock)
    network = b2.Network(source, units, CumulantSynapses(source, units, "x"))
    for shown, other in ((X + 1, X), (X, X + 1)):
        units.reset_trial()
        network.run(30 * b2.ms, namespace={})
        np.testing.assert_allclose(units.outputs, model.outputs(shown), atol=1e-10)
        assert not np.allclose(units.outputs, model.outputs(other), atol=0.01)


def test_spike_patterns_give_the_outputs_of_numpy(spiking):
    model, patterns = spiking
    source = PatternGroup(patterns, copies=6, dt=0.5 * b2.ms)
    units = CumulantGroup(model, copies=6, dt=0.5 * b2.ms)
    b2.Network(source, units, CumulantSynapses(source, units)).run(50 * b2.ms, namespace={})
    np.testing.assert_allclose(units.outputs, model.outputs(patterns), atol=1e-10)
    np.testing.assert_array_equal(units.predictions, model.predict(patterns))


def test_any_spiking_group_is_a_source(spiking):
    model, _ = spiking
    indices, times = [0, 1, 2, 0], [0, 3.2, 3.4, 19.9] * b2.ms
    source = b2.SpikeGeneratorGroup(3, indices, times, dt=0.5 * b2.ms)
    units = CumulantGroup(model, dt=0.5 * b2.ms)
    b2.Network(source, units, CumulantSynapses(source, units)).run(50 * b2.ms, namespace={})
    expected = model.outputs(SpikePatterns.from_events([(indices, times)], duration=50))
    np.testing.assert_allclose(units.outputs, expected, atol=1e-10)


def test_mismatches_are_refused(spiking):
    model, patterns = spiking
    with pytest.raises(ValueError, match="from_poster"):
        CumulantGroup(CumulantPerceptron().fit(patterns, list("ababab")))
    source, units = PatternGroup(patterns, dt=0.5 * b2.ms), CumulantGroup(model, dt=0.5 * b2.ms)
    with pytest.raises(ValueError, match="has 2 neurons"):
        CumulantSynapses(source[:2], units)
    with pytest.raises(ValueError, match="no variable 'x'"):
        CumulantSynapses(source, units, "x")
    network = b2.Network(source, units, CumulantSynapses(source, units))
    network.run(b2.ms, namespace={})
    units.clock.dt = b2.ms
    with pytest.raises(b2.BrianObjectException) as caught:
        network.run(b2.ms, namespace={})
    assert "Use one dt for both" in str(caught.value.__cause__)

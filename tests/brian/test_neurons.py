"""TempotronGroup's resets, refractory period and bias."""

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms

from brian_caputron import Kernel, SpikePatterns
from brian_caputron.brian import CaputronTrainer, PatternGroup, TempotronGroup
from tests.brian.blocks import DT, connected

pytestmark = pytest.mark.usefixtures("fresh_brian2")


def test_a_users_reset_code_may_assign_v_and_their_own_variables():
    source = b2.SpikeGeneratorGroup(1, [0, 0], [0, 6] * ms, dt=DT)
    own = {"equations": "fired : integer", "dt": DT}
    resets = ("subtract", "v -= 1; fired += 1", "zero", "fired += 1\nv = bias  # rest")
    groups = [TempotronGroup(1, reset=reset, bias=0.2, **own) for reset in resets]
    monitors = [b2.StateMonitor(group, "v_seen", 0, when="end") for group in groups]
    b2.Network(source, groups, monitors, [connected(source, group, 5) for group in groups]).run(20 * ms)
    subtract, own_subtract, zero, own_zero = (monitor.v_seen[0] for monitor in monitors)
    np.testing.assert_allclose([own_subtract, own_zero], [subtract, zero], atol=1e-12)
    assert abs(subtract - zero).max() > 0.05
    assert groups[1].fired[0] == (subtract >= 1).sum() > 2
    assert groups[1].spike_step[0] == (subtract >= 1).argmax()


def test_a_refractory_period_holds_within_a_trial_and_ends_with_it():
    source = b2.SpikeGeneratorGroup(1, [0], [0] * ms, period=10 * ms, dt=DT)
    outputs = TempotronGroup(1, reset="subtract", refractory=4 * ms, dt=DT)
    synapses, spikes = connected(source, outputs, 100), b2.SpikeMonitor(outputs)
    trainer = CaputronTrainer(synapses, [None, None], 10 * ms)
    b2.Network(source, outputs, synapses, spikes, trainer).run(20 * ms)
    np.testing.assert_allclose(spikes.t / ms, [1, 5, 9, 11, 15, 19])


def test_an_output_under_a_negative_bias_learns():
    source, outputs = b2.SpikeGeneratorGroup(1, [0], [0] * ms, dt=DT), TempotronGroup(1, bias=-2, dt=DT)
    synapses = connected(source, outputs, 0.1)
    b2.Network(source, outputs, synapses, CaputronTrainer(synapses, [1], 20 * ms, alpha=1)).run(20 * ms)
    assert synapses.w[0] == pytest.approx(0.1 + 0.05 * Kernel()(8))


def test_a_scripts_own_bias_keeps_its_meaning():
    bias = 0.25
    own = TempotronGroup(1, term="bias/mV", equations="bias : volt")
    own.bias = bias * b2.mV
    assert own.v[0] == bias
    source, outputs = b2.PoissonGroup(1, 0 * b2.Hz), TempotronGroup(1)
    synapses = connected(source, outputs, 0)
    synapses.w = "2*bias"
    assert synapses.w[0] == 0.5


def test_repeated_spikes_cross_a_delay_and_a_restore():
    source = PatternGroup(SpikePatterns.from_events([([0, 0, 0, 1], [1, 1, 1, 2])]), dt=DT)
    outputs = TempotronGroup(1, reset=None, dt=DT)
    synapses = connected(source, outputs, [1, 10], delay=4 * ms)
    network = b2.Network(source, outputs, synapses)
    network.run(3 * ms)
    network.store()
    for _ in range(2):
        network.restore()
        network.run(7 * ms)
        assert outputs.v[0] == pytest.approx(3 * Kernel()(4) + 10 * Kernel()(3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reset": "substract"}, "reset must be"),
        ({"reset": "zero", "shunting": True}, "fire once"),
        ({"bias": [0, 1, 2]}, "each of the 2 neurons"),
        ({"bias": 1, "term": "bias"}, "bias of their own"),
        ({"threshold": "v > 2"}, "threshold is 1"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        TempotronGroup(2, **options)

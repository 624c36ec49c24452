"""The blocks inside networks that are not the paper's."""

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms

from brian_caputron import CaputronClassifier, GaussianFields, Kernel
from brian_caputron.brian import CaputronTrainer, EncoderGroup, TempotronGroup, TempotronSynapses

pytestmark = pytest.mark.usefixtures("fresh_brian2")
DT = 0.5 * ms


def connected(source, outputs, weights, **options):
    synapses = TempotronSynapses(source, outputs, **options)
    synapses.connect()
    synapses.w = weights
    return synapses


def potential(outputs, *objects, duration=20 * ms):
    monitor = b2.StateMonitor(outputs, "v", record=0, when="end")
    b2.Network(outputs, monitor, *objects).run(duration)
    return monitor.t / ms, monitor.v[0]


@pytest.mark.parametrize("part", [slice(None), slice(1, 3)])
def test_an_adaptive_source_may_have_a_w_of_its_own(part):
    model = "dv/dt = (2 + 0.5*i - leak)/(5*ms) : 1\nleak = v + w : 1\ndw/dt = -w/(30*ms) : 1"
    cells = b2.NeuronGroup(3, model, threshold="v > 1", reset="v = 0; w += 0.3", method="euler", dt=DT)
    outputs, spikes = TempotronGroup(1, dt=DT), b2.SpikeMonitor(cells)
    synapses = connected(cells if part == slice(None) else cells[part], outputs, "0.01*(i + 1)")
    weights = np.zeros(3)
    weights[part] = synapses.weight_matrix()[0]
    times, v = potential(outputs, cells, spikes, synapses, CaputronTrainer(synapses, [1], 20 * ms))
    assert spikes.count[:].min() > 1
    assert cells.w[:].min() > 0
    np.testing.assert_allclose(v, Kernel()(times[:, None] - spikes.t / ms) @ weights[spikes.i], atol=1e-12)
    assert synapses.w[-1] > weights[-1]


@pytest.mark.parametrize("as_option", [False, True])
def test_a_delayed_spike_does_not_reach_the_next_trial(as_option):
    source, outputs = b2.SpikeGeneratorGroup(1, [0, 0], [8, 11] * ms, dt=DT), TempotronGroup(1, dt=DT)
    synapses = connected(source, outputs, 0.1, **({"delay": 4 * ms} if as_option else {}))
    synapses.delay = 4 * ms
    times, v = potential(outputs, source, synapses, CaputronTrainer(synapses, [0, 0], 10 * ms, alpha=1))
    np.testing.assert_allclose(v, 0.1 * Kernel()(times - 15), atol=1e-12)


def test_a_spike_after_the_last_step_does_not_reach_the_next_trial():
    source, outputs = b2.SpikeGeneratorGroup(1, [0], [9.8] * ms, dt=0.1 * ms), TempotronGroup(1, dt=DT)
    synapses = connected(source, outputs, 0.1)
    assert not potential(outputs, source, synapses, CaputronTrainer(synapses, [0, 0], 10 * ms, 1))[1].any()


def test_two_populations_with_a_trainer_each_learn_as_one_does():
    def trained(*parts):
        source = b2.NeuronGroup(4, "", threshold="t_in_timesteps % 40 == 2*i", reset="", dt=DT)
        outputs = TempotronGroup(1, dt=DT)
        synapses = [connected(source[part], outputs, np.array([0.1, 0.2, 0.3, 0.4])[part]) for part in parts]
        trainers = [CaputronTrainer(one, [1, 1], 20 * ms, alpha=1) for one in synapses]
        b2.Network(source, outputs, synapses, trainers).run(40 * ms)
        return np.concatenate([one.w[:] for one in synapses])

    together = trained(slice(4))
    assert (together > [0.1, 0.2, 0.3, 0.4]).all()
    np.testing.assert_allclose(trained(slice(2), slice(2, 4)), together, atol=1e-12)


def test_two_read_outs_of_one_encoder_skip_no_sample():
    source, shown = EncoderGroup(GaussianFields(3), np.arange(5.0)[:, None], dt=DT), []
    network = b2.Network(source)
    for part in (source, source[1:]):
        outputs = TempotronGroup(2, dt=DT)
        synapses = connected(part, outputs, "rand()")
        trainer = CaputronTrainer(
            synapses, [0, 1, 0], 5 * ms, between_trials=lambda: shown.append(int(source.sample[:]))
        )
        network.add(outputs, synapses, trainer)
    network.run(15 * ms)
    assert shown == [1, 1, 2, 2, 3, 3]


def test_the_kernel_stays_exact_beside_a_noise_that_needs_euler():
    noise = "dnoise/dt = -noise/tau_s + 0.1*xi/sqrt(tau_s) : 1"
    source = b2.SpikeGeneratorGroup(1, [0], [1] * ms, dt=DT)
    outputs = TempotronGroup(1, term="noise", equations=noise, method="euler", dt=DT)
    own = b2.StateMonitor(outputs, "noise", record=0, when="end")
    times, v = potential(outputs, source, connected(source, outputs, 1), own)
    assert own.noise.std() > 0.01
    np.testing.assert_allclose(v - own.noise[0], Kernel()(times - 1), atol=1e-12)


def test_time_constants_that_were_set_later_reach_the_estimator():
    outputs = TempotronGroup(2, dt=DT)
    synapses = connected(b2.PoissonGroup(3, 0 * b2.Hz, dt=DT), outputs, "rand()")
    outputs.tau_m = 20 * ms
    assert CaputronClassifier.from_brian(synapses, 10 * ms).kernel_ == Kernel(tau_m=20)


def test_a_stored_file_resumes_a_training_in_a_new_network(tmp_path, iris):
    def build():
        source = EncoderGroup(GaussianFields(), iris[0][::25], name="inputs")
        outputs = TempotronGroup(3, name="outputs")
        synapses = connected(source, outputs, "0.01*(i + j)", name="weights")
        trainer = CaputronTrainer(synapses, iris[1][::25], 15 * ms, name="trainer")
        return b2.Network(source, outputs, synapses, trainer)

    first, second = build(), build()
    first.run(37 * ms)
    first.store(filename=tmp_path / "state")
    second.restore(filename=tmp_path / "state")
    for network in (first, second):
        network.run(53 * ms)
    np.testing.assert_array_equal(second["weights"].w[:], first["weights"].w[:])
    assert second["trainer"].predictions.tolist() == first["trainer"].predictions.tolist()
    assert len(second["trainer"].predictions) == 6


def test_what_an_estimator_cannot_take_over_is_named():
    source, outputs = b2.PoissonGroup(3, 0 * b2.Hz, dt=DT), TempotronGroup(2, term="0.1", dt=DT)
    synapses = connected(source, outputs, "rand()", delay=1 * ms)
    with pytest.raises(ValueError, match="it has a term"):
        CaputronClassifier.from_brian(synapses, 10 * DT)
    with pytest.raises(TypeError, match="needs TempotronSynapses"):
        CaputronClassifier.from_brian(outputs, 10 * DT)

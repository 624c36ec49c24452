"""From a script's blocks to a model, and a model inside a script."""

import brian2 as b2
import numpy as np
import pytest
from brian2 import Hz, ms

from brian_caputron import CaputronClassifier, CaputronNetwork, SpikePatterns, load
from brian_caputron.brian import CaputronTrainer, TempotronGroup, TrainedNetwork, WinnerTakeAll
from brian_caputron.estimators.network import adopt
from tests.brian.blocks import DT, connected
from tests.engines.drawn import random_network

pytestmark = pytest.mark.usefixtures("fresh_brian2")
TRIAL, TRIALS = 20 * ms, 12


def answers_of(synapses, source, *blocks):
    """The script's predictions, its scores, and the spikes of its source."""
    trainer, spikes = CaputronTrainer(synapses, [None] * TRIALS, TRIAL), b2.SpikeMonitor(source)
    peaks = b2.StateMonitor(synapses[-1].target, "peak", True, when="end")
    b2.Network(source, blocks, synapses, trainer, spikes, peaks).run(TRIALS * TRIAL)
    return trainer.predictions, peaks.peak[:, 19::20].T, SpikePatterns.from_monitor(spikes, TRIAL)


def test_populations_become_one_input_of_a_classifier():
    source, outputs = b2.PoissonGroup(8, 150 * Hz, dt=DT), TempotronGroup(3, dt=DT)
    synapses = [connected(part, outputs, "0.8*rand()", p=0.8) for part in (source[:3], source[3:])]
    wta = WinnerTakeAll(outputs)
    _, peaks, patterns = answers_of(synapses, source, outputs, wta)
    model = CaputronClassifier.from_brian(synapses, TRIAL)
    assert (type(model), model.winner_take_all) == (CaputronClassifier, True)
    np.testing.assert_allclose(model.simulate(patterns).peaks, peaks, atol=1e-12)
    with pytest.raises(ValueError, match=f"The synapses '{synapses[1].name}' also reach"):
        CaputronClassifier.from_brian(synapses[0], TRIAL)


def test_one_synapses_object_keeps_its_bias():
    source, outputs = b2.PoissonGroup(4, 150 * Hz, dt=DT), TempotronGroup(2, bias=[0, 0.5], dt=DT)
    synapses = connected(source, outputs, "0.1*rand()")
    _, peaks, patterns = answers_of([synapses], source, outputs)
    np.testing.assert_allclose(
        CaputronClassifier.from_brian(synapses, TRIAL).simulate(patterns).scores, peaks, atol=1e-12
    )


@pytest.mark.parametrize("bias", [0, 0.1])
def test_synapses_that_a_script_left_out_stay_out_of_a_model_and_its_file(bias, tmp_path):
    source, outputs = b2.PoissonGroup(8, 150 * Hz, dt=DT), TempotronGroup(2, bias=bias, dt=DT)
    synapses = connected(source, outputs, "0.3*rand()", p=0.5)
    patterns, start = answers_of([synapses], source, outputs)[2], synapses.weight_matrix()
    CaputronClassifier.from_brian(synapses, TRIAL).save(tmp_path / "model.npz")
    learned = (
        load(tmp_path / "model.npz")
        .partial_fit(patterns, np.arange(TRIALS) % 2)
        .network_.layers[0]
        .weights[:, :, 0]
    )
    assert (learned != start).any()
    assert not learned[start == 0].any()


@pytest.mark.parametrize(("size", "reset"), [(3, "subtract"), (1, "once")])
def test_a_sparse_delayed_stack_becomes_a_network(size, reset):
    source = b2.PoissonGroup(8, 100 * Hz, dt=DT)
    hidden = TempotronGroup(6, 8 * ms, 2 * ms, reset="zero", bias=0.2, dt=DT)
    outputs = TempotronGroup(size, reset=reset, dt=DT)
    synapses = [connected(source, hidden, "0.8*rand()", p=0.7)]
    synapses += [connected(part, outputs, "0.7 + 0.5*rand()") for part in (hidden[4:], hidden[:4])]
    synapses[0].delay, synapses[1].delay = "5*ms*rand()", "(i + j)*10*ms"
    predictions, peaks, patterns = answers_of(synapses, source, hidden, outputs)
    model = CaputronClassifier.from_brian(synapses, TRIAL)
    assert isinstance(model, CaputronNetwork)
    np.testing.assert_allclose(model.simulate(patterns).scores[:, -size:], peaks, atol=1e-12)
    assert model.predict(patterns).tolist() == predictions.tolist()
    assert len(set(predictions)) > 1


def test_synapses_run_code_of_the_users_which_no_model_can_hold():
    source, outputs = b2.SpikeGeneratorGroup(1, [0, 0], [1, 3] * ms, dt=DT), TempotronGroup(2, dt=DT)
    synapses = connected(source, outputs, 0.4, model="uses : integer", on_pre="w *= 0.5; uses += 1")
    b2.Network(source, outputs, synapses).run(6 * ms)
    assert (synapses.w[0], synapses.uses[0]) == (0.1, 2)
    np.testing.assert_allclose(outputs.v_seen[:], 0.4 * outputs.kernel(4.0) + 0.2 * outputs.kernel(2.0))
    with pytest.raises(ValueError, match="code of your own"):
        CaputronClassifier.from_brian(synapses, TRIAL)


@pytest.mark.parametrize(("firing", "teaching"), [("end", "end"), ("thresholds", "start")])
def test_blocks_that_would_run_in_the_wrong_order_are_refused(firing, teaching):
    source, outputs = b2.SpikeGeneratorGroup(1, [0], [1] * ms, dt=DT, when=firing), TempotronGroup(2, dt=DT)
    synapses = connected(source, outputs, 0.4)
    with pytest.raises(b2.BrianObjectException) as refusal:
        b2.Network(source, outputs, synapses, CaputronTrainer(synapses, [], TRIAL, when=teaching)).run(DT)
    assert "must run before" in str(refusal.value.__cause__)


def test_what_no_model_can_hold_is_refused():
    def stack(**options):
        source, hidden = b2.PoissonGroup(2, 0 * Hz, dt=DT), TempotronGroup(2, dt=DT, **options)
        outputs = TempotronGroup(2, dt=DT)
        return [connected(*pair, 1) for pair in ((source, hidden), (hidden, outputs))]

    skipping = stack()
    skipping.append(connected(skipping[0].source, skipping[1].target, 1))
    for synapses, message in (
        (stack(reset="v = 0.5"), "a reset of your own"),
        (stack(reset="zero", refractory=2 * ms), "a refractory period"),
        (stack(shunting=True), "no shunting"),
        (skipping, "skip a layer"),
    ):
        with pytest.raises(ValueError, match=message):
            CaputronClassifier.from_brian(synapses, TRIAL)


@pytest.mark.parametrize(("seed", "finer"), [(2, 1), (9, 2)])
def test_a_trained_network_answers_each_trial_as_its_model_does(seed, finer):
    network, _ = random_network(seed)
    model = adopt(CaputronNetwork(), network, list("abcdefg"[: network.n_outputs]))
    dt = network.grid.dt * ms
    source = b2.PoissonGroup(network.n_inputs, 0.1 / dt, dt=dt / finer)
    trained, spikes = TrainedNetwork(model, source), b2.SpikeMonitor(source)
    b2.run(4 * trained.trial)
    patterns = SpikePatterns.from_monitor(spikes, trained.trial)
    np.testing.assert_allclose(trained.scores, model.simulate(patterns).scores, atol=1e-12)
    assert trained.predictions.tolist() == model.predict(patterns).tolist()


@pytest.mark.slow
def test_a_trained_classifier_keeps_its_read_out(iris):
    X, y = iris[0][::15], iris[1][::15]
    model = CaputronClassifier.from_paper("iris", epochs=3, random_state=0).fit(X, y)
    patterns, grid = model.encode(X), model.grid_
    times = patterns.times + np.repeat(np.arange(len(X)), np.diff(patterns.offsets)) * grid.steps * grid.dt
    source = b2.SpikeGeneratorGroup(patterns.n_inputs, patterns.indices, times * ms, dt=grid.dt * ms)
    trained = TrainedNetwork(model, source)
    b2.Network(source, trained).run(len(X) * trained.trial)
    np.testing.assert_allclose(trained.scores, model.decision_function(X), atol=1e-12)
    with pytest.raises(ValueError, match="3 neurons, but the model has 60 inputs"):
        TrainedNetwork(model, b2.PoissonGroup(3, 0 * Hz))

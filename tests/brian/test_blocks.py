import brian2 as b2
import numpy as np
import pytest
from brian2 import Hz, ms
from brian2.utils.logger import catch_logs

from brian_caputron import CaputronClassifier, GaussianFields, Kernel, SpikePatterns, TimeGrid
from brian_caputron.brian import (
    CaputronTrainer,
    EncoderGroup,
    PatternGroup,
    TempotronGroup,
    TempotronSynapses,
    WinnerTakeAll,
)
from brian_caputron.learning.paper_rule import Rule

pytestmark = pytest.mark.usefixtures("fresh_brian2")


def poisson_classifier(labels, **options):
    """Each class drives its own half of the inputs harder."""
    rates = np.where(np.arange(40) // 20 == np.array(labels)[:, None], 150, 10)
    stimulus = b2.TimedArray(rates * Hz, dt=20 * ms)
    source = b2.PoissonGroup(40, rates="stimulus(t, i)", dt=1 * ms, namespace={"stimulus": stimulus})
    outputs = TempotronGroup(2, dt=1 * ms)
    synapses = TempotronSynapses(source, outputs)
    synapses.connect(p=0.7)
    synapses.w = "0.1*rand()"
    trainer = CaputronTrainer(synapses, labels, trial=20 * ms, **options)
    return source, outputs, synapses, WinnerTakeAll(outputs), trainer


def test_a_script_with_magic_run_learns():
    labels = np.random.default_rng(0).integers(0, 2, 50)
    rates = np.where(np.arange(100) // 50 == labels[:, None], 40, 5) * Hz
    stimulus = b2.TimedArray(rates, dt=100 * ms)  # noqa: F841
    source = b2.PoissonGroup(100, rates="stimulus(t, i)", dt=1 * ms)
    outputs = TempotronGroup(2, tau_m=15 * ms, tau_s=5 * ms, dt=1 * ms)
    synapses = TempotronSynapses(source, outputs)
    synapses.connect(p=0.5)
    synapses.w = "0.1*rand()"
    wta = WinnerTakeAll(outputs)  # noqa: F841
    trainer = CaputronTrainer(synapses, labels, trial=100 * ms, alpha=0.8, learning_rate=0.05)
    spikes = b2.SpikeMonitor(outputs)
    b2.run(len(labels) * 100 * ms)
    assert (trainer.predictions == labels)[-20:].mean() >= 0.95
    assert 20 < spikes.num_spikes <= 50


@pytest.mark.parametrize("source_dt", [0.5, 0.1])
def test_potential_and_update_follow_the_equations_with_sparse_delayed_synapses(source_dt):
    indices, times = np.array([0, 1, 0, 2, 3, 0]), np.array([1.0, 2, 4, 3, 1, 35])
    source = b2.SpikeGeneratorGroup(4, indices, times * ms, dt=source_dt * ms)
    outputs = TempotronGroup(2, 10 * ms, 2 * ms, dt=0.5 * ms)
    synapses = TempotronSynapses(source, outputs)
    synapses.connect(i=[0, 1, 2, 3], j=[1, 1, 1, 0])
    weights, delays = np.array([0.3, 0.2, 0.1]), np.array([0, 1.5, 0])
    synapses.w, synapses.delay = [*weights, -5], [*delays, 0] * ms
    trainer = CaputronTrainer(synapses, [1], 40 * ms, alpha=0.6, learning_rate=0.1)
    monitor = b2.StateMonitor(outputs, "v", record=1, when="end")
    b2.Network(source, outputs, synapses, trainer, monitor).run(40 * ms)

    k = np.array(
        [Kernel(10, 2)(monitor.t[:, None] / ms - times[indices == i] - delays[i]).sum(1) for i in range(3)]
    )
    np.testing.assert_allclose(monitor.v[0], weights @ k, atol=1e-12)
    k_max = k[:, (weights @ k).argmax()]
    change = 0.1 * k_max * Rule(0.6).fractional_factor(weights - 0.1)  # c is neither an absent 0 nor the −5
    np.testing.assert_allclose(synapses.w[:], [*(weights + change), -5], atol=1e-12)
    assert trainer.predictions.tolist() == [1]


def test_two_copies_store_and_restore_in_one_network():
    first, second = poisson_classifier([0, 1] * 5, momentum=0.5), poisson_classifier([1, 0] * 5)
    network = b2.Network(first, second)
    network.run(50 * ms)  # stops inside a trial
    network.store()
    results = []
    for _ in range(2):
        network.restore(restore_random_state=True)
        assert len(first[-1].predictions) == 2
        network.run(150 * ms)
        results.append(
            [(blocks[2].w[:].tolist(), blocks[-1].predictions.tolist()) for blocks in (first, second)]
        )
    assert results[0] == results[1]
    assert results[0][0] != results[0][1]
    assert len(first[-1].predictions) == 10


def test_bounds_freezing_and_the_users_hook():
    calls = []
    blocks = poisson_classifier(
        [0, 1] * 10, alpha=1, bounds=(0.02, 0.12), between_trials=lambda: calls.append(blocks[1].v[0])
    )
    synapses, trainer, network = blocks[2], blocks[-1], b2.Network(blocks)
    network.run(200 * ms)
    assert (synapses.w[:].min(), synapses.w[:].max()) == (0.02, 0.12)
    learned, trainer.learning = synapses.w[:].copy(), False
    network.run(200 * ms)
    np.testing.assert_array_equal(synapses.w[:], learned)
    assert calls == [0] * 20
    trainer.learning = True
    with pytest.warns(UserWarning, match="20 labels are used up"):
        network.run(40 * ms)


def test_a_term_of_the_users_joins_the_potential():
    noise = "dnoise/dt = -noise/tau_s + sigma*sqrt(2/tau_s)*xi : 1"
    outputs = TempotronGroup(200, term="noise", equations=noise, namespace={"sigma": 0.2}, method="euler")
    b2.Network(outputs).run(20 * ms)
    assert outputs.v[:].std() == pytest.approx(0.2, rel=0.2)
    assert outputs.peak[:].mean() > 0.2


@pytest.mark.parametrize("as_spikes", [False, True])
def test_input_groups_train_as_the_estimator_does(as_spikes, iris):
    X, y, dt = iris[0][::10], iris[1][::10], 0.25 * ms
    start = np.random.default_rng(0).random((3, 60))
    model = CaputronClassifier.from_paper(
        "iris", epochs=2, shuffle=False, initial_weights=start, grid=TimeGrid(60, dt), gamma="equation"
    ).fit(X, y)
    source = PatternGroup(model.encode(X), dt=dt) if as_spikes else EncoderGroup(GaussianFields(), X, dt=dt)
    outputs = TempotronGroup(3, dt=dt)
    synapses = TempotronSynapses(source, outputs)
    synapses.connect()
    synapses.w = start[synapses.j[:], synapses.i[:]]
    trainer = CaputronTrainer(synapses, np.tile(y, 2), 15 * ms, alpha=0.947)
    b2.Network(source, outputs, synapses, WinnerTakeAll(outputs), trainer).run(30 * 15 * ms)
    np.testing.assert_allclose(synapses.weight_matrix(), model.weights_, atol=1e-10)


def test_an_estimator_turns_into_blocks_and_takes_their_weights_back(iris):
    X, y = iris[0][::10], iris[1][::10]
    model = CaputronClassifier(epochs=1, random_state=0).fit(X, y)
    layers, trial = model.to_brian(X), model.grid_.steps * model.grid_.dt * ms
    trainer = CaputronTrainer(
        layers.synapses, np.tile(y, 2), trial, neurons_per_class=model.neurons_per_class_
    )
    network, trainer.learning = b2.Network(layers, trainer), False
    network.run(len(X) * trial)
    np.testing.assert_array_equal(trainer.predictions, model.predict(X))

    layers.synapses.w = "w*int(j < 2)"
    model.weights_ = layers.synapses.weight_matrix()
    assert set(model.predict(X)) == {0}


def test_blocks_become_an_estimator_that_answers_as_they_do():
    labels = np.random.default_rng(0).integers(0, 2, 30)
    source, _, synapses, _, trainer = blocks = poisson_classifier(labels)
    monitor, trainer.learning = b2.SpikeMonitor(source), False
    b2.Network(blocks, monitor).run(600 * ms)
    model = CaputronClassifier.from_brian(synapses, 20 * ms, classes=["left", "right"], winner_take_all=True)
    predicted = model.predict(SpikePatterns.from_monitor(monitor, 20 * ms))
    np.testing.assert_array_equal(predicted, np.array(["left", "right"])[trainer.predictions])
    assert len(set(predicted)) == 2


def test_equal_weights_draw_a_warning():
    blocks = poisson_classifier([0, 1])
    blocks[2].w = 0.1
    with pytest.warns(UserWarning, match="all equal"):
        b2.Network(blocks).run(20 * ms)


def test_mistakes_are_named():
    source, outputs, synapses, *_ = poisson_classifier([0])
    with pytest.raises(b2.DimensionMismatchError):
        TempotronGroup(2, tau_m=15)
    with pytest.raises(b2.DimensionMismatchError):
        CaputronTrainer(synapses, [0], trial=100)
    with pytest.raises(ValueError, match="tau_s"):
        TempotronGroup(2, tau_m=5 * ms)
    with pytest.raises(TypeError, match="TempotronGroup"):
        TempotronSynapses(outputs, source)
    with pytest.raises(ValueError, match="whole number of steps"):
        CaputronTrainer(synapses, [0], trial=2.5 * ms)
    with pytest.raises(ValueError, match="class numbers from 0 to 1"):
        CaputronTrainer(synapses, [1, 2], trial=5 * ms)
    with pytest.raises(ValueError, match="bounds"):
        CaputronTrainer(synapses, [0], trial=5 * ms, bounds=(1, 0))
    with pytest.raises(ValueError, match="NaN"):
        EncoderGroup(GaussianFields(), [[0.0], [np.nan]])
    with pytest.raises(ValueError, match="must hold numbers"):
        EncoderGroup(GaussianFields(), [["red"], ["blue"]])
    with pytest.raises(TypeError, match="must be an Encoder"):
        EncoderGroup([[0.0]], GaussianFields())
    with pytest.raises(TypeError, match="must be SpikePatterns"):
        PatternGroup([([0], [1.0])])
    with pytest.raises(TypeError, match="group that spikes"):
        TempotronSynapses(b2.NeuronGroup(2, "v : 1"), outputs)
    with pytest.raises(TypeError, match="whole TempotronGroup"):
        TempotronSynapses(source, outputs[:1])
    with pytest.raises(TypeError, match="must be a function"):
        CaputronTrainer(synapses, [0], trial=5 * ms, between_trials="v = 0")
    with pytest.raises(ValueError, match="one for each trial"):
        CaputronTrainer(synapses, [0, 1], trial=[[5, 10]] * ms)
    with pytest.raises(ValueError, match="kernel must be"):
        TempotronGroup(2, kernel=(15, 5))
    with pytest.raises(b2.BrianObjectException) as failure:
        b2.Network(poisson_classifier([0], bounds=(np.zeros(3), None))).run(1 * ms)
    assert "one for each synapse" in str(failure.value.__cause__)


def test_a_change_that_cannot_work_is_refused():
    _, outputs, synapses, _, trainer = blocks = poisson_classifier([0, 1])
    with pytest.raises(AttributeError, match="'alpha' cannot be set"):
        trainer.alpha = 0.5
    with pytest.raises(ValueError, match="learning_rate"):
        trainer.learning_rate = -1
    with pytest.raises(ValueError, match="no unit"):
        CaputronTrainer(synapses, [0], trial=5 * ms, bounds=(0 * b2.mV, 1 * b2.mV))
    network = b2.Network(blocks)
    network.run(30 * ms)
    outputs.clock.dt = 0.5 * ms
    with pytest.raises(b2.BrianObjectException) as failure:
        network.run(10 * ms)
    assert "inside a trial" in str(failure.value.__cause__)


def test_a_scripts_own_tau_m_draws_no_warning():
    with catch_logs() as logs:
        b2.Network(TempotronGroup(1)).run(1 * ms, namespace={"tau_m": 20 * ms, "step": 3, "v": 3})
    assert [message.split()[0] for *_, message in logs if "internal variable" in message] == ["'v'"]


def test_the_hook_refuses_a_standalone_device(iris):
    synapses = poisson_classifier([0])[2]
    b2.set_device("cpp_standalone", build_on_run=False)
    try:
        with pytest.raises(NotImplementedError, match='backend="standalone"'):
            CaputronTrainer(synapses, [0], trial=5 * ms)
        with pytest.raises(NotImplementedError, match='backend="standalone"'):
            CaputronClassifier(backend="brian2").fit(*iris)
    finally:
        b2.set_device("runtime")

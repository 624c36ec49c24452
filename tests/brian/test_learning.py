"""Models that answer and learn inside a script, against the fast simulator on the same spikes."""

import copy
import pickle
from dataclasses import replace

import brian2 as b2
import numpy as np
import pytest
from brian2 import Hz, ms

from brian_caputron import (
    CaputronClassifier,
    CaputronCounter,
    CaputronNetwork,
    Dense,
    Recurrent,
    SpikePatterns,
    TimeGrid,
    load,
)
from brian_caputron.brian import LearningNetwork, PatternGroup, TrainedNetwork
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import inputs_of
from brian_caputron.estimators.network import adopt
from brian_caputron.learning.schedule import Examples, Schedule, Training
from brian_caputron.model.depression import Depression
from brian_caputron.plots import plot_script

pytestmark = pytest.mark.usefixtures("fresh_brian2")
TICK, TICKS, TRIAL, COARSE = 0.5, 24, 12 * ms, TimeGrid(12, 1.0)


def trials(count, seed=0):
    """Half of eight inputs fire early and half late, by the label."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    is_busy = ((np.arange(8) < 4)[:, None] == (np.arange(TICKS) < TICKS // 2)) == labels[:, None, None]
    sample, neuron, tick = np.nonzero(rng.random(is_busy.shape) < 0.02 + 0.25 * is_busy)
    offsets = np.searchsorted(sample, np.arange(count + 1))
    order = np.lexsort((tick, sample))
    patterns = SpikePatterns(offsets, neuron[order], tick[order] * TICK, 8, TICKS * TICK, dt=TICK)
    return patterns, np.array(["left", "right"])[labels]


def source_of(patterns, onsets=None, **options):
    """With onsets, input 0 also fires in every gap."""
    begins = np.arange(len(patterns)) * 12.0 if onsets is None else onsets / ms
    times = patterns.times + np.repeat(begins, np.diff(patterns.offsets))
    gaps = [] if onsets is None else [*(begins + 12), *(begins - TICK)]
    neurons = np.r_[patterns.indices, np.zeros(len(gaps), int)]
    return b2.SpikeGeneratorGroup(8, neurons, np.r_[times, gaps] * ms, **{"dt": TICK * ms, **options})


def fitted(model):
    model = model.set_params(epochs=2, random_state=0).fit(*trials(16, seed=1))
    if hasattr(model, "recipe_"):  # a script's network hears every spike
        model.recipe_ = replace(model.recipe_, lost=0.0)
    return model


def run(duration, *objects, network=None):
    network = b2.Network(*objects) if network is None else network
    try:
        network.run(duration, namespace={})
    except b2.BrianObjectException as error:
        raise error.__cause__ from None
    return network


def assert_same_parameters(model, expected):
    for key, values in expected.network_.parameters.items():  # the fast simulator trains in float32
        np.testing.assert_allclose(model.network_.parameters[key], values, atol=2e-4 * abs(values).max())


@pytest.mark.parametrize(
    "model",
    [
        CaputronClassifier(momentum=0.5, shunting=True, grid=COARSE),
        CaputronNetwork([], batch_size=2),
        CaputronNetwork([Dense(6, delays=2)], batch_size=3, grid=COARSE),
        CaputronNetwork([Recurrent(6)], batch_size=2, grid=COARSE),
    ],
    ids=["classifier", "line", "dense", "recurrent"],
)
def test_a_fitted_model_answers_and_learns_as_its_partial_fit_does(model):
    model, (X, y) = fitted(model), trials(9)
    before, expected = pickle.dumps(model), copy.deepcopy(model)
    targets, onsets = [*y[:2], None, *y[3:8], np.nan], (1 + 14.5 * np.arange(9)) * ms
    source = source_of(X, onsets)
    learner = LearningNetwork(model, source, targets, onsets=onsets)
    run(onsets[-1] + TRIAL, source, learner)
    taught, size, scores = [0, 1, 3, 4, 5, 6, 7], getattr(model, "batch_size_", 1), []
    batches = {own[-1]: own for own in (taught[n : n + size] for n in range(0, 7, size))}
    for trial in range(9):
        scores.append(expected.decision_function(X[[trial]])[0])
        if trial in batches:
            expected.partial_fit(X[batches[trial]], y[batches[trial]])
    np.testing.assert_allclose(np.diff(learner.scores)[:, 0], scores, atol=1e-3)
    assert learner.predictions.tolist() == [["left", "right"][int(score > 0)] for score in scores]
    assert np.flatnonzero(np.isnan(learner.losses)).tolist() == [2, 8]
    assert_same_parameters(learner.model, expected)
    assert (learner.model.network_.layers[0].weights != model.network_.layers[0].weights).any()
    assert pickle.dumps(model) == before


def test_a_counter_counts_and_learns_as_on_the_fast_simulator():
    (X, _), counts = trials(6), np.array([1, 2, 0, 3, 1, 2])
    counter = CaputronCounter(epochs=3, grid=COARSE, random_state=0).fit(X, counts)
    source = source_of(X, onsets := (1 + 60.5 * np.arange(6)) * ms)
    source.set_spikes(X.indices, X.times * ms + np.repeat(onsets, np.diff(X.offsets)))
    learner, trained = (
        LearningNetwork(counter, source, counts, 60 * ms, onsets),
        TrainedNetwork(counter, source, 60 * ms, onsets),
    )
    run(onsets[-1] + 60 * ms, source, learner, trained)
    assert trained.predictions.tolist() == counter.predict(X).tolist()
    assert trained.predictions.any()
    examples = Examples(replace(inputs_of(counter, X), lengths=np.full(6, 60)), counts[:, None], np.ones(6))
    Training(counter.learner_, examples, Schedule(1, 0.2, shuffle=False)).run(FastEngine())
    assert_same_parameters(learner.model, counter)
    with pytest.raises(InputError, match="give that of the trials as trial"):
        TrainedNetwork(counter, source)


@pytest.mark.parametrize(
    "model",
    [CaputronNetwork(), CaputronNetwork([Dense(16)]), CaputronNetwork([Recurrent(32)], depression=1)],
    ids=repr,
)
def test_an_unfitted_network_learns_and_comes_out_fitted(model, tmp_path):
    X, y = trials(50)
    source, parameters = source_of(X), model.get_params()
    learner = LearningNetwork(model, source, [*y[:40]], trial=TRIAL)
    peaks = b2.StateMonitor(learner.outputs, "v_seen", True, when="end")
    b2.run(50 * TRIAL)
    assert np.mean(learner.predictions[40:] == y[40:]) >= 0.9
    last = peaks.v_seen[:, -learner.model.grid_.steps :]
    np.testing.assert_allclose(last.mean(axis=1) if learner.loops else last[:, -1], learner.scores[-1])
    learner.model.save(tmp_path / "model.npz")
    offline = load(tmp_path / "model.npz").simulate(X[40:]).scores
    np.testing.assert_allclose(offline, learner.scores[40:], atol=1e-9)
    assert learner.model.get_params() == model.get_params() == parameters
    assert not hasattr(model, "classes_")
    assert len(plot_script(learner).lines[0].get_xdata()) == 40
    np.testing.assert_array_equal(plot_script(learner, "scores").lines[1].get_ydata(), learner.scores[:, 1])


@pytest.mark.parametrize(
    "model", [CaputronClassifier(), CaputronCounter(), CaputronNetwork([Recurrent(4)])], ids=repr
)
def test_a_run_can_be_stored_and_split_anywhere(model, tmp_path):
    X, y = trials(9)
    source = PatternGroup(X, dt=TICK * ms)
    learner = LearningNetwork(model.set_params(random_state=0), source, 1 + (y == "left"), trial=TRIAL)
    network = run(1.3 * TRIAL, source, learner)
    assert learner.model.predict(X).shape == (9,)  # from the one trial so far
    network.run(3 * TRIAL)
    network.store(filename=tmp_path / "state")
    network.run(4.7 * TRIAL)
    scores, whole = learner.scores, learner.model
    network.restore(filename=tmp_path / "state")
    assert len(learner.predictions) == 4
    network.run(4.7 * TRIAL)
    np.testing.assert_array_equal(learner.scores, scores)
    assert scores.any()
    assert_same_parameters(learner.model, whole)


def test_a_slice_is_a_source_and_trials_need_not_end_on_the_models_steps():
    model, (X, _) = fitted(CaputronNetwork([Dense(6, delays=2)], grid=COARSE)), trials(5)
    times = X.times + np.repeat(12.5 * np.arange(5), np.diff(X.offsets))
    table = np.zeros((125, 11))
    table[np.round(times / TICK).astype(int), X.indices + 2] = 1
    fires = {"fires": b2.TimedArray(table, TICK * ms)}
    whole = b2.NeuronGroup(11, "", threshold="fires(t, i) > 0", dt=TICK * ms, namespace=fires)
    part = whole[2:10]
    trained, learner = TrainedNetwork(model, part, 12.5 * ms), LearningNetwork(model, part, [], 12.5 * ms)
    run(5 * 12.5 * ms, whole, trained, learner)
    np.testing.assert_allclose([trained.scores, learner.scores], [model.simulate(X).scores] * 2, atol=1e-9)


@pytest.mark.parametrize("gap", [0, 2.5])
def test_a_loop_and_its_fatigue_return_to_rest_between_trials(gap):
    model, (X, _) = fitted(CaputronNetwork([Recurrent(6, delays=2)], depression=4, grid=COARSE)), trials(4)
    model.learner_.plastic.network = replace(model.network_, depression=Depression(4, 100.0))
    model.network_.layers[0].recurrent[:] += 0.1
    onsets = (1 + (12 + gap) * np.arange(4)) * ms if gap else None
    source = source_of(X, onsets)
    trained = TrainedNetwork(model, source, onsets=onsets)
    run(4 * (TRIAL + gap * ms), source, trained)
    np.testing.assert_allclose(trained.scores, model.simulate(X).scores, atol=1e-9)


def test_an_unfitted_network_is_silent_at_first_and_keeps_the_recovery_of_its_synapses(monkeypatch):
    X, y = trials(8)
    source = PatternGroup(X, dt=TICK * ms)
    learner = LearningNetwork(CaputronNetwork([Recurrent(6)], depression=1), source, y, TRIAL)
    monkeypatch.setattr("brian_caputron.estimators.layered.recipe.RECOVERY", 0.9)  # calibration finds another
    run(3 * TRIAL, source, learner)
    assert learner.scores.any(axis=1).tolist() == [False, False, True]
    model = learner.model
    assert model.network_.depression == model.recipe_.depression == learner.synapses[0].depression


def test_an_adopted_loop_goes_on_learning(tmp_path):
    network = fitted(CaputronNetwork([Recurrent(6)], grid=COARSE)).network_
    adopt(CaputronNetwork(), network, ["left", "right"]).save(tmp_path / "model.npz")
    model = load(tmp_path / "model.npz").partial_fit(*trials(8))
    assert (model.network_.layers[0].recurrent != network.layers[0].recurrent).mean() > 0.5


def test_a_model_whose_grid_outlasts_its_trials_needs_gaps_and_is_deaf_in_them():
    (X, y), onsets = trials(4), (1 + 20 * np.arange(4)) * ms
    model = CaputronNetwork([Dense(6)], grid=TimeGrid(18, 1.0), epochs=2, random_state=0).fit(X, y)
    source = source_of(X, onsets)
    with pytest.raises(InputError, match="takes 18 ms to answer"):
        TrainedNetwork(model, source)
    with pytest.raises(InputError, match="needs to hear 12 ms"):
        TrainedNetwork(model, source, 8 * ms, onsets)
    trained = TrainedNetwork(model, source, onsets=onsets)
    run(80 * ms, source, trained)
    np.testing.assert_allclose(trained.scores, model.simulate(X).scores, atol=1e-9)


def test_clocks_and_schedules_give_the_right_answer_or_a_refusal():
    model, (X, _) = fitted(CaputronNetwork([Dense(6, delays=2)], grid=COARSE)), trials(2)

    def scores(change=lambda *_: None, onsets=None, **options):
        source = source_of(X, **options)
        trained = TrainedNetwork(model, source, onsets=onsets)
        network = b2.Network(source, trained)
        change(network, source, trained)
        run(2 * TRIAL, network=network)
        return trained.scores

    def schedule(*slots):
        return lambda network, *_: setattr(network, "schedule", list(slots))

    def pause(network, source, trained):
        network.run(3 * ms)
        trained.active = False
        network.run(3 * ms)
        trained.active = True

    for change in (
        lambda _, source, __: setattr(source.clock, "dt", 0.1 * ms),
        schedule("groups", "thresholds", "resets", "synapses", "end", "start"),
    ):
        np.testing.assert_allclose(scores(change), model.simulate(X).scores, atol=1e-9)
    for options, message in (
        ({"change": schedule("start", "groups", "synapses", "thresholds", "resets", "end")}, "run before"),
        ({"change": schedule("start", "thresholds", "groups", "synapses", "resets", "end")}, "run before"),
        ({"when": "end"}, "when='end'"),
        ({"change": lambda *made: setattr(made[2].clock, "dt", 0.5 * ms)}, "the model's is"),
        ({"change": lambda *made: setattr(made[1].clock, "dt", 0.3 * ms)}, "rounds delays"),
        ({"change": pause, "onsets": [0, 14] * ms}, "all of trial 0"),
    ):
        with pytest.raises(InputError, match=message):
            scores(**options)


def test_what_cannot_be_learned_is_refused_by_name():
    source, model = b2.PoissonGroup(8, 0 * Hz, dt=TICK * ms), fitted(CaputronNetwork([]))
    for arguments, message in (
        ((CaputronNetwork(), source, [0, 1]), "give the length of a trial"),
        ((CaputronNetwork(), source, [None], TRIAL), "no trial has a target"),
        ((model, source, ["up"]), "not among the classes"),
        ((model, source, ["left"], TRIAL, [0, 20] * ms), "2 trials but 1 targets"),
        ((model, source, ["left"] * 2, TRIAL, [0, 10] * ms), "must not overlap"),
    ):
        with pytest.raises(InputError, match=message):
            LearningNetwork(*arguments)
    with pytest.raises(InputError, match="fired in none of the trials"):
        run(2 * TRIAL, source, LearningNetwork(CaputronNetwork(), source, [0, 1], TRIAL))
    source = b2.PoissonGroup(8, 0 * Hz, dt=TICK * ms)
    learner = LearningNetwork(model, source, ["left"])
    learner.synapses[0].w = 0
    with pytest.raises(InputError, match="w was changed"):
        run(TRIAL, source, learner)

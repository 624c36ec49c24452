"""Regressors inside a script, against the fast simulator on the same spikes."""

import brian2 as b2
import numpy as np
import pytest
from brian2 import Hz, ms, second

from brian_caputron import CaputronRegressor, Dense, Recurrent, SpikeStream, TimeGrid, load
from brian_caputron.brian import LearningNetwork, TrainedNetwork
from brian_caputron.errors import InputError, InputTypeError
from tests.brian.test_learning import COARSE, TRIAL, assert_same_parameters, run, source_of, trials
from tests.signals import SPACING, place_cells, small

pytestmark = pytest.mark.usefixtures("fresh_brian2")
STRETCH, STEP = TimeGrid(32, 50.0), 50 * ms


def follower(hidden, columns=lambda angle: angle, **settings):
    trains, times, angle = place_cells(30, wraps=True)
    return small(hidden=hidden, grid=STRETCH, epochs=3, **settings).fit(
        SpikeStream(trains, times), columns(angle)
    )


def replay(trains, dt):
    """A neuron fires at most once in a step."""
    ticks = [np.unique(own // float(dt)) for own in trains]
    neurons = np.repeat(np.arange(len(ticks)), list(map(len, ticks)))
    return b2.SpikeGeneratorGroup(len(ticks), neurons, np.concatenate(ticks) * dt, dt=dt)


def mixed(angle):
    return np.c_[np.degrees(angle) - 180, 3 * np.sin(angle), angle]


MIXED = {"columns": mixed, "period": [360, None, 2 * np.pi]}


@pytest.mark.parametrize(
    ("hidden", "settings", "tick"),
    [([Recurrent(8, delays=2)], MIXED, 10 * ms), ([], {"depression": 0, "lookahead": 100}, STEP)],
    ids=["loop", "line"],
)
def test_the_estimate_is_that_of_predict_and_live_and_others_can_read_it(hidden, settings, tick):
    model, source = follower(hidden, **settings), replay(place_cells(4, seed=1, wraps=True)[0], tick)
    trained = TrainedNetwork(model, source)
    reader = b2.NeuronGroup(len(trained.estimate), "linked : 1 (linked)\nsummed : 1", dt=tick)
    reader.linked = b2.linked_var(trained.estimate, "value")
    onto = b2.Synapses(trained.estimate, reader, "summed_post = value_pre : 1 (summed)", dt=tick)
    onto.connect(j="i")
    values, spikes = b2.StateMonitor(trained.estimate, "value", True), b2.SpikeMonitor(source)
    read = b2.StateMonitor(reader, ["linked", "summed"], True, dt=STEP, when="end")
    run(1.27 * second, source, trained, reader, onto, values, spikes, read).run(2.73 * second)
    np.testing.assert_array_equal([read.linked, read.summed], [values.value] * 2)
    found, times = values.value.T[3:].squeeze(), values.t[3:] - model.lookahead * ms
    np.testing.assert_allclose(found, model.predict(SpikeStream(spikes, times, start=0)), atol=1e-8)
    early = spikes.t < 3 * second
    live = model.live().advance(spikes.i[early], spikes.t[early], 3.0)
    np.testing.assert_allclose(values.value[:, 60], live, atol=1e-8)
    for wrong in (SpikeStream(spikes, times - STEP, start=0), SpikeStream(spikes, times, start=0)[:, ::-1]):
        assert abs(found - model.predict(wrong)).max() > 1e-3


def test_simulate_and_to_brian_run_a_stream_to_its_last_sample(monkeypatch):
    model, X = follower([Recurrent(8)]), SpikeStream(*place_cells(5, seed=1)[:2], start=0)
    activity, layers = model.simulate(X, traces=True), model.to_brian(X)
    potentials = b2.StateMonitor(layers.outputs, "v_seen", True, when="end")
    run(layers.trial, layers, potentials)
    np.testing.assert_allclose(activity.traces[0], potentials.v_seen, atol=1e-9)
    estimates = model.learner_.rule.objective.estimates(activity.traces[0].T)
    np.testing.assert_allclose(estimates[1:, 0], model.predict(X), atol=1e-9)
    monkeypatch.setattr("brian_caputron.model.record.MAX_TRACE_VALUES", 1000)
    with pytest.raises(InputError, match="101 steps are past the limit"):
        model.simulate(X)


def test_a_variable_teaches_as_a_table_does_and_a_run_can_be_stored():
    model = follower([Recurrent(8)], lambda angle: np.c_[np.cos(angle), np.sin(angle)], batch_size=2)
    trains, _, angle = place_cells(5, seed=1, wraps=True)
    table = np.c_[np.cos(angle), np.sin(angle)]
    table[40:45, 0] = table[80:] = np.nan
    source, path = replay(trains, STEP / 2), b2.TimedArray(table, STEP)
    rat = b2.NeuronGroup(1, "x : 1\ny = path(t, 1) : 1", dt=STEP, namespace={"path": path})
    rat.run_regularly("x = path(t, 0)")
    learners = [
        LearningNetwork(model, source, own) for own in (b2.TimedArray(table[:80], STEP), (rat.x, rat.y))
    ]
    network = run(2.2 * second, source, rat, *learners)
    network.store()
    network.run(2.6 * second)
    first = learners[0].model
    network.restore()
    network.run(2.6 * second)
    for learner in learners:
        assert_same_parameters(learner.model, first)
        assert np.isnan(learner.losses).tolist() == [False] * 5 + [True]
    assert first.learner_.plastic.updates == model.learner_.plastic.updates + 2
    assert (first.network_.layers[0].recurrent != model.network_.layers[0].recurrent).any()


@pytest.mark.slow
@pytest.mark.parametrize(("hidden", "wraps"), [([Recurrent(32)], True), ([Dense(32)], False)], ids=str)
def test_an_unfitted_regressor_learns_to_follow_place_cells(hidden, wraps, tmp_path):
    (trains, _, signal), period = place_cells(140, wraps=wraps), 2 * np.pi if wraps else None
    source, model = replay(trains, 25 * ms), CaputronRegressor(hidden, period=period, random_state=0)
    learner = LearningNetwork(model, source, b2.TimedArray(signal[:2400], SPACING * second))
    values, spikes = b2.StateMonitor(learner.estimate, "value", True, dt=STEP), b2.SpikeMonitor(source)
    run(140 * second, source, learner, values, spikes)
    learner.model.save(tmp_path / "model.npz")
    fitted, X = load(tmp_path / "model.npz"), SpikeStream(spikes, values.t[2400:], start=0)
    misses = fitted.learner_.rule.objective.space.misses(values.value.T[2400:], signal[2400:, None])
    assert np.mean(misses**2) < 0.25 * signal.var()
    assert fitted.score(X, signal[2400:]) > 0.75
    assert 0.5 < np.mean(abs(misses[:, 0]) < fitted.predict(X, return_std=True)[1]) < 0.9


def test_a_regressor_of_trials_predicts_each_as_it_does_offline():
    (X, labels), (new, _) = trials(16), trials(4, seed=1)
    y = np.c_[labels == "left", np.arange(16)]
    model = small(hidden=[Recurrent(6)], grid=COARSE, epochs=2, depression=2).fit(X, y)
    source = source_of(new)
    trained, learner = (
        TrainedNetwork(model, source),
        LearningNetwork(model, source, [[1, np.nan], None, y[0]]),
    )
    assert trained.predictions.shape == (0, 2)
    run(4 * TRIAL, source, trained, learner)
    np.testing.assert_allclose(trained.predictions, model.predict(new), atol=1e-9)
    assert np.isclose(learner.predictions, trained.predictions).all(axis=1).tolist() == [True] * 3 + [False]
    with pytest.raises(InputError, match="read its predictions"):
        trained.estimate  # noqa: B018


@pytest.mark.parametrize("hidden", [None, pytest.param([Dense(16)], marks=pytest.mark.slow)], ids=str)
def test_an_unfitted_regressor_of_trials_learns_and_has_places_for_all_targets(hidden):
    X, labels = trials(70)
    y, source = np.where(labels == "left", 10.0, 20.0), source_of(X)
    learner = LearningNetwork(
        CaputronRegressor(hidden, random_state=0), source, [*y[:60], *[None] * 10, 35], TRIAL
    )
    run(70 * TRIAL, source, learner)
    assert learner.model.places_.max() > 35
    assert abs(learner.predictions - y)[60:].mean() < 2.5
    np.testing.assert_allclose(learner.model.predict(X[60:]), learner.predictions[60:], atol=1e-9)


def test_what_cannot_follow_is_refused_by_name():
    model, source = follower([]), b2.PoissonGroup(12, 0 * Hz, dt=STEP)
    rat, table = b2.NeuronGroup(2, "x : 1"), b2.TimedArray(np.arange(99.0), STEP)
    of_trials = small(hidden=[]).fit(trials(8)[0], np.arange(8))
    for make, arguments, message in (
        (TrainedNetwork, (model, source, TRIAL), "Leave out trial"),
        (TrainedNetwork, (model, b2.PoissonGroup(12, 0 * Hz, dt=7 * ms)), "rounds delays"),
        (LearningNetwork, (model, source, [1.0, 2.0]), "must be a TimedArray"),
        (LearningNetwork, (model, source, rat.x), "2 columns"),
        (LearningNetwork, (of_trials, source, table), "a value for each trial"),
        (LearningNetwork, (small(), source, rat.x), "Give a TimedArray"),
        (LearningNetwork, (small(), source, b2.TimedArray([np.nan] * 9, STEP)), "no signal to learn"),
    ):
        with pytest.raises((InputError, InputTypeError), match=message):
            make(*arguments)
    for made in (TrainedNetwork(model, source), LearningNetwork(model, source, table)):
        with pytest.raises(InputError, match="Record its estimate"):
            made.predictions  # noqa: B018
    silent = b2.PoissonGroup(12, 0 * Hz, dt=STEP)
    with pytest.raises(InputError, match="never fired"):
        run(6 * second, silent, LearningNetwork(small(grid=STRETCH), silent, table))
    network = b2.Network(source, made)
    network.schedule = ["groups", "thresholds", "synapses", "resets", "end", "start"]
    with pytest.raises(InputError, match="must run before"):
        run(STEP, network=network)

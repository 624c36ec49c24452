import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from brian_caputron import (
    CaputronNetwork,
    CaputronRegressor,
    Dense,
    Recurrent,
    SpikePatterns,
    SpikeStream,
    TimeGrid,
    crosscheck,
    load,
)
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.errors import DataWarning, InputError
from brian_caputron.estimators import regressor
from brian_caputron.estimators.base import inputs_of
from brian_caputron.estimators.signals import following, team
from brian_caputron.estimators.signals.course import Course
from brian_caputron.estimators.signals.following import follow
from brian_caputron.estimators.signals.stretches import Cutting
from brian_caputron.estimators.signals.timing import step_for
from brian_caputron.learning.places import shorter_way
from brian_caputron.model.record import Record
from brian_caputron.spikes.inputs import Raster
from tests.networks import as_any_stochastic_learner
from tests.signals import place_cells, small

pytestmark = pytest.mark.filterwarnings("error::brian_caputron.errors.CaputronWarning")

TRAINS, TIMES, Y = place_cells()
X, N = SpikeStream(TRAINS, TIMES), 1600
GOOD = 8  # a mean error, where the mean position misses by 30


@pytest.fixture(scope="module")
def model():
    return small(hidden=[Recurrent(16, delays=2)]).fit(X[:N], Y[:N])


def error(model, stream=X, truth=Y):
    return np.nanmean(abs(model.predict(stream[N:]) - truth[N:]))


@pytest.mark.filterwarnings("ignore::brian_caputron.errors.CaputronWarning")
@parametrize_with_checks([CaputronRegressor([], epochs=12)], expected_failed_checks=as_any_stochastic_learner)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_follows_a_position(model):
    assert error(model) < GOOD
    assert model.score(X[N:], Y[N:]) > 0.9 > 0 > model.score(X[N:], Y[N:][::-1])


def test_slices_any_order_and_any_stretch_of_the_engine_give_the_same_numbers(model, monkeypatch):
    whole, order = model.predict(X), np.random.default_rng(0).permutation(len(X))
    assert np.array_equal(model.predict(X[N:]), whole[N:])
    assert np.array_equal(model.predict(X[order]), whole[order])
    monkeypatch.setattr(following, "CELLS_AT_ONCE", 5000)
    np.testing.assert_allclose(model.predict(X), whole, atol=1e-9)


@pytest.mark.parametrize("lookahead", [0, 200])
def test_an_estimate_uses_no_spike_that_is_later_than_allowed(lookahead):
    model = small(epochs=1, lookahead=lookahead).fit(X[:N], Y[:N])
    burst = TIMES[N] + lookahead / 1000 + np.linspace(0, 0.005, 5)
    changed = model.predict(SpikeStream([np.r_[own, burst] for own in TRAINS], TIMES)) != model.predict(X)
    assert changed.argmax() == N + 1


def test_live_gives_the_offline_numbers(model):
    live, offline, before = model.live(start=X.start, unit="ms"), model.predict(X[:300], return_std=True), 0
    for row in np.sort(np.random.default_rng(0).choice(300, 60, replace=False)):
        own = slice(before, before := np.searchsorted(X.spike_times, X.times[row]))
        found = live.advance(
            X.spike_units[own][::-1], X.spike_times[own][::-1], X.times[row], return_std=True
        )
        assert found == pytest.approx((offline[0][row], offline[1][row]), abs=1e-9)


@pytest.mark.parametrize(
    ("units", "times", "until", "cause"),
    [
        ([], [], 0.5, "forward"),
        ([0], [0.5], 2, "each spike once"),
        ([0], [1500], 2, "each spike once"),
        ([12], [1.5], 2, "from 0 to 11"),
        ([0, 1], [1.5], 2, "2 units for 1"),
    ],
)
def test_a_refused_advance_changes_nothing(model, units, times, until, cause):
    live, twin = model.live(), model.live()
    for own in (live, twin):
        own.advance([3], [0.99], 1.0)
    with pytest.raises(InputError, match=cause):
        live.advance(units, times, until)
    assert live.advance([], [], 1.1) == twin.advance([], [], 1.1)


def test_live_refuses_milliseconds_that_pass_for_seconds(model):
    def follow_in(unit, pause=0):
        live, times = model.live(X.start, unit), X.spike_times[:60] + pause * (np.arange(60) > 20)
        return [live.advance([own], [time], time) for own, time in zip(X.spike_units, times, strict=False)]

    assert np.isfinite(follow_in("ms", pause=60_000)).all()
    with pytest.raises(InputError, match='unit="ms"'):
        follow_in("s")


def test_a_saved_model_gives_the_same_numbers(model, tmp_path):
    model.save(tmp_path / "model.npz")
    again = load(tmp_path / "model.npz")
    assert np.array_equal(again.predict(X, return_std=True), model.predict(X, return_std=True))
    assert again.live().advance([2], [0.1], 0.2) == model.live().advance([2], [0.1], 0.2)


def test_spreads_cover_the_truth():
    model = small(epochs=40).fit(X, Y)
    trains, times, truth = place_cells(300, seed=1)
    estimates, spreads = model.predict(SpikeStream(trains, times), return_std=True)
    assert 0.55 < np.mean(abs(estimates - truth) < spreads) < 0.8
    assert 0.88 < np.mean(abs(estimates - truth) < 2 * spreads) < 0.995


@pytest.mark.parametrize(("period", "lowest"), [(2 * np.pi, 0), (360, -180)])
def test_angles_wrap_and_keep_their_range(period, lowest):
    trains, times, angle = place_cells(wraps=True)
    stream, y = SpikeStream(trains, times), angle / (2 * np.pi) * period + lowest
    model = small(period=period).fit(stream[:N], y[:N])
    estimates = model.predict(stream[N:])
    assert lowest <= estimates.min() < estimates.max() <= lowest + period
    assert abs(shorter_way(estimates - y[N:], np.array(period))).max() < period / 6
    assert model.score(stream[N:], y[N:] + period) > 0.9
    with pytest.raises(InputError, match="one turn"):
        small(period=360 + 2 * np.pi - period).fit(stream, y)


def test_columns_in_very_different_units_are_both_learned():
    y = np.c_[1000 * Y, abs(Y - 50) / 1000]
    estimates = small().fit(X[:N], y[:N]).predict(X[N:])
    assert (abs(estimates - y[N:]).mean(axis=0) < 0.45 * y.std(axis=0)).all()


def test_a_late_clock_lost_tracking_uneven_samples_and_a_silent_unit():
    trains, times, y = place_cells(clock=40_000.0)
    rng, stream = np.random.default_rng(0), SpikeStream([*trains, [], 40_081 + np.arange(0, 19, 0.02)], times)
    y[200:400], rows = np.nan, np.flatnonzero(rng.random(N) < 0.5)
    model = small().fit(stream[rows], y[rows])
    assert error(model, stream, y) < GOOD
    assert not model.network_.layers[0].weights[:, 12].any()


def test_epochs_that_lie_hours_apart():
    late = [np.where(own > 40, own + 7200, own) for own in (*TRAINS, TIMES)]
    stream = SpikeStream(late[:-1], late[-1])
    assert error(small().fit(stream[:N], Y[:N]), stream) < GOOD


def test_a_pause_teaches_nothing_and_has_no_estimate():
    stream = SpikeStream([own[(own < 30) | (own > 50)] for own in TRAINS], TIMES)
    with pytest.warns(DataWarning, match="pause"):
        model = small(epochs=1).fit(stream, Y)
    assert np.array_equal(np.isnan(estimates := model.predict(stream)), ~stream.recorded)
    unknown = small(epochs=1).fit(stream, np.where(stream.recorded, Y, np.nan))
    assert np.array_equal(unknown.predict(stream), estimates, equal_nan=True)


@pytest.mark.parametrize(("spikes", "samples"), [(1000, 1), (1, 1000)])
def test_two_units_of_time_are_refused(spikes, samples):
    with pytest.raises(InputError, match="share a clock"):
        small().fit(SpikeStream([spikes * own for own in TRAINS], samples * TIMES), Y)


def test_new_streams_are_aligned_by_name_or_refused():
    named = {f"u{n}": own for n, own in enumerate(TRAINS)}
    model = small(epochs=1).fit(SpikeStream(named, TIMES), Y)
    assert np.array_equal(model.predict(SpikeStream(dict(reversed(named.items())), TIMES)), model.predict(X))
    assert model.live().advance(["u3"], [0.1], 0.2) == model.live().advance([3], [0.1], 0.2)
    for stream, cause in [
        (SpikeStream(named, TIMES)[:, 1:], "lacks 'u0'"),
        (X[:, 1:], "11 units"),
        (SpikeStream(TRAINS, TIMES, unit="ms"), "another unit"),
        (SpikePatterns.from_recording(TRAINS, [5.0, 9.0], (0, 1), unit="s"), "same kind"),
    ]:
        with pytest.raises(InputError, match=cause):
            model.predict(stream)
    with pytest.raises(InputError, match="CaputronRegressor"):
        CaputronNetwork().fit(X, Y > 50)


def test_it_works_with_scikit_learns_splitters_and_with_validation():
    assert cross_val_score(small(), X, Y, cv=TimeSeriesSplit(2)).min() > 0.7
    model = small(epochs=2).fit(X[:N], Y[:N], validation=(X[N:], Y[N:]))
    assert model.history_["validation_error"][-1] == pytest.approx(error(model))


@pytest.mark.parametrize("hidden", [None, [], [Dense(32)], [Recurrent(32)]])
def test_trials_with_a_number_for_each(hidden):
    rng = np.random.default_rng(0)
    reaction, follows = rng.uniform(0, 20, 200), np.arange(16) % 2
    times = 20 + reaction[:, None] * follows + rng.normal(0, 1, (200, 16))
    trials = SpikePatterns.from_array(times, duration=50)
    known = np.where(np.arange(150) % 10, reaction[:150], np.nan)
    model = CaputronRegressor(hidden, epochs=15, random_state=0).fit(trials[:150], known)
    assert model.score(trials[150:], reaction[150:]) > 0.85


def test_a_constant_signal_is_its_own_estimate():
    assert small(epochs=1).fit(X, np.full(len(X), 3.0)).predict(X[:5]).tolist() == [3.0] * 5


def test_the_slopes_are_those_of_the_loss(model):
    rng, places = np.random.default_rng(0), model.learner_.rule.objective
    potentials, targets = rng.normal(size=(1, len(places.centres), 60)), np.zeros((1, 2, 60))
    targets[0, :, [10, 55]] = 30, 1

    def of(method, moved):
        return method(model.network_, Record(moved[..., -1], None, potentials=(moved,)), targets)

    nudge = 1e-6 * rng.normal(size=potentials.shape)
    change = of(places.figures, potentials + nudge)["loss"] - of(places.figures, potentials - nudge)["loss"]
    assert 2 * np.vdot(of(places.slopes, potentials), nudge) == pytest.approx(change, rel=1e-5)


def test_brian2_trains_and_follows_alike():
    quick = small(hidden=[Recurrent(6)], epochs=1, batch_size=4, grid=TimeGrid(24, 12.5))
    report = crosscheck(quick, X[:40], Y[:40])
    assert report.agree
    assert report.updates > 1
    fast = report.model.predict(X[:40])
    np.testing.assert_allclose(report.model.set_params(backend="brian2").predict(X[:40]), fast, atol=1e-9)


@pytest.mark.parametrize("first", [1, 1.0, -1])
def test_live_knows_units_whose_names_are_numbers_by_value(first):
    model = small(epochs=1).fit(SpikeStream({first + n: own for n, own in enumerate(TRAINS)}, TIMES), Y)
    found = [model.live().advance([unit], [0.1], 0.2) for unit in (2, 2.0, str(first * 0 + 2), 3)]
    assert found[0] == found[1] == found[2] != found[3]
    with pytest.raises(InputError, match="no unit 40"):
        model.live().advance([40], [0.1], 0.2)


def test_a_signal_that_begins_to_move_late_has_spreads():
    model = small(epochs=1).fit(X, np.where(TIMES > 81, Y, 0))
    assert model.predict(X, return_std=True)[1].min() > 0


def test_real_silence_can_be_declared_and_a_slice_of_a_pause_has_no_estimate(model):
    trains = [own[own % 20 < 8] for own in TRAINS]
    with pytest.raises(InputError, match="span="):
        small().fit(SpikeStream(trains, TIMES), Y)
    assert SpikeStream(trains, TIMES, span=(0, 100)).recorded.all()
    assert np.isnan(model.predict(SpikeStream(trains, TIMES)[200:300])).all()


def test_noise_in_the_signal_does_not_shorten_the_step():
    times, noise = np.arange(60_000.0), np.random.default_rng(0).normal(size=(60_000, 1))
    assert [step_for(times, np.sin(times / 500)[:, None] + size * noise, None) for size in (0, 1)] == [8, 8]


def test_columns_that_are_lost_at_different_times_are_not_dropped_in_silence():
    y = np.where(np.random.default_rng(0).random((len(Y), 10)) < 0.15, np.nan, Y[:, None])
    with pytest.raises(InputError, match="only some columns"):
        small().fit(X, y)


def test_a_signal_with_other_times_than_the_stream_is_refused():
    signal = pytest.importorskip("pynapple").Tsd(TIMES, Y)
    assert small(epochs=1).fit(X, signal).predict(X).shape == Y.shape
    with pytest.raises(InputError, match="other times"):
        small().fit(X[::-1], signal)


def test_muting_silences_some_units_of_a_stretch_and_doubles_as_many(model):
    steps, units = np.divmod(np.arange(192 * 400, dtype=np.int32), 400)
    raster, seeds = Raster(np.array([0, len(steps)]), units, steps, 400), np.arange(2, dtype=np.uint64)
    shown = Cutting(0.15, lambda own, *_: own)(raster, np.zeros(2, np.int64), seeds, model.learner_)
    first, second = (shown.counts(trial, 192).mean(axis=1) for trial in range(2))
    assert [np.mean(first == copies) for copies in range(3)] == pytest.approx([0.15, 0.7, 0.15], abs=0.05)
    assert (first != second).any()


def test_the_default_answers_with_the_mean_of_three_layers_that_learned_apart(monkeypatch):
    members = []
    monkeypatch.setattr(regressor, "joined", lambda own: team.joined(members.extend(own) or own))
    model = CaputronRegressor(epochs=6, random_state=0).fit(X[:N], Y[:N])
    stream = inputs_of(model, X[N:])
    together, *apart = (
        follow(FastEngine(), own.network, stream)
        for own in (model.learner_, *(member.learner for member in members))
    )
    assert model.hidden_ == [Recurrent(384)]
    assert abs(together - np.mean(apart, axis=0)).mean() < 0.2 * min(
        abs(together - own).mean() for own in apart
    )


def test_threads_validation_and_progress_do_not_change_the_default(tmp_path):
    calls, plain = [], CaputronRegressor(epochs=2, random_state=0).fit(X[:N], Y[:N])
    watched = CaputronRegressor(epochs=2, n_jobs=2, random_state=0)
    watched.fit(X[:N], Y[:N], validation=(X[N:], Y[N:]), progress=lambda *both: calls.append(both))
    watched.save(tmp_path / "model.npz")
    estimates = load(tmp_path / "model.npz").predict(X[N:], return_std=True)
    assert np.array_equal(estimates, plain.predict(X[N:], return_std=True))
    assert watched.history_["validation_error"][-1] == pytest.approx(
        abs(estimates[0] - Y[N:]).mean(), rel=0.5
    )
    assert all(done <= total for done, total in calls)
    assert calls[-1][0] == calls[-1][1]


@pytest.mark.parametrize(("period", "muted"), [(20.0, [0, 0.15, 0]), (0.4, [0, 0, 0])])
def test_units_are_muted_only_where_the_signal_seldom_changes(monkeypatch, period, muted):
    recipes, times = [], np.arange(0.02, 100, 0.02)
    monkeypatch.setattr(Course, "train", lambda _, member, *rest: recipes.append(member.recipe))
    monkeypatch.setattr(CaputronRegressor, "_review", lambda *_: None)
    CaputronRegressor(random_state=0).fit(SpikeStream(TRAINS, times), np.sin(2 * np.pi * times / period))
    assert [own.muted for own in recipes[:3]] == muted


def test_an_interruption_ends_every_thread():
    calls = []

    def interrupt_once(done, total):
        calls.append(done)
        if len(calls) == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        CaputronRegressor(epochs=50, n_jobs=2).fit(X[:N], Y[:N], progress=interrupt_once)
    assert len(calls) == 5

import json
import threading
import time
import warnings
from functools import partial

import joblib
import numpy as np
import pytest
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from brian_caputron import CaputronClassifier, CaputronNetwork, SpikePatterns, decode
from brian_caputron.decoding import counts, linear
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.plots import decoding_figure
from tests.decoding.recordings import planted

pytestmark = pytest.mark.filterwarnings("error::brian_caputron.errors.CaputronWarning")

X, Y = planted()


def in_bins(patterns):
    return np.array([np.histogram2d(*sample, (8, 5), [(0, 8), (0, 500)])[0].ravel() for sample in patterns])


BINNED = make_pipeline(FunctionTransformer(in_bins), RidgeClassifier(100))


@pytest.fixture
def quick(monkeypatch):
    """``decode`` with a model that guesses, and rivals that choose nothing."""
    monkeypatch.setattr(counts, "_inner_folds", lambda *arguments: [])

    def run(patterns=X, y=Y, groups=None, **options):
        return decode(patterns, y, groups, 0, **{"model": DummyClassifier(), "permutations": 99, **options})

    return run


@pytest.mark.slow
def test_a_timing_code_from_end_to_end():
    steps = []
    report = decode(X, Y, random_state=0, cv=2, progress=lambda *step: steps.append(step))
    assert report.accuracy > 0.9
    assert report.count_accuracy < 0.7
    assert (report.chance, report.p_value) == (0.5, 0.001)
    assert report.window_accuracy > 0.9
    assert "no evidence that timing adds" in json.loads(json.dumps(report.to_dict()))["summary"]
    assert (steps[0][0], steps[-1][0]) == (0, steps[-1][1])
    assert decode(X, Y, random_state=0, cv=2, n_jobs=2).to_dict() == report.to_dict()


def test_planted_units_and_times_are_found(quick):
    report = quick(model=BINNED)
    assert report.accuracy == np.mean(report.predicted == Y) > 0.7
    assert set(np.argsort(-report.importance)[:2]) == {2, 5}
    assert report.importance[7] == 0
    assert report.time_course[report.times <= 200].max() < 0.7
    assert report.time_course[report.times >= 250].min() > 0.85
    summary = report.to_dict()["summary"]
    assert "are u2 and u5" in summary or "are u5 and u2" in summary
    assert "with the spikes up to 210 ms" in summary or "up to 230 ms" in summary
    assert "A linear stand-in gets" in summary
    assert "from -100 to 400 ms" in summary
    assert "No spike came from unit u7" in summary


def test_a_large_set_is_sampled_for_the_linear_decoder(quick, monkeypatch):
    monkeypatch.setattr(linear, "MOST_TRIALS", 40)
    report = quick(model=BINNED)
    assert set(np.argsort(-report.importance)[:2]) == {2, 5}
    assert "on 40 of the trials" in report.to_dict()["summary"]


def test_the_count_decoder_finds_a_code_that_is_not_linear():
    rng = np.random.default_rng(0)
    high = rng.integers(2, size=(80, 2))
    patterns = SpikePatterns.from_counts(rng.poisson(5 + 25 * high)[:, :, None])
    report = decode(patterns, high[:, 0] ^ high[:, 1], random_state=0, model=DummyClassifier(), cv=2)
    assert report.count_accuracy > 0.9


def test_chance_is_the_largest_class(quick):
    kept = np.flatnonzero((Y == "left") | (np.arange(len(Y)) < 20))
    report = quick(X[kept], Y[kept])
    assert (report.accuracy, report.chance, report.balanced_accuracy) == (0.75, 0.75, 0.5)
    assert report.p_value == 1


@pytest.mark.parametrize("cv", [None, GroupKFold(3)])
def test_groups_stay_whole(quick, cv):
    groups = np.array(list("abcdef")).repeat(10)
    report = quick(groups=groups, cv=cv)
    assert report.tested.tolist() == list(range(60))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in report.folds)


def test_one_given_split_tests_only_its_trials(quick):
    report = quick(cv=[(np.arange(40), np.arange(59, 39, -1))], model=BINNED)
    assert report.accuracy == np.mean(report.predicted == Y[40:]) > 0.6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": Y[1:]}, "60 samples but y has 59"),
        ({"y": [None, *Y[1:]]}, "label of sample 0"),
        ({"y": [*Y[1:], " "]}, "Trial 59 has no label"),
        ({"y": ["rare", *Y[1:]]}, "'rare' has only one trial"),
        ({"y": ["rare"] * 3 + [*Y[3:]], "cv": 4}, "'rare' has only 3 trials, too few for 4 folds"),
        ({"groups": Y}, "only one group"),
        ({"groups": [1] * 60}, "one group"),
        ({"groups": [1, 2]}, "each of 60 trials"),
        ({"groups": [np.nan, *range(59)]}, "Trial 0 has no group"),
        ({"groups": np.arange(60) % 3, "cv": [(range(30), range(30, 60))]}, "same group"),
        ({"cv": ShuffleSplit(2), "repeats": 2}, "repeats=2 needs cv to be a number"),
        ({"conditions": [1, 2]}, "one condition for each of 60 trials"),
        ({"patterns": X[np.arange(60) % 30], "groups": np.arange(60) // 10}, "Trial 30 is a copy of trial 0"),
        ({"patterns": X[np.arange(60) % 2]}, "only one group of copies"),
        ({"cv": [(np.arange(0, 60, 2), [1])]}, "none to train on"),
        ({"cv": "five"}, "cv must be"),
        ({"patterns": SpikePatterns.from_events([([], [])] * 60)}, "no spikes"),
        ({"patterns": X.counts()}, "from_counts"),
        ({"model": "network"}, "must be a classifier"),
    ],
)
def test_errors_name_the_cause(quick, arguments, message):
    with pytest.raises((InputError, InputTypeError), match=message):
        quick(**arguments)


def test_a_small_class_gets_fewer_folds(quick):
    assert len(quick(y=["rare"] * 2 + [*Y[2:]]).folds) == 2


def test_a_stray_spike_is_named_once_by_its_own_trial(quick):
    events = [*X[:59], ([*X[59][0], 0], [*X[59][1], 1e6])]
    with warnings.catch_warnings(record=True, action="always") as caught:
        report = quick(SpikePatterns.from_events(events), model=CaputronClassifier(epochs=1))
    assert ["Sample 59" in str(own.message) for own in caught] == [True]
    assert report.times[-1] < 500


def test_a_model_that_guesses_finds_nothing_whatever_the_stand_in_does(quick):
    report = quick()
    assert (report.p_value, report.stand_in_agrees) == (1, False)
    assert report.time_course[-1] > 0.9
    assert "u2" not in str(report)
    assert not any("stand-in" in ax.get_title() for ax in decoding_figure(report).axes)
    assert "unlike the model" in decoding_figure(report, ["time"]).axes[0].get_title()


def test_the_p_value_is_that_of_the_given_folds(quick):
    y = np.r_[Y[:30], np.random.default_rng(0).permutation(Y[30:])]
    assert quick(y=y, model=BINNED, cv=[(np.arange(30), np.arange(30, 60))]).p_value > 0.05


def test_repeated_folds_are_averaged_and_are_no_new_evidence(quick):
    splitter = RepeatedStratifiedKFold(n_splits=3, n_repeats=3, random_state=0)
    once, thrice = quick(model=BINNED, cv=3), quick(model=BINNED, cv=3, repeats=3)
    assert thrice.accuracy == pytest.approx(cross_val_score(BINNED, X, Y, cv=splitter).mean())
    assert thrice.predicted.tolist() == once.predicted.tolist()
    assert np.ptp(thrice.interval) > 0.8 * np.ptp(once.interval)


def test_a_moving_window_shows_information_fade_and_change(quick):
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    rates = np.full((60, 6, 32), 0.3)
    rates[y == 0, :3, 4:12] = rates[y == 1, :3, 20:28] = 2
    report = quick(SpikePatterns.from_counts(rng.poisson(rates), dt=10), y)
    assert min(report.moving_course[[9, 25]]) > 0.9 > 0.7 > max(report.moving_course[[2, 17, 31]])
    assert report.time_course[17] > 0.9
    assert report.generalisation[9, 11] > 0.9 > 0.1 > report.generalisation[9, 25]
    np.testing.assert_allclose(report.generalisation.diagonal(), report.moving_course)
    assert report.unit_curve[-1] > report.unit_curve[0] + 0.1


def test_a_code_that_flips_with_the_condition_does_not_generalise(quick):
    rng, y, place = np.random.default_rng(0), np.arange(72) % 2, np.arange(72) // 2 % 3
    rates = np.where((np.arange(6) % 2 == (y ^ (place == 2))[:, None]), 9, 2)
    patterns = SpikePatterns.from_counts(rng.poisson(rates)[:, :, None])
    report = quick(patterns, y, conditions=np.array(["up", "mid", "down"])[place])
    assert report.conditions.tolist() == ["down", "mid", "up"]
    np.testing.assert_allclose(report.across_conditions, [[1, 0, 0], [0, 1, 1], [0, 1, 1]], atol=0.1)
    apart = quick(patterns, y, groups=place, conditions=place).to_dict()
    assert json.loads(json.dumps(apart, allow_nan=False))["across_conditions"][0][0] is None


def test_the_frame_holds_each_curve_with_its_interval(quick):
    report = quick(model=BINNED, conditions=np.arange(60) // 30)
    rows = dict(list(report.to_frame().groupby("measure")))
    assert tuple(rows["accuracy"][["low", "high"]].iloc[0]) == report.interval
    assert rows["moving_course"].set_index("time").value.to_dict() == dict(
        zip(report.times, report.moving_course, strict=True)
    )
    assert set(rows["importance"].query("low > 0.05").unit) == {"u2", "u5"}
    assert rows["generalisation"].pivot(index="time", columns="test_time", values="value").to_numpy() == (
        pytest.approx(report.generalisation)
    )


def test_no_time_cuts_a_bin(quick):
    assert quick(SpikePatterns.from_counts(X.counts().reshape(60, 2, 4), 200, start=-300)).times.tolist() == [
        -100,
        100,
        300,
        500,
    ]


def test_the_rival_finds_the_window_and_the_unit_of_a_rate_code():
    rng, y = np.random.default_rng(0), np.arange(160) % 2
    rates = np.full((160, 30, 50), 0.3)
    rates[y == 1, 4, 20:25] = 1.6
    report = decode(
        SpikePatterns.from_counts(rng.poisson(rates), 10, start=-100),
        y,
        None,
        0,
        model=DummyClassifier(),
        cv=2,
    )
    np.testing.assert_allclose(report.windows, [(100, 150)] * 2, atol=20)
    assert report.window_accuracy > 0.88 > report.count_accuracy


def test_timing_is_credited_where_no_window_would_do():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    rates = np.where((np.arange(40) + y[:, None, None]) % 2, 1.3, 0.7) * np.ones((4, 1))
    flat = FunctionTransformer(lambda X: [np.bincount(times.astype(int), minlength=40) for _, times in X])
    model = make_pipeline(flat, RidgeClassifier(100))
    report = decode(SpikePatterns.from_counts(rng.poisson(rates)), y, random_state=0, model=model, cv=3)
    assert "the timing of the spikes adds" in report.to_dict()["summary"]


@pytest.mark.parametrize("is_routed", [False, True])
def test_groups_reach_a_model_that_splits_by_them(quick, is_routed):
    model = GridSearchCV(BINNED, {"ridgeclassifier__alpha": [100]}, cv=GroupKFold(2))
    with config_context(enable_metadata_routing=is_routed):
        assert quick(groups=np.arange(60) // 10, model=model, cv=2).accuracy > 0.7


def test_a_failure_stops_the_fits_in_other_threads(quick):
    begun, stopped = threading.Event(), threading.Event()

    class Endless(DummyClassifier):
        def fit(self, X, y, progress):
            if len(X) == 30:
                begun.wait(30)
                raise KeyboardInterrupt
            begun.set()
            with pytest.raises(InterruptedError):
                [(progress(0, 1), time.sleep(0.01)) for _ in range(3000)]
            stopped.set()
            return super().fit(X, y)

    with pytest.raises(KeyboardInterrupt):
        quick(model=Endless(), cv=[(range(30), range(30, 60)), (range(20), range(20, 30))], n_jobs=2)
    assert stopped.wait(30)


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_report():
    distributed = pytest.importorskip("distributed")
    call = partial(decode, X, Y, random_state=0, cv=2, model=CaputronNetwork([], epochs=5))
    here = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **here) as cluster,
        cluster.get_client() as client,
    ):
        with joblib.parallel_config(backend="dask"):
            report = call()
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert report.to_dict() == call().to_dict()


def test_the_figure_shows_names_as_text_and_times_from_the_event(quick):
    names = [f"${number}^" for number in range(8)]
    report = quick(X.replace(names=names), model=BINNED, conditions=np.repeat(["$a^", "_b"], 30))
    figure = decoding_figure(report)
    figure.draw_without_rendering()
    assert {ax.get_title() for ax in figure.axes[:2]} == {r"Unit \$2^", r"Unit \$5^"}
    assert figure.axes[0].get_xlim() == (-100, 400)
    curves = [line.get_ydata() for line in figure.axes[3].lines[:2]]
    assert np.mean(curves) == pytest.approx(2 * X.counts()[:, [2, 5]].mean(), rel=0.1)  # in Hz
    assert sum("linear stand-in" in ax.get_title() for ax in figure.axes) == 5
    with pytest.raises(InputError, match="panels must be among"):
        decoding_figure(report, ["raster"])

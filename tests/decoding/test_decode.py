import json
import warnings

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GroupKFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from brian_caputron import CaputronClassifier, SpikePatterns, decode
from brian_caputron.decoding import counts, linear
from brian_caputron.errors import DataWarning, InputError, InputTypeError
from brian_caputron.plots import decoding_figure
from tests.decoding.recordings import planted

pytestmark = pytest.mark.filterwarnings("error::brian_caputron.errors.CaputronWarning")

X, Y = planted()


def in_bins(patterns):
    return np.array([np.histogram2d(*sample, (8, 5), [(0, 8), (0, 500)])[0].ravel() for sample in patterns])


BINNED = make_pipeline(FunctionTransformer(in_bins), RidgeClassifier(100))


@pytest.fixture
def quick(monkeypatch):
    """``decode`` with a model that guesses and a count decoder that is not tuned."""
    first = counts._decoders(0)[:1]
    monkeypatch.setattr(counts, "_decoders", lambda trials: first)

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
    assert "the timing of the spikes adds" in json.loads(json.dumps(report.to_dict()))["summary"]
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
    assert "with the spikes up to 212.5 ms" in summary or "up to 228.1 ms" in summary
    assert "from -100 to 400 ms" in summary
    assert "No spike came from unit u7" in summary


def test_a_large_set_is_sampled_for_the_linear_decoder(quick, monkeypatch):
    monkeypatch.setattr(linear, "MOST_TRIALS", 40)
    report = quick()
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
    assert report.p_value == 0.01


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
        ({"cv": ShuffleSplit(20, random_state=0)}, "tested twice"),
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
    with pytest.warns(DataWarning, match="'rare' has only 2 trials.*2 are used"):
        assert len(quick(y=["rare"] * 2 + [*Y[2:]]).folds) == 2


def test_a_stray_spike_is_named_once_by_its_own_trial(quick):
    events = [*X[:59], ([*X[59][0], 0], [*X[59][1], 1e6])]
    with warnings.catch_warnings(record=True, action="always") as caught:
        report = quick(SpikePatterns.from_events(events), model=CaputronClassifier(epochs=1))
    assert ["Sample 59" in str(own.message) for own in caught] == [True]
    assert report.times[-1] < 500


def test_the_figure_shows_names_as_text_and_times_from_the_event(quick):
    names = [f"${number}^" for number in range(8)]
    figure = decoding_figure(quick(SpikePatterns.from_events(X, duration=500, names=names, start=-100)))
    figure.draw_without_rendering()
    assert {ax.get_title() for ax in figure.axes[:2]} == {r"Unit \$2^", r"Unit \$5^"}
    assert figure.axes[0].get_xlim() == (-100, 400)
    curves = [line.get_ydata() for line in figure.axes[3].lines[:2]]
    assert np.mean(curves) == pytest.approx(2 * X.counts()[:, [2, 5]].mean(), rel=0.1)  # in Hz

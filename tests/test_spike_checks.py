import neo
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from brian_caputron import (
    CaputronClassifier,
    CaputronCounter,
    CaputronNetwork,
    CumulantPerceptron,
    Kernel,
    SpikePatterns,
    load,
)
from brian_caputron.core.patterns import covered_duration
from brian_caputron.errors import DataWarning, InputError
from brian_caputron.fitting.spike_checks import check_new, check_training

pytestmark = pytest.mark.filterwarnings("error::brian_caputron.errors.CaputronWarning")

RNG = np.random.default_rng(0)
Y = np.arange(60) % 2
TIMES = RNG.normal((RNG.uniform(50, 450, 30) + RNG.normal(0, 8, (2, 30)))[Y], 2)
CLEAN = SpikePatterns.from_array(TIMES)
CLOCK = 2000 * np.arange(60)[:, None]


def changed(where, value):
    times = TIMES.copy()
    times[where] = value
    return times


@pytest.mark.parametrize("late", [1500, 500_000])
def test_a_stray_spike_sets_no_time_scale(late):
    patterns = SpikePatterns.from_array(changed((0, 0), late))
    assert covered_duration(patterns) == covered_duration(patterns[1:]) == TIMES[1:].max()
    assert covered_duration(SpikePatterns.from_array(TIMES, duration=2000)) == 2000
    with pytest.warns(DataWarning, match="1 of 1800 spikes lie past"):
        model = CaputronClassifier(random_state=0).fit(patterns, Y)
    assert model.score(CLEAN, Y) > 0.95


@pytest.mark.parametrize(
    ("times", "duration", "message"),
    [
        (TIMES + CLOCK, None, "clock"),
        (TIMES + CLOCK / 10, None, "clock"),
        (RNG.permutation(TIMES + CLOCK), None, "clock"),
        (TIMES + 5000, None, "No spike comes before"),
        (TIMES / 1000, 500, "seconds"),
        (changed(np.s_[::2, 0], 99_999), None, "stand for no spike"),
        (changed(3, np.nan), None, "1 of 60 samples hold no spike.*sample 3"),
    ],
)
def test_doubtful_training_samples(times, duration, message):
    with pytest.warns(DataWarning, match=message):
        check_training(SpikePatterns.from_array(times, duration))


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (SpikePatterns.from_array(TIMES[:1] / 1000), "in seconds"),
        (SpikePatterns.from_array(TIMES * 1000), "finer unit"),
        (SpikePatterns.from_array(TIMES + CLOCK), "clock"),
        (SpikePatterns.from_array(changed(3, np.nan)), "sample 3.*guess"),
        (SpikePatterns.from_events(CLEAN, start=-100), "start at -100"),
        (SpikePatterns.from_array(changed(TIMES > 200, np.nan)), "rest counts as silence"),
    ],
)
def test_new_samples_of_another_kind(patterns, message):
    with pytest.warns(DataWarning, match=message):
        check_new(patterns, check_training(CLEAN))


def test_units_go_by_their_names():
    def named(*names):
        return SpikePatterns.from_trains([{name: [1, ord(name)] for name in names}])

    profile = check_training(named("a", "b", "z"))
    arranged = check_new(named("z", "a", "b"), profile)
    assert (arranged.names, arranged.indices.tolist()) == (("a", "b", "z"), [0, 1, 2, 0, 1, 2])
    with pytest.raises(InputError, match="lacks 'a' and adds 'c'"):
        check_new(named("b", "c", "z"), profile)
    with pytest.warns(DataWarning, match="by position"):
        check_new(named("a", "c", "z"), profile)


ESTIMATORS = [
    CaputronClassifier(epochs=10, random_state=0),
    CaputronNetwork(hidden=[], epochs=3, random_state=0),
    CaputronCounter(epochs=1, kernel=Kernel.normalized(20, 5), random_state=0),
    CumulantPerceptron(orders=(1,), dt=10, max_iter=5, random_state=0),
]


@pytest.mark.slow
@pytest.mark.parametrize("model", ESTIMATORS, ids=lambda model: type(model).__name__)
@pytest.mark.filterwarnings("ignore::brian_caputron.errors.TrainingWarning")
def test_every_estimator_remembers_its_units_when_saved(model, tmp_path):
    table = pd.DataFrame(TIMES).add_prefix("unit ")
    patterns = SpikePatterns.from_array(table)
    clone(model).fit(patterns, Y).save(tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    answer = getattr(loaded, "decision_function", loaded.predict)
    assert (answer(SpikePatterns.from_array(table.iloc[:, ::-1])) == answer(patterns)).all()
    with pytest.warns(DataWarning, match="in seconds"):
        answer(SpikePatterns.from_array(TIMES / 1000, duration=500))
    with pytest.raises((TypeError, ValueError), match="SpikePatterns"):
        clone(model).fit([neo.SpikeTrain(row, 600, "ms") for row in TIMES], Y)


def test_encoded_spikes_keep_their_names_and_start():
    patterns = SpikePatterns.from_events(CLEAN, names=range(100, 130), start=-100)
    model = CaputronClassifier(random_state=0).fit(patterns, Y)
    assert model.encode(patterns).names == patterns.names
    assert model.score(model.encode(patterns), Y) > 0.95


@pytest.mark.parametrize("means", [(0.2, 1), (1, 2), (2.5, 20), (6, 8), (0, 20)])
@pytest.mark.parametrize("samples", [20, 200])
def test_a_sparse_neuron_draws_no_warning(means, samples):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        trains = [[rng.uniform(0, 500, rng.poisson(means[n % 2]))] for n in range(samples + 20)]
        patterns = SpikePatterns.from_trains(trains)
        assert covered_duration(patterns) == patterns.duration
        profile = check_training(patterns[:samples])
        for new in (patterns[samples:], patterns[-1:]):
            check_new(new, profile)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["it_cortex", "auditory_cortex", "touch", "spoken_digits", "yin_yang"])
def test_real_recordings_draw_no_warning(name, published_data, monkeypatch):
    monkeypatch.syspath_prepend("experiments")
    from spike_sets import patterns

    X, _, folds = patterns(name)
    assert covered_duration(X) == X.times.max()
    for train, test in folds:
        profile = check_training(X[train])
        for rows in (test, *test[:, None]):
            check_new(X[rows], profile)

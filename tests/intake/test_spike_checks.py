import dataclasses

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
    TimeGrid,
    load,
)
from brian_caputron.archive.version_2 import completed
from brian_caputron.errors import DataWarning, InputError
from brian_caputron.intake.spike_checks import SpikeProfile, check_new, check_training
from brian_caputron.spikes.patterns import rasterize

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


def profile_of(patterns):
    return check_training(patterns)[1]


def same(patterns, others):
    return (patterns.start, patterns.indices.tolist(), patterns.times.round(6).tolist()) == (
        others.start,
        others.indices.tolist(),
        others.times.round(6).tolist(),
    )


def cut(start, stop):
    trains = np.random.default_rng(1).uniform(0, 45_000, (5, 2000))
    return SpikePatterns.from_recording(trains, 1000 + CLOCK[:20], (start, stop))


@pytest.mark.parametrize("late", [1500, 500_000])
def test_a_stray_spike_sets_no_time_scale(late):
    patterns = SpikePatterns.from_array(changed((0, 0), late))
    with pytest.warns(DataWarning, match="Sample 0 has spikes until"):
        trained = check_training(patterns)[0]
    assert trained.duration == check_training(patterns[1:])[0].duration == TIMES[1:].max()
    assert len(trained.times) == TIMES.size - 1
    assert check_training(SpikePatterns.from_array(TIMES, duration=2000))[0].duration == 2000


def test_late_spikes_in_several_samples_may_mark_a_class():
    times = changed(np.s_[:3, :5], TIMES[:3, :5] + 1500)
    with pytest.raises(InputError, match=r"3 of 60 samples .* Give the duration"):
        check_training(SpikePatterns.from_array(times))
    assert len(check_training(SpikePatterns.from_array(times, 2000))[0].times) == times.size


@pytest.mark.parametrize(
    ("times", "duration", "message"),
    [
        (TIMES + CLOCK, None, "follow one another"),
        (TIMES + CLOCK, 120_000, "follow one another"),
        (TIMES + CLOCK / 10, None, "follow one another"),
        (RNG.permutation(TIMES + CLOCK), None, "follow one another"),
        (TIMES + RNG.uniform(0, 5000, (60, 1)), None, "begin anywhere"),
        (TIMES + 5000, None, "No spike comes before"),
        (TIMES / 1000, 500, "seconds"),
        (changed(np.s_[50:], TIMES[50:] / 1000), None, "sample 50 .* seconds"),
        (TIMES, 0.5, "past the duration"),
    ],
)
def test_training_times_in_another_unit_or_on_another_clock(times, duration, message):
    with pytest.raises(InputError, match=message):
        check_training(SpikePatterns.from_array(times, duration))


def test_bursts_whose_time_tells_the_class_are_on_no_clock():
    patterns = SpikePatterns.from_array(TIMES / 10 + 400 * Y[:, None])
    assert same(check_training(patterns)[0], patterns)
    volleys = SpikePatterns.from_array(TIMES / 500 + RNG.permutation(CLOCK) / 200, duration=600)
    assert same(check_training(volleys)[0], volleys)


def test_a_silent_sample_among_busy_ones_is_named():
    patterns = SpikePatterns.from_array(changed(3, np.nan))
    for check in (check_training, lambda patterns: check_new(patterns, profile_of(CLEAN))):
        with pytest.warns(DataWarning, match="1 of 60 samples hold no spike.*sample 3"):
            check(patterns)


def test_unequal_trials_are_seen_in_the_time_that_they_share():
    counts = [RNG.poisson(0.5, (4, 30 + 20 * label)) for label in Y]
    patterns = SpikePatterns.from_counts(counts, 10)
    with pytest.warns(DataWarning, match="first 300 ms"):
        trained, profile = check_training(patterns)
    for seen in (trained, check_new(patterns, profile)):
        assert (seen.counts() == [own[:, :30].sum(axis=1) for own in counts]).all()
        assert (seen.lengths == 300).all()
    assert len(check_new(patterns.crop(0, 280), profile)) == 60  # as in a fold with the shortest trial
    assert same(check_training(patterns, are_trials=False)[0], patterns)


def test_an_aborted_trial_does_not_cut_all_others():
    counts = [RNG.poisson(0.5, (4, 2 if trial == 7 else 50)) for trial in range(20)]
    patterns = SpikePatterns.from_counts(counts, 10)
    with pytest.raises(InputError, match=r"trial 7 has a length of 20 ms.*lengths >= 500"):
        check_training(patterns)
    assert check_training(patterns[patterns.lengths >= 500])[0].duration == 500


def test_a_grid_may_trim_only_a_thin_tail():
    with pytest.warns(DataWarning, match="past the grid"):
        check_training(CLEAN, grid=TimeGrid(int(TIMES.max()), 1))
    with pytest.raises(InputError, match=r"past the grid.*crop\(0, 300\)"):
        check_training(CLEAN, grid=TimeGrid(300, 1))


@pytest.mark.parametrize("window", [(-100, 500), (-350, 500), (-100, 1500), (-350, 900)])
def test_a_wider_window_is_cut_to_that_of_training(window):
    assert same(check_new(cut(*window), profile_of(cut(-100, 500))), cut(-100, 500))


@pytest.mark.parametrize(("window", "message"), [((0, 600), "start at 0 ms"), ((-100, 490), "ends at 490")])
def test_a_narrower_window_is_refused(window, message):
    with pytest.raises(InputError, match=message):
        check_new(cut(*window), profile_of(cut(-100, 500)))


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (SpikePatterns.from_array(TIMES[:1] / 1000), "in seconds"),
        (SpikePatterns.from_array(TIMES / 1000, 500), "in seconds"),
        (SpikePatterns.from_array(TIMES * 1000), "finer unit"),
        (SpikePatterns.from_array(TIMES + CLOCK), "clock"),
        (SpikePatterns.from_array(changed(7, TIMES[7] + 2000)), "clock"),
        (SpikePatterns.from_array(changed(7, TIMES[7] / 1000)), "sample 7 .* seconds"),
        (SpikePatterns.from_array(changed(TIMES > 200, np.nan)), "give the duration"),
        (SpikePatterns.from_counts(np.ones((2, 30, 5)), 100), "bins of 100 ms"),
    ],
)
def test_new_samples_of_another_kind(patterns, message):
    with pytest.raises(InputError, match=message):
        check_new(patterns, profile_of(CLEAN))


def test_new_spikes_are_put_in_the_bins_of_training():
    fine = RNG.poisson(0.3, (10, 3, 40))
    coarse = SpikePatterns.from_counts(fine.reshape(10, 3, 8, 5).sum(axis=3), 50)
    binned = check_new(SpikePatterns.from_counts(fine, 10), profile_of(coarse))
    assert (binned.times == coarse.times).all()
    assert (binned.crop(100, 150).counts() == fine[:, :, 10:15].sum(axis=2)).all()
    for dt, start, message in [(100, 0, "bins of 100"), (20, 0, "bins of 20"), (50, -20, "no edge at 0")]:
        with pytest.raises(InputError, match=message):
            check_new(SpikePatterns.from_counts(fine, dt, start=start), profile_of(coarse))


def test_units_go_by_their_names():
    def named(*names):
        return SpikePatterns.from_trains([{name: [1, ord(name)] for name in names}])

    profile = profile_of(named("a", "b", "z"))
    for names in ("zab", "zcab"):
        arranged = check_new(named(*names), profile)
        assert (arranged.names, arranged.indices.tolist()) == (("a", "b", "z"), [0, 1, 2, 0, 1, 2])
    for names in ("bcz", "cbz", "cde"):
        with pytest.raises(InputError, match="lacks 'a'"):
            check_new(named(*names), profile)


def test_a_model_of_version_2_reads_to_the_end_of_a_short_grid():
    old = {
        key: getattr(profile_of(CLEAN), key)
        for key in ("names", "start", "earliest_end", "paces", "may_be_silent")
    }
    grid = TimeGrid(100, 1)
    profile = SpikeProfile(**completed({"spikes": old, "settings": {"grid": grid}})["spikes"])
    assert len(rasterize(check_new(CLEAN, profile), grid).steps) == np.sum(TIMES < 99.999) > 0
    assert check_new(SpikePatterns.from_counts(np.ones((1, 30, 10)), 50), profile).duration == 100


@pytest.mark.parametrize(
    "change",
    [
        {"start": None},
        {"length": 0},
        {"earliest_end": "5"},
        {"paces": (None, 9)},
        {"names": (1,)},
        {"recording": 1},
    ],
)
def test_a_damaged_profile_is_refused(change):
    with pytest.raises(InputError, match="no account of training spikes"):
        dataclasses.replace(profile_of(CLEAN), **change)


def test_the_units_of_another_recording_are_other_cells():
    profile = profile_of(CLEAN.replace(recording="Monday"))
    with pytest.raises(InputError, match=r"another session.*replace\(recording=None\)"):
        check_new(CLEAN.replace(recording="Friday"), profile)
    assert same(check_new(CLEAN, profile), check_new(CLEAN.replace(recording="Monday"), profile))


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
    with pytest.raises(InputError, match="in seconds"):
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
        trained, profile = check_training(patterns[:samples])
        assert trained.duration == patterns.duration
        for new in (patterns[samples:], patterns[-1:]):
            check_new(new, profile)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["it_cortex", "auditory_cortex", "touch", "spoken_digits", "yin_yang"])
def test_real_recordings_draw_no_warning(name, published_data, monkeypatch):
    monkeypatch.syspath_prepend("experiments")
    from spike_sets import patterns

    X, _, folds = patterns(name)
    assert same(check_training(X)[0], X)
    for train, test in folds:
        profile = profile_of(X[train])
        for rows in (test, *test[:, None]):
            check_new(X[rows], profile)

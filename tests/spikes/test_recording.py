import brian2 as b2
import neo
import numpy as np
import pandas as pd
import pytest
import quantities as pq

from brian_caputron import SpikePatterns
from brian_caputron.errors import DataWarning, InputError

pytestmark = pytest.mark.filterwarnings("error::brian_caputron.errors.CaputronWarning")

RNG = np.random.default_rng(0)
TRAINS = {name: np.sort(RNG.uniform(0, 60, size)) for name, size in [("b", 600), ("a", 300), ("mute", 0)]}
ONSETS = np.r_[30.2, np.arange(1.0, 59), 30.2]  # out of order, overlapping and repeated
WINDOW = (-0.1, 0.5)


def listed(patterns):
    return [list(zip(t.round(5).tolist(), i.tolist(), strict=True)) for i, t in patterns]


def cut(trains=TRAINS, onsets=ONSETS, window=WINDOW, unit="s"):
    return SpikePatterns.from_recording(trains, onsets, window, unit)


def as_neo(t_stop=60):
    return [neo.SpikeTrain(t[t < t_stop], t_stop, "s", name=name) for name, t in TRAINS.items()]


def test_cuts_as_a_plain_loop_does():
    expected = [
        sorted(
            (round(1000 * (time - onset + 0.1), 5), unit)
            for unit, train in enumerate(TRAINS.values())
            for time in train.tolist()
            if -0.1 <= time - onset < 0.5
        )
        for onset in ONSETS.tolist()
    ]
    patterns = cut()
    assert listed(patterns) == expected
    for own in (patterns, patterns[::2]):
        assert (own.names, own.start, own.duration) == (("b", "a", "mute"), -100, 600)


def test_every_container_gives_the_same_trials():
    expected, trains = listed(cut()), list(TRAINS.values())
    segment, block = neo.Segment(), neo.Block()
    segment.spiketrains.extend(as_neo())
    block.segments.append(segment)
    padded = np.array([np.r_[train, np.full(600 - len(train), np.nan)] for train in trains])
    columns = [train[::-1, None] for train in trains]
    for form in (trains, padded, columns, pd.Series(TRAINS), as_neo(), segment, block):
        assert listed(cut(form)) == expected
    assert (cut(block).names, cut(trains).names) == (("b", "a", "mute"), None)
    assert listed(cut(segment, neo.Event(ONSETS * pq.s), (-100, 500), None)) == expected
    assert listed(cut([t * b2.second for t in trains], ONSETS * 1000, (-0.1 * pq.s, 500), "ms")) == expected
    for one in (trains[0], as_neo()[0], tuple(trains[0]), pd.Series(trains[0]), trains[0][:, None]):
        assert listed(cut(one)) == listed(cut(trains[:1]))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning:pynapple")
def test_pynapple_is_in_seconds_and_states_when_it_recorded():
    nap = pytest.importorskip("pynapple")
    group = nap.TsGroup({7: nap.Ts(TRAINS["b"]), 9: nap.Tsd(TRAINS["a"], np.ones(300))})
    onsets = np.unique(ONSETS)
    patterns = cut(group, nap.Ts(onsets), (-100, 500), None)
    assert (listed(patterns), patterns.names) == (listed(cut(onsets=onsets)), ("7", "9"))
    trials = nap.IntervalSet([1, 5], [1.5, 5.5])
    expected = listed(cut(onsets=[1, 5], window=(0, 0.5)))
    assert listed(cut(group, trials, (0, 0.5))) == expected
    assert listed(SpikePatterns.from_trains([group.restrict(trial) for trial in trials])) == expected
    with pytest.raises(InputError, match="1 of 3 trials reach outside"):
        cut(group.restrict(trials), [1, 3, 5], (0, 0.5))
    with_gap = group.restrict(group.time_support.set_diff(nap.IntervalSet(3.2, 3.3)))
    assert listed(cut(with_gap, [1, 5], (0, 0.5))) == expected
    with pytest.raises(InputError, match="1 of 3 trials reach outside"):
        cut(with_gap, [1, 3, 5], (0, 0.5))
    unequal = SpikePatterns.from_trains([group.restrict(nap.IntervalSet(n, 1.5 * n)) for n in (1, 2)])
    assert unequal.lengths.tolist() == [500, 1000]
    with pytest.raises(InputError, match="not recorded from 1500 to 5000"):
        SpikePatterns.from_trains([group.restrict(trials)])


def test_a_spike_on_an_edge_belongs_to_one_window():
    ticks = np.arange(1, 3000) / 10
    assert (cut([ticks], ticks[5:-5], (-0.1, 0.2)).counts() == 3).all()


def test_a_sparse_unit_may_fall_silent_before_the_last_trial():
    assert cut([[3.2, 20.1, 41.3]]).counts().sum() == 3


IN_MS = {name: 1000 * train for name, train in TRAINS.items()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"onsets": ONSETS * 1000}, "60 of 60 trials reach outside.*milliseconds"),
        ({"trains": as_neo(50)}, "9 of 60 trials reach outside.*0 to 50 s"),
        ({"trains": as_neo(58.2)}, "1 of 60 trials reach outside.*trial 58.*unit b"),
        ({"onsets": [1, 2, 70]}, "1 of 3 trials reach outside.*trial 2"),
        ({"window": (0, 5)}, "trials reach outside"),
        ({"trains": [own[abs(own - 40) > 8] for own in TRAINS.values()]}, "pause.*trial 33"),
        ({"trains": IN_MS}, "very start.*milliseconds"),
        ({"trains": as_neo(), "window": (0, 500), "unit": None}, "very start.*milliseconds"),
        ({"trains": {**TRAINS, "a": IN_MS["a"]}}, "unit b end.*milliseconds"),
        ({"unit": None}, "0.6 ms.*unit='s'"),
        ({"trains": IN_MS, "onsets": ONSETS * 1000, "unit": "ms"}, "0.6 ms"),
        ({"trains": [np.r_[TRAINS["a"], np.zeros(9)]]}, "zeros pad"),
        ({"window": (-100, 500)}, "600 s.*milliseconds"),
        ({"window": (0.5, 0.5)}, "start before stop"),
        ({"window": 0.5}, r"\(start, stop\)"),
        ({"onsets": [1, np.nan]}, "missing.*trial 1"),
        ({"onsets": []}, "one time for each trial"),
        ({"unit": "min"}, "unit must be"),
        ({"trains": []}, "no spike trains"),
        ({"trains": [[1, np.inf]]}, "infinite"),
        ({"trains": RNG.integers(2, size=(3, 100))}, "raster"),
        ({"trains": pd.DataFrame({"unit": [0], "time": [1.0]})}, "table"),
    ],
)
def test_errors_name_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        cut(**arguments)


def test_single_precision_late_in_a_recording_is_pointed_out():
    with pytest.warns(DataWarning, match="float32"):
        cut([np.float32(TRAINS["a"] + 1e5)], ONSETS + 1e5)


def test_a_stated_span_settles_what_was_recorded():
    assert SpikePatterns.from_recording(TRAINS, [1, 70], WINDOW, "s", span=(0, 80)).counts()[1].sum() == 0
    with pytest.raises(InputError, match=r"1 of 2 trials.*from 0 to 10 s"):
        SpikePatterns.from_recording(TRAINS, [1, 9.8], WINDOW, "s", span=[(0, 10), (20, 60)])


def test_trials_without_an_answer_are_kept_where_units_fire_only_in_answer():
    onsets, answers = np.arange(1.0, 41), np.arange(40) % 2 == 0
    patterns = cut([(onsets[answers, None] + RNG.uniform(0.02, 0.05, (20, 300))).ravel()], onsets)
    assert patterns.counts().ravel().tolist() == (300 * answers).tolist()


def test_nan_or_a_mask_ends_a_trial_of_counts():
    counts = np.array([[[1, 0, np.nan], [0, 2, np.nan]], [[0, 0, 1], [0, 0, 0]]])
    for form in (counts, np.ma.masked_invalid(counts), [counts[0, :, :2], counts[1]]):
        patterns = SpikePatterns.from_counts(form, 10)
        assert (patterns.lengths.tolist(), patterns.bin_width) == ([20, 30], 10)
        assert patterns.counts().tolist() == [[1, 2], [1, 0]]


def test_counts_become_spikes_at_the_start_of_their_bins():
    counts = np.array([[[0, 2, 0], [1, 0, 0]], [[0, 0, 0], [0, 0, 0]]])
    for form in (counts, counts.astype(float), counts.tolist()):
        patterns = SpikePatterns.from_counts(form, 0.02 * pq.s, names=["a", "b"], start=-20)
        assert listed(patterns) == [[(0, 1), (20, 0), (20, 0)], []]
        assert (patterns.duration, patterns.names, patterns.start) == (60, ("a", "b"), -20)
    assert SpikePatterns.from_counts(counts > 0).counts().tolist() == [[1, 1], [0, 0]]


@pytest.mark.parametrize(
    ("counts", "names", "message"),
    [
        ([[1, 0]], None, "for one bin"),
        ([[[0.5]]], None, "rates"),
        ([[[-1]]], None, "negative"),
        ([[[np.nan]]], None, "NaN"),
        ([[[1, np.nan, 1]]], None, "after its end"),
        ([[[1e12]]], None, "limit"),
        ([], None, "no samples"),
        ([[[1], [1]]], ["a"], "1 names for 2"),
        ([[[1], [1]]], ["a", "a"], "named 'a'"),
    ],
)
def test_bad_counts_are_refused(counts, names, message):
    with pytest.raises(InputError, match=message):
        SpikePatterns.from_counts(counts, names=names)

"""Containers that could be taken for something else."""

import datetime

import brian2 as b2
import neo
import numpy as np
import pytest
import quantities as pq
from sklearn.datasets import load_iris

from brian_caputron import SpikePatterns
from brian_caputron.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::brian_caputron.errors.CaputronWarning")

RNG = np.random.default_rng(0)


def listed(patterns):
    return [list(zip(i.tolist(), t.round(6).tolist(), strict=True)) for i, t in patterns]


def train(times, start=0, stop=200, name=None):
    return neo.SpikeTrain(times, stop, "ms", t_start=start, name=name)


def segment(*trains):
    result = neo.Segment()
    result.spiketrains.extend(trains)
    return result


def test_units_are_matched_by_key_or_name():
    expected = [[(0, 10), (1, 15)], [(0, 30)]]
    block = neo.Block()
    block.segments.append(segment(train([10], name="b"), train([15], name="a")))
    block.segments.append(segment(train([], name="a"), train([30], name="b")))
    keyed = [{"b": [10], "a": [15]}, {"a": [], "b": [30]}]
    for samples in (keyed, dict(enumerate(keyed)), block):
        patterns = SpikePatterns.from_trains(samples)
        assert (listed(patterns), patterns.names) == (expected, ("b", "a"))
    assert listed(SpikePatterns.from_trains(block.segments[0])) == expected[:1]
    assert listed(SpikePatterns.from_trains([{1: [15], 0: [10]}, {0: [30]}])) == expected


@pytest.mark.parametrize("first", [{"a": [1], "b": []}, {"a": [1], "b": np.arange(12.0)}])
def test_a_unit_that_was_not_recorded_is_not_silent(first):
    with pytest.raises(InputError, match="Sample 1 lacks the unit 'b'"):
        SpikePatterns.from_trains([first, {"a": [2]}])


def test_trains_that_start_apart():
    with pytest.raises(InputError, match="one t_start"):
        SpikePatterns.from_trains([[train([120]), train([130], start=100)]])
    pooled = SpikePatterns.from_trains([[train([120]), train([5130], 5000, 5200)]])
    assert (listed(pooled), pooled.duration, pooled.onsets) == ([[(0, 120), (1, 130)]], 200, None)
    around = SpikePatterns.from_trains([[train([-20], start=-50)], [train([-70, -20], start=-90)]])
    assert (listed(around), around.start, around.duration) == ([[(0, 30)]] * 2, -50, 250)


def test_trains_state_how_long_each_trial_was():
    trials = [[train([1010], 1000, 1300)], [train([], 2000, 2500)]]
    patterns = SpikePatterns.from_trains(trials)
    assert (patterns.lengths.tolist(), patterns.onsets.tolist()) == ([300, 500], [1000, 2000])
    assert SpikePatterns.from_trains(trials, duration=400).lengths.tolist() == [300, 400]
    assert not SpikePatterns.from_trains([[train([time], stop=time)] for time in (20, 90)]).has_known_end


def padded(counts, value=0, side=1):
    times = np.sort(RNG.uniform(1, 99, (4, 3, 10)))
    return np.where((np.arange(10) < counts)[::side], times, value)


def latencies(value):
    return np.where(RNG.random((30, 8)) < 0.2, value, RNG.uniform(20, 99, (30, 8)))


@pytest.mark.parametrize("build", [SpikePatterns.from_array, SpikePatterns.from_trains])
@pytest.mark.parametrize(
    ("given", "message"),
    [
        *(
            ((RNG.random((4, 3, 50)) < 0.1).astype(kind), "raster.*from_counts")
            for kind in (bool, int, float)
        ),
        (RNG.integers(2, size=(4, 50)), "raster"),
        *((RNG.poisson(3, (4, 3, 50)), "counts"), (RNG.poisson(0.3, (4, 50)), "counts")),
        *((RNG.poisson(rate, (40, 10)) / 1, "counts") for rate in (1, 3, 20, 150, RNG.gamma(2, 5, (40, 10)))),
        *((padded(8), "pad"), (padded(9), "pad"), (padded(7, side=-1), "pad"), (padded(7, 9999), "pad")),
        *((latencies(0), "no spike"), (latencies(999), "no spike")),
    ],
)
def test_bins_and_padding_are_not_taken_for_times(build, given, message):
    with pytest.raises(InputError, match=message):
        build(given)


@pytest.mark.parametrize("build", [SpikePatterns.from_array, SpikePatterns.from_trains])
@pytest.mark.parametrize(
    "times",
    [
        *(RNG.integers(top, size=(60, 10)) for top in (10, 20, 200)),
        RNG.normal(RNG.uniform(20, 80, 10), 2, (60, 10)).round(),
        RNG.normal(50, 30, (60, 10)).clip(0, 100),
        np.c_[RNG.uniform(5, 20, (60, 2)), np.zeros(60)],
        np.sort(RNG.integers(5, size=(20, 4, 8))) * 20,
        RNG.uniform(0, 50, (60, 10, 6)).round(),
        RNG.poisson(3, (40, 10)) * pq.ms,
        10 * load_iris().data,
    ],
)
def test_whole_rounded_and_clipped_times_are_times(build, times):
    assert np.array_equal(np.sort(build(times).times), np.sort(np.asarray(times), axis=None))


def test_an_xarray_is_read_in_its_unit():
    times = pytest.importorskip("xarray").DataArray([[0.25, 0.5]], dims=("trial", "unit"))
    assert SpikePatterns.from_array(times).times.tolist() == [0.25, 0.5]
    for unit in ("s", "seconds"):
        assert SpikePatterns.from_array(times.assign_attrs(units=unit)).times.tolist() == [250, 500]


def test_masked_times_are_no_spikes():
    assert listed(SpikePatterns.from_array(np.ma.masked_equal([[5, 999]], 999))) == [[(0, 5)]]


@pytest.mark.parametrize(
    ("build", "given", "message"),
    [
        (SpikePatterns.from_trains, [train([1, 2]), train([3, 4])], "one train"),
        (SpikePatterns.from_trains, {"a": [1, 2], "b": [3, 4]}, "dict of trains"),
        (SpikePatterns.from_events, [{0: [5], 1: [7]}], "from_trains"),
        (SpikePatterns.from_events, RNG.integers(2, size=(3, 2, 50)), "raster"),
        (SpikePatterns.from_array, [[[1, 2], [3]]], "Pad"),
    ],
)
def test_another_nesting_is_refused(build, given, message):
    with pytest.raises(InputError, match=message):
        build(given)


def test_conversion_loses_no_precision():
    for times in (np.float32([3000.5 + 2**-12]) * pq.s, [datetime.timedelta(seconds=3000.5 + 2**-12)]):
        assert SpikePatterns.from_events([([0], times)]).times[0] == pytest.approx(3000500.244, abs=1e-3)


def test_a_pause_of_the_monitor_is_not_taken_for_silence(monkeypatch):
    monkeypatch.setitem(b2.prefs, "codegen.target", "numpy")
    source = b2.SpikeGeneratorGroup(2, [0, 1], [2, 6] * b2.ms, period=10 * b2.ms, dt=2 * b2.ms)
    monitor = b2.SpikeMonitor(source)
    network = b2.Network(source, monitor)
    for monitor.active in (False, True):
        network.run(100 * b2.ms, namespace={})
    with pytest.raises(InputError, match="Trials 0 to 9 are silent"):
        SpikePatterns.from_monitor(monitor, 10)
    assert len(SpikePatterns.from_monitor(monitor, 10, start=0 * b2.ms)) == 20
    patterns = SpikePatterns.from_monitor(monitor, 10, start=100)
    assert (patterns.counts().tolist(), patterns.dt, patterns.onsets[1]) == ([[1, 1]] * 10, 2, 110)

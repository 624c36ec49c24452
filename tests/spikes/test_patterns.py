import copy
import pickle

import brian2 as b2
import neo
import numpy as np
import pytest
import quantities as pq

from brian_caputron import SpikePatterns, TimeGrid
from brian_caputron.spikes.patterns import rasterize

EVENTS = [([2, 0, 2], [7.0, 1.0, 7.0]), ([], []), ([1], [4.0])]
SORTED = [([0, 2, 2], [1.0, 7.0, 7.0]), ([], []), ([1], [4.0])]


def listed(patterns):
    return [(indices.tolist(), times.round(9).tolist()) for indices, times in patterns]


def test_events_are_sorted_and_counted():
    patterns = SpikePatterns.from_events(EVENTS, n_inputs=4)
    assert listed(patterns) == SORTED
    assert patterns.counts().tolist() == [[1, 0, 2, 0], [0, 0, 0, 0], [0, 1, 0, 0]]
    assert (patterns.shape, patterns.duration) == ((3, 4), 7)
    assert listed(pickle.loads(pickle.dumps(patterns))) == SORTED


@pytest.mark.parametrize(
    "with_unit",
    [
        lambda times: np.array(times) / 1000 * b2.second,
        lambda times: [time * b2.ms for time in times],
        lambda times: np.array(times) * 1000 * pq.us,
        lambda times: np.array(times).astype("timedelta64[ms]"),
    ],
)
def test_units_become_milliseconds(with_unit):
    assert listed(SpikePatterns.from_events([(i, with_unit(t)) for i, t in EVENTS])) == SORTED


def test_from_array_takes_nan_for_no_spike():
    times = np.full((3, 3, 2), np.nan)
    times[0, 0, 1], times[0, 2], times[2, 1, 0] = 1, 7, 4
    assert listed(SpikePatterns.from_array(times * b2.ms)) == SORTED
    assert listed(SpikePatterns.from_array(times[:, :, 0]))[0] == ([2], [7])


def test_neo_trains_count_from_their_start():
    def segment(trains):
        result = neo.Segment()
        for train in trains:
            result.spiketrains.append(neo.SpikeTrain(2 + np.array(train) / 1000, 2.01, "s", t_start=2))
        return result

    trains = [[[1], [], [7, 7]], [[], [], []], [[], [4], []]]
    patterns = SpikePatterns.from_trains(map(segment, trains))
    assert listed(patterns) == listed(SpikePatterns.from_trains(trains)) == SORTED
    assert patterns.duration == pytest.approx(10)


def test_a_monitor_is_cut_into_trials(monkeypatch):
    monkeypatch.setitem(b2.prefs, "codegen.target", "numpy")
    source = b2.SpikeGeneratorGroup(3, [0, 1, 2, 0], [0.2, 0.3, 0.9, 1.5] * b2.ms, dt=0.1 * b2.ms)
    monitor = b2.SpikeMonitor(source)
    b2.Network(source, monitor).run(1.6 * b2.ms, namespace={})
    with pytest.warns(UserWarning, match="last 0.1 ms"):
        patterns = SpikePatterns.from_monitor(monitor, trial=0.3 * b2.ms)
    assert listed(patterns) == [([0], [0.2]), ([1], [0]), ([], []), ([2], [0]), ([], [])]
    assert listed(SpikePatterns.from_monitor(monitor, trial=0.7, start=0.9)) == [([2, 0], [0, 0.6])]
    assert listed(SpikePatterns.from_events([(monitor.i, monitor.t)]))[0][1] == [0.2, 0.3, 0.9, 1.5]

    b2.Network(b2.NeuronGroup(1, "v : 1", clock=source.clock)).run(0.6 * b2.ms, namespace={})
    with pytest.raises(ValueError, match="set back"):
        SpikePatterns.from_monitor(monitor, trial=0.3)


@pytest.mark.parametrize(
    "key",
    [slice(None, None, -1), slice(1, 1), [2, 0, 0], np.array([True, False, True]), (np.array([-1]), ...)],
)
def test_slices_like_an_array(key):
    chosen = SpikePatterns.from_events(EVENTS)[key]
    assert listed(chosen) == [SORTED[n] for n in np.arange(3)[key]]
    assert (chosen.n_inputs, chosen.duration) == (3, 7)


def described():
    patterns = SpikePatterns.from_events(EVENTS, names=["A", "B", "C"], start=-2)
    return patterns.replace(lengths=[8, 6, 5], onsets=[10, 20, 30], recording="Monday", dt=0.5)


@pytest.mark.parametrize(
    "again", [lambda own: pickle.loads(pickle.dumps(own)), copy.copy, copy.deepcopy, lambda own: own[:, :]]
)
def test_patterns_are_read_only_however_they_are_made(again):
    patterns = again(described())
    np.testing.assert_equal(vars(patterns), vars(described()))
    for name in ("offsets", "indices", "times", "lengths", "onsets"):
        with pytest.raises(ValueError, match="read-only"):
            getattr(patterns, name)[0] = 1
    with pytest.raises(AttributeError, match=r"replace\(n_inputs="):
        patterns.n_inputs = 1


def test_the_constructor_sorts_a_copy():
    times = np.array([3.0, 1.0, 0.5])
    patterns, in_order = (SpikePatterns(offsets, [0, 1, 0], times, 2, 5) for offsets in ([0, 2, 3], range(4)))
    times[:] = -1
    assert listed(patterns) == [([1, 0], [1, 3]), ([0], [0.5])]
    assert in_order.times.tolist() == [3, 1, 0.5]


@pytest.mark.parametrize(
    "change",
    [
        *({"offsets": own} for own in ([0, 3, 3, 5], [1, 3, 3, 4], [0, 3, 2, 4], [0.0, 4.0], [])),
        *({"indices": own} for own in ([0, 1, 2, 3], [0, 1, 2, -1], [0, 1, 2, 2**32], [0, 1])),
        *({"times": [1, 2, 3, own]} for own in (-1, np.nan, np.inf)),
        *({"lengths": [1, 2]}, {"onsets": [1, 2, np.nan]}, {"duration": 0}, {"dt": -1}, {"recording": 7}),
    ],
)
def test_the_constructor_checks_every_argument(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        described().replace(**change)


@pytest.mark.parametrize("key", [[2, 0], ["C", "A"], slice(None, None, -2), np.array([-1, 0])])
def test_units_are_chosen_by_number_name_or_slice(key):
    chosen = described()[[2, 0], key]
    assert (listed(chosen), chosen.names) == ([([], []), ([1, 0, 0], [1, 7, 7])], ("C", "A"))
    assert (chosen.lengths.tolist(), chosen.onsets.tolist()) == ([5, 8], [30, 10])
    assert (chosen.start, chosen.recording, chosen.dt) == (-2, "Monday", 0.5)
    assert described()[0, key][0].tolist() == [1, 0, 0]


def test_one_unit_or_a_mask_of_them():
    for key in (1, "B", [False, True, False]):
        assert described()[:, key].counts().tolist() == [[0], [0], [1]]
    for key, message in [("D", "named 'D'"), ([0, 0], "only once"), ([], "at least one")]:
        with pytest.raises(ValueError, match=message):
            described()[:, key]


def test_a_crop_counts_from_the_event():
    cropped = described().crop(-1 * b2.ms, 5)
    assert listed(cropped) == [([0], [0]), ([], []), ([1], [3])]
    assert (cropped.start, cropped.lengths.tolist(), cropped.duration) == (-1, [6, 5, 4], 6)
    for window in [(-3, 5), (3, 5), (1, 1)]:
        with pytest.raises(ValueError, match="all trials share, from -2 to 3 ms"):
            described().crop(*window)
    bins = SpikePatterns.from_counts(np.ones((1, 1, 5)), 10).crop(5, 35)
    assert (bins.start, bins.duration, bins.times.tolist()) == (10, 20, [0, 10])


def test_a_grid_holds_most_spikes_or_is_refused():
    patterns = SpikePatterns.from_events([([0], [1]), ([0, 1, 1], [2, 5, 1e300]), ([1], [4.9])])
    with pytest.raises(ValueError, match="4 of 5 spikes lie past"):
        rasterize(patterns, TimeGrid(2, 1))
    raster = rasterize(patterns, TimeGrid(5, 1))
    assert all(own.flags.writeable for own in (raster.offsets, raster.indices, raster.steps))
    assert [raster.spikes(n)[1].tolist() for n in range(3)] == [[1], [2], [4]]


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (([0], [-1]), "not negative"),
        (([0], [np.nan]), "finite"),
        (([0], [np.inf]), "finite"),
        (([3], [1]), "index 3.*n_inputs=3"),
        (([-1], [1]), "index -1"),
        (([0.5], [1]), "whole numbers"),
        (([1] * b2.ms, [1]), "whole numbers"),
        (([0], [1] * b2.mV), "must be a time"),
        (([0], [1] * pq.mV), "must be a time"),
        (([0, 1], [1]), "2 indices but 1 times"),
        ([1, 2, 3], "pair"),
    ],
)
def test_errors_name_the_sample_and_the_cause(sample, message):
    with pytest.raises(ValueError, match=message) as error:
        SpikePatterns.from_events([([0], [1]), sample], n_inputs=3)
    assert "sample 1" in str(error.value).lower()


def test_latencies_that_scatter_like_counts_are_settled_by_a_unit_or_by_a_duration_that_they_fill():
    times = np.random.default_rng(0).poisson(20, (60, 10))
    for duration in (None, 500):
        with pytest.raises(ValueError, match=rf"scatter as.*brian2\.ms.*at most {5 * times.max()} ms"):
            SpikePatterns.from_array(times, duration)
    for given, duration in [(times, 5 * times.max()), (np.array(times) * b2.ms, 500)]:
        np.testing.assert_allclose(SpikePatterns.from_array(given, duration).times, np.sort(times).ravel())


def test_a_few_gaps_do_not_make_times_of_counts():
    rng = np.random.default_rng(0)
    gaps = np.where(rng.random((60, 30)) < 0.03, np.nan, 0)
    with pytest.raises(ValueError, match="scatter as spike counts"):
        SpikePatterns.from_array(rng.poisson(4, gaps.shape) + gaps)
    assert len(SpikePatterns.from_array(rng.integers(50, size=gaps.shape) + gaps).times) == (gaps == 0).sum()

import pickle

import brian2 as b2
import neo
import numpy as np
import pytest
import quantities as pq

from brian_caputron import SpikePatterns, TimeGrid
from brian_caputron.core.patterns import rasterize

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

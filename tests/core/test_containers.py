"""Containers that could be taken for something else."""

import datetime

import brian2 as b2
import neo
import numpy as np
import pytest
import quantities as pq

from brian_caputron import SpikePatterns
from brian_caputron.errors import DataWarning, InputError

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
    with pytest.warns(DataWarning, match="sample 1 lacks 1"):
        assert listed(SpikePatterns.from_trains([{1: [15], 0: [10]}, {0: [30]}])) == expected


def test_trains_that_start_apart():
    with pytest.warns(DataWarning, match="earliest start"):
        together = SpikePatterns.from_trains([[train([120]), train([130], start=100)]])
    assert listed(together) == [[(0, 120), (1, 130)]]
    with pytest.warns(DataWarning, match="own start"):
        pooled = SpikePatterns.from_trains([[train([120]), train([5130], 5000, 5200)]])
    assert (listed(pooled), pooled.duration) == (listed(together), 200)
    assert SpikePatterns.from_trains([[train([-20], start=-50)]] * 2).start == -50


@pytest.mark.parametrize("build", [SpikePatterns.from_array, SpikePatterns.from_trains])
def test_bins_and_padding_are_not_taken_for_times(build):
    raster = RNG.random((4, 3, 50)) < 0.1
    for kind in (bool, int, float):
        with pytest.raises(InputError, match=r"raster.*from_counts"):
            build(raster.astype(kind))
    padded = np.sort(RNG.uniform(1, 99, (4, 3, 10))) * (np.arange(10) < 8)
    for doubtful in (RNG.poisson(3, (4, 3, 50)), padded):
        with pytest.warns(DataWarning, match="counts, or zeros"):
            build(doubtful)
    for table in (raster[:, 0].astype(int), RNG.poisson(0.3, (4, 50))):
        with pytest.warns(DataWarning, match="raster or a table of counts"):
            build(table)
    assert build([[[0, 0, 0, 20, 20], [0, 0, 20, 20, 20]]]).counts().tolist() == [[5, 5]]  # merely rounded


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


def test_a_pause_of_the_monitor_is_pointed_out(monkeypatch):
    monkeypatch.setitem(b2.prefs, "codegen.target", "numpy")
    source = b2.SpikeGeneratorGroup(2, [0, 1], [2, 6] * b2.ms, period=10 * b2.ms, dt=2 * b2.ms)
    monitor = b2.SpikeMonitor(source)
    network = b2.Network(source, monitor)
    for monitor.active in (False, True):
        network.run(100 * b2.ms, namespace={})
    with pytest.warns(DataWarning, match="Trials 0 to 9 are silent"):
        SpikePatterns.from_monitor(monitor, 10)
    assert SpikePatterns.from_monitor(monitor, 10, start=100).counts().tolist() == [[1, 1]] * 10

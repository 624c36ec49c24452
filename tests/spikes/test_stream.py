import numpy as np
import pytest

from brian_caputron import SpikeStream
from brian_caputron.errors import InputError
from tests.signals import place_cells


def test_a_stream_starts_at_its_earliest_spike_or_time_and_a_slice_keeps_that():
    stream = SpikeStream([[40_000.5, 40_002.0], []], [40_001.0, 40_003.0])
    assert stream.start == stream[1:].start == 40_000_500
    assert stream[1:].times.tolist() == [40_003_000]
    assert SpikeStream([[2.0]], [1.0, 3.0], unit="ms").start == 1


def test_spikes_before_a_given_start_are_not_heard():
    assert SpikeStream([[0.1, 0.6]], [1.0], start=0.5).spike_times.tolist() == [600]


def test_units_are_picked_by_position_or_name():
    stream = SpikeStream({"a": [0.1], "b": [0.2], "c": [0.3]}, [1.0])
    for key in ([2, 0], ["c", "a"], slice(None, None, -2)):
        picked = stream[:, key]
        assert (picked.names, picked.spike_units.tolist()) == (("c", "a"), [1, 0])


def test_a_pause_and_the_time_past_the_end_were_not_recorded():
    trains, times, _ = place_cells(100)
    stream = SpikeStream([own[(own < 30) | ((own > 50) & (own < 90))] for own in trains], times)
    assert not stream.recorded[((times > 30.2) & (times < 49.9)) | (times > 90.2)].any()
    assert stream.recorded[(times < 30) | ((times > 50.2) & (times < 90))].all()


def test_sparse_firing_is_no_pause():
    trains = np.random.default_rng(0).uniform(0, 1000, (2, 200))
    assert SpikeStream(list(trains), np.arange(1000.0)).recorded.all()


def test_neos_objects_are_taken_as_they_are():
    neo, quantities = pytest.importorskip("neo"), pytest.importorskip("quantities")
    trains = [neo.SpikeTrain([100, 900], units="ms", t_stop=1000), neo.SpikeTrain([0.5], units="s", t_stop=1)]
    signal = neo.AnalogSignal(
        [1, 2, 3], units="cm", sampling_rate=2 * quantities.Hz, t_start=0.25 * quantities.s
    )
    stream = SpikeStream(trains, signal)
    assert (stream.times.tolist(), stream.spike_times.tolist()) == ([250, 750, 1250], [100, 500, 900])
    assert stream.recorded.tolist() == [True, True, False]


def test_pynapples_epochs_say_what_was_recorded():
    nap = pytest.importorskip("pynapple")
    epochs = nap.IntervalSet([0, 10], [2, 12])
    group = nap.TsGroup({3: nap.Ts([1.0, 11.0]), 8: nap.Ts([0.5, 10.5])}, time_support=epochs)
    stream = SpikeStream(group, nap.Tsd([1.5, 5.0, 11.5], np.zeros(3)))
    assert (stream.names, stream.recorded.tolist()) == (("3", "8"), [True, False, True])


@pytest.mark.parametrize(
    ("times", "options", "cause"),
    [
        ([1.0, np.nan], {}, "missing"),
        ([], {}, "one time for each sample"),
        (np.ones((3, 2)), {}, "one time for each sample"),
        ([1.0], {"start": 2.0}, "after its first sample"),
        ([1.0], {"unit": "min"}, "unit"),
    ],
)
def test_refusals_name_their_cause(times, options, cause):
    with pytest.raises(InputError, match=cause):
        SpikeStream([[0.5]], times, **options)

import json

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from brian_caputron import CaputronNetwork, CaputronRegressor, SpikeStream, decode, decode_signal, plots
from brian_caputron.decoding.signals.chance import p_value
from brian_caputron.decoding.signals.signal import Signal
from brian_caputron.decoding.signals.stretches import gap_for, held_out_stretches
from brian_caputron.decoding.signals.wiener import wiener_estimates
from brian_caputron.errors import DataWarning, InputError, InputTypeError
from tests.signals import place_cells, small

TRAINS, TIMES, POSITION = place_cells(60, units=4)
NOISE = np.sort(np.random.default_rng(1).uniform(0, 60, 900))
STREAM = SpikeStream([*TRAINS, NOISE, []], TIMES)


def planned(y, X=STREAM):
    signal = Signal.checked(X, y, None)
    gap = gap_for(signal, 4, None)
    return signal, held_out_stretches(signal, 4, gap), gap


@pytest.fixture(scope="module")
def report():
    return decode_signal(STREAM, POSITION, model=small())


def test_a_planted_code_and_its_units_are_found(report):
    assert report.error == pytest.approx(abs(report.predicted - POSITION).mean())
    assert max(report.error, report.linear_error) < report.chance_error / 2
    assert report.chance_error == pytest.approx(abs(POSITION - POSITION.mean()).mean(), rel=0.15)
    assert report.p_value < 0.001
    assert report.r2 > 0.7
    assert abs(report.importance[4]) < report.importance[[0, 3]].min() / 3
    assert report.importance[5] == 0
    assert 0.5 < report.coverage[0] < 0.8 < report.coverage[1]


def test_estimates_come_from_models_that_trained_a_gap_away(report):
    assert np.concatenate([fold.test for fold in report.folds]).tolist() == list(range(len(TIMES)))
    assert report.gap > 2000
    for train, test in report.folds:
        assert abs(TIMES[train][:, None] - TIMES[test]).min() >= report.gap / 1000 - 1e-9
    train, test = report.folds[1]
    again = small().fit(STREAM[train], POSITION[train]).predict(STREAM[test])
    np.testing.assert_array_equal(report.predicted[test], again)


def test_the_report_as_words_json_frame_and_figure(report):
    facts, frame = json.loads(json.dumps(report.to_dict(), allow_nan=False)), report.to_frame()
    assert "carry information" in " ".join(str(report).split())
    assert frame[frame.measure == "importance"].value.tolist() == facts["importance"]
    assert frame.set_index("measure").value["linear_error"] == facts["linear_error"] == report.linear_error
    path, errors, _ = plots.decoding_figure(report).axes
    drawn = path.lines[0].get_ydata()
    np.testing.assert_array_equal(drawn, report.predicted[: len(drawn)])
    assert [bar.get_height() for bar in errors.patches] == [
        facts[f"{own}error"] for own in ("", "linear_", "chance_")
    ]
    with pytest.raises(InputError, match="path, error, importance"):
        plots.decoding_figure(report, ["confusion"])


def test_an_angle_with_gaps_epochs_and_shuffled_uneven_times():
    trains, times, angle = place_cells(80, wraps=True, clock=40_000)
    trains = [np.where(own > 40_040, own + 500, own) for own in trains]
    times, angle = np.r_[np.where(times > 40_040, times + 500, times), 40_300], np.r_[angle - np.pi, 0]
    angle[100:200] = np.nan
    rows = np.r_[np.random.default_rng(0).permutation(len(times) - 1)[:1200], -1]
    with pytest.warns(DataWarning, match="1 of .* samples") as heard:
        found = decode_signal(SpikeStream(trains, times[rows]), angle[rows, None], 2 * np.pi, model=small())
    assert len(heard) == 1
    assert np.isnan(found.predicted[:, 0]).tolist() == [False] * 1200 + [True]
    assert np.nanmax(abs(found.predicted)) <= np.pi
    assert found.error < 0.5 < 1.2 < found.chance_error
    assert np.nanmax(abs(np.diff(plots.decoding_figure(found).axes[0].lines[0].get_ydata()))) <= np.pi


def test_pynapple_and_neo_objects_and_threads_give_the_same(report):
    nap, neo, pq = map(pytest.importorskip, ("pynapple", "neo", "quantities"))
    frame = nap.TsdFrame(TIMES, POSITION[:, None], columns=["x"])
    analog = neo.AnalogSignal(POSITION, "cm", sampling_rate=20 * pq.Hz, t_start=TIMES[0] * pq.s)
    assert Signal.checked(SpikeStream(TRAINS, frame), frame, None).titles == ("x",)
    found = decode_signal(SpikeStream([*TRAINS, NOISE, []], analog), analog, model=small(), n_jobs=2)
    assert found.predicted.shape == (len(TIMES), 1)
    assert found.error == pytest.approx(report.error, rel=0.15)


@pytest.mark.parametrize("kind", ["walk", "smooth", "drift"])
def test_unrelated_slow_series_are_not_significant(kind):
    rng = np.random.default_rng(0)
    draw = {
        "walk": lambda: rng.normal(size=len(TIMES)).cumsum(),
        "smooth": lambda: gaussian_filter1d(rng.normal(size=len(TIMES)), 30),
        "drift": lambda: TIMES + rng.normal(size=len(TIMES)),
    }[kind]
    found = []
    for _ in range(60):
        signal, folds, gap = planned(draw())
        found.append(p_value(signal, draw()[:, None], folds, gap))
    assert np.mean(np.array(found) < 0.05) <= 0.05


def test_a_rest_for_half_of_the_recording_hides_no_code():
    rng = np.random.default_rng(0)
    y = np.where(TIMES < 30, POSITION, POSITION[599] + rng.normal(0, 0.1, len(TIMES)))
    signal, folds, gap = planned(y)
    assert p_value(signal, (y + rng.normal(0, 10, len(y)))[:, None], folds, gap) < 0.05


def test_the_linear_decoder_is_causal_and_sees_no_held_out_value():
    signal, folds, _ = planned(POSITION)
    last = folds[-1]
    usual, y = wiener_estimates(signal, last, 0), POSITION.copy()
    y[last.test] = y[last.test][::-1]
    cut = SpikeStream([own[own < TIMES[last.test[100]]] for own in (*TRAINS, NOISE, NOISE[:0])], TIMES)
    with pytest.warns(DataWarning):
        changed = wiener_estimates(Signal.checked(cut, y, None), last, 0)
    np.testing.assert_allclose(changed[:101], usual[:101], atol=1e-6)
    assert abs(changed[110:] - usual[110:]).mean() > 5


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": np.zeros((len(TIMES), 2))}, "takes a SpikeStream"),
        ({"y": POSITION[1:]}, "1,200 samples"),
        ({"y": 0 * POSITION}, "never changes"),
        ({"X": STREAM[:50], "y": POSITION[:50]}, "50 different times"),
        ({"model": CaputronNetwork()}, "must be a CaputronRegressor"),
        ({"model": CaputronRegressor(period=200), "period": 300}, "only one"),
        ({"model": CaputronRegressor(lookahead=60_000)}, "shorter lookahead"),
    ],
)
def test_refusals_name_the_cause(changes, message):
    with pytest.raises((InputError, InputTypeError), match=message):
        decode_signal(**{"X": STREAM, "y": POSITION} | changes)


def test_classifiers_send_a_signal_here():
    with pytest.raises(InputTypeError, match="decode_signal"):
        decode(STREAM, POSITION)
    with pytest.raises(InputError, match="CaputronRegressor"):
        CaputronNetwork().fit(POSITION[:, None], POSITION)

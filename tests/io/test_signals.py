import json
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from brian_caputron.errors import InputError
from brian_caputron.io import read_session
from tests.io.command import run
from tests.signals import place_cells

TRAINS, TIMES, ANGLE = place_cells(20, units=6, wraps=True, clock=100)
SPIKES = pd.DataFrame(
    [(unit, time) for unit, own in enumerate(TRAINS) for time in own], columns=["unit", "time"]
)


@pytest.fixture(scope="module")
def nwb(tmp_path_factory):
    pynwb = pytest.importorskip("pynwb")
    content, path = (
        pynwb.NWBFile("run", "one", datetime(2024, 1, 1, tzinfo=UTC)),
        tmp_path_factory.mktemp("nwb"),
    )
    content.add_unit_column("quality", "quality")
    for unit, own in enumerate(TRAINS):
        quality = "noise" if unit == 5 else "good"
        content.add_unit(
            spike_times=own, quality=quality, obs_intervals=[[100.0, 105.0 if unit == 4 else 119.01]]
        )
    content.add_invalid_time_interval(110.01, 111.01)
    pixels = np.c_[np.arange(400), np.r_[-1, np.ones(399)]].astype(np.int16)
    timing = {"starting_time": 100.05, "rate": 20.0, "conversion": 0.5, "offset": 3.0}
    place = pynwb.behavior.SpatialSeries(name="xy", data=pixels, reference_frame="corner", **timing)
    content.create_processing_module("behavior", "tracking").add(pynwb.behavior.Position(place))
    content.add_acquisition(pynwb.TimeSeries(name="heading", data=ANGLE, unit="radians", timestamps=TIMES))
    with pynwb.NWBHDF5IO(path / "run.nwb", "w") as file:
        file.write(content)
    return path / "run.nwb"


@pytest.fixture
def tables(tmp_path):
    SPIKES.to_csv(tmp_path / "spikes.csv", index=False)
    pd.DataFrame({"Time (ms)": 1000 * TIMES, "angle": ANGLE}).to_csv(
        tmp_path / "angle.csv", sep=";", decimal=","
    )
    return tmp_path / "spikes.csv", tmp_path / "angle.csv"


@pytest.mark.parametrize("name", ["xy", "Position", "/processing/behavior/Position/xy"])
def test_a_series_with_a_rate_in_its_own_unit_and_in_observed_time(nwb, name):
    read, rows = read_session(nwb, signal=name, missing=-1), np.r_[:200, 220:380]
    np.testing.assert_allclose(read.X.times, 1000 * TIMES[rows])
    np.testing.assert_array_equal(read.y, np.c_[3 + rows / 2, np.where(rows, 3.5, np.nan)])
    assert (read.X.names, read.facts["period"]) == (("0", "1", "2", "3"), None)


def test_an_angle_with_timestamps_in_a_window(nwb):
    read = read_session(nwb, signal="heading", window=(100, 110.01))
    np.testing.assert_array_equal(read.y, ANGLE[:200])
    assert read.facts["period"] == 2 * np.pi
    with pytest.raises(InputError, match=r"no one time series 'speed'.*heading"):
        read_session(nwb, signal="speed")
    with pytest.raises(InputError, match="`label` does not apply"):
        read_session(nwb, "side", signal="heading")


def test_a_table_beside_a_table_of_spikes_or_a_phy_folder(tables, tmp_path):
    (phy := tmp_path / "phy").mkdir()
    np.save(phy / "spike_times.npy", np.round(30_000 * SPIKES.time.to_numpy()).astype(np.uint64))
    np.save(phy / "spike_clusters.npy", SPIKES.unit.to_numpy())
    (phy / "params.py").write_text("sample_rate = 30000.")
    for spikes in (tables[0], phy):
        read = read_session(spikes, signal=tables[1])
        np.testing.assert_allclose(np.c_[read.X.times / 1000, read.y], np.c_[TIMES, ANGLE])
        np.testing.assert_allclose(read.X.spike_times[read.X.spike_units == 2] / 1000, TRAINS[2], atol=1e-4)


@pytest.mark.parametrize(
    ("spikes", "message"),
    [
        (SPIKES.assign(time=1000 * SPIKES.time), "time_unit"),
        (SPIKES.assign(trial=SPIKES.time // 2, time=SPIKES.time % 2), "anew in each trial"),
        (SPIKES.rename(columns={"unit": "who"}), "header such as unit,time"),
    ],
)
def test_spikes_without_a_clear_clock_or_owner_are_refused(tables, spikes, message):
    spikes.to_csv(tables[0], index=False)
    with pytest.raises(InputError, match=message):
        read_session(tables[0], signal=tables[1])


@pytest.mark.slow
def test_the_command_decodes_an_angle(tables, tmp_path):
    flags = ["--signal", tables[1], "--jobs", 1, "--figure", tmp_path / "a.png", "--json"]
    facts = json.loads(run("decode", tables[0], *flags))
    assert facts["error"] < facts["chance_error"] / 2
    assert (facts["period"], facts["columns"], len(facts["importance"])) == (2 * np.pi, ["angle"], 6)
    assert (tmp_path / "a.png").stat().st_size > 20_000


def test_flags_of_trials_and_of_signals_do_not_mix(tables):
    with pytest.raises(InputError, match="--signal"):
        run("decode", tables[0], "--period", 360)
    with pytest.raises(InputError, match="--align does not apply"):
        run("decode", tables[0], "--signal", tables[1], "--align", "cue")


@pytest.mark.parametrize("shift", [15, -15, 1000])
def test_a_signal_on_another_clock_gets_remedies_that_the_command_has(tables, shift):
    pd.DataFrame({"time": TIMES + shift, "angle": ANGLE}).to_csv(tables[1], index=False)
    with pytest.raises(InputError, match="--time-unit") as refusal:
        run("decode", tables[0], "--signal", tables[1], "--no-figure")
    assert not any(python in str(refusal.value) for python in ("X.recorded", "span=", "unit="))

"""On files that pynwb writes."""

import json
import re
import sys
import tracemalloc
import warnings
from datetime import UTC, datetime

import numpy as np
import pytest

from brian_caputron import CaputronClassifier
from brian_caputron.io import read_session
from brian_caputron.io.files import read_file
from brian_caputron.io.hints import Hints
from brian_caputron.io.sessions.observation import fullest_part, lie_within, overlap
from brian_caputron.io.unlabelled import read_batches
from tests.io.command import run

pynwb, h5py = pytest.importorskip("pynwb"), pytest.importorskip("h5py")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TRIALS = 12
STARTS = 100 + 2.0 * np.arange(TRIALS)
CUES = STARTS + 0.5
ODOURS = ["mint", "rose"] * (TRIALS // 2)
# Unit 7 fires 50 ms before each cue. Unit 3 fires 100 ms after it for mint, and 300 ms after it for rose.
UNITS = {7: CUES - 0.05, 3: CUES + np.tile([0.1, 0.3], TRIALS // 2), 11: np.empty(0)}
CUT = {"label": "odour", "align": "cue_time", "window": (-0.1, 0.4)}


def write_nwb(path, units=UNITS, trials=TRIALS, observed=None, finish=None, day=1, **columns):
    content = pynwb.NWBFile("odours", "one", datetime(2024, 1, day, tzinfo=UTC))
    columns = {"cue_time": CUES, "odour": ODOURS, **columns}
    for name in columns if trials else ():
        content.add_trial_column(name, name, index=isinstance(columns[name][0], list))
    for n in range(trials):
        own = {name: values[n] for name, values in columns.items()}
        content.add_trial(id=n + 1, start_time=STARTS[n], stop_time=STARTS[n] + 1 + n / 100, **own)
    for name, times in units.items():
        intervals = {} if observed is None else {"obs_intervals": observed.get(name, [[0.0, 200.0]])}
        content.add_unit(id=name, spike_times=times, **intervals)
    if finish:
        finish(content)
    writer = pytest.importorskip("hdmf_zarr").NWBZarrIO if path.suffix == ".zarr" else pynwb.NWBHDF5IO
    with writer(str(path), "w") as file:
        file.write(content)
    return path


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    columns = {"licks": [[0.1] * n for n in range(1, 13)], "delay": [0.5] * TRIALS, "cue_ms": 1000 * CUES}
    return write_nwb(tmp_path_factory.mktemp("nwb") / "session.nwb", **columns)


@pytest.fixture
def read(tmp_path):
    return lambda hints=CUT, **changes: read_file(write_nwb(tmp_path / "a.nwb", **changes), Hints(**hints))


def spikes(patterns):
    return [(indices.tolist(), (patterns.start + times).round(6).tolist()) for indices, times in patterns]


EXPECTED = [([0, 1], [-50, 100]), ([0, 1], [-50, 300])] * (TRIALS // 2)


@pytest.mark.parametrize("hints", [CUT, {**CUT, "window": (-100, 400), "time_unit": "ms"}])
def test_trials_are_cut_around_the_event(session, hints):
    dataset = read_file(session, Hints(**hints))
    assert (spikes(dataset.X), dataset.y.tolist()) == (EXPECTED, ODOURS)
    assert (dataset.X.names, dataset.X.duration) == (("7", "3", "11"), 500)


def test_without_flags_the_only_class_and_the_shortest_trial_are_taken(session):
    dataset = read_file(session, Hints())
    assert (dataset.facts["label"], dataset.X.duration) == ("odour", 1000)
    assert spikes(dataset.X)[1] == ([0, 1], [450, 800])


@pytest.mark.parametrize(
    ("hints", "message"),
    [
        ({"label": "smell"}, "'smell' is no column.*'odour'"),
        ({"label": "licks"}, "one number or text in each row"),
        ({"label": "delay"}, "one class only"),
        ({"label": "cue_time"}, "12 different values"),
        ({"align": "odour"}, "does not hold times"),
        ({"align": "delay"}, "session's clock"),
        ({"align": "cue_ms"}, "not milliseconds"),
        ({"window": (-100, 400)}, "--time-unit ms"),
        ({"align": "stop_time", "window": None}, "--window START STOP"),
        ({"separator": ","}, "--separator does not apply"),
    ],
)
def test_a_wrong_flag_is_named(session, hints, message):
    with pytest.raises(ValueError, match=f"session.nwb: .*{message}"):
        read_file(session, Hints(**CUT | hints))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"units": {}}, "no units table"),
        ({"trials": 0}, "no trials table"),
        ({"units": {name: times * 1000 for name, times in UNITS.items()}}, "seconds.*not milliseconds"),
        ({"observed": {name: [[0.0, 1.0]] for name in UNITS}}, "no trial is left.*observation"),
    ],
)
def test_a_file_that_lacks_something_is_refused(read, changes, message):
    with pytest.raises(ValueError, match=message):
        read(**changes)


def test_several_possible_labels_are_a_question(read):
    with pytest.raises(ValueError, match="--label: 'odour', 'correct'"):
        read({}, correct=[True, True, False] * 4)


def test_groups_stay_beside_their_trials(read):
    dataset = read({"groups": "block"}, block=[1, 2, 3] * 4, odour=["", *ODOURS[1:]])
    assert dataset.groups.tolist() == ([1, 2, 3] * 4)[1:]


def test_a_damaged_file_and_a_missing_library_are_named(session, tmp_path, monkeypatch):
    (tmp_path / "cut.nwb").write_bytes(session.read_bytes()[:5000])
    with pytest.raises(ValueError, match=r"cut\.nwb: pynwb cannot read"):
        read_file(tmp_path / "cut.nwb", Hints())
    monkeypatch.setitem(sys.modules, "pynwb", None)
    with pytest.raises(ValueError, match=r"brian-caputron\[nwb\]"):
        read_file(session, Hints())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"odour": ["", "n/a", "Mint", *ODOURS[3:]]}, "without a label"),
        ({"odour": [np.nan, np.nan, *[1.0, 2.0] * 5]}, "without a label"),
        ({"cue_time": [np.nan, np.nan, *CUES[2:]]}, "without a time in 'cue_time'"),
        ({"cue_time": [0.0, -1.0, *CUES[2:]]}, "without a time in 'cue_time'"),
        ({"cue_time": [9999.0, 9999.0, *CUES[2:]]}, "whose 'cue_time' lies far outside"),
        (
            {"finish": lambda content: content.add_invalid_time_interval(np.nan, 102.5)},
            "in the file's invalid",
        ),
        (
            {"finish": lambda content: content.add_invalid_time_interval(100.8, 102.5)},
            "in the file's invalid",
        ),
        ({"observed": {3: [[102.6, 110.5], [110.5, 200.0]]}}, "whose window reaches outside"),
    ],
)
def test_trials_that_cannot_be_used_are_left_out(read, changes, message):
    with warnings.catch_warnings(action="ignore"):
        dataset = read(**changes)
    assert re.search(f"2 of 12 trials {message}.*: 1, 2", dataset.notes[1])
    assert (spikes(dataset.X), len(dataset.y), len(set(dataset.y))) == (EXPECTED[2:], 10, 2)


def test_a_unit_that_was_lost_halfway_does_not_count_as_silent(read):
    with pytest.warns(UserWarning, match="1 of 3 units not observed in every trial: 11"):
        dataset = read(observed={11: [[0.0, 111.0]]})
    assert (spikes(dataset.X), dataset.X.names) == (EXPECTED, ("7", "3"))


def test_intervals():
    windows, intervals = (
        np.array([[0, 1], [1, 3], [3, 5], [5, 6], [7, 9.0]]),
        np.array([[2, 5], [1, 2], [8, 9.0]]),
    )
    assert lie_within(windows, intervals).tolist() == [False, True, True, False, False]
    assert overlap(windows, intervals).tolist() == [False, True, True, False, True]
    units, trials = fullest_part(np.array([[1, 0, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1]], dtype=bool))
    assert (units.tolist(), trials.tolist()) == ([False, True, True], [True, True, True, False])


def test_only_the_spikes_are_read_and_the_sorters_names_are_kept(tmp_path, monkeypatch):
    def finish(content):
        content.add_acquisition(pynwb.TimeSeries(name="raw", data=np.zeros(4_000_000), unit="V", rate=3e4))
        content.add_unit_column("waveform", "", data=np.zeros((3, 1_000_000)))
        content.add_unit_column("unit_name", "", data=["a", "b", "c"])

    path = write_nwb(tmp_path / "a.nwb", finish=finish)
    monkeypatch.setattr("brian_caputron.io.limits.MAX_FILE_BYTES", 1000)
    tracemalloc.start()
    dataset = read_file(path, Hints(**CUT))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert dataset.X.names == ("a", "b", "c")
    assert peak < 16e6 < path.stat().st_size / 3


def test_predict_finds_units_by_name_and_keeps_each_trials_place(session, tmp_path):
    model, flags = tmp_path / "model.npz", ["--label", "odour", "--align", "cue_time", "--window", -0.1, 0.4]
    facts = json.loads(run("train", session, *flags, "--out", model, "--no-figure", "--json"))
    assert (facts["accuracy"], facts["rows"], facts["units"]) == (1, TRIALS, ["7", "3", "11"])
    lines = ["odour,trial", *(f"{odour},{n}" for n, odour in enumerate(ODOURS, start=1))]
    assert run("predict", model, session, *flags).split() == lines
    new = write_nwb(tmp_path / "new.nwb", dict(reversed(UNITS.items())), observed={3: [[102.0, 200.0]]})
    with pytest.warns(UserWarning, match="1 of 12 trials"):
        assert run("predict", model, new).split() == [lines[0], '"",1', *lines[2:]]
    with pytest.raises(ValueError, match="lasts 400 ms, but the model was trained on 500 ms"):
        run("predict", model, session, "--window", 0, 0.4)
    with pytest.raises(ValueError, match="lacks units that the model needs: 3"):
        run("predict", model, write_nwb(tmp_path / "few.nwb", {7: UNITS[7], 11: []}))


@pytest.mark.slow
def test_decode_takes_the_same_flags_and_names_the_unit(tmp_path):
    path = write_nwb(tmp_path / "a.nwb", {7: UNITS[7], 3: UNITS[3]}, block=[n // 4 for n in range(TRIALS)])
    flags = ["--label", "odour", "--align", "cue_time", "--window", -0.1, 0.4, "--groups", "block"]
    facts = json.loads(run("decode", path, *flags, "--no-figure", "--json", "--jobs", 1))
    assert (facts["accuracy"], facts["units"][np.argmax(facts["importance"])]) == (1, "3")


def test_a_model_from_python_needs_the_window(session):
    dataset = read_file(session, Hints(**CUT))
    model = CaputronClassifier(epochs=1).fit(dataset.X, dataset.y)
    with pytest.raises(ValueError, match="--window START STOP"):
        list(read_batches(session, model, Hints()))
    with pytest.raises(ValueError, match="--align: start_time, cue_time"):
        list(read_batches(session, model, Hints(window=CUT["window"])))
    (batch,) = read_batches(session, model, Hints(**CUT))
    assert spikes(batch.X) == EXPECTED


def test_another_session_is_refused_unless_its_units_are_declared_the_same(session, tmp_path):
    dataset, other = read_session(session, **CUT), write_nwb(tmp_path / "session.nwb", day=2)
    model = CaputronClassifier(epochs=1).fit(dataset.X, dataset.y)
    with pytest.raises(ValueError, match="another session"):
        model.predict(read_session(other, **CUT).X)
    dataset.layout.attach(model)
    with pytest.raises(ValueError, match=r"another session.*--same-units"):
        list(read_batches(other, model, Hints()))
    (batch,) = read_batches(other, model, Hints(same_units=True))
    assert model.predict(batch.X).tolist() == model.predict(dataset.X).tolist()


def add_electrodes(content):
    group = content.create_electrode_group("shank", "", "brain", content.create_device("probe"))
    for area in ("CA1", "V1"):
        content.add_electrode(group=group, location=area)
    with warnings.catch_warnings(action="ignore"):  # hdmf takes the table for a departure from the schema
        content.add_unit_column("electrodes", "", data=[1, 0, 0], index=[1, 2, 3], table=content.electrodes)
    content.add_unit_column("electrode_group", "", data=[group] * 3)


def test_units_and_trials_are_chosen_by_their_columns_and_noise_is_left_out(tmp_path):
    def finish(content):
        add_electrodes(content)
        content.add_unit_column("quality", "", data=["good", "mua", "Noise"])
        content.add_unit_column("best_stimulus", "", data=["noise", "tone", "tone"])
        content.add_unit_column("snr", "", data=[5.0, 2.0, 9.0])

    path = write_nwb(tmp_path / "a.nwb", finish=finish, correct=[True, True, False] * 4)
    for wanted, names in [
        ((), "7 3"),
        ("location=CA1", "3"),
        ("snr >= 5", "7"),
        (["quality=mua, Noise", "id!=7"], "3 11"),
    ]:
        assert read_session(path, **CUT, units_where=wanted).X.names == tuple(names.split())
    dataset = read_session(path, **CUT, trials_where="correct=true")
    assert spikes(dataset.X) == [own for n, own in enumerate(EXPECTED) if n % 3 < 2]
    with pytest.raises(ValueError, match="holds 'CA1', 'V1'"):
        read_session(path, **CUT, units_where="location=ca1")


def test_tables_are_found_wherever_they_lie_and_again_by_predict(tmp_path):
    def finish(content):
        module, shown = (
            content.create_processing_module("ecephys", ""),
            pynwb.epoch.TimeIntervals(name="shown"),
        )
        for probe in "ab":
            module.add(units := pynwb.misc.Units(name=probe))
            for times in UNITS.values():
                units.add_unit(spike_times=times)
        for cue, odour in zip(CUES, ODOURS, strict=True):
            shown.add_row(start_time=cue, stop_time=cue + 0.4, tags=[odour])
        content.add_analysis(shown)

    path = write_nwb(tmp_path / "a.nwb", {}, finish=finish)
    with pytest.raises(ValueError, match=r"'ecephys/[ab]', 'ecephys/[ab]' with `units`"):
        read_session(path, "tags")
    dataset = read_session(path, "tags", units="b", window=(-0.1, 0.4))
    assert (spikes(dataset.X), dataset.y.tolist()) == (EXPECTED, ODOURS)
    model = CaputronClassifier(epochs=1).fit(dataset.X, dataset.y)
    dataset.layout.attach(model)
    assert spikes(next(read_batches(path, model, Hints(units="b"))).X) == EXPECTED


def rewritten(path, changes):
    with h5py.File(path, "r+") as file:
        for name, change in changes.items():
            values, attributes = file[name][:], dict(file[name].attrs)
            del file[name]
            file.create_dataset(name, data=change(values)).attrs.update(attributes)
            if f"{name}_index" in file:
                file[f"{name}_index"].attrs["target"] = file[name].ref
    return path


def test_matlabs_rows_and_columns_are_vectors(tmp_path):
    names = "units/spike_times", "intervals/trials/cue_time", "intervals/trials/odour"
    path = rewritten(write_nwb(tmp_path / "a.nwb"), dict.fromkeys(names, lambda values: values[:, None]))
    assert spikes(read_session(rewritten(path, {names[0]: np.transpose}), **CUT).X) == EXPECTED
    with pytest.raises(ValueError, match="spike_times_index must rise"):
        read_session(rewritten(path, {"units/spike_times_index": lambda ends: ends - 1}), **CUT)


def test_a_placeholder_among_the_labels_is_a_question(read):
    labels = np.float32([-99.9, -99.9, *[1, 2] * 5])
    with pytest.raises(ValueError, match=r"--missing -99\.9"):
        read(odour=labels)
    assert read(CUT | {"missing": ("-99.9",)}, odour=labels).y.tolist() == [1, 2] * 5
    assert read(odour=[-1, 0, 1] * 4).rows == 12


def test_a_clock_that_restarts_is_refused(read):
    with pytest.raises(ValueError, match="unit 7 go back"):
        read(units={**UNITS, 7: np.tile(UNITS[7][:6], 2)})


def test_a_zarr_store_is_read_without_its_pickled_references(tmp_path):
    with warnings.catch_warnings(action="ignore"):  # Zarr 3 warns of how hdmf-zarr writes
        path = write_nwb(tmp_path / "a.nwb.zarr", observed={}, finish=add_electrodes)
    assert spikes(read_session(path, **CUT).X) == EXPECTED
    assert read_session(path, **CUT, units_where="location=CA1").X.names == ("3", "11")

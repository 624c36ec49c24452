"""Kilosort's and Phy's folders, files of trials, and the rules for time that all sessions share."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

from brian_caputron.errors import TrainingWarning
from brian_caputron.io import read_session
from tests.io.command import run
from tests.io.forms import workbook, write

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RATE, STARTS = 25_000, 3.0 + 2 * np.arange(20)
TRIALS = pd.DataFrame({"start_time": STARTS, "stop_time": STARTS + 1, "odour": ["01", "1a"] * 10})
_rng = np.random.default_rng(0)
SAMPLES, CLUSTERS = np.sort(_rng.integers(45 * RATE, size=4000)), _rng.choice([2, 9, 40], 4000)


def sort_into(folder, kept=slice(None), clusters="spike_clusters.npy"):
    folder.mkdir(exist_ok=True)
    np.save(folder / "spike_times.npy", SAMPLES[kept].astype(np.uint64)[:, None])
    np.save(folder / clusters, CLUSTERS[kept].astype(np.uint32))
    params = f"dat_path = 'C:\\Users\\x.bin'\r\nraise SystemExit\r\nsample_rate = {RATE}.  # Hz\r\n"
    write(folder, "params.py", params)
    write(folder, "cluster_info.tsv", "cluster_id\tdepth\tgroup\n2\t80\tnoise\n9\t20\t\n40\t300\t\n")
    write(folder, "cluster_group.tsv", "cluster_id\tgroup\n2\tgood\n9\tnoise\n")
    return folder


@pytest.fixture
def folder(tmp_path):
    return sort_into(tmp_path / "sorted")


def counts(starts=STARTS, clusters=(2, 40)):
    trains = [SAMPLES[np.equal(CLUSTERS, own)] / RATE for own in clusters]
    return [[int(np.sum((start <= own) & (own < start + 1))) for own in trains] for start in starts]


@pytest.mark.parametrize("clusters", ["spike_clusters.npy", "spike_templates.npy"])
def test_a_folder_is_read_without_its_noise_and_without_running_its_params(tmp_path, clusters):
    dataset = read_session(sort_into(tmp_path, clusters=clusters), trials=TRIALS)
    assert (dataset.X.names, dataset.X.counts().tolist()) == (("2", "40"), counts())
    assert read_session(tmp_path, trials=TRIALS, units_where="depth>100").X.names == ("40",)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", TRIALS.to_csv()),
        ("german.csv", "Maus 7\n\n" + TRIALS.to_csv(sep=";", decimal=",", index=False)),
        (
            "events.tsv",
            TRIALS.assign(stop_time=1).set_axis(["onset", "duration", "odour"], axis=1).to_csv(sep="\t"),
        ),
        (
            "ms.csv",
            "Start (ms),End (ms),Odour\n"
            + "".join(f"{1000 * a},{1000 * b},{y}\n" for a, b, y in TRIALS.to_numpy()),
        ),
        ("book.xlsx", workbook(Trials=[list(TRIALS), *TRIALS.to_numpy().tolist()])),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_trials_are_read_as_people_save_them(folder, name, content):
    dataset = read_session(folder, "odour", trials=write(folder.parent, name, content))
    assert (dataset.X.counts().tolist(), dataset.y.tolist()) == (counts(), TRIALS.odour.tolist())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("params.py", "sample_rate = float(input())", "not run.*sample_rate"),
        ("spike_clusters.npy", "1,2", "no intact array"),
        ("cluster_group.tsv", "cluster_id\tgroup\nfirst\tgood", "no table of clusters"),
    ],
)
def test_a_damaged_part_is_named(folder, name, content, message):
    write(folder, name, content)
    with pytest.raises(ValueError, match=f"sorted: {name} .*{message}"):
        read_session(folder, trials=TRIALS)


@pytest.mark.parametrize(
    ("trials", "message"),
    [
        (None, r"with trials=\.\.\."),
        (
            TRIALS.assign(start_time=STARTS * RATE, stop_time=(STARTS + 1) * RATE),
            "not milliseconds or samples",
        ),
        (TRIALS.drop(columns="stop_time"), r"Pass window=\(start, stop\)"),
        (TRIALS.assign(stop_time=STARTS + np.tile([0.2, 1], 10)), "class 01 are shorter"),
    ],
)
def test_trials_that_cannot_be_placed_are_refused(folder, trials, message):
    with pytest.raises(ValueError, match=message):
        read_session(folder, "odour", trials=trials)


@pytest.mark.parametrize("length", [0.02, 0.7, np.nan])
def test_an_aborted_trial_does_not_set_the_window(folder, length):
    with pytest.warns(UserWarning, match="1 of 20 trials that end within 0.8 s: 0"):
        dataset = read_session(folder, trials=TRIALS.assign(stop_time=STARTS + np.r_[length, np.ones(19)]))
    assert dataset.X.counts().tolist() == counts(STARTS[1:])


@pytest.mark.parametrize(("stop", "resume"), [(0, 9.5), (15.5, 24), (35.5, 50)])
def test_trials_in_which_the_recording_had_stopped_are_left_out(tmp_path, stop, resume):
    folder = sort_into(tmp_path, (stop * RATE > SAMPLES) | (resume * RATE < SAMPLES))
    with pytest.warns(UserWarning, match="outside the recording"):
        dataset = read_session(folder, trials=TRIALS)
    assert dataset.X.counts().tolist() == counts([own for own in STARTS if not stop - 1 < own < resume])


def test_the_time_between_trials_is_no_silence_if_only_their_spikes_were_kept(tmp_path):
    folder = sort_into(tmp_path, np.isin(SAMPLES // RATE, STARTS))
    assert read_session(folder, trials=TRIALS).X.counts().tolist() == counts()
    with pytest.raises(ValueError, match="shorter `window`"):
        read_session(folder, trials=TRIALS, window=(0, 1.5))


def test_the_command_trains_on_a_folder_and_predicts_it_after_a_move(folder):
    trials, model = write(folder.parent, "trials.csv", TRIALS.to_csv()), folder.parent / "model.npz"
    flags = [
        "--one-layer",
        "--epochs",
        1,
        "--units-where",
        "group=good",
        "--out",
        model,
        "--no-figure",
        "--json",
    ]
    warnings.simplefilter("ignore", TrainingWarning)  # the spikes are noise
    facts = json.loads(run("train", folder, "--trials", trials, *flags))
    assert (facts["rows"], facts["units"]) == (20, ["2"])
    lines = run("predict", model, folder.rename(folder.parent / "moved"), "--trials", trials).split()
    assert [line.split(",")[1] for line in lines] == ["trial", *map(str, range(1, 21))]


def test_messages_name_keywords_in_python_and_flags_in_the_command(folder):
    aborted = TRIALS.assign(stop_time=STARTS + np.r_[0.01, np.ones(19)])
    with pytest.warns(UserWarning, match=r"To keep them, pass window=\(start, stop\)"):
        read_session(folder, trials=aborted)
    marked = TRIALS.assign(odour=[-1, 2, 3, 4] * 5)
    with pytest.raises(ValueError, match=r"pass missing=-1\. If it is a class, pass missing=''"):
        read_session(folder, trials=marked)
    assert len(read_session(folder, trials=marked, missing=-1).y) == 15
    assert len(read_session(folder, trials=marked, missing="").y) == 20
    with pytest.raises(ValueError, match="pass --missing -1"):
        run("train", folder, "--trials", write(folder, "marked.csv", marked.to_csv(index=False)))
    with pytest.raises(ValueError, match=r"^[^-]*line 22 has 5 cells[^-]*read it with pandas"):
        read_session(folder, trials=write(folder, "a.csv", TRIALS.to_csv(index=False) + "1,2,3,4,5\n1,2,3\n"))


def test_a_measurement_is_no_label(folder):
    with pytest.raises(ValueError, match="'delay' looks continuous"):
        read_session(folder, "delay", trials=TRIALS.assign(delay=np.arange(20) % 13 / 7))


def test_a_pause_as_short_as_a_trial_costs_that_trial(folder):
    samples = np.random.default_rng(0).integers(45 * RATE, size=20_000)
    samples = np.sort(samples[abs(samples / RATE - STARTS[4] - 0.25) > 0.4])
    np.save(folder / "spike_times.npy", samples)
    np.save(folder / "spike_clusters.npy", 2 + samples % 2)
    with pytest.warns(UserWarning, match="1 of 20 trials in a pause"):
        dataset = read_session(folder, trials=TRIALS, window=(0, 0.5))
    assert (dataset.X.onsets / 1000).tolist() == np.delete(STARTS, 4).tolist()


def test_a_chosen_unit_may_be_silent_while_others_fire(tmp_path):
    folder = sort_into(tmp_path, (CLUSTERS != 40) | (SAMPLES < 20 * RATE))
    found = read_session(folder, trials=TRIALS, units_where="id=40").X.counts()
    assert found.tolist() == counts(STARTS[:9], [40]) + [[0]] * 11

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from typer.testing import CliRunner

from brian_caputron import load
from brian_caputron.cli import app

SMALL = ["--members", "3", "--generations", "1", "--starts", "2", "--epochs", "3", "--jobs", "1"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def flowers():
    iris = load_iris(as_frame=True)
    table = iris.data.assign(bed=np.resize(["north", "south"], 150), note=iris.target)
    table.insert(0, "species", iris.target_names[iris.target])
    table.to_csv("flowers.csv", index=False)
    return table


def run(*arguments):
    return CliRunner().invoke(app, list(arguments), catch_exceptions=False).stdout


def search(data, *flags):
    return json.loads(run("search", data, *SMALL, "--no-figure", "--json", *flags))


def test_the_report_and_the_figure(tmp_path):
    report = run("search", "iris", *SMALL)
    assert "on the validation rows" in report
    assert "on 36 held-out rows that the search never saw" in report
    assert (tmp_path / "iris-search.png").read_bytes().startswith(b"\x89PNG")


def test_a_file_gives_a_model_that_predict_takes(flowers):
    facts = search("flowers.csv", "--label", "species", "--ignore", "note", "--out", "m.npz")
    assert (facts["rows"], facts["classes"]) == (150, ["setosa", "versicolor", "virginica"])
    assert facts["accuracy"] > 0.8
    assert load("m.npz").alpha == facts["alpha"]
    predicted = [line.split(",")[0] for line in run("predict", "m.npz", "flowers.csv").splitlines()[1:]]
    assert (flowers.species == pd.Series(predicted)).mean() > 0.85


def test_the_papers_protocol_is_labelled():
    assert "optimistic: the 60 test rows chose" in run(
        "search", "iris", *SMALL, "--no-figure", "--optimistic"
    )
    assert search("iris", "--optimistic")["optimistic"]


def test_bounds_and_further_parameters():
    chosen = search("iris", "--bounds", "0.65", "0.7", "--vary", "learning-rate=0.2:0.3:log")["parameters"]
    assert 0.65 <= chosen["alpha"] <= 0.7
    assert 0.2 <= chosen["learning_rate"] <= 0.3
    fixed = search("iris", "--alpha", "0.3", "--vary", "margin=0:0.5")
    assert (fixed["alpha"], list(fixed["parameters"])) == (0.3, ["margin"])


def test_a_journal_resumes_to_the_same_report(tmp_path):
    first, journal = search("iris", "--journal", "j"), (tmp_path / "j").read_bytes()
    (tmp_path / "j").write_bytes(journal[:-150])
    assert search("iris", "--journal", "j") == first
    with pytest.raises(ValueError, match="seed was 0 and is now 1"):
        search("iris", "--journal", "j", "--seed", "1")


@pytest.mark.slow
def test_two_jobs_give_the_report_of_one():
    assert search("iris", "--generations", "60", "--jobs", "2") == search("iris", "--generations", "60")


@pytest.mark.slow
def test_spike_events(tmp_path):
    generator = np.random.default_rng(0)
    times = generator.uniform(5, 95, (2, 40))
    spikes = [
        (trial, cell, times[trial % 2, cell] + generator.random(), "ab"[trial % 2])
        for trial in range(40)
        for cell in range(40)
    ]
    pd.DataFrame(spikes, columns=["trial", "neuron", "time", "odour"]).to_csv("spikes.csv", index=False)
    facts = search("spikes.csv", "--journal", "j", "--out", "m.npz")
    assert (facts["classes"], facts["accuracy"]) == (["a", "b"], 1)
    assert search("spikes.csv", "--journal", "j", "--out", "m.npz") == facts


@pytest.mark.slow
def test_a_network_is_searched_and_saved():
    facts = search("iris", "--hidden", "8", "--vary", "learning_rate=0.03:0.3:log", "--out", "m.npz")
    model = load("m.npz")
    assert (model.network_.layers[0].n_neurons, model.learning_rate) == (
        8,
        facts["parameters"]["learning_rate"],
    )


def test_failed_trainings_are_counted():
    with pytest.warns(RuntimeWarning, match="diverged"):
        facts = search("iris", "--paper", "--vary", "learning_rate=0.1:1e308:log")
    assert 0 < facts["failed"] < facts["trainings"] == 12


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--bounds", "1", "0.5"], "are reversed"),
        (["--bounds", "0", "1"], r"must lie in \(0, 1\]"),
        (["--alpha", "0.5"], "nothing is left to search"),
        (["--alpha", "0.5", "--bounds", "0.1", "1"], "one way only"),
        (["--vary", "margin"], "NAME=LOW:HIGH"),
        (["--vary", "margin=0:0.1", "--vary", "margin=0:0.5"], "one parameter twice"),
        (["--jobs", "0"], "--jobs must be"),
        (["--journal", "m.npz", "--out", "m.npz"], "a file of its own"),
    ],
)
def test_bad_flags_are_named(flags, message):
    with pytest.raises(ValueError, match=message):
        search("iris", *flags)


@pytest.mark.filterwarnings("ignore:The label is given away")
def test_a_class_too_small_to_split_is_named(flowers):
    flowers[:102].to_csv("few.csv", index=False)
    with pytest.raises(ValueError, match="'virginica' is too small to split"):
        search("few.csv", "--label", "species")


def test_series_of_one_length_are_searched_as_rows(tmp_path):
    lines = [f"{n % 2 + n / 100},{n / 50},1:0,{n % 2},{n / 70}:{'ab'[n % 2]}" for n in range(40)]
    (tmp_path / "short.ts").write_text("\n".join(["@classLabel true a b", "@data", *lines]))
    assert search("short.ts", "--out", "m.npz")["accuracy"] == 1
    assert run("predict", "m.npz", "short.ts").split()[1:] == ["a", "b"] * 20

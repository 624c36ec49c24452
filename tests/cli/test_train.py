import json
import re
from pathlib import Path

import numpy as np
import pytest
from typer.main import get_command

from brian_caputron import load
from brian_caputron.cli import app, setup
from brian_caputron.cumulants import make_series
from brian_caputron.io.hints import Hints
from tests.io.command import run
from tests.io.forms import FORMS, ROWS, SAMPLES, text_of, write


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def flowers(tmp_path, iris):
    rows = (
        [n, *row, ("01", "Süd", r"$\frac$")[label]] for n, (row, label) in enumerate(zip(*iris, strict=True))
    )
    return write(tmp_path, "flowers.csv", text_of([["id", "a", "b", "c", "d", "kind"], *rows]))


def write_ts(folder, name, X, y):
    lines = (
        ":".join([*(",".join(map(str, channel)) for channel in x), f"c{label}"])
        for x, label in zip(X, y, strict=True)
    )
    return write(folder, name, "@classLabel true c0 c1\n@data\n" + "\n".join(lines))


def test_a_file_gives_a_report_a_figure_and_a_model(flowers, tmp_path):
    report = run("train", flowers, "--ignore", "b", "--out", "model.npz")
    for fact in (
        "150 rows",
        "Label: column 'kind'",
        "numbers: a, c, d",
        "(an identifier): id",
        "(ignored): b",
        "Chance is 33.3%",
        "Column 'kind' was taken as the label",
    ):
        assert fact in report
    assert (tmp_path / "flowers-train.png").stat().st_size > 10_000
    model = load("model.npz")
    assert model.feature_names_in_.tolist() == ["a", "c", "d"]
    assert model.learner_.trials_seen == 150 * model.epochs_  # refitted on all rows


@pytest.mark.parametrize("flags", [[], ["--paper"]])
def test_json(flowers, flags):
    facts = json.loads(run("train", flowers, "--label", "6", "--json", "--no-figure", *flags))
    assert 0.85 < facts["accuracy"] <= 1
    assert (facts["rows"], facts["classes"], facts["label"]) == (150, [r"$\frac$", "01", "Süd"], "kind")


def test_an_accuracy_that_one_class_explains_is_doubted(tmp_path):
    rows = [[n * 7 % 10, n * 3 % 7, "ab"[n % 33 == 0]] for n in range(200)]
    with pytest.warns(UserWarning, match="no better than that of answering 'a' every time.*Column 3"):
        facts = json.loads(run("train", write(tmp_path, "a.csv", text_of(rows)), "--json", "--no-figure"))
    assert facts["chance"] == 48 / 50


def test_series_are_scored_on_their_twin_and_explained(tmp_path):
    X, y = make_series({2: 1.0}, samples=40, steps=100, random_state=0)
    write_ts(tmp_path, "a_TRAIN.ts", X[:28], y[:28])
    write_ts(tmp_path, "a_TEST.ts", X[28:], 1 - y[28:])  # wrong on purpose: the score must come from here
    facts = json.loads(run("train", "a_TRAIN.ts", "--out", "model.npz", "--json"))
    assert (facts["rows"], facts["figure"]) == (40, "a_TRAIN-train.png")
    assert facts["accuracy"] < 0.2
    assert max(facts["explanation"]["orders"], key=lambda order: order["share"])["order"] == 2
    predicted = run("predict", "model.npz", "a_TEST.ts").split()
    assert predicted == ["label", *load("model.npz").predict(X[28:])]


@pytest.mark.filterwarnings("ignore:The label is given away")
@pytest.mark.parametrize("name", ["series.npz", "series.tsv"])
def test_series_from_arrays_or_rows(tmp_path, name):
    y = np.arange(12) % 2
    X = np.random.default_rng(0).normal(size=(12, 1, 30)) * (1 + 9 * y[:, None, None])
    np.savez("series.npz", X=X, y=y)
    write(
        tmp_path,
        "series.tsv",
        text_of(([label, *x[0]] for x, label in zip(X, y, strict=True)), delimiter="\t"),
    )
    flags = ["--kind", "series", "--label", "1"] * name.endswith("tsv")
    assert "Share of the decision" in run("train", name, "--out", "model.npz", "--no-figure", *flags)
    assert run("predict", "model.npz", name).split()[1:] == list(map(str, y))
    with pytest.raises(ValueError, match="only the Caputron takes --alpha"):
        run("train", name, "--alpha", "1", *flags)


def test_series_of_one_length_can_be_the_caputrons_rows(tmp_path):
    y = np.arange(12) % 2
    X = np.random.default_rng(0).normal(size=(12, 2, 5)) + 5 * y[:, None, None]
    path = write_ts(tmp_path, "a.ts", X, y)
    np.testing.assert_array_equal(setup.read_data((str(path), Hints()), flatten=True).X, X.reshape(12, 10))
    assert "Caputron" in run("train", path, "--kind", "table", "--out", "model.npz", "--no-figure")
    assert run("predict", "model.npz", path).split()[1:] == [f"c{label}" for label in y]
    with pytest.raises(ValueError, match="differ in length"):
        run("predict", "model.npz", write_ts(tmp_path, "b.ts", [X[0], X[1, :, :3]], y[:2]))


def test_a_mixed_table_trains_by_default_but_not_with_the_papers_encoder(tmp_path):
    path = write(tmp_path, "mixed.xlsx", FORMS["sheet.xlsx"](SAMPLES["mixed"]))
    assert json.loads(run("train", path, "--json", "--no-figure"))["rows"] == ROWS
    with pytest.raises(ValueError, match=r"'site' holds categories.*--paper"):
        run("train", path, "--paper")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["flowers.csv", "--out", "absent/model.npz"], "no folder"),
        (["flowers.csv", "--out", "."], "is a folder"),
        (["flowers.csv", "--out", "flowers.csv"], "would overwrite"),
        (["flowers.csv", "--out", "m" * 300], "too long|Cannot write"),
        (["flowers.csv", "--decimal", "dot"], "--decimal must be point or comma"),
        (["flowers.csv", "--encoding", "klingon"], "--encoding must be"),
        (["flower.csv"], "no file flower.csv"),
        (["~$flowers.xlsx"], "no file ~"),
        (["."], "a folder"),
        (["iris", "--label", "2"], "built-in"),
    ],
)
def test_a_mistake_is_found_before_training(flowers, monkeypatch, arguments, cause):
    monkeypatch.delattr("brian_caputron.estimators.base.SpikingEstimator.fit")
    with pytest.raises((ValueError, OSError), match=cause):
        run("train", *arguments)


def test_the_docs_list_every_flag():
    page = (Path(__file__).parents[2] / "docs/command.md").read_text(encoding="utf-8")
    commands = get_command(app).commands.values()
    flags = {name for command in commands for own in command.params for name in own.opts + own.secondary_opts}
    listed = set(re.findall(r"`(--[\w-]+)", page)) - {"--help"}
    assert listed == {name for name in flags if name.startswith("--")}

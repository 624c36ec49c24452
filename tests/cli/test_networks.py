"""Which model ``train`` takes, and what ``predict`` does with it."""

import json

import numpy as np
import pytest

from brian_caputron import CaputronClassifier, CaputronCounter, CaputronNetwork, Conv, Dense, Recurrent, load
from brian_caputron.cli import setup
from brian_caputron.cli.hidden import parse_hidden
from brian_caputron.io.hints import Hints
from tests.io.command import run
from tests.io.forms import read, text_of, write


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("auto", None),
        ("None", []),
        ("256, 128", [Dense(256), Dense(128)]),
        ("8:delays=4:reset=zero", [Dense(8, delays=4, reset="zero")]),
        ("8:delays=0+2+8", [Dense(8, delays=[0, 2, 8])]),
        ("Recurrent128:reset=zero,8", [Recurrent(128, reset="zero"), Dense(8)]),
        ("conv32x5:stride=2,64", [Conv(32, 5, stride=2), Dense(64)]),
    ],
)
def test_layers_are_spelled(text, hidden):
    assert parse_hidden(text) == {"hidden": hidden}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is no layer"),
        ("1x8x8", "is no layer"),
        ("8,0", "neurons must be"),
        ("8:stride=2", "takes delays= and reset="),
        ("8:delays=2:delays=3", "each once"),
        ("8:delays=many", "delays must be"),
        ("conv8x3:reset=never", "reset must be"),
    ],
)
def test_a_wrong_spelling_is_named(text, cause):
    with pytest.raises(ValueError, match=f"--hidden .*{cause}"):
        parse_hidden(text)


@pytest.mark.parametrize("flag", ["--paper", "--one-layer"])
def test_hidden_layers_exclude_the_one_layer_classifier(flag):
    with pytest.raises(ValueError, match=f"{flag} or --hidden"):
        run("train", "iris", "--hidden", "8", flag)


def test_a_loop_and_depression_are_trained_reported_and_saved(tmp_path):
    rows = [
        f"{n},{unit},{(3 + unit) * k + n},{'ab'[n % 2]}\n"
        for n in range(8)
        for unit in (0, 1)
        for k in (1, 4)
    ]
    (tmp_path / "events.csv").write_text("".join(["trial,input,time,label\n", *rows]))
    flags = "--hidden", "recurrent6", "--depression", "0.5", "--epochs", "1", "--no-figure"
    report = run("train", tmp_path / "events.csv", *flags, "--out", tmp_path / "m.npz")
    assert "Recurrent(6)" in report
    assert "depression=0.5" in report
    network = load(tmp_path / "m.npz").network_
    assert (network.depression.use, network.layers[0].recurrent.shape) == (0.5, (6, 6))


@pytest.mark.parametrize("command", ["train", "search", "crosscheck"])
def test_depression_needs_a_network(command):
    with pytest.raises(ValueError, match=r"--depression .* Add --hidden auto"):
        run(command, "iris", "--depression", "1", "--no-figure")


def test_a_convolution_gets_the_shape_of_an_arrays_images(tmp_path):
    def shape_for(shape, hidden="conv2x3"):
        np.savez(tmp_path / "a.npz", X=np.ones((4, *shape)), y=[0, 1] * 2)
        dataset = setup.read_data((str(tmp_path / "a.npz"), Hints()), flatten=True)
        return setup.caputron_for(dataset, False, 0, hidden).input_shape

    assert (shape_for((4, 9)), shape_for((36,), "1x9x4,conv2x3")) == ((1, 4, 9), (1, 9, 4))
    with pytest.raises(ValueError, match="channels first"):
        shape_for((8, 8, 3))


EVENTS = text_of(
    [["trial", "unit", "time", "label"]]
    + [[n, f"u{i}", 5 + 10 * (i ^ n % 2) + n / 10, "ab"[n % 2]] for n in range(16) for i in range(4)]
)


@pytest.mark.parametrize(
    ("flags", "kind"),
    [
        ([], CaputronNetwork),
        (["--hidden", "16:delays=2"], CaputronNetwork),
        (["--one-layer"], CaputronClassifier),
        (["--paper"], CaputronClassifier),
    ],
)
def test_spikes_get_a_network_unless_a_flag_asks_for_one_layer(tmp_path, flags, kind):
    path, out = write(tmp_path, "a.csv", EVENTS), tmp_path / "model.npz"
    facts = json.loads(run("train", path, *flags, "--out", out, "--json", "--no-figure"))
    assert (type(load(out)), "summary" in facts) == (kind, kind is CaputronNetwork)
    expected = load(out).predict(read(tmp_path, EVENTS).X)
    assert run("predict", out, path).split() == ["label,trial", *(f"{y},{n}" for n, y in enumerate(expected))]
    assert facts["accuracy"] == 1 or kind is CaputronClassifier


def test_a_back_end_that_only_one_layer_has_selects_it(tmp_path, monkeypatch):
    def stop(model, *_, **__):
        raise SystemExit(model.backend)

    monkeypatch.setattr(CaputronClassifier, "fit", stop)
    with pytest.raises(AssertionError, match="standalone"):
        run("train", write(tmp_path, "a.csv", EVENTS), "--backend", "standalone", "--no-figure")


@pytest.mark.slow
def test_a_network_says_what_it_chose_and_gets_its_figure(tmp_path):
    report = run("train", write(tmp_path, "a.csv", EVENTS), "--figure", tmp_path / "a.png")
    assert "delay line" in report
    assert (tmp_path / "a.png").stat().st_size > 10_000


@pytest.mark.slow
def test_a_network_on_a_table_predicts_by_name(tmp_path, iris):
    rows = [[*"abcd", "kind"], *([*row, label] for row, label in zip(*iris, strict=True))]
    run(
        "train",
        write(tmp_path, "a.csv", text_of(rows)),
        "--hidden",
        32,
        "--out",
        tmp_path / "m",
        "--no-figure",
    )
    new = write(tmp_path, "new.csv", text_of(row[3::-1] for row in (rows[0], rows[1], rows[101])))
    assert run("predict", tmp_path / "m", new).split() == ["kind", "0", "2"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::brian_caputron.errors.TrainingWarning")
@pytest.mark.parametrize(("counts", "header"), [([0, 1], "count"), ([[0, 1], [2, 0]], "count 0,count 1")])
def test_a_counter_prints_its_counts(tmp_path, counts, header):
    X = read(tmp_path, EVENTS).X
    counter = CaputronCounter(random_state=0).fit(X, counts * 8)
    counter.save(tmp_path / "counter.npz")
    rows = [[*own, n] for n, own in enumerate(counter.predict(X).reshape(16, -1))]
    assert (
        run("predict", tmp_path / "counter.npz", tmp_path / "data.csv") == f"{header},trial\n{text_of(rows)}"
    )

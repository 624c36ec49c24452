import errno
import gzip
import json
import os
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from PIL import Image
from typer.testing import CliRunner

from brian_caputron import CaputronClassifier, load, plots
from brian_caputron.archive.model_file import is_model
from brian_caputron.cli import app
from brian_caputron.errors import FileError, InputError
from brian_caputron.plots.saving import save_figure

X, Y = np.random.default_rng(0).random((24, 2)), np.arange(24) % 2
FORMATS = sorted(set(FigureCanvasBase.get_supported_filetypes()) - {"pgf", "raw", "rgba"})
TRAIN = "train a_train.csv --epochs 1 --json"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a_train.csv", "a_test.csv"):
        np.savetxt(name, np.c_[X, Y], "%g", ",", header="p,q,label", comments="")


def run(line):
    return CliRunner().invoke(app, line.split())


@pytest.mark.parametrize("kind", FORMATS)
def test_a_figure_replaces_its_own_file_until_that_is_edited(kind):
    path = Path(f"figure.{kind}")
    for width in (1, 2):
        save_figure(Figure((width, 1)), path)
    if kind.startswith("svg"):
        text = gzip.decompress(path.read_bytes()) if kind == "svgz" else path.read_bytes()
        assert ElementTree.fromstring(text).get("width") == "144pt"
    elif kind not in ("pdf", "ps", "eps"):
        with Image.open(path) as image:
            assert np.asarray(image).shape[:2] == (130, 260)
    path.write_bytes(edited := b"!" + path.read_bytes()[1:])
    with pytest.raises(InputError, match=f"figure.{kind} exists.*--force"):
        save_figure(Figure((1, 1)), path)
    assert path.read_bytes() == edited


def test_a_model_replaces_a_model_or_an_empty_file_and_nothing_else_unless_forced():
    model = CaputronClassifier(epochs=1).fit(X, Y)
    Path("empty").touch()
    for _ in range(2):
        model.save("empty")
    np.savez("mine.npz", json=np.arange(3))
    with pytest.raises(InputError, match="force=True"):
        model.save("mine.npz")
    assert list(np.load("mine.npz")) == ["json"]
    model.save("mine.npz", force=True)
    assert load("mine.npz").epochs == 1


@pytest.mark.parametrize(("flag", "name"), [("--brian2", "net.py"), ("--nir", "net.nir")])
def test_an_export_that_was_edited_is_kept(flag, name):
    CaputronClassifier(epochs=1).fit(X, Y).save("m.npz")
    line = f"export m.npz {flag} {name}"
    assert [run(line).exit_code for _ in range(2)] == [0, 0]
    with open(name, "ab") as file:
        file.write(b"# mine\n")
    assert f"{name} exists" in str(run(line).exception)
    assert run(f"{line} --force").exit_code == 0
    assert b"# mine" not in Path(name).read_bytes()


def test_models_of_every_version_are_known_as_models():
    stored = [path for path in Path(__file__).parent.rglob("*_v[0-9].npz") if "answers" not in path.name]
    assert {path.stem[-1] for path in stored} >= {"1", "2"}
    assert all(map(is_model, stored))


def test_exports_of_the_first_release_are_replaced():
    nir = pytest.importorskip("nir")
    CaputronClassifier(epochs=1).fit(X, Y).save("m.npz")
    line = "export m.npz --brian2 net.py --nir net.nir"
    run(line)
    graph = nir.read("net.nir")
    del graph.metadata["writer"]
    nir.write("net.nir", graph)
    Path("net.py").write_text('"""A trained network, exported by brian-caputron. It needs Brian2"""')
    assert run(line).exit_code == 0


@pytest.mark.parametrize("name", ["a_train.csv", "a_test.csv"])
def test_not_even_force_replaces_what_is_being_read(name):
    assert "is being read" in str(run(f"{TRAIN} --force --out {name}").exception)


def test_a_default_name_gives_way_to_a_file_of_the_users(capsys, monkeypatch):
    monkeypatch.setattr("brian_caputron.plots.screen.can_show", lambda: False)
    Path("a_train-train.png").write_text("mine")
    assert json.loads(run(TRAIN).stdout)["figure"] == "a_train-train-2.png"
    plots.show_or_save(Figure((1, 1)), "a_train-train.png")
    assert "a_train-train-2.png" in capsys.readouterr().out
    assert Path("a_train-train.png").read_text() == "mine"


@pytest.mark.parametrize(("room", "failed", "written"), [(0, "m.npz", set()), (1, "f.svg", {"m.npz"})])
def test_a_disk_that_fills_up_costs_no_earlier_result(monkeypatch, room, failed, written):
    def fsync(_):
        if next(count) >= room:
            raise OSError(errno.ENOSPC, "No space left on device")

    count, before = iter(range(9)), set(os.listdir())
    monkeypatch.setattr(os, "fsync", fsync)
    result = run(f"{TRAIN} --out m.npz --figure f.svg")
    assert isinstance(result.exception, FileError)
    assert str(result.exception) == f"Cannot write {failed}: No space left on device."
    assert json.loads(result.stdout)["out"] == ("m.npz" if written else None)
    assert set(os.listdir()) - before == written

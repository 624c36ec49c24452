import errno
import os
import pickle
import subprocess
import sys

import matplotlib
import numba
import numpy as np
import pytest

from brian_caputron import errors, load
from brian_caputron.cli import main, setup


def command(*arguments, cwd, python=()):
    line = [sys.executable, *python, "-m", "brian_caputron", *arguments]
    return subprocess.run(line, cwd=cwd, capture_output=True, text=True)


def test_help_loads_no_heavy_library(tmp_path):
    result = command("--help", cwd=tmp_path, python=("-X", "importtime"))
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "crosscheck" in result.stdout
    assert "typer" in imported
    assert not imported & {"brian2", "numba", "sklearn", "matplotlib", "pandas"}


@pytest.mark.slow
def test_a_mistake_gets_a_message_and_no_traceback(tmp_path):
    result = command("train", "iris", "--alpha", "2", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "(0, 1]" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.fixture
def status(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, and gives its exit status and error text."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("warnings.showwarning", None)  # main replaces it

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["brian-caputron", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, capsys.readouterr().err

    return run


@pytest.mark.parametrize("kind", [ValueError, OSError, KeyError])
def test_a_bug_shows_as_a_bug_even_while_a_file_is_read(status, tmp_path, monkeypatch, kind):
    def fail(*_):
        raise kind("ours")

    (tmp_path / "a.csv").write_text("x,y\n1,a\n2,b\n")
    monkeypatch.setattr("brian_caputron.io.tables.table.Table.blocks", fail)
    code, said = status("train", "a.csv")
    assert code == 70
    assert "Traceback" in said


@pytest.mark.parametrize(
    "arguments",
    [
        ("predict", "absent.npz", "a.csv"),
        ("predict", ".", "a.csv"),
        ("export", "absent.npz", "--brian2", "a.py"),
        ("crosscheck", "absent.json"),
        ("crosscheck", "irsi"),
        ("train", "iris", "--out", "m" * 300),
    ],
)
def test_what_the_system_refuses_is_the_users_to_mend(status, arguments):
    code, said = status(*arguments)
    assert code == 2
    assert "Traceback" not in said


def test_a_figure_that_needs_tex_is_refused_before_the_training(status, monkeypatch):
    monkeypatch.setitem(matplotlib.rcParams, "pgf.texsystem", "lualatex")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delattr(setup, "caputron_for")
    code, said = status("train", "iris", "--figure", "a.pgf")
    assert code == 2
    assert "a.pgf needs a working TeX" in said


@pytest.mark.parametrize("window", [("0", "1e308"), ("-1e30", "100")])
def test_a_huge_window_is_refused(status, window):
    code, said = status("decode", "spikes.csv", "--window", *window)
    assert code == 2
    assert "lost in rounding" in said


def test_a_wait_for_compiling_is_announced_once_and_only_then(status, monkeypatch):
    double = numba.njit(lambda number: 2 * number)

    def compile_twice_and_stop(*_, **__):
        raise errors.InputError(f"{double(1)} and {double(1.5)}")

    monkeypatch.setattr(setup, "read_data", compile_twice_and_stop)
    assert [status("train", "iris")[1].count("Compiling") for _ in range(2)] == [1, 0]


def test_what_scikit_learn_refuses_is_the_users_to_mend(status, tmp_path):
    np.savez(tmp_path / "a.npz", X_train=np.eye(2), y_train=[0, 1], X_test=np.ones((2, 3)), y_test=[0, 1])
    code, said = status("train", "a.npz", "--no-figure")
    assert code == 2
    assert "X has 3 features" in said


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(errors.FileError, match=r"absent\.npz") as caught:
        load(tmp_path / "absent.npz")
    assert pickle.loads(pickle.dumps(caught.value)).errno == errno.ENOENT


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX pipes")
@pytest.mark.parametrize(
    "arguments", [["--help"], pytest.param(["train", "iris", "--no-figure"], marks=pytest.mark.slow)]
)
def test_a_closed_pipe_has_its_own_status(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        line = [sys.executable, "-m", "brian_caputron", *arguments]
        result = subprocess.run(line, stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 141
    assert "Error" not in result.stderr

import ast
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from typer.testing import CliRunner

from brian_caputron.cli import app
from brian_caputron.errors import InputError

ROOT = Path(__file__).parents[2]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.py")}


def test_copies_every_lesson_and_keeps_a_users_edits(tmp_path):
    folder, originals = tmp_path / "my course" / "week 1", contents(ROOT / "models")
    assert CliRunner().invoke(app, ["lessons", str(folder)]).output.count(": copied") == len(originals) > 10
    assert contents(folder) == originals
    (folder / "01_kernel.py").write_bytes(b"mine")
    (folder / "06_iris.py").unlink()
    again = CliRunner().invoke(app, ["lessons", str(folder)]).output
    assert contents(folder) == originals | {"01_kernel.py": b"mine"}
    assert "01_kernel.py: kept your version" in again
    assert again.count(": copied") == 1
    with pytest.raises(InputError, match="is a file"):
        CliRunner().invoke(app, ["lessons", str(folder / "01_kernel.py")], catch_exceptions=False)


def test_writes_notebooks_that_name_their_kernel_and_keeps_a_users_work(tmp_path):
    def written():
        return CliRunner().invoke(app, ["lessons", str(tmp_path), "--notebooks"]).output

    scripts = contents(ROOT / "models")
    assert written().count(".ipynb: copied") == len(scripts)
    for name, script in scripts.items():
        notebook = nbformat.read((tmp_path / name).with_suffix(".ipynb"), as_version=4)
        nbformat.validate(notebook)
        assert notebook.metadata.kernelspec.name == "python3"
        assert notebook.cells[0].source.startswith("# ")
        code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
        assert ast.dump(ast.parse("\n".join(code))) == ast.dump(ast.parse(script))
    (tmp_path / "01_kernel.ipynb").write_text("mine")
    assert written().count("already there") == len(scripts) - 1
    assert (tmp_path / "01_kernel.ipynb").read_text() == "mine"


def test_without_jupytext_the_error_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupytext", None)
    with pytest.raises(InputError, match=r"\[notebooks\]"):
        CliRunner().invoke(app, ["lessons", str(tmp_path / "new"), "--notebooks"], catch_exceptions=False)
    assert not (tmp_path / "new").exists()


def test_a_wheel_holds_the_lessons(tmp_path):
    from hatchling.builders.wheel import WheelBuilder

    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as files:
        files.extractall(tmp_path / "site")
    installed = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    subprocess.run(
        [sys.executable, "-m", "brian_caputron", "lessons"], cwd=tmp_path, env=installed, check=True
    )
    assert contents(tmp_path / "site/brian_caputron/lessons") == contents(ROOT / "models")
    assert contents(tmp_path / "lessons") == contents(ROOT / "models")

import os
import subprocess
import sys
import zipfile
from pathlib import Path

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

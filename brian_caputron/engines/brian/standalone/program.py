"""A compiled network. It is kept in memory, so that a second fit needs no compiler and no folder stays."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.engines.brian.standalone.network import Blueprint
from brian_caputron.errors import FileError

BLUEPRINT_FILE, RESULTS_FILE = "blueprint.pickle", "results.pickle"
EXECUTABLE = "main.exe" if os.name == "nt" else "main"
FOLDER_PREFIX = "brian-caputron-"


@dataclass(frozen=True)
class Program:
    """A compiled network, unpacked into ``folder``."""

    folder: Path
    results: dict[str, tuple[str, np.dtype]]

    def run(self, values: dict[str, Any]) -> dict[str, NDArray[Any]]:
        """Run once with these variables set, as ``device.run(run_args=...)`` does, and read the results."""
        arguments = []
        with TemporaryDirectory(dir=self.folder) as name:  # new files are written faster than old ones
            scratch = Path(name)
            for variable, value in values.items():
                if np.size(value) > 1:
                    value.tofile(scratch / variable)
                    arguments.append(f"{variable}={Path(scratch.name, variable)}")
                else:
                    arguments.append(f"{variable}={np.asarray(value).item()!r}")
            command = [str(self.folder / EXECUTABLE), "--results_dir", scratch.name + os.sep, *arguments]
            _call(command, self.folder, "could not run its compiled network")
            return {key: np.fromfile(scratch / file, dtype) for key, (file, dtype) in self.results.items()}


@contextmanager
def program_for(blueprint: Blueprint) -> Iterator[Program]:
    files, results = _compiled(blueprint, toolchain=(os.environ.get("CXX"), os.environ.get("PATH")))
    with TemporaryDirectory(prefix=FOLDER_PREFIX) as name:
        folder = Path(name)
        (folder / "static_arrays").mkdir()
        for path, content in files.items():
            (folder / path).write_bytes(content)
        (folder / EXECUTABLE).chmod(0o700)
        yield Program(folder, results)


@lru_cache(maxsize=4)
def _compiled(blueprint: Blueprint, toolchain: Any) -> tuple[dict[Path, bytes], Any]:
    """The program's files, and where it puts its results. Another ``toolchain`` compiles anew."""
    with TemporaryDirectory(prefix=FOLDER_PREFIX) as name:
        folder = Path(name)
        (folder / BLUEPRINT_FILE).write_bytes(pickle.dumps(blueprint))
        import_path = os.pathsep.join(map(os.path.abspath, sys.path))
        _call(
            [sys.executable, "-m", __package__],
            folder,
            "could not compile its network: it needs make and a C++ compiler",
            env={**os.environ, "PYTHONPATH": import_path, "TMPDIR": name},  # Brian2 writes its logs there
        )
        needed = [folder / EXECUTABLE, *(folder / "static_arrays").iterdir()]
        files = {path.relative_to(folder): path.read_bytes() for path in needed}
        return files, pickle.loads((folder / RESULTS_FILE).read_bytes())


def _call(command: list[str], folder: Path, failure: str, env: dict[str, str] | None = None) -> None:
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise FileError(
            f'backend="standalone" {failure}. Use backend="brian2" or backend="fast", which need no '
            f"compiler. The cause (exit status {done.returncode}):\n{done.stderr.strip()[-1500:]}"
        )

"""How long `make run` takes in a fresh clone after the install, against the release, and when run again.

python experiments/first_run.py

It needs git and make. Both versions use the libraries of the Python that runs this.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from common import MACHINE, parse_arguments, table, write_report
from release import RELEASE, ROOT, unpack_release

ROUNDS = 2


def this_version(folder):
    shutil.copy(ROOT / "Makefile", folder)
    package = "brian_caputron"
    shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))


def make_run(folder):
    """The processor's seconds, with every cache in ``folder``."""
    programs = folder / ".venv" / "bin"
    programs.mkdir(parents=True, exist_ok=True)
    for name, flags in (("python", ""), ("brian-caputron", "-m brian_caputron")):
        (programs / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {flags} "$@"\n')
        (programs / name).chmod(0o755)
    places = dict.fromkeys(["PYTHONPATH", "HOME", "NUMBA_CACHE_DIR", "MPLCONFIGDIR"], str(folder))
    command = ["make", "run", "VENV=.venv", "--assume-old=.venv/installed"]
    before = os.times()
    printed = subprocess.run(command, cwd=folder, env=os.environ | places, capture_output=True, check=True)
    after = os.times()
    assert printed.stdout.count(b"agree on all") == 2, printed.stdout
    return after.children_user + after.children_system - before.children_user - before.children_system


def in_fresh_clone(fill, runs):
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder))
        return [make_run(Path(folder)) for _ in range(runs)]


def main():
    arguments = parse_arguments(__doc__)
    header, rows = ["First run (s)", "Second run (s)"], []
    for _ in range(1 if arguments.quick else ROUNDS):
        rows.append(in_fresh_clone(this_version, 2))
        if not arguments.quick:  # which then also works in a clone without the history
            rows[-1] += in_fresh_clone(unpack_release, 1)
    verdict = []
    if not arguments.quick:
        header.append(f"First run of {RELEASE} (s)")
        verdict = [
            f"The first run takes **{median(row[0] / row[2] for row in rows):.2f}** of the release's time."
        ]
    write_report(
        arguments.out / "first_run.md",
        "# The first run after an install",
        f"`python experiments/first_run.py`, with {MACHINE}.",
        "`make run` learns Iris, and compares Brian2 with the fast simulator, with and without a hidden "
        "layer. The first run starts with empty caches, so it compiles the simulator and lists the fonts. "
        "Each row is one round, in processor time.",
        table(header, [[f"{seconds:.1f}" for seconds in row] for row in rows]),
        *verdict,
        f"Most of the gain comes from doing less. {RELEASE} ran four processes, trained once more in Brian2 "
        "alone, compared 30 epochs of the paper's recipe and drew two figures. Now one process compares 3 "
        "epochs and draws one figure.",
    )


if __name__ == "__main__":
    main()

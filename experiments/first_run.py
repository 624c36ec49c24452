"""How much longer the first `brian-caputron train iris` after an install takes than the second.

python experiments/first_run.py
"""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import MACHINE, parse_arguments, table, write_report

import brian_caputron

PAIRS = 5


def train_iris(folder):
    """The seconds on the clock and on the processor, with numba's and matplotlib's caches in ``folder``."""
    command = [sys.executable, "-m", "brian_caputron", "train", "iris"]
    caches = {"NUMBA_CACHE_DIR": folder, "MPLCONFIGDIR": folder}
    before, started = os.times(), time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | caches, capture_output=True, check=True)
    clock, after = time.perf_counter() - started, os.times()
    return clock, after.children_user + after.children_system - before.children_user - before.children_system


def first_and_second():
    with tempfile.TemporaryDirectory() as folder:
        return train_iris(folder), train_iris(folder)


def row(name, pairs):
    firsts, seconds = zip(*pairs, strict=True)
    ratios = [first / second for first, second in pairs]
    medians = (f"{statistics.median(times):.1f}" for times in (firsts, seconds))
    return [name, *medians, f"**{statistics.median(ratios):.1f}**", f"{min(ratios):.1f} to {max(ratios):.1f}"]


def main():
    arguments = parse_arguments(__doc__)
    compileall.compile_dir(Path(brian_caputron.__file__).parent, quiet=1)  # as pip does when it installs
    runs = [first_and_second() for _ in range(1 if arguments.quick else PAIRS)]
    rows = [row("Clock", [(first[0], second[0]) for first, second in runs])]
    if os.name != "nt":  # which does not count the time of child processes
        rows.append(row("Processor", [(first[1], second[1]) for first, second in runs]))
    write_report(
        arguments.out / "first_run.md",
        "# The first run after an install",
        f"`python experiments/first_run.py`, with {MACHINE}.",
        "`brian-caputron train iris` runs twice. The first run starts with empty caches, so it compiles the "
        f"simulator and lists the fonts. These are medians of {len(runs)} such pairs. The clock also counts "
        "the wait for other programs, so on a busy machine the processor's time is the one to read.",
        table(["Time", "First (s)", "Second (s)", "Ratio", "Range of the ratio"], rows),
    )


if __name__ == "__main__":
    main()

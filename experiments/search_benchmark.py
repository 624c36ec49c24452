"""How long a search takes, and what a second worker gains. Run it on an otherwise idle machine.

    python experiments/search_benchmark.py

Writes results/search_benchmark.md in about 4 minutes. Every measurement is a fresh process, so each one
pays for starting its workers.
"""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from statistics import median

from common import parse_arguments

PAPERS_SEARCH = ["sonar", "--paper", "--optimistic"]
SMALL = ["--generations", "0", "--starts", "2"]


def run(flags, copies=1):
    """Wall-clock seconds of the whole command and of its search, and what it chose."""
    command = [sys.executable, "-m", "brian_caputron", "search", *flags]
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        processes = [
            subprocess.Popen(
                [*command, "--figure", f"{folder}/{copy}.png"],
                stdout=subprocess.PIPE,
                text=True,
            )
            for copy in range(copies)
        ]
        outputs = [process.communicate()[0] for process in processes]
        seconds = time.perf_counter() - started
    if any(process.returncode for process in processes):
        sys.exit(f"{' '.join(command)} failed.")
    searching = max(float(re.search(r"^Search .* in ([\d.]+) s", output, re.M)[1]) for output in outputs)
    return seconds, searching, re.search(r"^Chosen.*\nAccuracy.*", outputs[0], re.M)[0]


def main():
    arguments = parse_arguments(__doc__)
    size = SMALL if arguments.quick else []
    repeats = 1 if arguments.quick else 3
    if not arguments.quick:  # fills numba's cache, which lasts from one run to the next
        run(["sonar", *SMALL])
        run([*PAPERS_SEARCH, *SMALL])
    pairs = [[run([*PAPERS_SEARCH, *size, "--jobs", jobs]) for jobs in "12"] for _ in range(repeats)]
    one, two = zip(*pairs, strict=True)
    if len({choice for *_, choice in one + two}) != 1:
        sys.exit("One and two workers chose differently.")
    side_by_side = run([*PAPERS_SEARCH, *size, "--jobs", "1"], copies=2)[1]
    default = run(["sonar", *size, "--jobs", "1"])[0]

    def row(title, part):
        slow, fast = (median(each[part] for each in runs) for runs in (one, two))
        return f"| {title} | {slow:.1f} s | {fast:.1f} s | {slow / fast:.2f}× |"

    report = f"""# The speed of a search

Written by `python experiments/search_benchmark.py{" --quick" * arguments.quick}`
on {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}. Times are wall-clock.

The paper's Sonar search, `brian-caputron search {" ".join(PAPERS_SEARCH)}`, as the median of {repeats} runs.
One and two workers chose the same α, with the same accuracy. Each worker first imports the libraries.

| | One worker | Two workers | Speed-up |
| --- | --- | --- | --- |
{row("The search, as the command reports it", 1)}
{row("The whole command, with Python's imports and the figure", 0)}

Two separate one-worker searches side by side took {side_by_side:.1f} s, so this machine allows a speed-up of
{2 * median(each[1] for each in one) / side_by_side:.2f}× at most.

The whole command `brian-caputron search sonar --jobs 1`, with the default recipe, took {default:.0f} s.
"""
    (arguments.out / "search_benchmark.md").write_text(report, encoding="utf-8")
    print(report)


if __name__ == "__main__":
    main()

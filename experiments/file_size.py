"""Time and memory of ``train`` and ``predict`` on CSV files of 100,000 and 1,000,000 rows of 20 columns,
and of reading 7,000,000 spike events. With ``--events`` only the last is measured again.
"""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SIZES = (100_000, 1_000_000)
COLUMNS = 20
SPIKES = (700_000, 7_000_000)
EVENTS_HEADING = "## Spike events"
READ = """import sys, pathlib
from brian_caputron.io.files import Hints, read_file
print(len(read_file(pathlib.Path(sys.argv[1]), Hints()).X.times))"""
RESULT = Path(__file__).parent / "results" / "file_size.md"


def write_table(path, rows):
    """Three overlapping Gaussian classes. Written in parts, since a child starts from its parent's memory."""
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 0.5, (3, COLUMNS))
    with path.open("w") as file:
        print(*(f"x{n}" for n in range(COLUMNS)), "label", sep=",", file=file)
        for _ in range(rows // 10_000):
            y = rng.integers(3, size=10_000)
            table = np.column_stack([centres[y] + rng.normal(size=(len(y), COLUMNS)), y])
            np.savetxt(file, table, fmt=["%.6f"] * COLUMNS + ["class%d"], delimiter=",")


def write_events(path, spikes):
    """Trials of 2 s with 10,000 spikes of 500 units, with all the digits of each time."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        print("trial,unit,time_ms,stimulus", file=file)
        for trial in range(spikes // 10_000):
            own = zip(
                rng.integers(500, size=10_000).tolist(), rng.uniform(0, 2000, 10_000).tolist(), strict=True
            )
            file.writelines(
                f"{trial},{unit},{ms},drifting_grating_{trial % 8 * 45:03}deg\n" for unit, ms in own
            )


def measure(output, *arguments, program=("-m", "brian_caputron")):
    """Wall seconds, CPU seconds and peak resident GB of one command."""
    started = time.perf_counter()
    with output.open("w") as file:
        child = subprocess.Popen([sys.executable, *program, *map(str, arguments)], stdout=file)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak


def tables():
    figures, accuracy = {}, {}
    with tempfile.TemporaryDirectory() as name:
        data, model, output = (Path(name, file) for file in ("data.csv", "model.npz", "output"))
        write_table(data, 10_000)
        measure(output, "train", data, "--no-figure")  # fills numba's cache
        for rows in SIZES:
            write_table(data, rows)
            figures["train", rows] = measure(output, "train", data, "--out", model, "--no-figure", "--json")
            accuracy[rows] = json.loads(output.read_text())["accuracy"]
            figures["predict", rows] = measure(output, "predict", model, data)
            assert output.read_text().count("\n") == rows + 1
    small, large = SIZES
    lines = [
        "# Large files",
        "",
        f"Written by `python experiments/file_size.py` on {platform.machine()} with {os.cpu_count()} cores. "
        f"CSV files of {COLUMNS} columns and a label, default settings. Each figure is for the whole "
        "command, start-up included; `train` has `--out`, so it fits twice. The default number of epochs "
        "falls as the rows grow. The targets for `train` are 12 times the time, and 2 GB.",
        "",
        "| Command | Rows | Wall (s) | CPU (s) | Peak memory (GB) |",
        "| --- | --- | --- | --- | --- |",
        *(
            f"| `{c}` | {n:,} | {t[0]:.1f} | {t[1]:.1f} | {t[2]:.2f} |"
            for (c, n), t in sorted(figures.items(), reverse=True)
        ),
        "",
    ]
    for command in ("train", "predict"):
        wall, cpu, memory = np.divide(figures[command, large], figures[command, small])
        lines.append(
            f"- `{command}`: ten times the rows take {wall:.1f} times the wall time, "
            f"{cpu:.1f} times the CPU time and {memory:.1f} times the memory."
        )
    lines.append(f"- Held-out accuracy: {accuracy[small]:.3f} and {accuracy[large]:.3f}.")
    return "\n".join(lines) + "\n\n"


def events():
    lines = [
        EVENTS_HEADING,
        "",
        "Reading a CSV file into `SpikePatterns`, start-up included. The targets are 20 s and 1 GB.",
        "",
        "| Spikes | File (MB) | CPU (s) | Peak memory (GB) |",
        "| --- | --- | --- | --- |",
    ]
    figures = []
    with tempfile.TemporaryDirectory() as name:
        data, output = Path(name, "events.csv"), Path(name, "output")
        for spikes in SPIKES:
            write_events(data, spikes)
            _, cpu, peak = measure(output, data, program=("-c", READ))
            assert int(output.read_text()) == spikes
            figures.append((cpu, peak))
            lines.append(f"| {spikes:,} | {data.stat().st_size / 1e6:.0f} | {cpu:.1f} | {peak:.2f} |")
    cpu, memory = np.divide(*figures[::-1])
    lines += [
        "",
        f"Ten times the spikes take {cpu:.1f} times the CPU time and {memory:.1f} times the memory.",
    ]
    return "\n".join(lines) + "\n"


def main():
    first = RESULT.read_text().partition(EVENTS_HEADING)[0] if "--events" in sys.argv else tables()
    RESULT.write_text(report := f"{first.rstrip()}\n\n{events()}")
    print(report)


if __name__ == "__main__":
    main()

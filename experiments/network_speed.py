"""Networks on two threads, on one sample, and at ten times the size. Use an idle machine.

    python experiments/network_speed.py [--release FOLDER]

Writes results/network_speed.md in about five minutes. spike_sets.py says where its files must be. FOLDER is a
checkout of an earlier release, whose fit of the paper's recipe is timed beside this one's.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from common import FASHION, MACHINE, parse_arguments, seconds, table, write_report
from networks import TASKS, TITLES, split
from speed import in_turns, megabytes
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronNetwork, Dense, Kernel, SpikePatterns, TimeGrid, load

PAPERS_FIT = """
import time
from brian_caputron import CaputronClassifier
from brian_caputron.io import load_dataset
mnist = load_dataset("mnist")
model = CaputronClassifier.from_paper("mnist", random_state=0)
model.fit(mnist.X[:100], mnist.y[:100])
started = time.perf_counter()
model.fit(mnist.X, mnist.y)
print(time.perf_counter() - started)
"""


def on_two_threads(arguments, rounds):
    rows = []
    for task in ["mnist"] if arguments.quick else ["mnist", "mnist_conv", "spoken_digits"]:
        (name, hidden), fits = TASKS[task], {1: [], 2: []}
        X, y, _, _ = split(name, arguments)
        one, two = (CaputronNetwork(hidden, n_jobs=jobs, random_state=0) for jobs in fits)
        CaputronNetwork(hidden, epochs=1).fit(X[::20], y[::20])  # compiles
        for model in [one, two] * rounds:
            fits[model.n_jobs].append(seconds(model.fit, X, y))
        for alone, shared in zip(one.network_.layers, two.network_.layers, strict=True):
            if not np.array_equal(alone.weights, shared.weights):
                sys.exit(f"Two threads changed the weights on {task}.")
        alone, shared = map(median, fits.values())
        shape = ", ".join(map(repr, hidden))
        rows.append(
            [TITLES.get(name, f"`{name}`"), f"`{shape}`", f"{alone:.1f}", f"**{alone / shared:.2f}×**"]
        )
    return table(["Data", "`hidden`", "One thread (s)", "Speed-up with `n_jobs=2`"], rows)


def on_one_sample(arguments):
    X, y, X_test, _ = split("spoken_digits", arguments)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.npz")
        CaputronNetwork(TASKS["spoken_digits"][1], n_jobs=2, random_state=0).fit(X, y).save(path)
        model = load(path).set_params(n_jobs=1)
    model.predict(X_test[:1])
    times = 1000 * np.array([seconds(model.predict, X_test[n : n + 1]) for n in range(len(X_test))])
    return (
        f"A loaded `Dense(128, delays=4)` predicts one spoken digit in {np.median(times):.2f} ms, which is "
        f"**1/{X.duration / np.median(times):.0f}** of the trial's {X.duration:.0f} ms. That is the median "
        f"of {len(times)} calls of `predict`, after a first one. The slowest took {times.max():.2f} ms."
    )


def random_fit(samples, spikes, neurons, steps):
    rng = np.random.default_rng(0)
    events = [(rng.integers(500, size=spikes), rng.uniform(0, 49, spikes)) for _ in range(samples)]
    settings = {"kernel": Kernel(10, 2.5), "grid": TimeGrid(steps, 50 / steps), "batch_size": 32, "epochs": 3}
    model = CaputronNetwork([Dense(neurons)], random_state=0, **settings)
    return partial(model.fit, SpikePatterns.from_events(events, 500), rng.integers(2, size=samples))


def growth(samples, rounds):
    base, rows = {"samples": samples, "spikes": 200, "neurons": 128, "steps": 50}, []
    small = random_fit(**base)
    for name, size in base.items():
        large = random_fit(**{**base, name: 10 * size})
        before, after = in_turns(small, large, rounds)
        peaks = f"{megabytes(small):.0f} to {megabytes(large):.0f}"
        rows.append([f"{name.capitalize()}, from {size:,}", f"**{after / before:.1f}×**", peaks])
    return table(["Ten times the", "Time", "Memory (MB)"], rows)


def against_release(folder, rounds):
    def fit(checkout):
        settings = {"cwd": checkout, "env": {**os.environ, "PYTHONPATH": str(checkout)}}
        return float(subprocess.check_output([sys.executable, "-c", PAPERS_FIT], **settings))

    pairs = [(fit(Path(__file__).resolve().parents[1]), fit(folder.resolve())) for _ in range(rounds)]
    now, then = map(median, zip(*pairs, strict=True))
    commit = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], cwd=folder, text=True).strip()
    return (
        f"The paper's MNIST recipe takes {now:.2f} s, which is **{now / then:.2f}** of its time in {commit}."
    )


def main():
    arguments = parse_arguments(
        __doc__,
        fashion=(FASHION, "the folder of Fashion-MNIST's four files"),
        release=(Path(), "a checkout of an earlier release"),
    )
    rounds, release = 1 if arguments.quick else 3, arguments.release
    write_report(
        arguments.out / "network_speed.md",
        "# Speed of networks",
        f"Written by `python experiments/network_speed.py`, with {MACHINE}. Times are by the clock, once "
        f"compiled. They are medians of {rounds} rounds, in which the two sides take turns.",
        "## Two threads",
        "Whole default fits, with encoding and the choice of a time scale. The weights are identical.",
        on_two_threads(arguments, rounds),
        "## One sample",
        on_one_sample(arguments),
        "## Growth",
        "Three epochs of one `Dense` layer on random spike patterns. Memory is the peak of what the fit "
        "allocates.",
        growth(100 if arguments.quick else 3000, rounds),
        *(["## The one-layer classifier", against_release(release, rounds)] if release != Path() else []),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

"""Networks on two threads, on one sample, and at ten times the size. Use an idle machine.

    python experiments/network_speed.py

Writes results/network_speed.md in about five minutes. spike_sets.py says where its files must be.
"""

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


def on_two_threads(arguments, rounds):
    rows = []
    defaults = [("auditory_cortex", None), ("spoken_digits", None)]
    for name, hidden in [TASKS["mnist"]] if arguments.quick else [TASKS["mnist"], *defaults]:
        fits = {1: [], 2: []}
        X, y, _, _ = split(name, arguments)
        one, two = (CaputronNetwork(hidden, n_jobs=jobs, random_state=0) for jobs in fits)
        CaputronNetwork(hidden, epochs=1).fit(X[::20], y[::20])  # compiles
        for model in [one, two] * rounds:
            fits[model.n_jobs].append(seconds(model.fit, X, y))
        for alone, shared in zip(one.network_.layers, two.network_.layers, strict=True):
            if not np.array_equal(alone.weights, shared.weights):
                sys.exit(f"Two threads changed the weights on {name}.")
        alone, shared = map(median, fits.values())
        shape = ", ".join(map(repr, hidden or [None]))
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


def main():
    arguments = parse_arguments(
        __doc__,
        fashion=(FASHION, "the folder of Fashion-MNIST's four files"),
    )
    rounds = 1 if arguments.quick else 3
    write_report(
        arguments.out / "network_speed.md",
        "# Speed of networks",
        f"Written by `python experiments/network_speed.py`, with {MACHINE}. Times are by the clock, once "
        f"compiled. They are medians of {rounds} rounds, in which the two sides take turns.",
        "## Two threads",
        "Whole fits, with their encoding and choosing. The weights are identical.",
        on_two_threads(arguments, rounds),
        "## One sample",
        on_one_sample(arguments),
        "## Growth",
        "Three epochs of one `Dense` layer on random spike patterns. Memory is the peak of what the fit "
        "allocates.",
        growth(100 if arguments.quick else 3000, rounds),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

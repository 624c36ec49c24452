"""The fast simulator against a NumPy loop, on two threads, and at ten times the size. Use an idle machine.

    python experiments/speed.py

Writes results/speed.md in about two minutes.
"""

import math
import subprocess
import sys
import tracemalloc
from functools import partial
from statistics import median

import numpy as np
from common import MACHINE, parse_arguments, seconds, shortened, table, write_report
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronClassifier, Kernel, SpikePatterns, TimeGrid
from brian_caputron.datasets import load_dataset

PAPERS_MNIST_RUN = """
import resource
from brian_caputron import CaputronClassifier
from brian_caputron.datasets import load_dataset
mnist = load_dataset("mnist")
model = CaputronClassifier.from_paper("mnist", epochs={}, random_state=0)
accuracy = model.fit(mnist.X, mnist.y, validation=mnist.test).history_["validation_accuracy"]
print(accuracy.max(), accuracy[-1], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def stepwise(drives, labels, weights, alpha, rate, learn):
    """The baseline: the paper's recipe as a NumPy loop through time, ending at the first output spike."""
    weights, gain, winners = weights.copy(), rate / math.gamma(alpha) / (1 - alpha), []
    for drive, label in zip(drives, labels, strict=True):
        charge, onset = np.zeros(len(drive)), np.full(len(drive), np.inf)
        peak, at_peak = np.zeros(len(weights)), np.zeros_like(weights)
        for now in np.arange(50) * 15 / 49:
            charge += drive
            onset[(charge >= 1) & np.isinf(onset)] = now
            lag = np.maximum(now - onset, 0)
            kernel = np.exp(-lag / 15) - np.exp(-lag / 5)
            voltage = weights @ kernel
            at_peak[voltage > peak] = kernel
            peak = np.maximum(peak, voltage)
            if (voltage >= 1).any():
                break
        winners.append(voltage >= 1)
        if learn:
            sign = winners[-1] * 1.0 - (np.arange(len(weights)) == label)
            heights = weights - weights.min(axis=1, keepdims=True)
            weights -= gain * sign[:, None] * at_peak * heights ** (1 - alpha)
    return np.argmax(winners, axis=1)


def in_turns(first, second, rounds):
    """The median seconds of each, once warm. Taking turns gives both the same machine."""
    first(), second()
    return map(median, zip(*((seconds(first), seconds(second)) for _ in range(rounds)), strict=True))


def against_baseline(iris, mnist, rounds):
    rows = []

    def add(title, baseline, ours, trials):
        slow, fast = in_turns(baseline, ours, rounds)
        slow, fast = 1e6 * slow / len(baseline.args[1]), 1e6 * fast / trials
        rows.append([title, f"{slow:.0f}", f"{fast:.2f}", f"**{slow / fast:.0f}×**"])

    for title, data in (("Iris", iris), ("MNIST", mnist)):
        model = CaputronClassifier.from_paper(data.name, random_state=0).fit(data.X, data.y)
        timed = np.random.default_rng(0).integers(len(data.y), size=1500)
        drives, labels = model.encoder_.drives(data.X[timed]), np.searchsorted(model.classes_, data.y[timed])
        baseline = partial(stepwise, drives, labels, model.weights_, model.alpha, model.learning_rate)
        if (model.classes_[baseline(learn=False)] != model.predict(data.X[timed])).any():
            sys.exit(f"The baseline and the fast simulator predict different classes on {title}.")
        fit = partial(model.fit, data.X, data.y)
        add(f"Fitting {title}", partial(baseline, learn=True), fit, model.epochs * len(data.y))
    for kind in (np.uint8, np.float64):
        predict = partial(model.predict, mnist.test[0].astype(kind))
        title = f"Predicting {len(mnist.test[1]):,} images of `{kind.__name__}`"
        add(title, partial(baseline, learn=False), predict, len(mnist.test[1]))
    return table(["", "Baseline (µs per trial)", "Fast (µs per trial)", "Speed-up"], rows)


def on_two_threads(mnist, rounds):
    rows = []
    for title, build in (
        ("paper's", partial(CaputronClassifier.from_paper, "mnist")),
        ("default", CaputronClassifier),
    ):
        one, two = (build(epochs=1, n_jobs=jobs, random_state=0).fit(mnist.X, mnist.y) for jobs in (1, 2))
        if not np.array_equal(one.decision_function(mnist.X), two.decision_function(mnist.X)):
            sys.exit(f"Two threads changed the scores of the {title} recipe.")
        for method in ("encode", "predict"):
            alone, shared = in_turns(*(partial(getattr(m, method), mnist.X) for m in (one, two)), 3 * rounds)
            rows.append([f"`{method}`, {title} recipe", f"{alone:.3f}", f"**{alone / shared:.2f}×**"])
    return table([f"{len(mnist.y):,} images", "One thread (s)", "Speed-up with `n_jobs=2`"], rows)


def random_fit(samples, spikes=200, neurons=8, steps=100, inputs=500):
    rng = np.random.default_rng(0)
    events = [(rng.integers(inputs, size=spikes), rng.uniform(0, 49, spikes)) for _ in range(samples)]
    settings = {"kernel": Kernel(10, 2.5), "grid": TimeGrid(steps, 50 / steps), "neurons_per_class": neurons}
    model = CaputronClassifier(epochs=10, random_state=0, **settings)
    return partial(model.fit, SpikePatterns.from_events(events, inputs), rng.integers(2, size=samples))


def megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def growth(samples, rounds):
    base, rows = {"samples": samples, "spikes": 200, "neurons": 8, "steps": 100, "inputs": 500}, []
    small = random_fit(**base)
    for name, size in base.items():
        large = random_fit(**{**base, name: 10 * size})
        before, after = in_turns(small, large, rounds)
        title = f"{name.replace('neurons', 'neurons of each of two classes').capitalize()}, from {size:,}"
        rows.append([title, f"{after / before:.1f}×", f"{megabytes(large) / megabytes(small):.1f}×"])
    return table(["Ten times the", "Time", "Memory"], rows)


def papers_mnist_run(epochs):
    output = subprocess.check_output([sys.executable, "-c", PAPERS_MNIST_RUN.format(epochs)], text=True)
    best, last, memory = map(float, output.split())
    memory /= 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return (
        f"The paper's MNIST recipe (60,000 images, {epochs} epochs) peaks at **{memory:.0f} MB** for the "
        f"whole process. Its test accuracy is {best:.2%} in the best epoch and {last:.2%} in the last."
    )


def main():
    arguments = parse_arguments(__doc__)
    quick, rounds = arguments.quick, 1 if arguments.quick else 5
    memory = papers_mnist_run(1 if quick else 30)  # first, as a child process starts from its parent's peak
    mnist = shortened(load_dataset("mnist"), quick)
    write_report(
        arguments.out / "speed.md",
        "# Speed of the fast simulator",
        f"Written by `python experiments/speed.py`, with {MACHINE}. Times are medians, once compiled.",
        "## The paper's recipe against a NumPy loop",
        "On one core. Our time is a whole `fit` of 30 epochs, or a whole `predict`, with the checks and the "
        "encoding. The baseline steps through 1,500 rows from trained weights, and to predict it leaves out "
        "the update. Both predict the same classes.",
        against_baseline(load_dataset("iris"), mnist, rounds),
        memory,
        "## Two threads",
        "The scores are identical. Training itself is one trial after another, on one thread.",
        on_two_threads(mnist, rounds),
        "## Growth",
        "A fit of 10 epochs on random spike patterns. Memory is the peak of what the fit allocates.",
        growth(100 if quick else 3000, rounds),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

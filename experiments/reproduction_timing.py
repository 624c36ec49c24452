"""The timings of the paper's section 4.2: MNIST with and without winner-take-all, and the cost of one update.

    python experiments/reproduction_timing.py

Writes results/reproduction_timing.md in about a minute. reproduce_paper.py ends by running this.
"""

import os
import platform
import time
import timeit

import numpy as np
from paper_trainings import Lab, Run, parse_arguments

from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.learning.lessons import Lessons, Plastic
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.spikes.inputs import EncodedRows

ORDERS = (0.8, 1.0)  # Caputron, gradient descent
RATE = 0.01
SAMPLES = 5000


def least_seconds(work, number=1):
    return min(timeit.repeat(work, timer=time.process_time, number=number, repeat=9)) / number


def training_seconds(lab, winner_take_all):
    def seconds(alpha, start):
        started = time.process_time()
        lab.fit(
            Run("paper", "mnist", alpha, "authors", RATE, 0, start, winner_take_all=winner_take_all), "test"
        )
        return time.process_time() - started

    return np.mean([[seconds(alpha, start) for alpha in ORDERS] for start in range(2)], axis=0)


def matrix_update_seconds():
    weights, k_max = np.random.default_rng(0).random((2, 10, 784))
    signs, rule = np.resize([-1.0, 1.0], 10), Rule(ORDERS[0], "authors")
    updates = (lambda: rule.update(weights, k_max, signs, RATE), lambda: -RATE * signs[:, None] * k_max)
    return np.array([least_seconds(update, number=200) for update in updates])


def compiled_update_seconds(model, X, y):
    """A training pass at a rate of 0, less a pass without learning, for each trial that has an update."""
    engine, network, rows = FastEngine(), model.network_, np.arange(len(y))
    spikes = engine.encode(EncodedRows(model.encoder_, X), network.grid)
    # Wrong targets, so that nearly every trial has an update.
    lessons = Lessons(spikes, rows, rows, (y.astype(np.int64) + 1) % 10, np.ones(len(y)), np.zeros(len(y)))
    trials = zip(engine.run(network, spikes).scores, lessons.targets, strict=True)
    updates = sum(Rule(1).objective.signs(*trial).any() for trial in trials)

    def training_pass(rule):
        plastic = Plastic(network).copy()
        return least_seconds(lambda: engine.train(plastic, rule, [lessons], lambda *_: None))

    plain_pass = least_seconds(lambda: engine.run(network, spikes))
    return np.array([training_pass(Rule(alpha, "authors")) - plain_pass for alpha in ORDERS]) / updates


def beside(pair, digits, unit):
    return f"{pair[0]:,.{digits}f} {unit} | {pair[1]:,.{digits}f} {unit} | {pair[0] / pair[1]:.2f}"


def row(title, unit, published, measured):
    return f"| {title} | {beside(*published, unit)} | {beside(*measured, unit)} |"


def write_report(arguments):
    lab, run = Lab(None, arguments.quick), Run("paper", "mnist", ORDERS[0], "authors", RATE, 0, 0)
    model, (X, y) = lab.fit(run, "test"), lab.rows(run)["training"]
    compiled = 1e6 * compiled_update_seconds(model, X[:SAMPLES], y[:SAMPLES])
    rows = [
        row("Training with winner-take-all", "s", ((2830, 2910), 0), (training_seconds(lab, True), 2)),
        row("Training without it", "s", ((3588, 3691), 0), (training_seconds(lab, False), 2)),
        row(
            "One update of the 10 × 784 matrix in NumPy",
            "µs",
            ((198.33, 20.85), 1),
            (1e6 * matrix_update_seconds(), 1),
        ),
        f"| One update in the fast simulator | | | | {beside(compiled, 2, 'µs')} |",
    ]
    table = "\n".join(rows)
    report = f"""# The paper's timings, reproduced

Written by `python experiments/reproduction_timing.py{" --quick" * lab.quick}` on {platform.machine()},
{os.cpu_count()} cores. Ours are CPU times on one core; the paper used an Intel i5-8300H. A training is
{lab.epochs} epochs of MNIST, with the encoding and a test after each epoch, as the mean of 2 starts.
Caputron has α = {ORDERS[0]} and the authors' Γ(α).

| | Paper: Caputron | Gradient descent | Ratio | Ours: Caputron | Gradient descent | Ratio |
| --- | --- | --- | --- | --- | --- | --- |
{table}

The fast simulator touches only the outputs that were wrong and the inputs that fired.
"""
    (arguments.out / "reproduction_timing.md").write_text(report, encoding="utf-8")
    print(report)


if __name__ == "__main__":
    write_report(parse_arguments(__doc__))

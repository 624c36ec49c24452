"""Time per trial on Iris of each way to run Brian2, against restore() and run() for each sample.

    python experiments/brian_speed.py

Writes results/brian_speed.md in about 2 minutes, and 2 more if Cython's cache is cold. It needs a C++
compiler and an otherwise idle machine.
"""

import os
import platform
import time
from pathlib import Path

import brian2
import numpy as np
from sklearn.datasets import load_iris

from brian_caputron import CaputronClassifier
from brian_caputron.brian import CaputronTrainer
from brian_caputron.engines.brian.blocks.network import build_network
from brian_caputron.engines.brian.support import state
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.model.network import one_layer_network
from brian_caputron.spikes.inputs import EncodedRows

TARGETS = ("numpy", "cython")
BASELINE_TRIALS = 30
EPOCHS_OF_SCRIPT = 10
MANY = 20  # copies of Iris in the larger prediction
REPEATS = 3

X, y = load_iris(return_X_y=True)
ORDER = np.random.default_rng(0).permutation(len(y))
X, y = X[ORDER], y[ORDER]
START = np.random.default_rng(1).random((3, 60))


def recipe(backend, **overrides):
    return CaputronClassifier.from_paper(
        "iris", backend=backend, shuffle=False, initial_weights=START, **overrides
    )


TRAINED = recipe("fast").fit(X, y)
GRID, KERNEL, ROWS = TRAINED.grid_, TRAINED.kernel_, EncodedRows(TRAINED.encoder_, X)
RULE, RATE = Rule(TRAINED.alpha, TRAINED.gamma), TRAINED.learning_rate
TRIAL = GRID.steps * GRID.dt * brian2.ms


def clocks():
    """Wall-clock seconds, and CPU seconds of this process and its children."""
    return np.array([time.perf_counter(), time.process_time() + sum(os.times()[2:4])])


def timed(work, expected, repeats=1):
    """The median cost of ``work``, which counts only if it gets the fast simulator's result."""
    costs = []
    for _ in range(repeats):
        started = clocks()
        result = work()
        costs.append(clocks() - started)
        np.testing.assert_allclose(result, expected, rtol=0, atol=1e-7)
    return np.median(costs, axis=0)


def restore_and_run(learning):
    """The usual loop at its best: built and compiled beforehand, with no monitors or synaptic traces."""
    layers = build_network(ROWS, one_layer_network(START, KERNEL, GRID, True), plastic=False, suffix="")
    network, patterns = brian2.Network(*layers), TRAINED.encode(X)
    network.store()
    network.run(TRIAL, namespace={})

    def loop():
        weights, peaks = (START if learning else TRAINED.weights_).copy(), []
        for sample in range(BASELINE_TRIALS):
            network.restore()
            state(layers.synapses[0], "w")[:] = weights.ravel()
            layers.inputs.show(sample)
            network.run(TRIAL, namespace={})
            peaks.append(state(layers.outputs, "peak").copy())
            if learning:
                (indices, times), k_max = patterns[sample], np.zeros_like(weights)
                peak_times = state(layers.outputs, "peak_step") * GRID.dt
                k_max[:, indices] = KERNEL(peak_times[:, None] - times)
                weights += RULE.update(weights, k_max, RULE.objective.signs(peaks[-1], y[sample]), RATE)
        return weights if learning else peaks

    first = slice(BASELINE_TRIALS)
    if not learning:
        return timed(loop, TRAINED.simulate(X[first]).peaks) / BASELINE_TRIALS
    same_fields = TRAINED.encoder_.__class__(limits=(X.min(axis=0), X.max(axis=0)))
    return (
        timed(loop, recipe("fast", epochs=1, encoder=same_fields).fit(X[first], y[first]).weights_)
        / BASELINE_TRIALS
    )


def script_with_hook():
    def train(epochs):
        layers = build_network(ROWS, one_layer_network(START, KERNEL, GRID, True), suffix="")
        trainer = CaputronTrainer(
            layers.synapses[0], np.tile(y, epochs), TRIAL, learning_rate=RATE, **vars(RULE)
        )
        brian2.Network(trainer, *layers).run(epochs * len(y) * TRIAL, namespace={})
        return layers.synapses[0].weight_matrix()

    expected = recipe("fast", epochs=EPOCHS_OF_SCRIPT).fit(X, y).weights_
    return timed(lambda: train(EPOCHS_OF_SCRIPT), expected) / (EPOCHS_OF_SCRIPT * len(y))


def whole_fit(backend, repeats=1):
    """The cost of a first fit of one epoch, which compiles, and that of a trial in a later fit."""
    first = timed(
        lambda: recipe(backend, epochs=1).fit(X, y).weights_, recipe("fast", epochs=1).fit(X, y).weights_
    )
    later = timed(lambda: recipe(backend).fit(X, y).weights_, TRAINED.weights_, repeats)
    return first, later / (TRAINED.epochs_ * len(y))


def side_by_side(rows):
    model = recipe("fast").fit(X, y).set_params(backend="brian2")
    return timed(lambda: model.predict(rows), TRAINED.predict(rows), REPEATS) / len(rows)


def table(baselines, rows):
    fastest = np.min(list(baselines.values()), axis=0)
    lines = ["| | ms per trial | Speed-up | In CPU time |", "| --- | --- | --- | --- |"]
    loops = [(f"`restore()` and `run()` per sample, {target}", cost) for target, cost in baselines.items()]
    for title, cost in (*loops, *rows):
        wall, cpu = (f"{ratio:,.0f}×" if ratio > 10 else f"{ratio:.1f}×" for ratio in fastest / cost)
        lines.append(f"| {title} | {1000 * cost[0]:.3g} | {wall} | {cpu} |")
    return "\n".join(lines)


def main():
    load = os.getloadavg()[0]
    training_loops, predicting_loops, training = {}, {}, []
    for target in TARGETS:
        brian2.prefs.codegen.target = target
        training_loops[target], predicting_loops[target] = restore_and_run(True), restore_and_run(False)
        training.append((f'Hook, `backend="brian2"`, {target}', whole_fit("brian2")[1]))
        training.append((f"Hook, `CaputronTrainer` in a script, {target}", script_with_hook()))
    brian2.prefs.codegen.target = "numpy"
    compiling, standalone = whole_fit("standalone", REPEATS)
    training.append(('`backend="standalone"`', standalone))
    predicting = [
        (f"Side by side, {len(X)} rows, numpy", side_by_side(X)),
        (f"Side by side, {MANY * len(X):,} rows, numpy", side_by_side(np.tile(X, (MANY, 1)))),
    ]
    trials_of_loop = compiling[0] / min(cost[0] for cost in training_loops.values())
    report = f"""# Speed of Brian2

Written by `python experiments/brian_speed.py`, with Brian2 {brian2.__version__} and Python
{platform.python_version()} on {os.cpu_count()} {platform.machine()} cores, at a load of {load:.1f}.
The network is the paper's for Iris: 60 inputs, 3 outputs, 50 steps.

Speed-ups are against the faster of the two per-sample loops, whose network is built and compiled beforehand
and has no monitors. Every other row includes building its network. Each row's weights, peaks or labels were
checked against the fast simulator's.

## Training

{table(training_loops, training)}

The back ends run a whole `fit` of {TRAINED.epochs_} epochs, and begin the next trial at the first output
spike. The script runs {EPOCHS_OF_SCRIPT} epochs, and all 50 steps of every trial.

Compilation is left out. For standalone it took {compiling[0]:.0f} s ({compiling[1]:.0f} CPU seconds), once
in a process for each shape of network. That is the cost of {trials_of_loop:,.0f} trials of the loop.

## Prediction

{table(predicting_loops, predicting)}

`predict` pays once for building and starting a network of many copies, so the speed-up grows with the number
of rows. Starting one `run()` is most of what a sample costs in the loop, so {len(X)} rows cannot gain
much more than {len(X)}×.
"""
    (Path(__file__).parent / "results" / "brian_speed.md").write_text(report, encoding="utf-8")
    print(report)


if __name__ == "__main__":
    main()

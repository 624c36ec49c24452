"""The default CumulantPerceptron beside MiniRocket, and how its cost grows with the data.

    pip install aeon
    BRIAN_CAPUTRON_DATA=folder python experiments/cumulants_benchmark.py

Writes results/cumulants_benchmark.md. Times are CPU times on one thread, after a first run has compiled
both models. aeon is needed here and nowhere else; it also ships the sets of the second table.
"""

import os
import time
import tracemalloc
from importlib.metadata import version
from pathlib import Path

import aeon.datasets
import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from common import table
from cumulants import RESULTS, UEA
from threadpoolctl import threadpool_limits

from brian_caputron.cumulants import CumulantPerceptron, make_series
from brian_caputron.io.arrays.series import read_series
from brian_caputron.io.twin import find_test_file

UNIVARIATE = ("ACSF1", "ArrowHead", "GunPoint", "ItalyPowerDemand", "OSULeaf", "PickupGestureWiimoteZ")


def padded(series, steps):
    """MiniRocket takes series of one length only."""
    return np.stack([np.pad(x, ((0, 0), (0, steps - x.shape[1]))) for x in series])


def trial(model, X, y, X_test, y_test):
    start = time.process_time()
    predicted = model.fit(X, y).predict(X_test)
    return np.mean(predicted == y_test), time.process_time() - start


def compare(folder, names, seeds):
    rows, accuracies = [], []
    for name in names:
        path = folder / name / f"{name}_TRAIN.ts"
        (X, y), (X_test, y_test) = read_series(path), read_series(find_test_file(path))
        steps = max(x.shape[1] for x in [*X, *X_test])
        runs = []
        for seed in range(seeds):
            ours, rocket = CumulantPerceptron(random_state=seed), MiniRocketClassifier(random_state=seed)
            runs.append(
                [
                    trial(ours, X, y, X_test, y_test),
                    trial(rocket, padded(X, steps), y, padded(X_test, steps), y_test),
                    trial(CumulantPerceptron.from_poster(random_state=seed), X, y, X_test, y_test),
                ]
            )
        accuracies.append(np.mean(runs, axis=0)[:, 0])
        seconds = np.median(runs, axis=0)[:, 1]  # the median leaves out the run that compiles
        weights = rocket.pipeline_[-1].coef_.size
        rows.append(
            [
                name,
                *(f"{accuracy:.3f}" for accuracy in accuracies[-1]),
                f"{seconds[0]:.2f} / {seconds[1]:.2f} = {seconds[0] / seconds[1]:.2f}",
                f"{ours.n_parameters_:,} / {weights:,} = {ours.n_parameters_ / weights:.3f}",
            ]
        )
    rows.append(["Mean", *(f"**{accuracy:.3f}**" for accuracy in np.mean(accuracies, axis=0)), "", ""])
    header = ["Set", "Default", "MiniRocket", "Poster's model", "Seconds", "Parameters"]
    return table(header, rows)


def cost(model, samples, steps):
    """The least CPU time of three fits with prediction, and the peak of the memory that one allocates."""
    X, y = make_series({2: 0.1}, samples=samples, steps=steps, random_state=0)
    seconds = min(trial(model, X, y, X, y)[1] for _ in range(3))
    tracemalloc.start()
    trial(model, X, y, X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([seconds, peak])


def growth():
    rows = []
    for name, model in (
        ("Default", CumulantPerceptron(random_state=0)),
        ("Poster's model", CumulantPerceptron.from_poster(random_state=0)),
    ):
        base = cost(model, 100, 300)
        ratios = np.concatenate([cost(model, 1000, 300) / base, cost(model, 100, 3000) / base])
        rows.append([name, *(f"{ratio:.1f}" for ratio in ratios)])
    return table(["Model", "10 × samples: time", "memory", "10 × steps: time", "memory"], rows)


def main():
    with threadpool_limits(1):
        parts = [
            "# The cumulant perceptron beside MiniRocket",
            f"Written by `python experiments/cumulants_benchmark.py`, with aeon {version('aeon')}. "
            "Accuracy on the published test rows. Seconds (fit plus predict, one thread) and parameters "
            "are the default's over MiniRocket's, of which only the read-out's weights are counted. "
            "For MiniRocket, series of unequal lengths are padded with zeros.",
            "## Multivariate sets of the UEA archive, 5 seeds",
            compare(Path(os.environ["BRIAN_CAPUTRON_DATA"]) / "uea", UEA, seeds=5),
            "## Univariate sets of the UCR archive, 3 seeds",
            compare(Path(aeon.datasets.__file__).parent / "data", UNIVARIATE, seeds=3),
            "## Growth, from 100 samples of 5 channels and 300 steps",
            growth(),
        ]
    report = "\n\n".join(parts) + "\n"
    (RESULTS / "cumulants_benchmark.md").write_text(report, encoding="utf-8")
    print(report)


if __name__ == "__main__":
    main()

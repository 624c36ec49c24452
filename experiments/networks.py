"""Networks of which only the hidden layers are given, on images and spike trains.

    python experiments/networks.py [--prototype FILE]

Writes results/networks.md in about 25 minutes on one core. spike_sets.py says where its files must be.
FILE is a plain numba program of the same recipes, to time beside ours. It defines ``fit`` and ``TASKS``.
"""

import resource
import runpy
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import spike_sets
from common import FASHION, MACHINE, fashion_mnist, parse_arguments, shortened, table, write_report
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronNetwork, Conv, Dense
from brian_caputron.datasets import load_dataset

CONVOLUTIONS = [Conv(32, 5, stride=2), Conv(64, 4, stride=2)]
TASKS = {  # by their names in the prototype
    "mnist": ("mnist", [Dense(256)]),
    "mnist_conv": ("mnist", CONVOLUTIONS),
    "fashion": ("fashion", [Conv(32, 4, stride=2), Conv(64, 3, stride=2), Dense(256)]),
    "spoken_digits": ("spoken_digits", [Dense(128, delays=4)]),
    "yin_yang": ("yin_yang", [Dense(128)]),
}
TITLES = {"mnist": "MNIST", "fashion": "Fashion-MNIST"}
FIT_MNIST = """
from brian_caputron import CaputronNetwork, Conv
from brian_caputron.datasets import load_dataset
mnist = load_dataset("mnist")
CaputronNetwork({}, epochs=1).fit(mnist.X.reshape(-1, 28, 28), mnist.y).predict(mnist.test[0])
"""


def split(name, arguments):
    """The training samples and labels, then those of the test."""
    if name in spike_sets.SETS:
        X, y, [(train, test)] = spike_sets.patterns(name)
        train = train[::20] if arguments.quick else train
        return X[train], y[train], X[test], y[test]
    images = load_dataset(name) if name == "mnist" else fashion_mnist(arguments.fashion)
    images = shortened(images, arguments.quick)
    return images.X.reshape(-1, 28, 28), images.y, images.test[0].reshape(-1, 28, 28), images.test[1]


def ours(hidden, data, seed):
    started = time.process_time()
    model = CaputronNetwork(hidden, random_state=seed).fit(*data[:2])
    took = time.process_time() - started
    result = 100 * model.score(*data[2:]), took
    print(result, model.summary_, flush=True)
    return result


def theirs(prototype, task, our_time):
    if task not in prototype.get("TASKS", ()):
        return ""
    (X, y, train, test), layers, settings = prototype["TASKS"][task]()
    prototype["fit"](layers, [X[n] for n in train[:100]], y[train[:100]], settings["tau"], 1)  # compiles
    started = time.process_time()
    predict = prototype["fit"](layers, [X[n] for n in train], y[train], **settings)
    took = time.process_time() - started
    accuracy = 100 * np.mean(predict([X[n] for n in test]) == y[test])
    return f"{accuracy:.2f} in {took:.0f} s, {took / our_time:.1f}× ours"


def megabytes_on_mnist():
    subprocess.run([sys.executable, "-c", FIT_MNIST.format(CONVOLUTIONS)], check=True)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024


def main():
    arguments = parse_arguments(
        __doc__,
        fashion=(FASHION, "the folder of Fashion-MNIST's four files"),
        prototype=(Path(), "a program to time beside ours"),
    )
    prototype = runpy.run_path(str(arguments.prototype)) if arguments.prototype.is_file() else {}
    seeds, rows = range(1 if arguments.quick else 3), []
    CaputronNetwork([Dense(4)], epochs=1).fit(np.uint8([255 * np.eye(9)] * 2), [0, 1])  # compiles
    memory = "" if arguments.quick else f"{megabytes_on_mnist():.0f} MB"  # before this process has grown
    for task in ["mnist", "yin_yang"] if arguments.quick else TASKS:
        name, hidden = TASKS[task]
        data = split(name, arguments)
        accuracies, times = np.array([ours(hidden, data, seed) for seed in seeds]).T
        accuracy = f"**{accuracies.mean():.2f}** ({accuracies.min():.2f} to {accuracies.max():.2f})"
        shape = ", ".join(map(repr, hidden))
        rows.append(
            [
                TITLES.get(name, f"`{name}`"),
                f"`{shape}`",
                accuracy,
                f"{times.mean():.0f} s",
                theirs(prototype, task, times.mean()),
            ]
        )
        print(rows[-1], flush=True)
    write_report(
        arguments.out / "networks.md",
        "# Networks with hidden layers",
        f"Written by `python experiments/networks.py`, with {MACHINE}. Only `hidden` is given. Accuracy is "
        f"in %, on the published test samples, as the mean of {len(seeds)} seeds with their range. The "
        "defaults, and Fashion-MNIST's layers, were chosen on samples held out of the training sets. A "
        "fit's time is the processor's, on one thread, warm, and includes encoding and the choice of a "
        "time scale.",
        table(["Data", "`hidden`", "Accuracy", "A fit", "A plain numba program"], rows),
        "The plain program has settings chosen by hand for each task, and one seed. It is not in this "
        "repository, and its time leaves out encoding.",
        f"A process that loads MNIST, fits the convolutions and predicts peaks at {memory}.",
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

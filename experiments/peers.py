"""MNIST test accuracy against training time, beside the tools that a user would pick instead.

    pip install ".[peers]"
    python experiments/peers.py

Writes results/peers.md and results/peers.png in about half an hour, on one core of an idle machine.
Each learner is a generator that trains a little further and yields a function that predicts.
"""

import itertools
import time
from importlib.metadata import version

import numpy as np
import snntorch
import torch
from common import MACHINE, parse_arguments, seconds, shortened, table, write_report
from matplotlib.figure import Figure
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from spikingjelly.timing_based import encoding, neuron
from threadpoolctl import threadpool_limits
from torch.nn.functional import cross_entropy, one_hot

from brian_caputron import CaputronClassifier
from brian_caputron.datasets import load_dataset
from brian_caputron.plots.style import axes, line_style

BUDGET = 120  # seconds of training for each learner that goes batch by batch
LEVELS = (30, 50, 70, 80, 85, 90, 92, 95)
SIZES = (60, 125, 250, 500, 1000, 2000, 4000, 8000, 15_000, 60_000)


def batches(X, y, size):
    rng = np.random.default_rng(0)
    while True:
        order = rng.permutation(len(y))
        for start in range(0, len(y) - size + 1, size):
            chosen = order[start : start + size]
            yield X[chosen].astype(np.float32) / 255, y[chosen].astype(np.int64)


def with_torch(X, y, size, optimiser, loss, scores):
    def predict(images):
        with torch.no_grad():
            parts = torch.tensor(images / 255, dtype=torch.float32).split(16)
            return torch.cat([scores(part).argmax(1) for part in parts]).numpy()

    for images, labels in batches(X, y, size):
        optimiser.zero_grad()
        loss(torch.from_numpy(images), torch.from_numpy(labels)).backward()
        optimiser.step()
        yield predict


def spikingjelly_tempotron(X, y):
    """The settings of its MNIST example: 16 fields for each pixel, 100 ms, SGD at 0.001, batches of 64."""
    fields = encoding.GaussianTuning(1, 16, torch.zeros(1), torch.ones(1))
    layer = neuron.Tempotron(784 * 16, 10, 100.0)

    def run(images):
        return layer(*fields(images[:, None], 100.0))

    def loss(images, labels):
        peaks, _, spike_times = run(images)
        psi = spike_times.isfinite().float() - one_hot(labels, 10)
        return cross_entropy(5 * peaks, labels) + (psi * (peaks - 1)).sum(1).mean()

    return with_torch(X, y, 64, torch.optim.SGD(layer.parameters(), 1e-3), loss, lambda x: run(x)[0])


def snntorch_layer(X, y):
    """Its training tutorial's settings, in one layer: 25 steps, β = 0.95, Adam at 0.0005, batches of 128."""
    weights, neurons = torch.nn.Linear(784, 10), snntorch.Leaky(beta=0.95)

    def run(images):
        current, potential, record = weights(images), neurons.reset_mem(), []
        for _ in range(25):
            spikes, potential = neurons(current, potential)
            record.append((spikes, potential))
        return record

    def loss(images, labels):
        return sum(cross_entropy(potential, labels) for _, potential in run(images))

    optimiser = torch.optim.Adam(weights.parameters(), 5e-4)
    return with_torch(X, y, 128, optimiser, loss, lambda images: sum(spikes for spikes, _ in run(images)))


def mlp(X, y):
    model = MLPClassifier(random_state=0)
    for images, labels in itertools.islice(batches(X, y, 200), 20 * len(y) // 200):
        model.partial_fit(images, labels, classes=range(10))
        yield lambda images: model.predict(images / 255)


def batch_by_batch(learner, mnist, budget, stride=1):
    """Seconds and accuracy at every 30% more time. Only training is timed, after a warm-up."""
    images, labels = (part[::stride] for part in mnist.test)
    next(learner(mnist.X, mnist.y))
    torch.manual_seed(0)
    points, spent, steps = [], 0.0, learner(mnist.X, mnist.y)
    while spent < budget:
        started = time.perf_counter()
        predict = next(steps, None)
        spent += time.perf_counter() - started
        if predict is None:
            break
        if not points or spent > min(1.3 * points[-1][0], budget):
            points.append((spent, 100 * np.mean(predict(images) == labels)))
    return points


def fit_by_fit(fits, mnist, scale):
    """Seconds and accuracy of whole fits, each from scratch, on the first so many images."""
    points = []
    for model, size in fits:
        X, y = mnist.X[:size] / scale if scale else mnist.X[:size], mnist.y[:size]
        model.fit(X[: SIZES[0]], y[: SIZES[0]])  # a warm-up, which compiles
        spent = seconds(model.fit, X, y)
        if spent < 3:  # a short time is noisy
            spent = np.median([spent, seconds(model.fit, X, y), seconds(model.fit, X, y)])
        points.append((spent, 100 * model.score(mnist.test[0] / (scale or 1), mnist.test[1])))
    return points


def first_at(points, level):
    return min((spent for spent, accuracy in points if accuracy >= level), default=None)


def summary(curves):
    rows = []
    for level in LEVELS:
        ours, *others = (first_at(points, level) for points in curves.values())
        cells = [
            f"{t:.3g} ({t / ours:,.1f}×)" if t and ours else "not reached" if not t else f"{t:.3g}"
            for t in others
        ]
        rows.append([f"{level}%", f"{ours:.3g}" if ours else "not reached", *cells])
    rows.append(
        ["At the end", *(f"{points[-1][1]:.1f}% after {points[-1][0]:.3g}" for points in curves.values())]
    )
    return table(["Seconds to reach", *curves], rows)


def draw(curves, path):
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    ax = axes(figure.subplots())
    for number, (name, points) in enumerate(curves.items()):
        ax.semilogx(*np.transpose(points), marker="os^vD"[number], ms=3.5, label=name, **line_style(number))
    ax.set(xlabel="Training time on one core (s)", ylabel="MNIST test accuracy (%)", ylim=(0, 100))
    ax.grid(alpha=0.25)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)


def main():
    arguments = parse_arguments(__doc__)
    mnist, budget = shortened(load_dataset("mnist"), arguments.quick), 2 if arguments.quick else BUDGET
    sizes = [size for size in SIZES if size <= len(mnist.y)]
    few, many = {"epochs": 8, "neurons_per_class": 1}, {"epochs": 2}
    ours = [(CaputronClassifier(random_state=0, **(few if n < 500 else many)), n) for n in sizes]
    curves = {
        "Caputron": fit_by_fit([*ours, (CaputronClassifier(random_state=0), len(mnist.y))], mnist, None),
        "SpikingJelly Tempotron": batch_by_batch(spikingjelly_tempotron, mnist, budget, stride=5),
        "snnTorch, one layer": batch_by_batch(snntorch_layer, mnist, budget),
        "SVC": fit_by_fit([(SVC(), size) for size in sizes], mnist, 255),
        "MLPClassifier": batch_by_batch(mlp, mnist, budget),
    }
    draw(curves, arguments.out / "peers.png")
    versions = ", ".join(
        f"{name} {version(name)}" for name in ("spikingjelly", "snntorch", "torch", "scikit-learn")
    )
    write_report(
        arguments.out / "peers.md",
        "# Beside other tools on MNIST",
        f"Written by `python experiments/peers.py`, with {versions} and {MACHINE}, on one core and one seed. "
        "In brackets is each time over ours.",
        summary(curves),
        "![Accuracy against training time](peers.png)",
        "- The Caputron's points are whole fits, encoding included, of 2 epochs on more and more images; "
        "below 500 images, of 8 epochs with one neuron for each class. These settings were chosen on "
        "training images. The last point is the default fit on all of them.\n"
        "- SpikingJelly has the settings of its own MNIST example, and snnTorch those of its training "
        f"tutorial, without the hidden layer. Each trains for {budget} s, and would gain from a GPU. "
        "SpikingJelly is scored on every fifth test image, as all of them take it minutes each time.\n"
        "- `SVC` and `MLPClassifier` have their defaults, and pixels from 0 to 1. `SVC` is fitted on more "
        "and more images, and the MLP batch by batch for 20 epochs.",
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()

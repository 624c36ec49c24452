"""Test accuracy against training time, beside the same shapes in snnTorch and SpikingJelly.

    pip install ".[peers]"
    python experiments/peers.py

Writes results/peers.md and results/peers.png in about 45 minutes on two cores. spike_sets.py says where its
files must be. A curve is an array of (seeds, points, 2): the processor's seconds, and the accuracy in %.
"""

import itertools
import math
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache, partial
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path

import networks
import numpy as np
import peer_recipes as recipes
import torch
from common import MACHINE, parse_arguments, table, write_report
from joblib import Memory
from matplotlib.figure import Figure
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronNetwork
from brian_caputron.plots.style import axes, line_style

OURS, MLP = "CaputronNetwork", "MLPClassifier"
TITLES = {"mnist": "MNIST, dense", "mnist_conv": "MNIST, convolutions", "spoken_digits": "Spoken digits"}
SHAPES = {"mnist": recipes.dense, "mnist_conv": recipes.convolutions, "spoken_digits": recipes.delayed}
PEERS = {  # each one's recipe, and its seconds of training
    ("mnist", "snnTorch"): (recipes.SnnTorchTutorial, 120),
    ("mnist", "SpikingJelly, LIF"): (recipes.SpikingJellyPoisson, 135),
    ("mnist", "SpikingJelly, IF"): (recipes.SpikingJellyShort, 60),
    ("mnist", MLP): (None, 30),
    ("mnist_conv", "snnTorch"): (recipes.SnnTorchQuickstart, 180),
    ("mnist_conv", "SpikingJelly, IF"): (recipes.SpikingJellyShort, 150),
    ("spoken_digits", "snnTorch"): (recipes.SnnTorchQuickstart, 60),
    ("spoken_digits", "SpikingJelly, LIF"): (recipes.SpikingJellyPoisson, 60),
    ("spoken_digits", MLP): (None, 8),
}
# Our shorter fits, in passes over the samples. Less than one pass is one over that share of them.
PASSES = {
    "mnist": (1 / 8, 1 / 4, 1 / 2, 1, 2, 3, 4, 6),
    "mnist_conv": (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 3),
    "spoken_digits": (1, 2, 3, 4, 6, 8, 12, 16),
}
SHARES = (1 / 27, 1 / 9, 1 / 3, 1)  # of a peer's time, for its fits
RATE_STEP = 3
METHOD = """\
- Each point is a whole fit, on one thread, timed by the processor. Two fits run at a time. Lines and the
  table give the mean of three seeds, and bands their range. The table takes the first point that reaches
  each accuracy. A peer's points are three times apart, so its time, and the ratio, can be up to three times
  too high.
- The shapes are `Dense(256)`; `Conv(32, 5, stride=2), Conv(64, 4, stride=2)`; and `Dense(128, delays=4)`.
  `MLPClassifier` has one hidden layer of the same size, and no spikes.
- Each peer has the neuron, loss, steps and batch size of one of its own examples, which
  [peer_recipes.py](../peer_recipes.py) names. It trains with Adam at a rate that falls along a cosine. The
  rate was tuned on held-out training samples, and that time is not counted. Nor is the binning of the spoken
  digits into 50 frames. The longest fit is a budget that we set; a peer may gain from more, or from a GPU.
- Our last point is the default fit, with encoding and the choice of a time scale. The shorter ones include
  encoding, and are given that time scale, as the peers are given their rate."""


def split(task, arguments):
    return networks.split(networks.TASKS[task][0], arguments)


def as_arrays(X):
    if isinstance(X, np.ndarray):
        return X[:, None].astype(np.float32) / 255
    edges = [np.linspace(0, X.duration, recipes.FRAMES + 1), np.arange(X.n_inputs + 1)]
    return np.array([np.histogram2d(times, units, edges)[0] for units, times in X], np.float32)


def torch_learner(recipe, shape, seed):
    """Its batch size, a function that trains on one batch, and one that predicts."""
    torch.manual_seed(seed)
    model = recipe(shape)
    optimiser = torch.optim.Adam(model.parameters(), fused=True)

    def learn(X, y, rate):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        model.train().loss(torch.from_numpy(X), torch.from_numpy(y)).backward()
        optimiser.step()

    @torch.no_grad()
    def predict(X):
        return torch.cat([model.eval().scores(part).argmax(1) for part in torch.tensor(X).split(50)]).numpy()

    return model.batch_size, learn, predict


def mlp_learner(task, seed, rate):
    """Its rate is constant, and its time is spent in whole passes, as ``partial_fit`` is slow to start."""
    model = MLPClassifier(256 if task == "mnist" else 128, learning_rate_init=rate, random_state=seed)

    def learn(X, y, _):
        model.partial_fit(X.reshape(len(X), -1), y, classes=range(10))

    return 10_000, learn, lambda X: model.predict(X.reshape(len(X), -1))


def batches(samples, size, seed):
    rng = np.random.default_rng(seed)
    while True:
        yield from np.array_split(rng.permutation(samples), -(-samples // size))


def train_peer(task, recipe, data, seed, rate, seconds):
    """A whole fit: Adam's rate falls along a cosine, to 0 when the time is up. Scoring is not timed."""
    X, y, X_test, y_test = data
    size, learn, predict = (
        torch_learner(recipe, SHAPES[task], seed) if recipe else mlp_learner(task, seed, rate)
    )
    spent, order = 0.0, batches(len(y), size, seed)
    while spent < seconds:
        started, chosen = time.process_time(), next(order)
        learn(X[chosen], y[chosen], rate * (1 + math.cos(math.pi * spent / seconds)) / 2)
        spent += time.process_time() - started
    return spent, 100 * np.mean(predict(X_test) == y_test)


def tuned_rate(task, recipe, X, y, seconds, start, directions):
    """Climb from ``start`` by factors of 3, for as long as held-out training samples gain."""
    held, kept = np.split(np.random.default_rng(0).permutation(len(y)), [min(len(y) // 5, 5000)])

    @cache
    def score(power):
        rate = start * RATE_STEP**power
        return train_peer(task, recipe, (X[kept], y[kept], X[held], y[held]), 0, rate, seconds)[1]

    best = 0
    for direction in directions:
        while score(best + direction) > score(best):
            best += direction
    return start * RATE_STEP**best


def peer_curve(task, name, data, seeds, quick):
    (recipe, seconds), (X, y, X_test, y_test) = PEERS[task, name], data
    data, seconds = (as_arrays(X), y.astype(np.int64), as_arrays(X_test), y_test), 1 if quick else seconds
    tune = partial(tuned_rate, task, recipe, *data[:2])
    for_short = tune(seconds / 9, recipe.rate if recipe else 1e-3, (1, -1))  # which also warms it up
    for_long = tune(seconds / 3, for_short, (-1,))  # short trials favour high rates
    fits = [(for_short if share < 1 / 3 else for_long, share * seconds) for share in SHARES]
    return np.array(
        [[train_peer(task, recipe, data, seed, *fit) for fit in fits] for seed in seeds]
    ), for_long


def our_curve(task, data, seeds):
    """Whole fits. The last is the default; the shorter ones get the kernel that it chose."""
    (X, y, X_test, y_test), hidden = data, networks.TASKS[task][1]

    def fit(samples, **settings):
        started = time.process_time()
        model = CaputronNetwork(hidden, **settings).fit(X[:samples], y[:samples])
        return model, (time.process_time() - started, 100 * model.score(X_test, y_test))

    def points(seed):
        model, default = fit(len(y), random_state=seed)
        given = {"kernel": model.kernel_, "random_state": seed}
        shorter = [fit(round(min(n, 1) * len(y)), epochs=math.ceil(n), **given)[1] for n in PASSES[task]]
        return [*shorter, default]

    CaputronNetwork(hidden, epochs=1).fit(X[::20], y[::20]).predict(X[:1])  # compiles
    return np.array([points(seed) for seed in seeds])


def measure(task, name, data, quick):
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    seeds = range(1 if quick else 3)
    with threadpool_limits(1):
        if name == OURS:
            return our_curve(task, data, seeds), None
        return peer_curve(task, name, data, seeds, quick)


def in_own_process(task, name, arguments):
    # glibc would return each large tensor's memory to the system, and pay to get it back for the next batch.
    os.environ.update(MALLOC_MMAP_MAX_="0", MALLOC_TRIM_THRESHOLD_=str(2**32))
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        curve, rate = process.submit(measure, task, name, split(task, arguments), arguments.quick).result()
    print(task, name, rate, curve.mean(axis=0).round(2).tolist(), flush=True)
    return curve, rate


def first_at(curve, level):
    return min((seconds for seconds, accuracy in curve.mean(axis=0) if accuracy >= level), default=math.nan)


def comparison(results):
    rows = []
    for task, name in PEERS:
        (theirs, rate), (ours, _) = results[task, name], results[task, OURS]
        best, cells = theirs.mean(axis=0)[:, 1].max(), []
        for level in (best, best - 0.5):
            slow, quick = first_at(theirs, level), first_at(ours, level)
            ratio = "we do not reach it" if math.isnan(quick) else f"{quick:.3g} s, **{slow / quick:.1f}×**"
            cells.append(f"{slow:.3g} s; {ratio}")
        rows.append([TITLES[task], name, f"{rate:.2g}", f"{best:.2f}", *cells])
    header = ["Task", "Peer", "Its rate", "Its best (%)", "Its time; ours", "To half a point less"]
    return table(header, rows)


def draw(results, path):
    figure, names = (
        Figure(figsize=(11, 3.9), layout="constrained"),
        [OURS, *dict.fromkeys(n for _, n in PEERS)],
    )
    lines = {}
    for ax, (task, title) in zip(map(axes, figure.subplots(1, 3)), TITLES.items(), strict=True):
        for number, name in enumerate(names):
            if (task, name) in results:
                curve, style = results[task, name][0], line_style(number)
                seconds, accuracy = curve[..., 0].mean(axis=0), curve[..., 1]
                (lines[name],) = ax.semilogx(seconds, accuracy.mean(axis=0), "os^vD"[number], ms=4, **style)
                ax.fill_between(
                    seconds,
                    accuracy.min(axis=0),
                    accuracy.max(axis=0),
                    color=style["color"],
                    alpha=0.15,
                    lw=0,
                )
        ax.set(title=title, xlabel="Training time on one core (s)", ylabel="Test accuracy (%)")
        ax.set_ylim(80 if task == "spoken_digits" else 90, 100)
        ax.grid(alpha=0.25)
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=len(lines), frameon=False)
    figure.savefig(path, dpi=100)


def main():
    with tempfile.TemporaryDirectory() as folder:
        arguments = parse_arguments(
            __doc__, keep=(Path(folder), "where a run that was cut short goes on from")
        )
        run = Memory(arguments.keep, verbose=0).cache(in_own_process, ignore=["arguments"])
        # Ours go first, so that it is never we who have the machine to ourselves.
        entries = [*itertools.product(TITLES, [OURS]), *PEERS]
        with ThreadPoolExecutor(2) as lanes:
            results = dict(zip(entries, lanes.map(lambda own: run(*own, arguments), entries), strict=True))
    draw(results, arguments.out / "peers.png")
    tools = ", ".join(
        f"{own} {version(own)}" for own in ("snntorch", "spikingjelly", "torch", "scikit-learn")
    )
    write_report(
        arguments.out / "peers.md",
        "# Beside snnTorch and SpikingJelly",
        f"Written by `python experiments/peers.py`, with {tools} and {MACHINE}.",
        "![Accuracy against training time](peers.png)",
        comparison(results),
        METHOD,
    )


if __name__ == "__main__":
    main()

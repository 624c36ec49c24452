"""Test accuracy against training time, beside the same shapes in snnTorch and SpikingJelly.

    pip install ".[peers]"
    python experiments/peers.py [--keep DIR]

Writes results/peers.md and results/peers.png in about 30 minutes on one core. spike_sets.py says where its
files must be. DIR keeps each curve in a file, which is used as it is until you delete it. So after a change
to this library, `rm DIR/*.CaputronNetwork.json` has ours measured again, and the peers' left alone.
"""

import json
import math
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import networks
import numpy as np
import peer_recipes as recipes
import spike_sets
import torch
from common import MACHINE, parse_arguments, table, write_report
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronNetwork, Dense, Recurrent
from brian_caputron.plots.style import axes, line_style


class Task(NamedTuple):
    title: str
    data: str
    hidden: list
    peers: dict  # each one's recipe
    budget: float  # the seconds of a peer's longest fit
    passes: tuple  # over the samples, in our shortest fit and our longest
    seeds: int  # of ours


OURS, SNNTORCH, JELLY = "CaputronNetwork", "snnTorch", "SpikingJelly"
LOOPS = {SNNTORCH: recipes.SnnTorchLoop, JELLY: recipes.SpikingJellyLoop}
TASKS = {
    "braille": Task("Braille, recurrent", "braille", [Recurrent(128)], LOOPS, 40, (2, 48), 3),
    "spoken_digits": Task(
        "Spoken digits, recurrent", "spoken_digits", [Recurrent(128)], LOOPS, 40, (1, 24), 3
    ),
    "mnist_conv": Task(
        "MNIST, convolutions",
        "mnist",
        networks.CONVOLUTIONS,
        {JELLY: recipes.ConvolvedImages},
        150,
        (0.5, 4),
        2,
    ),
    "mnist": Task("MNIST, dense", "mnist", [Dense(256)], {JELLY: recipes.DenseImages}, 60, (0.5, 8), 2),
}
APART, MARGIN = 1.5, 0.5  # the times of a peer's fits; points of accuracy
FEWEST_FITS, MOST_FITS = 4, 12  # of a peer
PASSES = [share * 2.0**power for power in range(-3, 7) for share in (1, APART)]
METHOD = """\
- Each point is a whole fit, on one thread, timed by the processor. A peer has one seed. Ours are means of
  three seeds, or of two on MNIST, and bands give their range. A curve may have been kept from an earlier
  run on the same machine.
- A peer's time is that of its first point that reaches its best test accuracy, and ours that of our first
  point that reaches the same. Neighbouring fits are at most 1.5 times apart, in a peer's seconds and in
  our passes over the samples, so either time can be that much too high. On the two small sets one test
  sample is worth about 0.4 points, so a peer's best, and the time of it, owe much to chance.
- A peer's longest fit is a budget that we set: 40 s for a recurrent layer, 150 s for the convolutions and
  60 s for the dense layer. It may gain from more, from compilation, or from a GPU.
- The shapes are `Recurrent(128)`; `Conv(32, 5, stride=2), Conv(64, 4, stride=2)`; and `Dense(256)`.
  Braille is tested on the first of five folds, and the others on their published test samples.
- We give `CaputronNetwork` only `hidden` and `epochs`, and time all of `fit`, with its encoding. A
  fraction of a pass leaves samples out. Our fits stop once they reach every peer's best. Our defaults were
  designed on the training samples of these same sets.
- The peers' recipes are in [peer_recipes.py](../peer_recipes.py). They train with Adam at a rate that
  falls along a cosine. Neither their tuning nor the binning of their spikes is timed.
- On MNIST, SpikingJelly has the neuron, loss, steps and batch size of its example `conv_fashion_mnist`,
  which did better than its Poisson example and than snnTorch's tutorials. Its rate was found once, by
  climbing in factors of 3 on 5,000 held-out training samples, and is now fixed.
- The recurrent recipes are ours, from each tool's own layers. Their 32 frames, decays and surrogates were
  chosen in a few dozen fits of up to 10 s, on a held-out fifth of the training samples. Each rate is tuned
  on that fifth, by factors of 2, in fits of 10 s.
- Other shapes may suit a peer better. With four delays in place of the loop, SpikingJelly has reached 99.2%
  on the spoken digits in 60 s."""


def split(task, arguments):
    """The training samples in a random order and their labels, then those of the test."""
    if task.data not in spike_sets.SETS:
        return networks.split(task.data, arguments)
    X, y, [(train, test), *_] = spike_sets.patterns(task.data)
    train = np.random.default_rng(0).permutation(train)[: 140 if arguments.quick else None]
    return X[train], y[train], X[test], y[test]


def peer_curve(recipe, budget, data):
    """Ever shorter fits, until two in a row miss the best by over the margin: its time is then bracketed."""
    X, y, X_test, y_test = data
    data = recipe.arrays(X), y.astype(np.int64), recipe.arrays(X_test), y_test.astype(np.int64)
    recipes.fit_for(budget / 200, recipe, recipe.rate, data)  # warms it up
    is_tuned = issubclass(recipe, recipes.Images)
    rate, points = recipe.rate if is_tuned else recipes.tuned_rate(budget / 4, recipe, *data[:2]), []
    while len(points) < MOST_FITS:
        points.insert(0, recipes.fit_for(budget / APART ** len(points), recipe, rate, data))
        accuracies = [accuracy for _, accuracy in points]
        if len(points) >= FEWEST_FITS and max(accuracies[:2]) < max(accuracies) - MARGIN:
            break
    return {"points": [[point] for point in points], "rate": rate, "tested": len(y_test)}


def our_curve(task, goal, data):
    """Ever longer fits, until the goal is reached. 1.5 passes are two epochs of 3/4 of the samples."""
    X, y, X_test, y_test = data

    def fit(passes, seed):
        samples = round(passes / math.ceil(passes) * len(y))
        model = CaputronNetwork(task.hidden, epochs=math.ceil(passes), random_state=seed)
        shown, started = (X[:samples], y[:samples]), time.process_time()
        model.fit(*shown)
        return time.process_time() - started, 100 * model.score(X_test, y_test)

    CaputronNetwork(task.hidden, epochs=1).fit(X[:500], y[:500]).predict(X[:1])  # compiles
    (fewest, most), points = task.passes, []
    for passes in (own for own in PASSES if fewest <= own <= most):
        points.append([fit(passes, seed) for seed in range(task.seeds)])
        if not math.isnan(first_at({"points": points}, goal)):
            break
    return {"points": points}


def on_one_thread(measure, *arguments):
    torch.set_num_threads(1)
    torch.set_flush_denormal(measure is peer_curve)  # which spares the peers' slowest arithmetic
    with threadpool_limits(1):
        return measure(*arguments)


def curve_of(key, name, arguments, goal=None):
    """Its ``points`` have the shape (fits, seeds, 2): the processor's seconds, and the accuracy in %."""
    task, file = TASKS[key], arguments.keep / f"{'quick.' * arguments.quick}{key}.{name}.json"
    if arguments.quick:
        task = task._replace(budget=0.3, passes=(1, 1.5), seeds=1)
    if not file.exists():
        work = (our_curve, task, goal) if name == OURS else (peer_curve, task.peers[name], task.budget)
        # glibc would return each large tensor's memory to the system, and pay to get it back for the next.
        os.environ.update(MALLOC_MMAP_MAX_="0", MALLOC_TRIM_THRESHOLD_=str(2**32))
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            curve = process.submit(on_one_thread, *work, split(task, arguments)).result()
        arguments.keep.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(curve), encoding="utf-8")
    curve = json.loads(file.read_text(encoding="utf-8"))
    print(key, name, means(curve).round(2).tolist(), flush=True)
    return curve


def curves_of(key, arguments):
    peers = {name: curve_of(key, name, arguments) for name in TASKS[key].peers}
    return {OURS: curve_of(key, OURS, arguments, max(map(best_of, peers.values()))), **peers}


def means(curve):
    return np.mean(curve["points"], axis=1)


def best_of(curve):
    return means(curve)[:, 1].max()


def first_at(curve, level):
    """A mean that equals the level may be rounded to just below it."""
    return next((seconds for seconds, accuracy in means(curve) if accuracy >= level - 1e-9), math.nan)


def race(theirs, ours, level):
    slow, quick = first_at(theirs, level), first_at(ours, level)
    if math.isnan(quick):
        return f"{slow:.3g} s; not reached: {best_of(ours):.2f}% at best, in up to {means(ours)[-1, 0]:.3g} s"
    return f"{slow:.3g} s; {quick:.3g} s, **{slow / quick:.1f}×**"


def comparison(results):
    rows = []
    for key, curves in results.items():
        for name in TASKS[key].peers:
            theirs, best = curves[name], best_of(curves[name])
            races = (race(theirs, curves[OURS], level) for level in (best, best - MARGIN))
            rows.append(
                [
                    TASKS[key].title,
                    f"{theirs['tested']:,}",
                    name,
                    f"{theirs['rate']:.2g}",
                    f"{best:.2f}",
                    *races,
                ]
            )
    header = ["Task", "Test samples", "Peer", "Its rate", "Its best (%)", "Its time; ours"]
    return table([*header, "To half a point less"], rows)


def draw(results, path):
    figure, lines = Figure(figsize=(3.2 * len(results), 3.7), layout="constrained"), {}
    for ax, (key, curves) in zip(map(axes, figure.subplots(1, len(results))), results.items(), strict=True):
        for name, curve in curves.items():
            number, accuracies = [OURS, SNNTORCH, JELLY].index(name), np.array(curve["points"])[..., 1]
            (seconds, mean), style = means(curve).T, line_style(number)
            (lines[name],) = ax.semilogx(seconds, mean, "os^"[number], ms=4, **style)
            band = accuracies.min(axis=1), accuracies.max(axis=1)
            ax.fill_between(seconds, *band, color=style["color"], alpha=0.15, lw=0)
        ax.set(title=TASKS[key].title, xlabel="Training time on one core (s)", ylabel="Test accuracy (%)")
        ax.grid(alpha=0.25)
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=len(lines), frameon=False)
    figure.savefig(path, dpi=100)


def main():
    with tempfile.TemporaryDirectory() as folder:
        arguments = parse_arguments(__doc__, keep=(Path(folder), "a folder that keeps each curve"))
        results = {
            key: curves_of(key, arguments) for key in (["braille", "mnist"] if arguments.quick else TASKS)
        }
    draw(results, arguments.out / "peers.png")
    tools = ", ".join(f"{own} {version(own)}" for own in ("snntorch", "spikingjelly", "torch"))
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

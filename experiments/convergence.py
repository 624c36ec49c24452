"""How spike times, decisions and accuracy approach continuous time as dt shrinks.

    python experiments/convergence.py

Writes results/convergence.md and results/convergence.png in about 3 minutes.
"""

from pathlib import Path

import common
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from sklearn.model_selection import train_test_split

from brian_caputron import CaputronClassifier, GaussianFields, IntegrateAndFire, SpikePatterns, TimeGrid
from brian_caputron.compare import solve_exactly
from brian_caputron.datasets import load_dataset
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.model.network import one_layer_network
from brian_caputron.plots.style import GREY, axes, line_style
from brian_caputron.spikes.patterns import rasterize

PAPER, DURATION = TimeGrid(), 15.0
REFINEMENTS = (1, 2, 4, 8, 16, 32, 64, 128)
STEPS = np.array([(PAPER.steps - 1) * refinement + 1 for refinement in REFINEMENTS])
RETRAINED = (1, 4, 16)
TITLES = {"iris": "Iris", "liver": "Liver", "sonar": "Sonar", "mnist": "MNIST"}
SMALL_START = 0.1  # of the paper's starting weights
SPLITS, MNIST_SPLITS, MNIST_ROWS = 20, 3, (3000, 1000)
RESULTS = Path(__file__).parent / "results"


def grid_of(refinement):
    return TimeGrid((PAPER.steps - 1) * refinement + 1, PAPER.dt / refinement)


def continuous_spikes(encoder, X):
    """A charge that grows by ``drive`` in each of the paper's steps reaches 1 at dt / drive."""
    with np.errstate(divide="ignore", over="ignore"):
        times = PAPER.dt / encoder.drives(X)
    return SpikePatterns.from_array(np.where(times < DURATION, times, np.nan), DURATION)


def on_grid(patterns, grid):
    """Each spike in the step whose addition takes the encoder's sum to 1."""
    times = (np.ceil(patterns.times / grid.dt - 1e-9) - 1) * grid.dt
    return SpikePatterns(patterns.offsets, patterns.indices, times, patterns.n_inputs, DURATION)


def first_to_fire(fired):
    """The paper's read-out: ties go to the lowest class, and silence to class 0."""
    return fired.argmax(axis=1)


def share_heard(model, patterns):
    """The mean share of a sample's input spikes that come before the end of its trial."""
    last = model.simulate(patterns).spike_steps.max(axis=1)
    ends = np.where(last < 0, model.grid_.steps - 1, last)
    arrivals = (model.grid_.step_of(times) for _, times in patterns)
    return np.mean([np.mean(steps < end) for steps, end in zip(arrivals, ends, strict=True) if len(steps)])


def one_split(name, dataset, seed):
    train, test = MNIST_ROWS if name == "mnist" else (0.6, 0.4)
    classes = np.unique(dataset.y, return_inverse=True)[1]
    X, X_test, y, y_test = train_test_split(
        dataset.X, classes, train_size=train, test_size=test, random_state=seed
    )
    encoder = (IntegrateAndFire() if name == "mnist" else GaussianFields()).fit(X)
    spikes, test_spikes = continuous_spikes(encoder, X), continuous_spikes(encoder, X_test)

    def trained(refinement, **start):
        grid = grid_of(refinement)
        model = CaputronClassifier.from_paper(name, grid=grid, random_state=seed, **start)
        return model.fit(on_grid(spikes, grid), y)

    def accuracies(models):
        return 100 * np.array([model.score(on_grid(test_spikes, model.grid_), y_test) for model in models])

    models = [trained(refinement) for refinement in RETRAINED]
    weights, kernel = models[0].weights_, models[0].kernel_
    small = SMALL_START * np.random.default_rng(seed).random(weights.shape)
    from_small = [trained(RETRAINED[end], initial_weights=small) for end in (0, -1)]
    exact = solve_exactly(test_spikes, weights, kernel, DURATION).spike_times
    exact_decisions = first_to_fire(~np.isnan(exact))

    by_grid = []
    for grid in map(grid_of, REFINEMENTS):
        raster = rasterize(on_grid(test_spikes, grid), grid)
        steps = FastEngine().run(one_layer_network(weights, kernel, grid, True), raster).first_spikes
        both = (steps >= 0) & ~np.isnan(exact)
        decisions = first_to_fire(steps >= 0)
        by_grid.append(
            {
                "error": np.median(abs(steps * grid.dt - exact)[both]),
                "changed": 100 * np.mean(decisions != exact_decisions),
                "ties": 100 * np.mean((steps >= 0).sum(axis=1) > 1),
                "accuracy": 100 * np.mean(decisions == y_test),
            }
        )
    figures = {key: [row[key] for row in by_grid] for key in by_grid[0]}
    return {
        **figures,
        "exact": 100 * np.mean(exact_decisions == y_test),
        "retrained": accuracies(models),
        "from_small": accuracies(from_small),
        "early_ties": [100 * model.history_["ties"][0] for model in models],
        "mean_weight": [model.weights_.mean() for model in models],
        "heard": [100 * share_heard(model, on_grid(test_spikes, model.grid_)) for model in models],
    }


def measure(name):
    """Each figure, with the splits along its first axis."""
    dataset = load_dataset(name)
    splits = [one_split(name, dataset, seed) for seed in range(MNIST_SPLITS if name == "mnist" else SPLITS)]
    return {key: np.array([split[key] for split in splits]) for key in splits[0]}


def mean_and_error(differences):
    return differences.mean(axis=0), differences.std(axis=0, ddof=1) / np.sqrt(len(differences))


def draw(results):
    figure = Figure(figsize=(13, 3.6), layout="constrained")
    times, decisions, fixed, retrained = map(axes, figure.subplots(1, 4))
    dts = PAPER.dt / np.array(REFINEMENTS)
    for number, (name, result) in enumerate(results.items()):
        style = {**line_style(number), "marker": "os^D"[number], "markersize": 4, "label": TITLES[name]}
        times.plot(dts, result["error"].mean(axis=0), **style)
        decisions.plot(dts, result["changed"].mean(axis=0), **style)
        fixed.errorbar(dts, *mean_and_error(result["accuracy"] - result["exact"][:, None]), **style)
        gains = result["retrained"] - result["retrained"][:, :1]
        retrained.errorbar(PAPER.dt / np.array(RETRAINED), *mean_and_error(gains), **style)
    times.plot(dts, dts, ":", color=GREY, label="One step")
    times.set(title="Output spike times", ylabel="Median error (ms)", yscale="log")
    decisions.set(title="Decisions", ylabel="Unlike continuous time (%)", ylim=(0, None))
    fixed.set(title="Accuracy, same weights", ylabel="Against continuous time (points)")
    retrained.set(title="Accuracy, trained on each grid", ylabel="Against 50 steps (points)")
    for ax in figure.axes:
        ax.set(xscale="log", xlabel="dt (ms); the paper's is leftmost")
        ax.invert_xaxis()
        ax.xaxis.set(major_formatter="{x:g}", minor_formatter="", major_locator=LogLocator(subs=(1, 3)))
    for ax in (fixed, retrained):
        ax.axhline(0, color=GREY, linewidth=0.8)
    times.legend(frameon=False, fontsize="small")
    figure.savefig(RESULTS / "convergence.png", dpi=110)


def signed(differences):
    return "{:+.1f} ± {:.1f}".format(*mean_and_error(differences))


def same_weights(result):
    mean, finest = {key: values.mean(axis=0) for key, values in result.items()}, f"{STEPS[-1]:,} steps"
    return {
        "Median error of a spike time, 50 steps (ms)": f"{mean['error'][0]:.2f}",
        f"The same, {finest} (ms)": f"{mean['error'][-1]:.4f}",
        "Order of convergence": f"{-np.polyfit(np.log(REFINEMENTS), np.log(mean['error']), 1)[0]:.2f}",
        "Trials that end in a tie, 50 steps (%)": f"{mean['ties'][0]:.1f}",
        "Decisions unlike continuous time, 50 steps (%)": f"{mean['changed'][0]:.1f}",
        f"The same, {finest} (%)": f"{mean['changed'][-1]:.1f}",
        "Accuracy, 50 steps (%)": f"{mean['accuracy'][0]:.1f}",
        "Gain from testing in continuous time (points)": signed(result["exact"] - result["accuracy"][:, 0]),
    }


def trained_anew(result):
    def both(key, digits=0):
        coarse, *_, fine = result[key].mean(axis=0)
        return f"{coarse:.{digits}f} → {fine:.{digits}f}"

    def gain(key):
        return signed(result[key][:, -1] - result[key][:, 0])

    return {
        "Accuracy (%)": both("retrained", 1),
        "Gain (points)": gain("retrained"),
        "Ties in the first epoch (%)": both("early_ties"),
        "Mean weight after training": both("mean_weight", 2),
        "Input spikes that come before the answer (%)": both("heard"),
        f"Accuracy from {SMALL_START} times the starting weights (%)": both("from_small", 1),
        "Gain from that start (points)": gain("from_small"),
    }


def table(column, results):
    columns = [column(result) for result in results.values()]
    rows = [[title, *(cells[title] for cells in columns)] for title in columns[0]]
    return common.table(["", *TITLES.values()], rows)


def main():
    results = {name: measure(name) for name in TITLES}
    draw(results)
    report = f"""# What the paper's 50 steps cost

Written by `python experiments/convergence.py`.

All figures are from held-out rows after the last epoch, with the paper's read-out, which gives a tie to
the lowest class. They are means over {SPLITS} random 60/40 splits; for MNIST, over {MNIST_SPLITS} draws of
{MNIST_ROWS[0]:,} training and {MNIST_ROWS[1]:,} test images. ± is the standard error of the paired difference
over splits, which share rows.

![Convergence](convergence.png)

## The same weights on finer grids

The paper's recipe is trained on its grid of 50 steps in 15 ms. Those weights are then run on finer grids,
and in continuous time by `solve_exactly`, where an input fires at the moment its charge reaches 1.

{table(same_weights, results)}

## Trained on a finer grid

Each cell compares training and testing with 50 steps → with {grid_of(RETRAINED[-1]).steps} steps, from the
same start.

{table(trained_anew, results)}

Sonar's loss is an effect of the recipe, not an error of the simulation. Its 900 inputs with weights uniform
on [0, 1) take both outputs past the threshold almost at once. On the coarse grid they cross in one step, and
such a tie lowers the wrong output without raising the right one. So the weights shrink, the answer comes
later, and it rests on more of the input. A fine grid parts most ties: a mistake then raises one output as it
lowers the other, the weights stay large, and the answer rests on the earliest spikes. A smaller start needs
no ties to shrink it, and removes most of the loss.
"""
    (RESULTS / "convergence.md").write_text(report, encoding="utf-8")
    print(report)


if __name__ == "__main__":
    main()

"""The figures of reproduce_paper.py."""

import numpy as np
from matplotlib.figure import Figure
from paper_trainings import TITLES

from brian_caputron import GaussianFields, Kernel
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.plots.style import COLOURS, GREY, axes


def definitions():
    figure = Figure(figsize=(13, 3.3), layout="constrained")
    kernel, fields, printed, computed = map(axes, figure.subplots(1, 4))
    times = np.linspace(0, 80, 400)
    kernel.plot(times, Kernel()(times), color=COLOURS[0])
    kernel.set(title="Figure 1: the kernel", xlabel="Time since the spike (ms)", ylabel="K")

    values = np.linspace(-2, 2, 400)[:, None]
    fields.set_prop_cycle(color=COLOURS)
    fields.plot(values, GaussianFields(n_fields=4, limits=(-1, 1)).fit(values).drives(values))
    fields.set(title="Figure 3: receptive fields", xlabel="Input value", ylabel="Drive")

    heights = np.linspace(0, 3, 600)
    for ax, gamma, title in (
        (printed, "equation", "Figure 9, as printed"),
        (computed, "authors", "Figure 9, with Γ(α)"),
    ):
        for alpha, colour in zip((0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 1.0), COLOURS, strict=True):
            ax.plot(
                heights, Rule(alpha, gamma).fractional_factor(heights), color=colour, label=f"α = {alpha:g}"
            )
        ax.set(title=title, xlabel="w − c", ylabel="Step / gradient descent's")
    printed.legend(frameon=False, fontsize="small", ncols=2)
    return figure


def orders(sweeps):
    """``sweeps`` holds, for each data set, its separate runs and all of them joined."""
    figure = Figure(figsize=(13, 8), layout="constrained")
    for number, (column, (name, (runs, both))) in enumerate(
        zip(figure.subplots(3, 4).T, sweeps.items(), strict=True)
    ):
        last, level = runs[-1], both.fitness[both.descent]
        column[0].set_title(f"Figure {5 + number}: {TITLES[name]}")
        for ax, run in zip(column, (runs[0], last), strict=False):
            _panel(ax, run.orders, run.fitness, level, run.fitness)
        if name == "mnist":  # it has no second run, so that panel is a closer look at the first
            column[1].set(xlim=(0.63, 1.02), ylim=(level - 1, last.fitness.max() + 0.3))
        kept = last.fitness >= level
        _panel(column[2], last.orders[kept], last.epochs[kept], both.epochs[both.descent], last.fitness[kept])
        column[2].set(xlabel="α", xlim=(min(0.63, last.orders[kept].min() - 0.02), 1.02))
    labels = (
        "Test accuracy (%),\nα from 0.001",
        "Test accuracy (%),\nα from 0.65",
        "Epochs to gradient\ndescent's accuracy",
    )
    for ax, label in zip(figure.axes[::4], labels, strict=True):
        ax.set_ylabel(label)
    return figure


def _panel(ax, orders, values, level, fitness):
    best = np.nanargmax(fitness)
    axes(ax).axhline(level, color=GREY, linestyle="--")
    ax.plot(orders, values, ".", color=COLOURS[0])
    ax.plot(orders[best], values[best], "*", color=COLOURS[1], markersize=13)


def weight_distributions(weights):
    figure = Figure(figsize=(13, 3.6), layout="constrained")
    for ax, (name, by_rule) in zip(figure.subplots(1, 4), weights.items(), strict=True):
        edges = np.histogram_bin_edges(list(by_rule.values()), bins=40)
        for (title, values), colour in zip(by_rule.items(), COLOURS, strict=False):
            axes(ax).hist(values.ravel(), edges, histtype="step", log=True, color=colour, label=title)
        ax.set(title=TITLES[name], xlabel="Weight")
    figure.axes[0].set_ylabel("Synapses")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    return figure

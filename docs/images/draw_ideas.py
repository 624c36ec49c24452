"""Draws the manual's explanatory pictures, and keeps them here, small: python docs/images/draw_ideas.py"""

import io
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image

from brian_caputron import Kernel
from brian_caputron.plots import COLOURS

IMAGES = Path(__file__).resolve().parent
BLUE, RED, GREEN, PALE = *COLOURS[:3], "#dcebf5"
KERNEL = Kernel.normalized(tau_m=15, tau_s=4)


def panels(rows, columns, height, **options):
    figure = Figure(figsize=(10, height), layout="constrained")
    axs = figure.subplots(rows, columns, **options)
    for ax in np.ravel(axs):
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axs


def arrow(ax, start, end, colour="black", bend=0.0):
    style = {"arrowstyle": "->", "color": colour, "connectionstyle": f"arc3,rad={bend}"}
    ax.annotate("", end, start, arrowprops=style)


def threshold(ax):
    ax.axhline(1, color="black", linestyle=":")
    ax.text(0, 1.03, " threshold")


def learning():
    arrivals, t = np.array([8, 40, 46, 75]), np.linspace(0, 110, 551)
    bumps, before = KERNEL(t - arrivals[:, None]), np.array([0.45, 0.35, 0.4, 0.3])
    after = before + 0.25 * bumps[:, np.argmax(before @ bumps)]
    titles = "It should fire, but the peak is too low", "After one update, it fires"
    figure, axs = panels(2, 2, 3.8, sharex=True, sharey="row", height_ratios=(1, 2))
    for (inputs, potential), weights, title in zip(axs.T, (before, after), titles, strict=True):
        inputs.eventplot(arrivals[:, None], colors=COLOURS[:4], linelengths=0.8, linewidths=2.5)
        inputs.set(title=title, yticks=range(4), yticklabels=[f"input {n}" for n in range(4)])
        for n, weight in enumerate(weights):
            inputs.text(arrivals[n] + 2, n, f"weight {weight:.2f}", va="center")
            potential.plot(t, weight * bumps[n], color=COLOURS[n], linewidth=1)
        v = weights @ bumps
        potential.plot(t, v, color="black", linewidth=2)
        potential.plot(t[v.argmax()], v.max(), "ko")
        potential.text(t[v.argmax()] + 3, v.max(), "peak")
        potential.set(xlabel="Time (ms)", xlim=(0, 110), ylim=(0, 1.3))
        threshold(potential)
    axs[1, 0].set_ylabel("Potential")
    return figure


def shapes():
    def layers(ax, *sizes, linked=lambda i, j: True, bends=(0,)):
        places = [[(x, y - (size - 1) / 2) for y in range(size)] for x, size in enumerate(sizes)]
        for depth, (below, above) in enumerate(pairwise(places)):
            for (i, start), (j, end), bend in product(enumerate(below), enumerate(above), bends):
                if depth or linked(i, j):
                    line = {"arrowstyle": "-", "color": "#aaaaaa", "connectionstyle": f"arc3,rad={bend}"}
                    ax.annotate("", end, start, arrowprops=line, zorder=0)
        for layer, colour in zip(places, [BLUE, *[GREEN] * (len(sizes) - 2), RED], strict=True):
            ax.scatter(*np.transpose(layer), s=170, color=colour)
        ax.set(ylim=(-3, 3), xmargin=0.2)
        ax.axis("off")

    figure, axs = panels(1, 4, 3)
    layers(axs[0], 3, 2)
    layers(axs[1], 3, 2, bends=(-0.12, 0, 0.12))
    layers(axs[2], 3, 5, 2)
    layers(axs[3], 6, 4, 2, linked=lambda i, j: 0 <= i - j < 3)
    titles = (
        "One layer\none synapse for each pair",
        "Delay line\nmany, each with its own delay",
        "Dense hidden layer\neach neuron hears all inputs",
        "Convolution\neach hears a small patch",
    )
    for ax, title in zip(axs, titles, strict=True):
        ax.set_title(title, fontsize="medium")
    key = {"inputs": BLUE, "hidden neurons": GREEN, "outputs": RED}
    handles = [Patch(color=colour, label=name) for name, colour in key.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    return figure


def trials():
    rng, onsets, window = np.random.default_rng(1), np.array([1.0, 2.2, 3.1]), np.array([-0.1, 0.5])
    trains = [rng.uniform(0, 4, 22) for _ in range(3)]
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    axs = figure.subplot_mosaic("RRR;012", sharey=True)
    whole = axs.pop("R")
    whole.eventplot(trains, colors=COLOURS[:3], linelengths=0.7)
    whole.set(xlabel="The recording's clock (s)", yticks=range(3), yticklabels=[f"unit {n}" for n in "abc"])
    for n, (ax, onset) in enumerate(zip(axs.values(), onsets, strict=True)):
        whole.axvspan(*(onset + window), color=PALE, zorder=0)
        whole.axvline(onset, color="black", linestyle=":")
        whole.text(onset, 1.03, f"onset {n}", ha="center", transform=whole.get_xaxis_transform())
        ax.eventplot([1000 * (train - onset) for train in trains], colors=COLOURS[:3], linelengths=0.7)
        ax.axvline(0, color="black", linestyle=":")
        ax.set(title=f"Trial {n}", xlabel="Time from the onset (ms)", xlim=1000 * window, facecolor=PALE)
    return figure


def folds():
    rng, blocks = np.random.default_rng(0), np.arange(30) // 6
    ways = {
        "Without groups: trials are dealt at random": rng.permutation(blocks),
        "With groups: whole blocks": blocks,
    }
    figure, axs = panels(1, 2, 2.5, sharey=True)
    for ax, (title, fold) in zip(axs, ways.items(), strict=True):
        ax.pcolormesh(fold == np.arange(5)[:, None], cmap=ListedColormap([PALE, RED]), edgecolors="white")
        ax.vlines(range(6, 30, 6), 0, 5, color="black")
        ax.set_xticks(range(3, 30, 6), [f"block {n}" for n in range(1, 6)])
        ax.set_yticks(np.arange(5) + 0.5, [f"fold {n}" for n in range(1, 6)])
        ax.set(title=title, ylim=(5, 0))
    handles = [
        Patch(color=PALE, label="a trial that trains"),
        Patch(color=RED, label="a trial that is held out"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False)
    return figure


def resets():
    dt, steps, arrivals = 0.5, 120, {10: 1.0, 18: 1.3, 60: 1.3}
    decay = np.exp(-dt / np.array([KERNEL.tau_m, KERNEL.tau_s]))
    figure, axs = panels(1, 3, 2.6, sharey=True)
    for ax, reset in zip(axs, ("once", "subtract", "zero"), strict=True):
        a, b, trace, spikes = 0.0, 0.0, [], []
        for step in range(steps):
            a, b = decay * (a, b)
            trace.append(a - b)
            if a - b >= 1 and not (reset == "once" and spikes):
                spikes.append(step * dt)
                a = {"once": a, "subtract": a - 1, "zero": b}[reset]
            a, b = np.add((a, b), KERNEL.v0 * arrivals.get(step, 0))
        ax.plot(dt * np.arange(steps), trace, color=BLUE)
        ax.plot(spikes, [1] * len(spikes), "o", color=RED, label="the neuron fires")
        ax.axhline(1, color="black", linestyle=":")
        ax.set(title=f'reset="{reset}"', xlabel="Time (ms)")
    axs[0].set_ylabel("Potential")
    axs[2].legend(frameon=False)
    return figure


def orders():
    rng, steps = np.random.default_rng(0), 20_000
    plain = rng.normal(size=steps)
    series = {
        "Order 1, the mean:\nhigher": plain + 2,
        "Order 2, the variance:\nmore spread out": 2 * plain,
        "Order 3, the skew:\nlopsided": rng.exponential(size=steps) - 1,
        "Order 4, the kurtosis:\nrare, large swings": rng.laplace(size=steps) / np.sqrt(2),
    }
    figure, axs = panels(2, 4, 3.6, sharey="row")
    for (course, spread), (title, values) in zip(axs.T, series.items(), strict=True):
        for own, colour in ((plain, "#aaaaaa"), (values, BLUE)):
            course.plot(own[:100], color=colour, linewidth=1)
            spread.hist(own, np.linspace(-6, 6, 49), histtype="step", color=colour, linewidth=1.5)
        course.set(title=title, xlabel="Step")
        spread.set(xlabel="Value", yticks=[])
    axs[0, 0].set_ylabel("Value")
    axs[1, 0].set_ylabel("How often")
    return figure


def blocks():
    figure, ax = panels(1, 1, 2.6)
    boxes = {
        (0, 1): "Any group that spikes\nthe inputs",
        (1, 1): "TempotronSynapses\nthe weights",
        (2, 1): "TempotronGroup\nthe outputs",
        (3, 1): "WinnerTakeAll\nends the trial",
        (1.5, 0): "CaputronTrainer\nacts between trials",
    }
    for place, text in boxes.items():
        ax.text(*place, text, ha="center", va="center", bbox={"boxstyle": "round,pad=0.6", "color": PALE})
    for left in (0, 1, 2):
        arrow(ax, (left + 0.38, 1), (left + 0.64, 1))
    arrow(ax, (2, 0.76), (1.7, 0.24), RED)
    arrow(ax, (1.3, 0.24), (1, 0.76), RED)
    ax.text(1.92, 0.45, "reads the peaks", color=RED)
    ax.text(1.08, 0.45, "changes the weights", color=RED, ha="right")
    ax.set(xlim=(-0.45, 3.4), ylim=(-0.3, 1.3))
    ax.axis("off")
    return figure


for draw in (learning, shapes, trials, folds, resets, orders, blocks):
    drawn = io.BytesIO()
    draw().savefig(drawn, dpi=90)
    picture = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
    picture.save(IMAGES / f"{draw.__name__}.png", optimize=True)

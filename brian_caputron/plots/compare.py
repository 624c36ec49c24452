"""Where two simulators part."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from brian_caputron.core.grid import NO_STEP
from brian_caputron.errors import InputError
from brian_caputron.model.network import THRESHOLD
from brian_caputron.plots.style import COLOURS, GREY, axes

EXPECTED, RECORDED = COLOURS[:2]
MOST_MARKERS = 100


def plot_mismatch(verdict: Any, ax: Axes | None = None) -> Axes:
    """Both potentials and both spikes of the neuron in which a judged record first differs."""
    if verdict.agree:
        raise InputError("The record agrees, so there is no mismatch to draw.")
    given, expected, neuron = verdict.first_failure.given, verdict.first_failure.expected, verdict.neuron
    ax = axes(ax)
    ax.axhline(THRESHOLD, color=GREY, linewidth=0.8)
    ax.plot(expected.traces[neuron], color=EXPECTED, label="Expected")
    if given.traces is not None:
        marker = "." if given.traces.shape[1] <= MOST_MARKERS else None
        ax.plot(given.traces[neuron], "--", marker=marker, color=RECORDED, label="Recorded")
    for side, colour, marker, name in (
        (expected, EXPECTED, "o", "Expected"),
        (given, RECORDED, "x", "Recorded"),
    ):
        steps = side.spikes_of(neuron)
        label = f"{name} spike" + {0: ": none", 1: ""}.get(len(steps), "s")
        ax.plot(steps, [THRESHOLD] * len(steps), marker, color=colour, fillstyle="none", ms=9, label=label)
    last = expected.traces.shape[1] - 1
    if expected.last_step < last:
        ax.axvspan(expected.last_step, last, color=GREY, alpha=0.12, linewidth=0, label="Trial has ended")
    if verdict.step != NO_STEP:
        is_update = verdict.first_failure.mismatch.quantity.startswith("update")
        ax.axvline(
            verdict.step, color="black", linestyle=":", label="Peak" if is_update else "First difference"
        )
    ax.set(
        xlabel=f"Step (of {verdict.first_failure.case.grid.dt:.3g} ms)",
        ylabel="Potential (thresholds)",
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(frameon=False, fontsize="small")
    return ax


def mismatch_figure(verdict: Any) -> Figure:
    """The potentials, and beside them what they cannot show: a different update, or a tiny difference."""
    given, expected, neuron = verdict.first_failure.given, verdict.first_failure.expected, verdict.neuron
    is_update = verdict.first_failure.mismatch.quantity.startswith("update")
    count = 2 if is_update or given.traces is not None else 1
    figure = Figure(figsize=(1.5 + 4.5 * count, 4), layout="constrained")
    figure.suptitle(f"Sample {verdict.sample}, neuron {neuron}. Likely cause: {verdict.cause}", wrap=True)
    first, *others = (axes(ax) for ax in figure.subplots(1, count, squeeze=False)[0])
    plot_mismatch(verdict, first)
    for ax in others:
        if is_update:
            ax.plot(expected.update[neuron], "o", color=EXPECTED, fillstyle="none", label="Expected")
            ax.plot(given.update[neuron], "x", color=RECORDED, label="Recorded")
            ax.set(xlabel="Input", ylabel="Change of the weight")
            ax.legend(frameon=False, fontsize="small")
        else:
            recorded = given.traces[neuron]
            ax.plot(recorded - expected.traces[neuron, : len(recorded)], ".-", color=RECORDED)
            ax.set(
                xlabel=first.get_xlabel(), ylabel="Recorded − expected (thresholds)", xlim=first.get_xlim()
            )
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def outputs_figure(report: Any) -> Figure:
    """Z of the poster's model in Brian2 against Z in NumPy, and their difference."""
    figure = Figure(figsize=(9, 4), layout="constrained")
    both, difference = map(axes, figure.subplots(1, 2))
    both.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
    both.plot(report.in_numpy.ravel(), report.in_brian.ravel(), ".", color=EXPECTED)
    both.set(xlabel="Z in NumPy", ylabel="Z in Brian2")
    difference.plot(np.abs(report.in_brian - report.in_numpy).max(axis=1), ".", color=RECORDED)
    difference.set(xlabel="Series", ylabel="Largest difference in Z")
    return figure

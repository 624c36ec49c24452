"""One trial of a fitted classifier or network."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from brian_caputron.core.grid import NO_STEP
from brian_caputron.errors import InputTypeError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.estimators.regressor import CaputronRegressor
from brian_caputron.model.network import THRESHOLD, Network
from brian_caputron.plots.fitted import (
    input_names,
    is_layered,
    network_of,
    neuron_ticks,
    one_sample,
    output_names,
    start_of,
)
from brian_caputron.plots.style import COLOURS, GREY, axes, legend_beside, line_style, rows_of_text
from brian_caputron.spikes.patterns import SpikePatterns, rasterize

MOST_CLASSES_IN_LEGEND = 12
BAND = 0.88  # of the room of a layer in a raster; the rest parts it from the next


def plot_raster(model: SpikingEstimator, X: Any, sample: int = 0, ax: Axes | None = None) -> Axes:
    """The input spikes of one sample of ``X``, and below them those of each hidden layer.

    Where synapses tire, a spike is the paler the less it counts.
    """
    network, row = _drawable_network(model, "plot_raster"), one_sample(X, sample)
    layers = [model.encode(row), *(model.simulate(row).hidden if len(network.layers) > 1 else ())]
    ax, names = _time_axes(network, X, ax), input_names(model, X)
    if len(layers) > 1:
        _draw_bands(ax, network, layers, names, start_of(X))
        return ax
    _draw_input(
        ax, network, layers[0], np.arange(network.n_inputs), start_of(X), _strokes(ax, network.n_inputs)
    )
    ax.set(ylabel="Input (paler: tired)" if network.depression else "Input", ylim=(-1, network.n_inputs))
    ax.set_yticks(*neuron_ticks(network.n_inputs, names, rows_of_text(ax)))
    if names is not None:
        ax.tick_params("y", labelsize="small")
    return ax


def plot_trial(model: SpikingEstimator, X: Any, sample: int = 0, ax: Axes | None = None) -> Axes:
    """The output potentials for one sample of ``X``.

    Of a classifier: each class's highest neuron, with a dot at its spike. Under winner-take-all, what follows
    the first spike is pale: it no longer counts. Of a network: each class's output, with a dot at its score,
    or a thin line at its mean if that is the score.
    """
    network = _drawable_network(model, "plot_trial")
    if isinstance(model, CaputronRegressor):
        raise InputTypeError("plot_trial draws classes, and a CaputronRegressor has none. Use plot_raster.")
    potentials, marked = output_potentials(model, one_sample(X, sample))
    ax, times = _time_axes(network, X, ax), start_of(X) + network.grid.times
    ax.axhline(0 if is_layered(network) else THRESHOLD, color=GREY, linewidth=0.8)
    lines = []
    for number, (potential, step) in enumerate(zip(potentials, marked, strict=True)):
        style = line_style(number)
        lines += ax.plot(times, potential, **style)
        if network.readout == "mean":
            ax.axhline(potential.mean(), linewidth=0.7, **style)
        elif step != NO_STEP:
            ax.plot(times[step], potential[step], "o", color=style["color"], zorder=3)
    if network.winner_take_all and marked.max() != NO_STEP:
        end = times[marked.max()]
        ax.axvspan(end, ax.get_xlim()[1], color="white", alpha=0.6, zorder=2.5, linewidth=0)
        ax.axvline(end, color=GREY, linewidth=0.8, linestyle=":", zorder=2.6)
    mark = "level: mean" if network.readout == "mean" else "dot: score"
    ax.set_ylabel(f"Potential ({mark})" if is_layered(network) else "Potential (thresholds)")
    if len(lines) <= MOST_CLASSES_IN_LEGEND:
        legend_beside(ax, lines, output_names(model))
    return ax


def output_potentials(model: SpikingEstimator, row: Any) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """For each class its potential, and the step of its spike or of its score."""
    trial = model.simulate(row, traces=True)
    if is_layered(model.network_):
        return trial.traces[0], trial.score_steps[0]
    highest = highest_of_each_class(trial.peaks[0], model.network_.n_outputs // len(output_names(model)))
    return trial.traces[0, highest], trial.spike_steps[0, highest]


def highest_of_each_class(peaks: NDArray[np.float64], neurons_per_class: int) -> NDArray[np.intp]:
    return peaks.reshape(-1, neurons_per_class).argmax(axis=1) + np.arange(0, len(peaks), neurons_per_class)


def _drawable_network(model: SpikingEstimator, plot: str) -> Network:
    network = network_of(model, plot)
    if network.readout == "count":
        raise InputTypeError(f"{plot} draws a classifier's trial. For a counter, use plot_detections.")
    if isinstance(model, CaputronRegressor) and model.recipe_.follows:
        raise InputTypeError(
            f"{plot} draws a trial, but this CaputronRegressor follows a stream. Use decoding_figure on the "
            "report of decode_signal."
        )
    return network


def _time_axes(network: Network, X: Any, ax: Axes | None) -> Axes:
    """With room at both ends, so that the frame hides no spike."""
    ax, end = axes(ax), network.grid.times[-1]
    ax.set(xlabel="Time (ms)", xlim=(start_of(X) - 0.02 * end, start_of(X) + 1.02 * end))
    return ax


def _strokes(ax: Axes, neurons: int, share: float = 1.0) -> dict[str, Any]:
    """Small enough that the spikes of many neurons do not run together."""
    size = float(np.clip(30 * share * rows_of_text(ax) / neurons, 1, 5))
    return {"markersize": size, "markeredgewidth": 1.5 if size == 5 else 1.0}


def _draw_input(
    ax: Axes,
    network: Network,
    spikes: SpikePatterns,
    heights: NDArray[Any],
    start: float,
    strokes: dict[str, Any],
) -> None:
    if network.depression is None:
        ax.plot(start + spikes.times, heights[spikes.indices], "|", color="black", **strokes)
        return
    raster = rasterize(spikes, network.grid)
    blacks = np.outer(network.strengths(raster), [0, 0, 0, 1])
    size, width = strokes["markersize"] ** 2, strokes["markeredgewidth"]
    times = start + network.grid.times[raster.steps]
    ax.scatter(times, heights[raster.indices], size, blacks, marker="|", linewidths=width)


def _draw_bands(
    ax: Axes, network: Network, layers: list[SpikePatterns], names: tuple[str, ...] | None, start: float
) -> None:
    """A band of one height for each layer, from the top down. Neurons count upward in it."""
    ticks: dict[float, str] = {}
    for position, patterns in enumerate(layers):
        (indices, times), neurons = patterns[0], patterns.n_inputs
        heights = len(layers) - 1 - position + BAND * (np.arange(neurons) + 0.5) / neurons
        colour = "black" if position == 0 else COLOURS[(position - 1) % len(COLOURS)]
        strokes = _strokes(ax, neurons, 1 / len(layers))
        if position:
            ax.plot(start + times, heights[indices], "|", color=colour, **strokes)
        else:
            _draw_input(ax, network, patterns, heights, start, strokes)
        room = max(1, int(BAND * rows_of_text(ax) / len(layers)))
        places, labels = neuron_ticks(neurons, None if position else names, room)
        ticks |= dict(zip(heights[places], labels, strict=True))
        bottom, title = len(layers) - 1 - position, f"Hidden {position - 1}" if position else "Input"
        ax.axhspan(bottom, bottom + BAND, color=GREY, alpha=0.08, linewidth=0)
        beside: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "va": "center", "fontsize": "small"}
        note = "\npaler: tired" if network.depression and position == 0 else ""
        ax.text(1.02, bottom + BAND / 2, f"{title}\n{len(times):,} spikes{note}", color=colour, **beside)
    ax.set(ylabel="Neuron", ylim=(BAND - 1, len(layers)))
    ax.set_yticks(list(ticks), list(ticks.values()), fontsize="small")

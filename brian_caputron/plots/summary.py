"""The figure that the command writes."""

from copy import copy
from typing import Any

from matplotlib.figure import Figure

from brian_caputron.core.labels import as_labels
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.plots.fitted import is_layered, one_sample, start_of
from brian_caputron.plots.style import plain
from brian_caputron.plots.training import plot_confusion, plot_learning_curve
from brian_caputron.plots.trial import output_potentials, plot_raster, plot_trial
from brian_caputron.plots.weights import plot_weights


def summary_figure(model: SpikingEstimator, X: Any, y: Any, predicted: Any, rows: str) -> Figure:
    """Learning curve, confusion matrix of these ``rows``, and the trial of the first of them.

    A network also gets its first layer's weights, and its firing rates or, without hidden layers, its loss.
    """
    network = model.network_
    if is_layered(network):
        figure = Figure(figsize=(12.5, 8.5), layout="constrained")
        halves = figure.add_gridspec(2, height_ratios=(2, 3))
        above, below = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
        panels = above.subplot_mosaic("LFC") | below.subplot_mosaic("WR;WV", height_ratios=(3, 2))
        second, title = ("rate", "Firing") if len(network.layers) > 1 else ("loss", "Loss")
        plot_learning_curve(model, second, ax=panels["F"]).set_title(title)
        plot_weights(model, ax=panels["W"]).set_title(f"Weights of {network.name_of(0)}")
    else:
        figure = Figure(figsize=(12.5, 4), layout="constrained")
        panels = figure.subplot_mosaic("LCR;LCV", height_ratios=(2, 3), width_ratios=(1, 0.9, 1.15))
    plot_learning_curve(model, ax=panels["L"]).set_title("Learning")
    plot_confusion(y, predicted, ax=panels["C"]).set_title(rows)
    title = f"One trial of class {plain(as_labels(y)[0])}"
    plot_raster(model, X, ax=panels["R"]).set(title=title, xlabel="")
    panels["R"].tick_params(labelbottom=False)
    plot_trial(model, X, ax=panels["V"])
    return figure


def crosscheck_figure(model: SpikingEstimator, X: Any, y: Any) -> Figure:
    """The summary of the training rows, with Brian2's potentials laid over the fast simulator's."""
    figure = summary_figure(model, X, y, model.predict(X), "Training rows")
    potentials, _ = output_potentials(copy(model).set_params(backend="brian2"), one_sample(X, 0))
    times = start_of(X) + model.network_.grid.times
    figure.axes[-1].plot(times, potentials.T, "k.", markersize=2.5, zorder=3)
    figure.axes[-1].set_title("Lines: fast simulator. Dots: Brian2", fontsize="small")
    return figure

"""How well a model has learned."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from brian_caputron.core.checks import check_choice
from brian_caputron.core.labels import as_labels, class_numbers, find_classes
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.estimators.regressor import CaputronRegressor
from brian_caputron.plots.fitted import is_layered
from brian_caputron.plots.style import COLOURS, GREY, axes, colour_bar, legend_beside, line_style, plain

if TYPE_CHECKING:
    from brian_caputron.brian import LearningNetwork

MOST_CLASSES_WRITTEN = 12
MOST_CLASSES_NAMED = 40


def plot_learning_curve(model: SpikingEstimator, figure: str = "accuracy", ax: Axes | None = None) -> Axes:
    """One figure of ``model.history_`` against the epoch.

    That is ``"accuracy"`` or ``"loss"``; a classifier's ``"ties"`` or ``"silence"``; or a network's
    ``"rate"``, the mean firing rate of each hidden layer. A regressor has its ``"error"`` for the accuracy.
    """
    names = (history := model.history_).dtype.names or ()
    figure = "error" if figure == "accuracy" and "error" in names else figure
    rates = [name for name in names if name.startswith("rate_")]
    if figure == "rate" and not rates:
        raise InputError('figure="rate" shows the firing of hidden layers, and this model has none.')
    others = [name for name in names if not name.startswith(("validation", "rate_"))]
    check_choice("figure", figure, others + ["rate"] * bool(rates))
    ax, epochs = axes(ax), np.arange(1, len(history) + 1)
    if figure == "rate":
        for position, name in enumerate(rates):
            style = {"marker": ".", "markersize": 4, **line_style(position)}
            ax.plot(epochs, history[name], label=f"hidden {position}", **style)
        ax.set(ylabel="Firing rate (Hz)", ylim=(0, 1.08 * ax.get_ylim()[1]))
    else:
        unit = {"loss": _unit_of_loss(model), "error": "units of y"}.get(figure, "%")
        scale = 100 if unit == "%" else 1
        for name, label, dashes, colour in (
            (figure, "training", ".-", COLOURS[0]),
            (f"validation_{figure}", "held out", ".--", COLOURS[1]),
        ):
            if name in names:
                ax.plot(epochs, scale * history[name], dashes, markersize=4, color=colour, label=label)
        ax.set_ylabel(f"{figure.capitalize()} ({unit})")
    ax.set_xlabel("Epoch")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend(frameon=False)
    return ax


def plot_script(learner: "LearningNetwork", figure: str = "loss", ax: Axes | None = None) -> Axes:
    """The ``"loss"`` of each trial in a Brian2 script, or its ``"scores"``, before the trial was learned."""
    check_choice("figure", figure, ("loss", "scores"))
    model = learner.model
    follows = isinstance(model, CaputronRegressor) and model.recipe_.follows
    if follows and figure == "scores":
        raise InputError("A CaputronRegressor that follows a signal has no scores. Record its estimate.")
    ax, part = axes(ax), "half stretch" if follows else "trial"
    if figure == "scores":
        lines = ax.plot(learner.scores, ".", markersize=4)
        for number, line in enumerate(lines):
            line.set_color(line_style(number)["color"])
        if len(lines) <= MOST_CLASSES_WRITTEN:
            legend_beside(ax, lines, getattr(model, "classes_", range(len(lines))))
    else:
        trials = np.flatnonzero(~np.isnan(learner.losses))
        losses, width = learner.losses[trials], max(len(trials) // 15, 1)
        ax.plot(trials, losses, ".", markersize=4, color=GREY, label=f"each {part}")
        totals = np.cumsum([0, *losses])
        means = (totals[width:] - totals[:-width]) / width
        ax.plot(trials[width - 1 :], means, color=COLOURS[0], label=f"mean of the last {width}")
        ax.legend(frameon=False)
    ax.set(
        xlabel=part.capitalize(), ylabel="Score" if figure == "scores" else f"Loss ({_unit_of_loss(model)})"
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax


def _unit_of_loss(model: SpikingEstimator) -> str:
    if isinstance(model, CaputronRegressor):
        return "cross-entropy and distance"
    network = getattr(model, "network_", None)
    if network is not None and network.readout == "count":
        return "spikes too many or too few"
    return "cross-entropy" if network is not None and is_layered(network) else "thresholds"


def plot_confusion(y_true: Any, y_predicted: Any, ax: Axes | None = None) -> Axes:
    """How many samples of each class got each prediction."""
    true = as_labels(y_true).astype(object)
    predicted = as_labels(y_predicted, len(true)).astype(object)
    labels = np.concatenate([true, predicted])
    classes = labels[:1] if len(set(labels)) == 1 else find_classes(labels)
    counts = np.zeros((len(classes), len(classes)), dtype=np.int32)
    np.add.at(counts, (class_numbers(true, classes), class_numbers(predicted, classes)), 1)
    ax = axes(ax)
    image = ax.imshow(counts, cmap="Blues", vmin=0)
    if len(classes) <= MOST_CLASSES_WRITTEN:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if count > counts.max() / 2 else "black"
            size = "medium" if len(classes) < 6 else "xx-small"
            ax.text(column, row, str(count), ha="center", va="center", color=colour, fontsize=size)
    else:
        colour_bar(ax, image, "Samples", ticks=MaxNLocator(integer=True))
    if len(classes) <= MOST_CLASSES_NAMED:
        names = [plain(label, 14) for label in classes]
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(names)) > 30 else {}
        if len(names) > MOST_CLASSES_WRITTEN:
            slant = {"rotation": 90}
            ax.tick_params(labelsize="xx-small")
        ax.set_xticks(range(len(names)), names, **slant)
        ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="Predicted class", ylabel="True class")
    return ax

"""What a swarm search found."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from brian_caputron.core.checks import check_choice
from brian_caputron.plots.style import COLOURS, GREY, axes, plain
from brian_caputron.search import SwarmSearchCV


def plot_search(search: SwarmSearchCV, parameter: str | None = None, ax: Axes | None = None) -> Axes:
    """Each candidate's fitness against one parameter of a ``SwarmSearchCV``; unless named, the first."""
    check_is_fitted(search)
    results, names = search.cv_results_, list(search.best_params_)
    parameter = names[0] if parameter is None else check_choice("parameter", parameter, names)
    ax, is_accuracy = axes(ax), search.scoring in (None, "accuracy")
    values, scores = results[f"param_{parameter}"], results["mean_test_score"] * (100 if is_accuracy else 1)
    best, failed = search.best_index_, np.isnan(scores)

    dots = ax.scatter(values, scores, c=results["generation"], s=16, vmin=0, vmax=max(search.generations, 1))
    ax.figure.colorbar(dots, ax=ax, label="Generation", ticks=MaxNLocator(integer=True))
    ax.plot(
        values[best], scores[best], "*", color=COLOURS[1], markersize=14, label=f"chosen: {values[best]:.3g}"
    )
    if names == ["alpha"] and values.max() == 1 and not failed[values.argmax()]:
        ax.axhline(scores[values.argmax()], color=GREY, linestyle="--", label="α = 1, gradient descent")
    if failed.any():
        floor = np.full(failed.sum(), 0.02)
        ax.plot(values[failed], floor, "kx", transform=ax.get_xaxis_transform(), label="failed")
    if search.bounds is not None and search.bounds[parameter][-1] == "log":
        ax.set_xscale("log")
    rows = "Optimistic: best test epoch's" if search.optimistic else "Validation"
    ax.set_xlabel("α" if parameter == "alpha" else plain(parameter, 40))
    ax.set_ylabel(f"{rows} {'accuracy (%)' if is_accuracy else 'score'}")
    ax.legend(frameon=False, fontsize="small", loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return ax


def search_figure(search: SwarmSearchCV) -> Figure:
    """One panel for each parameter."""
    names = list(search.best_params_)
    figure = Figure(figsize=(6 * len(names), 4.2), layout="constrained")
    for name, ax in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        plot_search(search, name, ax)
    return figure

"""One trial of a fitted Caputron."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing

from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.core.grid import NO_STEP
from brian_caputron.errors import InputError
from brian_caputron.plots.style import GREY, axes, legend_beside, line_style

MOST_CLASSES_IN_LEGEND = 12


def plot_raster(model: Any, X: Any, sample: int = 0, ax: Axes | None = None) -> Axes:
    """The input spikes of one sample of ``X``."""
    patterns = model.encode(one_sample(X, sample))
    indices, times = patterns[0]
    ax = axes(ax)
    ax.plot(times, indices, "|", color="black", markersize=5, markeredgewidth=1.5)
    ax.set(xlabel="Time (ms)", ylabel="Input", xlim=_window(model), ylim=(-1, patterns.n_inputs))
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    return ax


def plot_trial(model: Any, X: Any, sample: int = 0, ax: Axes | None = None) -> Axes:
    """The output potentials for one sample of ``X``: each class's highest neuron, with a dot at its spike.

    Under winner-take-all, what follows the first spike is pale: it no longer counts.
    """
    trial = model.simulate(one_sample(X, sample), traces=True)
    times, highest = model.grid_.times, highest_of_each_class(trial.peaks[0], model.neurons_per_class_)
    ax = axes(ax)
    ax.axhline(THRESHOLD, color=GREY, linewidth=0.8)
    lines = []
    for number, output in enumerate(highest):
        potential, step, style = trial.traces[0, output], trial.spike_steps[0, output], line_style(number)
        lines += ax.plot(times, potential, **style)
        if step != NO_STEP:
            ax.plot(times[step], potential[step], "o", color=style["color"], zorder=3)
    if model.winner_take_all and trial.spike_steps.max() != NO_STEP:
        end = times[trial.spike_steps.max()]
        ax.axvspan(end, _window(model)[1], color="white", alpha=0.6, zorder=2.5, linewidth=0)
        ax.axvline(end, color=GREY, linewidth=0.8, linestyle=":", zorder=2.6)
    ax.set(xlabel="Time (ms)", ylabel="Potential (thresholds)", xlim=_window(model))
    if len(lines) <= MOST_CLASSES_IN_LEGEND:
        legend_beside(ax, lines, classes_with_neurons(model))
    return ax


def _window(model: Any) -> tuple[float, float]:
    """With room at both ends, so that the frame hides no spike."""
    end = model.grid_.times[-1]
    return -0.02 * end, 1.02 * end


def highest_of_each_class(peaks: NDArray[np.float64], neurons_per_class: int) -> NDArray[np.intp]:
    return peaks.reshape(-1, neurons_per_class).argmax(axis=1) + np.arange(0, len(peaks), neurons_per_class)


def classes_with_neurons(model: Any) -> NDArray[Any]:
    """All classes, or only the second for a Tempotron that answers by firing or not."""
    return model.classes_[-(len(model.weights_) // model.neurons_per_class_) :]


def one_sample(X: Any, sample: int) -> Any:
    if not (isinstance(sample, int | np.integer) and -len(X) <= sample < len(X)):
        raise InputError(f"sample must be a position in X, from 0 to {len(X) - 1}, not {sample!r}.")
    return _safe_indexing(X, [sample % len(X)])

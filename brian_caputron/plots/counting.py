"""What a fitted ``CaputronCounter`` saw in one sample."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from brian_caputron.errors import InputTypeError
from brian_caputron.estimators.counter import CaputronCounter
from brian_caputron.model.network import THRESHOLD
from brian_caputron.plots.fitted import one_sample
from brian_caputron.plots.style import GREY, axes, legend_beside, line_style
from brian_caputron.plots.trial import MOST_CLASSES_IN_LEGEND


def plot_detections(model: CaputronCounter, X: Any, sample: int = 0, ax: Axes | None = None) -> Axes:
    """Each output's potential over one sample of ``X``, with a mark above each spike and the counts."""
    if not isinstance(model, CaputronCounter):
        raise InputTypeError(
            f"plot_detections draws a CaputronCounter, not a {type(model).__name__}. Try plot_trial."
        )
    (potentials,) = model.potentials(one_sample(X, sample))
    times = X.start + model.grid_.dt * np.arange(potentials.shape[1])
    above = 0.12 + potentials.max(initial=THRESHOLD)
    ax = axes(ax)
    handles, labels = [ax.axhline(THRESHOLD, color=GREY, linestyle=":")], ["threshold"]
    for output, v in enumerate(potentials):
        style, spikes = line_style(output), times[v >= THRESHOLD]
        ax.plot(times, v, linewidth=0.9, **style)
        ax.plot(spikes, np.full(len(spikes), above), "v", color=style["color"])
        handles.append(Line2D([], [], marker="v", **style))
        name = f"output {output}: " if len(potentials) > 1 else ""
        labels.append(f"{name}{len(spikes):,} spike{'s' * (len(spikes) != 1)}")
    ax.set(xlabel="Time (ms)", ylabel="Potential (thresholds)", xlim=times[[0, -1]])
    shown = len(handles) if len(potentials) <= MOST_CLASSES_IN_LEGEND else 1
    legend_beside(ax, handles[:shown], labels[:shown])
    return ax

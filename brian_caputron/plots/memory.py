"""What a layer remembers with: its loop, and its neurons' time constants."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from brian_caputron.model.network import Layer
from brian_caputron.plots.style import COLOURS, SIGNED, axes, colour_bar


def has_memory(layer: Layer) -> bool:
    return layer.recurrent is not None or bool((layer.time_scales != 1).any())


def draw_memory(layer: Layer, ax: Axes, height: float) -> None:
    """In this share of ``ax``, at its top. A neuron has one row through both panels."""
    taus, width = layer.kernel.tau_m * layer.time_scales, 1.0 if layer.recurrent is None else 0.25
    times = axes(ax.inset_axes((0, 1 - height, width, height)))
    times.plot(taus, np.arange(len(taus)), ".", color=COLOURS[0], markersize=4)
    times.set(xlabel="τm (ms)", xlim=(0, 1.08 * taus.max()), ylim=(len(taus) - 0.5, -0.5))
    times.set_ylabel("Filter" if layer.is_convolution else "Neuron")
    times.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    if layer.recurrent is not None:
        loop, limit = (
            ax.inset_axes((0.29, 1 - height, 0.71, height), sharey=times),
            abs(layer.recurrent).max() or 1.0,
        )
        image = loop.imshow(
            layer.recurrent, SIGNED, vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest"
        )
        loop.set_xlabel("From neuron of the same layer")
        loop.tick_params(labelleft=False)
        loop.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        colour_bar(loop, image, "Recurrent weight", ticks=MaxNLocator(4, symmetric=True))

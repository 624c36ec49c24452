"""The potential that one spike leaves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from brian_caputron.errors import InputError
from brian_caputron.model.kernel import Kernel
from brian_caputron.plots.style import axes, line_style


def plot_kernel(kernel: Any, ax: Axes | None = None) -> Axes:
    """Equation 1 for a ``Kernel``, or for that of a fitted model, with a dot at its peak.

    Where the first layer's neurons have time constants of their own, it draws the fastest and the slowest.
    Further calls with the same ``ax`` add further kernels.
    """
    network = getattr(kernel, "network_", None)
    scales = np.ones(1) if network is None else network.layers[0].time_scales
    kernel = getattr(kernel, "kernel_", kernel)
    if not isinstance(kernel, Kernel):
        raise InputError(
            f"plot_kernel needs a Kernel or a fitted CaputronClassifier or network, not {kernel!r:.60}."
        )
    ax, ends = axes(ax), sorted({scales.min(), scales.max()})
    end = ends[-1] * (kernel.peak_time + 4 * kernel.tau_m)
    for scale, whose in zip(ends, ("Fastest: ", "Slowest: ") if len(ends) > 1 else ("",), strict=True):
        _draw(Kernel(scale * kernel.tau_m, scale * kernel.tau_s, kernel.v0), end, whose, ax)
    ax.set(xlabel="Time since the spike (ms)", ylabel="Kernel K (thresholds)")
    ax.legend(frameon=False, fontsize="small")
    return ax


def _draw(kernel: Kernel, end: float, whose: str, ax: Axes) -> None:
    times = np.union1d(np.linspace(-end / 20, end, 400), [0, kernel.peak_time])
    ax.plot(
        times,
        kernel(times),
        marker="o",
        markevery=[int(np.searchsorted(times, kernel.peak_time))],
        label=f"{whose}τm = {kernel.tau_m:.3g} ms, τs = {kernel.tau_s:.3g} ms",
        **line_style(len(ax.lines)),
    )

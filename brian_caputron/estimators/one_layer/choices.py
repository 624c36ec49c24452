"""What the estimator picks from the training data, for each parameter that is left at None."""

import math

from brian_caputron.core.grid import TimeGrid, grid_of_script
from brian_caputron.model.kernel import Kernel
from brian_caputron.spikes.encoders import LATEST_STEP, Encoder, LinearLatency
from brian_caputron.spikes.patterns import SpikePatterns, covered_duration
from brian_caputron.spikes.quantile_fields import QuantileFields


def timing_for_rows(
    encoder: Encoder, kernel: Kernel | None, grid: TimeGrid | None
) -> tuple[Kernel, TimeGrid]:
    """The paper's, except that latency codes get a window shorter than the kernel's rise.

    Within the rise, an earlier spike always counts for more, so the potential reads the code evenly.
    """
    kernel = kernel or Kernel()
    if grid is None and isinstance(encoder, QuantileFields | LinearLatency):
        steps = getattr(encoder, "latest", LATEST_STEP) + 2
        grid = TimeGrid(steps, 2 / 3 * kernel.peak_time / steps)
    return kernel, grid or TimeGrid()


def timing_for_patterns(
    patterns: SpikePatterns, kernel: Kernel | None, grid: TimeGrid | None
) -> tuple[Kernel, TimeGrid]:
    """τm a twentieth of the duration, τs a quarter of that, and a window that lets the last spike peak."""
    duration = covered_duration(patterns)
    kernel = kernel or Kernel.normalized(tau_m=duration / 20, tau_s=duration / 80)
    if grid is None:
        dt = min(kernel.tau_s / 3, duration / 50)
        grid = grid_of_script(patterns.dt, duration, dt) or TimeGrid(
            math.ceil((duration + 2 * kernel.peak_time) / dt), dt
        )
    return kernel, grid


def choose_neurons_per_class(samples: int, classes: int) -> int:
    return min(max(round(math.sqrt(samples / classes) / 4), 4), 16)


def choose_epochs(samples: int) -> int:
    return min(max(round(300 / samples ** (1 / 3)), 8), 100)

"""What the estimator picks from the training data, for each parameter that is left at None."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from brian_caputron.core.encoders import LATEST_STEP, Encoder, LinearLatency
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.patterns import SpikePatterns, covered_duration
from brian_caputron.core.quantile_fields import QuantileFields
from brian_caputron.errors import InputError
from brian_caputron.fitting.columns import check_values

FEWEST_PIXELS = 256
WIDE_TABLE = 100  # columns


def fit_encoder(given: Encoder | None, rows: NDArray[Any], categorical: list[int], names: Any) -> Encoder:
    """A fitted copy of the ``given`` encoder, or of the one that suits the rows."""
    encoder = _choose_encoder(rows, categorical) if given is None else clone(given)
    if categorical and not hasattr(encoder, "categorical"):
        column = categorical[0] if names is None else names[categorical[0]]
        raise InputError(
            f"Column {column!r} is categorical, which {type(encoder).__name__} cannot encode. "
            "Leave it out, or fit with encoder=QuantileFields()."
        )
    if categorical:
        encoder.set_params(categorical=tuple(sorted({*categorical, *encoder.categorical})))
    check_values(rows, names, encoder.accepts_missing)
    return encoder.fit(rows)


def _choose_encoder(rows: NDArray[Any], categorical: list[int]) -> Encoder:
    if not categorical and look_like_images(rows):
        return LinearLatency()
    return QuantileFields(n_fields=10 if rows.shape[1] <= WIDE_TABLE else 5)


def look_like_images(rows: NDArray[Any]) -> bool:
    """Many columns, none missing, and most of them reach both ends of one common range."""
    if rows.shape[1] < FEWEST_PIXELS:
        return False
    lows, highs = rows.min(axis=0).astype(np.float64), rows.max(axis=0).astype(np.float64)
    low, high = lows.min(), highs.max()  # NaN, if any is missing
    return bool(
        np.median(lows) <= low + 0.02 * (high - low) and np.median(highs) >= high - 0.2 * (high - low)
    )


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


def grid_of_script(source_dt: float | None, duration: float, wanted_dt: float) -> TimeGrid | None:
    """For spikes from a simulation: exactly one trial, in multiples of its step, so that it fits back."""
    if source_dt is None or (steps := round(duration / source_dt)) < 2:
        return None
    most = int(np.clip(wanted_dt / source_dt + 1e-6, 1, steps // 2))
    merged = next(count for count in range(most, 0, -1) if steps % count == 0)
    return TimeGrid(steps // merged, merged * source_dt)


def choose_neurons_per_class(samples: int, classes: int) -> int:
    return min(max(round(math.sqrt(samples / classes) / 4), 4), 16)


def choose_epochs(samples: int) -> int:
    return min(max(round(300 / samples ** (1 / 3)), 8), 100)

"""Whatever a user passes as time series, turned into checked arrays without gaps."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from brian_caputron.core.grid import TimeGrid
from brian_caputron.cumulants.gaps import fill_gaps
from brian_caputron.cumulants.limits import MAX_VALUE, check_memory
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.spikes.patterns import SpikePatterns, rasterize

Array = NDArray[np.float64]
Series = list[Array]
"""One array of shape (channels, steps) for each sample."""

_FORMS = "an array (samples, channels, steps), a list of (channels, steps) arrays, or SpikePatterns"
_SWAP = " If the steps come before the channels, swap those axes: X.swapaxes(1, 2), or x.T for each series."


def as_series(X: Any, order: int, channels: int | None = None) -> Series:
    """Check ``X`` for cumulants up to ``order``; ``channels`` is the count that a fitted model expects."""
    if (
        isinstance(X, str | bytes | dict)
        or issparse(X)
        or not (hasattr(X, "__len__") or hasattr(X, "__array__"))
    ):
        raise InputError(f"X must be {_FORMS}, not {type(X).__name__}.")
    samples = X if isinstance(X, list | tuple) else np.asanyarray(X)
    if getattr(samples, "ndim", 1) == 0 or len(samples) == 0:
        raise InputError(f"X holds no samples; it must be {_FORMS}.")
    copied = sum(x.size for x in samples if isinstance(x, np.ndarray) and x.dtype != np.float64)
    check_memory(8 * copied, "X, as float64,", "Use fewer samples at a time, or resample the series.")
    series: Series = []
    for number, sample in enumerate(samples):
        x = _as_array(sample, number)
        if channels is not None and len(x) != channels:
            raise InputError(
                f"Sample {number} has {len(x)} channels, but the model was fitted on {channels}."
                + (_SWAP if x.shape[1] == channels else "")
            )
        if series and len(x) != len(series[0]):
            raise InputError(
                f"Sample {number} has {len(x)} channels, but sample 0 has {len(series[0])}. "
                "Each sample must have the shape (channels, steps)."
                + (_SWAP if x.shape[1] == series[0].shape[1] else "")
            )
        missing = np.isnan(x)
        observed = np.flatnonzero(~missing.all(axis=0))
        if len(observed) < order:
            raise InputError(
                f"Sample {number} is too short: it has values at {len(observed)} steps, and a cumulant of "
                f"order {order} needs at least {order}. Leave it out, or use lower orders."
                + (_SWAP if len(x) > x.shape[1] else "")
            )
        series.append(fill_gaps(x[:, observed[0] : observed[-1] + 1]) if missing.any() else x)
    return series


def check_axes(series: Series) -> None:
    """Refuse series that are short and wide, yet smoother from channel to channel than from step to step."""
    channels, steps = len(series[0]), max(x.shape[1] for x in series)
    if channels < 16 or channels < 4 * steps or min(x.shape[1] for x in series) < 2:
        return
    across = along = 0.0
    for x in series:
        x = x - x.mean(axis=0)
        x /= np.maximum(x.std(axis=0), 1e-300)  # true channels may differ in offset and scale
        across, along = across + np.mean(np.diff(x, axis=0) ** 2), along + np.mean(np.diff(x, axis=1) ** 2)
    if across < min(along / 2, len(series)):  # unrelated neighbours would give 2 for each series
        raise InputError(
            f"X has {channels:,} channels of {steps} steps, and changes smoothly from channel to channel."
            f"{_SWAP} If not, shuffle the channels, whose order means nothing to the model."
        )


def stated_shapes(X: Any) -> list[tuple[int, ...]]:
    """Each sample's (channels, steps), as far as arrays tell it without being copied; else nothing.

    Steps without any value do not count, as they may be padding.
    """
    shapes: list[tuple[int, ...]] = []
    for sample in X if isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.ndim > 1) else ():
        if type(sample) is not np.ndarray or sample.ndim not in (1, 2) or sample.dtype.kind not in "biuf":
            return []
        x = np.atleast_2d(sample)
        shapes.append((len(x), int(np.count_nonzero(~np.isnan(x).all(axis=0)))))
    return shapes if all(map(all, shapes)) else []


def channel_scales(series: Series, weights: Array | None = None) -> tuple[Array, Array]:
    """Each channel's mean over all samples, and 1 / its standard deviation (0 for a constant channel).

    These are never taken per sample: that would erase the means and variances that carry the class.
    """
    means = np.array([x.mean(axis=1) for x in series])
    variances = np.array([x.var(axis=1) for x in series])
    weight = np.ones((len(series), 1)) if weights is None else weights[:, None]
    count = np.maximum((weight * ~np.isnan(means)).sum(axis=0), 1e-300)
    centre = np.nansum(weight * means, axis=0) / count
    spread = np.sqrt(np.nansum(weight * (variances + (means - centre) ** 2), axis=0) / count)
    varies = spread > 1e-13 * np.abs(centre)  # anything less is rounding
    return centre, np.divide(1, spread, out=np.zeros_like(spread), where=varies)


def fill_absent(series: Series, centre: Array) -> Series:
    """Give a channel that has no value at all in a sample its mean over the training set."""
    return [np.where(np.isnan(x), centre[:, None], x) if np.isnan(x[:, 0]).any() else x for x in series]


def filter_spikes(patterns: SpikePatterns, tau: float, dt: float) -> Series:
    """Each train as a trace that jumps by 1 in the step of a spike and decays with ``tau`` (ms)."""
    from scipy.signal import lfilter  # slow to import

    steps = max(1, math.ceil(patterns.duration / dt - 1e-3))
    check_memory(
        8 * len(patterns) * patterns.n_inputs * (steps + 1), "The filtered spike trains", "Use a larger dt."
    )
    raster = rasterize(patterns, TimeGrid(steps + 1, dt))  # one more, for a spike at the very end
    counts = (
        raster.counts(n, max(steps, raster.spikes(n)[1].max(initial=0) + 1)) for n in range(len(raster))
    )
    return [lfilter([1], [1, -math.exp(-dt / tau)], own) for own in counts]


def _as_array(sample: Any, number: int) -> Array:
    try:
        if np.iscomplexobj(sample):
            raise InputTypeError("it holds complex numbers")
        x = np.ma.filled(sample.astype(float), np.nan) if np.ma.isMA(sample) else np.asarray(sample, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Sample {number} is not a (channels, steps) array of numbers: {error}") from None
    if x.ndim not in (1, 2) or (x.ndim == 2 and len(x) == 0):
        raise InputError(f"Sample {number} has the shape {x.shape}; X must be {_FORMS}.")
    too_large = np.abs(x) > MAX_VALUE
    if too_large.any():
        raise InputError(
            f"Sample {number} holds {x[too_large][0]:g}; values must be finite and within ±{MAX_VALUE:g}. "
            "Mark a gap with NaN."
        )
    return np.atleast_2d(x)

"""Pairs of indices and times, and the layout that every other form ends in."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_count
from brian_caputron.core.units import duration_ms, milliseconds
from brian_caputron.errors import InputError

MAX_INPUTS = 10_000_000
MAX_SPIKES = 500_000_000
"""For the forms that can hold far more spikes than they take memory: counts, and overlapping windows."""

FOR_BINS = "For spikes in bins, use SpikePatterns.from_counts(counts, dt)."


class Spikes(NamedTuple):
    """The arguments of ``SpikePatterns``."""

    offsets: NDArray[np.int64]
    indices: NDArray[np.int32]
    times: NDArray[np.float64]
    n_inputs: int
    duration: float
    names: Iterable[Any] | None = None
    start: float = 0.0
    lengths: NDArray[np.float64] | None = None
    has_known_end: bool = True
    recording: str | None = None
    onsets: NDArray[np.float64] | None = None
    dt: float | None = None
    bin_width: float | None = None


def read_events(events: Any, n_inputs: int | None, duration: Any) -> Spikes:
    n_inputs = None if n_inputs is None else checked_inputs(n_inputs)
    pairs = events.values() if isinstance(events, Mapping) else events
    samples = [_checked_sample(pair, number, n_inputs) for number, pair in enumerate(pairs)]
    offsets = np.cumsum([0, *(len(times) for _, times in samples)], dtype=np.int64)
    indices = np.concatenate([np.empty(0, np.int32), *(indices for indices, _ in samples)])
    times = np.concatenate([np.empty(0), *(times for _, times in samples)])
    return Spikes(
        offsets,
        indices,
        times,
        n_inputs=int(indices.max(initial=0)) + 1 if n_inputs is None else n_inputs,
        duration=float(times.max(initial=0)) if duration is None else duration_ms(duration, "duration"),
        has_known_end=duration is not None,
    )


def checked_inputs(n_inputs: int) -> int:
    if check_count("n_inputs", n_inputs) > MAX_INPUTS:
        raise InputError(f"n_inputs is {n_inputs:,}; the limit is {MAX_INPUTS:,}.")
    return int(n_inputs)


def checked_names(names: Iterable[Any] | None, n_inputs: int) -> tuple[str, ...] | None:
    if names is None:
        return None
    texts = (names,) if isinstance(names, str) else tuple(map(str, names))
    if len(texts) != n_inputs:
        raise InputError(f"There are {len(texts)} names for {n_inputs} inputs. Give one for each.")
    if len(set(texts)) < n_inputs:
        repeated = Counter(texts).most_common(1)[0][0]
        raise InputError(f"Several inputs are named {repeated!r}. Give each a name of its own.")
    return texts


def are_binary(values: NDArray[Any]) -> bool:
    return bool(values.max(initial=0) == 1 and np.isin(values, (0, 1)).all())


def _checked_sample(pair: Any, number: int, n_inputs: int | None) -> tuple[NDArray[np.int32], NDArray[Any]]:
    if isinstance(pair, Mapping) or hasattr(pair, "spiketrains") or hasattr(pair, "t_start"):
        raise InputError(
            f"Sample {number} is a {type(pair).__name__}, not a pair (indices, times). "
            "For spike trains, use SpikePatterns.from_trains."
        )
    if isinstance(pair, np.ndarray) and pair.dtype.kind in "biuf" and pair.size > 8 and are_binary(pair):
        raise InputError(f"Sample {number} is a raster of 0 and 1, not a pair (indices, times). {FOR_BINS}")
    try:
        raw_indices, raw_times = pair
    except (TypeError, ValueError):
        raise InputError(f"Sample {number} must be a pair (indices, times).") from None
    indices = np.atleast_1d(raw_indices)
    times = np.atleast_1d(milliseconds(raw_times, f"Each spike time of sample {number}"))
    if indices.ndim != 1 or times.ndim != 1:
        raise InputError(f"Sample {number} must hold flat arrays, not {indices.shape} and {times.shape}.")
    if len(indices) != len(times):
        raise InputError(
            f"Sample {number} has {len(indices)} indices but {len(times)} times; lengths differ."
        )
    bad_times = times[~(np.isfinite(times) & (times >= 0))]
    if len(bad_times):
        raise InputError(
            f"Sample {number} has a spike at {bad_times[0]:g} ms; times must be finite and not negative. "
            "Count them from the beginning of the sample, not from an event within it. In an array, NaN "
            "stands for no spike."
        )
    if indices.dtype.kind not in "iuf" or (indices != np.floor(indices)).any():
        raise InputError(f"The indices of sample {number} must be whole numbers; a pair is (indices, times).")
    outside = indices[(indices < 0) | (indices >= (n_inputs or MAX_INPUTS))]
    if len(outside):
        limit = f"n_inputs={n_inputs}" if n_inputs else f"the limit of {MAX_INPUTS:,} inputs"
        raise InputError(f"Sample {number} has the index {outside[0]}; indices run from 0 to below {limit}.")
    order = np.lexsort((indices, times))
    return indices[order].astype(np.int32), times[order]

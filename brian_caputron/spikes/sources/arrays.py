"""The arrays that ``SpikePatterns`` keep. Compiled loops index with them unchecked, so all is checked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.units import milliseconds
from brian_caputron.errors import InputError


def checked_spikes(
    offsets: Any, indices: Any, times: Any, n_inputs: int
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]:
    """Arrays that nobody else can write to, with each sample's spikes in order of time."""
    offsets, indices = _whole(offsets, "offsets"), _whole(indices, "indices")
    if not (type(times) is np.ndarray and times.dtype == np.float64):
        times = milliseconds(times, "times")
    if times.shape != indices.shape:
        raise InputError(f"indices has the shape {indices.shape}, but times has {times.shape}.")
    if (
        len(offsets) == 0
        or offsets[0] != 0
        or offsets[-1] != len(times)
        or (offsets[1:] < offsets[:-1]).any()
    ):
        raise InputError(f"offsets must rise from 0 to the number of spikes, which is {len(times)}.")
    for index in (indices.min(initial=0), indices.max(initial=0)):
        if not 0 <= index < n_inputs:
            raise InputError(f"indices holds {index}; indices run from 0 to below n_inputs={n_inputs}.")
    for time in (times.min(initial=0), times.max(initial=0)):
        if not 0 <= time < np.inf:
            raise InputError(f"times holds {time:g} ms; times must be finite and not negative.")
    offsets = _own(offsets, np.int64)
    if not np.isin(np.flatnonzero(times[1:] < times[:-1]) + 1, offsets).all():
        order = np.lexsort((indices, times, sample_of_spikes(offsets)))
        indices, times = indices[order], times[order]
    return offsets, _own(indices, np.int32), _own(times, np.float64)


def one_time_each(value: Any, name: str, samples: int) -> NDArray[np.float64]:
    times = np.array(milliseconds(value, name))
    if times.shape != (samples,) or not np.isfinite(times).all():
        raise InputError(
            f"{name} must hold one finite time for each of {samples} samples, not {value!r:.60}."
        )
    return times


def sample_of_spikes(offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def offsets_of_kept(offsets: NDArray[np.int64], is_kept: NDArray[np.bool_]) -> NDArray[np.int64]:
    return np.searchsorted(np.flatnonzero(is_kept), offsets)


def _whole(value: Any, name: str) -> NDArray[Any]:
    array = np.asarray(value)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(
            f"{name} must be a flat array of integers, not {array.dtype} of shape {array.shape}."
        )
    return array


def _own(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    is_shared = array.flags.writeable or array.base is not None
    return array.astype(dtype, copy=is_shared)

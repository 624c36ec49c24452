"""From drives to spikes, once for all epochs."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.compiled import in_place, inlined
from brian_caputron.core.threads import in_threads
from brian_caputron.engines.fast.lanes import trailing_zeros
from brian_caputron.model.network import THRESHOLD
from brian_caputron.spikes.encoders import background_level
from brian_caputron.spikes.inputs import EncodedRows, Inputs, Raster

DRIVES_AT_ONCE = 1 << 19  # few enough to stay in the cache between the encoder and the scan
SCANNED_AS_THEY_ARE = (np.uint8, np.int64, np.float32, np.float64)
DOUBT = 1e-9  # more than the relative error of a million additions


def rows_at_once(n_inputs: int) -> int:
    return max(1, DRIVES_AT_ONCE // n_inputs)


def as_raster(inputs: Inputs, steps: int, threads: int = 1) -> Raster:
    """The spikes of ``inputs`` on a grid of ``steps`` steps."""
    if isinstance(inputs, Raster):
        return inputs
    rows, n_inputs = inputs, inputs.n_inputs
    size = rows_at_once(n_inputs)
    if len(rows) <= size:
        offsets, indices, spike_steps = _encode(rows, steps)
        return Raster(offsets, indices, spike_steps, n_inputs)
    starts = range(0, len(rows), size)
    offsets = np.zeros(len(rows) + 1, dtype=np.int64)
    parts = in_threads(lambda start: _encode(rows[start : start + size], steps), starts, threads)
    for start, (part_offsets, *pieces) in zip(starts, parts, strict=True):
        stop, begin, end = start + len(part_offsets) - 1, offsets[start], offsets[start] + part_offsets[-1]
        offsets[start : stop + 1] = begin + part_offsets
        expected = int(end + 1.1 * end / stop * (len(rows) - stop))
        if start == 0:  # concatenating the parts would hold all spikes twice
            indices, spike_steps = np.empty(expected, dtype=np.int32), np.empty(expected, dtype=np.int32)
        for whole, piece in zip((indices, spike_steps), pieces, strict=True):
            if end > len(whole) or stop == len(rows):
                whole.resize(expected, refcheck=False)
            whole[begin:end] = piece
    return Raster(offsets, indices, spike_steps, n_inputs)


def _encode(rows: EncodedRows, steps: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The offsets, indices and steps of a ``Raster``."""
    level = background_level(rows.encoder)
    if level is None:
        offsets, indices, drives = _above(rows.drives(slice(None)), THRESHOLD / (steps + 1))
    else:  # most of an image is background, which then need not go through the encoder
        values = np.ascontiguousarray(rows.rows, None if rows.rows.dtype in SCANNED_AS_THEY_ARE else float)
        offsets, indices, values = _above(values, level)
        drives = rows.encoder.drives(values[None])[0]
    spike_steps, doubtful = np.empty(len(drives), np.uint32), np.empty(len(drives), np.bool_)
    _find_steps(drives, _known_drives(steps), doubtful, spike_steps)
    return _sorted_by_step(offsets, indices, spike_steps, steps)


def _above(values: NDArray[Any], level: float) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The entries above ``level``, row after row: the rows' offsets, the columns and the values."""
    offsets = np.zeros(len(values) + 1, np.int64)
    columns, kept = np.empty(values.size, np.uint32), np.empty(values.size, values.dtype)
    _scan(values, level, offsets, columns, kept)
    return offsets, columns[: offsets[-1]], kept[: offsets[-1]]


@in_place
def _scan(values: Any, level: float, offsets: Any, columns: Any, kept: Any) -> None:
    count = np.uint64(0)
    for row in range(len(values)):
        for first in range(0, values.shape[1], 64):
            found = np.uint64(0)  # a bit for each column: the CPU cannot guess which inputs fire
            for bit in range(min(64, values.shape[1] - first)):
                found |= np.uint64(values[row, np.uint64(first + bit)] > level) << np.uint64(bit)
            while found:
                column = np.uint64(first) + trailing_zeros(found)
                columns[count], kept[count] = column, values[row, column]
                count += np.uint64(1)
                found &= found - np.uint64(1)
        offsets[row + 1] = count


@lru_cache(maxsize=8)
def _known_drives(steps: int) -> NDArray[np.float64]:
    """Entry k is filled, when first needed, with the weakest drive that has fired by step k."""
    return np.zeros(steps)


@inlined
def _has_fired(drive: float, step: int) -> bool:
    potential = 0.0
    for _ in range(step + 1):
        potential += drive
    return potential >= THRESHOLD


@inlined
def _weakest_drive(step: int) -> float:
    low, high = 0.5 * THRESHOLD / (step + 1), 2.0 * THRESHOLD / (step + 1)
    while np.nextafter(low, high) < high:
        middle = 0.5 * (low + high)
        if _has_fired(middle, step):
            high = middle
        else:
            low = middle
    return high


@in_place
def _find_steps(drives: Any, known: Any, doubtful: Any, steps: Any) -> None:
    """The step at which repeated addition of each drive reaches the threshold, or ``len(known)`` for none.

    Division gives it, except next to a whole number of additions, where their rounding decides:
    24 additions of 64/1536 fall short of 1.
    """
    for n in range(len(drives)):  # the doubts are settled apart, so that this loop is vectorised
        additions = min(THRESHOLD / drives[n], len(known) + 0.5)
        steps[n] = np.int32(additions * (1 - DOUBT))
        doubtful[n] = np.int32(additions * (1 + DOUBT)) != np.int32(steps[n])
    for n in range(len(drives)):
        if doubtful[n] and steps[n] < len(known):
            if known[steps[n]] == 0:
                known[steps[n]] = _weakest_drive(steps[n])
            steps[n] += drives[n] < known[steps[n]]


def _sorted_by_step(
    offsets: NDArray[Any], indices: NDArray[Any], steps: NDArray[Any], never: int
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Each row's spikes in order, without those whose step is ``never``."""
    raster = np.zeros_like(offsets), np.empty(len(steps), np.int32), np.empty(len(steps), np.int32)
    place, rank = np.empty(never + 1, np.uint64), np.empty(len(steps), np.uint32)
    _counting_sort(offsets, indices, steps, place, rank, *raster)
    kept = slice(raster[0][-1])
    return raster[0], raster[1][kept], raster[2][kept]


@in_place
def _counting_sort(
    offsets: Any, indices: Any, steps: Any, place: Any, rank: Any,
    sorted_offsets: Any, sorted_indices: Any, sorted_steps: Any,
) -> None:  # fmt: skip
    never = len(place) - 1
    for row in range(len(offsets) - 1):
        start, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        for step in range(never + 1):
            place[step] = 0
        for n in range(start, stop):
            rank[n] = place[steps[n]]
            place[steps[n]] += np.uint64(1)
        position = np.uint64(sorted_offsets[row])
        for step in range(never + 1):
            place[step], position = position, position + place[step]
        sorted_offsets[row + 1] = place[never]  # those that never fire sort behind, and are overwritten
        for n in range(start, stop):
            position = place[steps[n]] + rank[n]
            sorted_indices[position], sorted_steps[position] = indices[n], steps[n]

"""Spike trains as a classifier's input."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brian_caputron.core.checks import check_count
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.inputs import Raster, gather
from brian_caputron.core.units import duration_ms, milliseconds
from brian_caputron.errors import InputError, warn

MAX_INPUTS = 10_000_000


class SpikePatterns:
    """Samples that each hold any number of spikes of ``n_inputs`` neurons.

    Build them with ``from_events``, ``from_array``, ``from_trains`` or ``from_monitor``. They slice like
    an array, so scikit-learn's splitters work on them; an integer gives one ``(indices, times)`` pair.

    Attributes
    ----------
    offsets, indices, times
        Sample n owns the entries ``offsets[n]:offsets[n + 1]`` of ``indices`` and ``times`` (in ms, sorted).
    n_inputs
        The number of input neurons.
    duration
        The length of a sample in ms. Unless given, it is the time of the latest spike.

    Examples
    --------
    >>> patterns = SpikePatterns.from_events([([2, 0], [7.5, 1.0]), ([], [])], n_inputs=3)
    >>> patterns
    SpikePatterns(2 samples, 3 inputs, 2 spikes, 7.5 ms)
    >>> patterns[0][1]
    array([1. , 7.5])
    """

    def __init__(
        self,
        offsets: NDArray[np.int64],
        indices: NDArray[np.int32],
        times: NDArray[np.float64],
        n_inputs: int,
        duration: float,
    ) -> None:
        self.offsets, self.indices, self.times = offsets, indices, times
        self.n_inputs, self.duration = n_inputs, duration

    @classmethod
    def from_events(
        cls, events: Iterable[tuple[ArrayLike, Any]], n_inputs: int | None = None, duration: Any = None
    ) -> "SpikePatterns":
        """From one ``(indices, times)`` pair for each sample, in any order; times in ms or with units."""
        if n_inputs is not None and check_count("n_inputs", n_inputs) > MAX_INPUTS:
            raise InputError(f"n_inputs is {n_inputs:,}; the limit is {MAX_INPUTS:,}.")
        samples = [_checked_sample(pair, number, n_inputs) for number, pair in enumerate(events)]
        offsets = np.cumsum([0, *(len(times) for _, times in samples)], dtype=np.int64)
        indices = np.concatenate([np.empty(0, np.int32), *(indices for indices, _ in samples)])
        times = np.concatenate([np.empty(0), *(times for _, times in samples)])
        return cls(
            offsets,
            indices,
            times,
            n_inputs=int(indices.max(initial=0)) + 1 if n_inputs is None else int(n_inputs),
            duration=float(times.max(initial=0)) if duration is None else duration_ms(duration, "duration"),
        )

    @classmethod
    def from_array(cls, times: Any, duration: Any = None) -> "SpikePatterns":
        """From times of shape (samples, inputs) or (samples, inputs, spikes), with NaN for no spike."""
        table = milliseconds(times, "times")
        if table.ndim not in (2, 3):
            raise InputError(
                f"times must have shape (samples, inputs) or (samples, inputs, spikes), not {table.shape}."
            )
        events = ((np.nonzero(~np.isnan(row))[0], row[~np.isnan(row)]) for row in table)
        return cls.from_events(events, table.shape[1], duration)

    @classmethod
    def from_trains(cls, samples: Iterable[Any], duration: Any = None) -> "SpikePatterns":
        """From one list of spike trains for each sample, one train for each input.

        A train is an array of times or a Neo ``SpikeTrain``, whose times count from its ``t_start``.
        A Neo ``Segment`` stands for its ``spiketrains``.
        """
        events, sizes, longest = [], [], 0.0
        for number, sample in enumerate(samples):
            trains = [_train(train, number) for train in getattr(sample, "spiketrains", sample)]
            sizes.append(len(trains))
            if len(trains) != sizes[0]:
                raise InputError(f"Sample {number} has {len(trains)} trains, but sample 0 has {sizes[0]}.")
            indices = np.repeat(np.arange(len(trains)), [len(times) for times, _ in trains])
            events.append((indices, np.concatenate([np.empty(0), *(times for times, _ in trains)])))
            longest = max([longest, *(length for _, length in trains)])
        return cls.from_events(
            events, max(sizes, default=1), (longest or None) if duration is None else duration
        )

    @classmethod
    def from_monitor(cls, monitor: Any, trial: Any, start: Any = 0) -> "SpikePatterns":
        """From a Brian2 ``SpikeMonitor``, cut into trials of length ``trial`` from time ``start`` on.

        Silent trials are kept. A last trial that the run did not finish is left out, with a warning.
        """
        length, origin = duration_ms(trial, "trial"), float(milliseconds(start, "start"))
        slack = 1e-3 * float(milliseconds(monitor.clock.dt, "dt"))  # times are rounded multiples of dt
        recorded = float(milliseconds(monitor.clock.t, "t")) - origin
        indices, times = np.asarray(monitor.i[:]), milliseconds(monitor.t, "t") - origin
        if times.max(initial=-np.inf) > recorded:
            raise InputError(
                "The monitor's clock has been set back since it recorded, probably by another Network, so "
                "the length of the run is lost. Call from_monitor straight after the run."
            )
        trials = int((recorded + slack) / length)
        if trials < 1:
            raise InputError(f"The monitor has run for {recorded:g} ms, less than a trial of {length:g} ms.")
        if recorded - trials * length > slack:
            warn(
                f"The last {recorded - trials * length:g} ms are less than a trial and were left out.",
            )
        cuts = np.searchsorted(times, np.arange(trials + 1) * length - slack)
        events = (
            (indices[cuts[n] : cuts[n + 1]], np.maximum(times[cuts[n] : cuts[n + 1]] - n * length, 0))
            for n in range(trials)
        )
        return cls.from_events(events, len(monitor.source), length)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.n_inputs

    def counts(self) -> NDArray[np.int64]:
        """Each input's number of spikes, of shape (samples, inputs): the patterns without their timing."""
        cells = np.repeat(np.arange(len(self)), np.diff(self.offsets)) * self.n_inputs + self.indices
        return np.bincount(cells, minlength=len(self) * self.n_inputs).reshape(self.shape)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[tuple[NDArray[np.int32], NDArray[np.float64]]]:
        return (self[sample] for sample in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):  # scikit-learn asks for X[rows, ...]
            if len(key) != 2 or not (key[1] is Ellipsis or key[1] == slice(None)):
                raise IndexError("SpikePatterns are indexed by sample only.")
            key = key[0]
        starts, stops = self.offsets[:-1][key], self.offsets[1:][key]
        if np.ndim(starts) == 0:
            return self.indices[starts:stops], self.times[starts:stops]
        offsets, kept = gather(starts, stops)
        return SpikePatterns(offsets, self.indices[kept], self.times[kept], self.n_inputs, self.duration)

    def __repr__(self) -> str:
        return (
            f"SpikePatterns({len(self)} samples, {self.n_inputs} inputs, "
            f"{len(self.times)} spikes, {self.duration:g} ms)"
        )


def rasterize(patterns: SpikePatterns, grid: TimeGrid) -> Raster:
    """Put the spikes on the grid. Those past its end are left out, with a warning."""
    steps = grid.step_of(patterns.times)
    inside = steps < grid.steps
    late = np.flatnonzero(~inside)
    if len(late):
        first = np.searchsorted(patterns.offsets, late[0], side="right") - 1
        warn(
            f"{len(late)} of {len(steps)} spikes lie past the window of {grid.steps * grid.dt:g} ms and are "
            f"ignored, the first in sample {first}. To include them, fit with a longer grid.",
        )
    offsets = patterns.offsets - np.searchsorted(late, patterns.offsets)
    return Raster(offsets, patterns.indices[inside], steps[inside].astype(np.int32), patterns.n_inputs)


def _checked_sample(pair: Any, number: int, n_inputs: int | None) -> tuple[NDArray[np.int32], NDArray[Any]]:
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
            f"Sample {number} has a spike at {bad_times[0]:g} ms; times must be finite and not negative."
        )
    if indices.dtype.kind not in "iuf" or (indices != np.floor(indices)).any():
        raise InputError(f"The indices of sample {number} must be whole numbers; a pair is (indices, times).")
    outside = indices[(indices < 0) | (indices >= (n_inputs or MAX_INPUTS))]
    if len(outside):
        limit = f"n_inputs={n_inputs}" if n_inputs else f"the limit of {MAX_INPUTS:,} inputs"
        raise InputError(f"Sample {number} has the index {outside[0]}; indices run from 0 to below {limit}.")
    order = np.lexsort((indices, times))
    return indices[order].astype(np.int32), times[order]


def _train(train: Any, number: int) -> tuple[NDArray[np.float64], float]:
    """A train's times, and its stated length (0 if it has none)."""
    times = np.atleast_1d(milliseconds(train, f"Each spike time of sample {number}"))
    if not hasattr(train, "t_start"):
        return times, 0.0
    start = float(milliseconds(train.t_start, "t_start"))
    return np.maximum(times - start, 0), float(milliseconds(train.t_stop, "t_stop")) - start

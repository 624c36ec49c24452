"""Spike trains as a model's input."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brian_caputron.core.grid import TimeGrid, in_steps
from brian_caputron.core.units import ROUNDING, duration_ms, time_ms
from brian_caputron.errors import InputError
from brian_caputron.spikes.inputs import Raster, gather
from brian_caputron.spikes.picking import picked, renumbered
from brian_caputron.spikes.sources.arrays import (
    checked_spikes,
    offsets_of_kept,
    one_time_each,
    sample_of_spikes,
)
from brian_caputron.spikes.sources.binned import read_counts
from brian_caputron.spikes.sources.events import Spikes, checked_inputs, checked_names, read_events
from brian_caputron.spikes.sources.monitor import read_monitor
from brian_caputron.spikes.sources.recording import read_recording
from brian_caputron.spikes.sources.trials import read_array, read_trains


class SpikePatterns:
    """Samples that each hold any number of spikes of ``n_inputs`` neurons. They are read-only.

    Build them with one of the ``from_`` methods. They slice like an array of (samples, inputs), so
    scikit-learn's splitters work on them. An integer gives one ``(indices, times)`` pair, and
    ``patterns[:, units]`` takes units by number, name, slice or mask.

    Trials may differ in length. The time after a trial's end is unknown, not silent, so classifiers and
    ``decode`` see only the time that all trials share. The counter uses each sample whole.

    Attributes
    ----------
    offsets, indices, times
        Sample n owns the entries ``offsets[n]:offsets[n + 1]`` of ``indices`` and ``times`` (in ms, sorted).
    n_inputs, names
        The number of input neurons, and the name of each, or None.
    start
        When a sample begins, in ms from its event. ``times`` count from there, so ``start + times`` count
        from the event.
    lengths, duration
        For how long each sample was recorded, in ms from its beginning, and the longest of those.
    has_known_end
        False if no duration was given. The time of the latest spike then stands in for it.
    recording, onsets
        The identity of the recording that the units came from, and the time of each sample's event on its
        clock, in ms. Each may be None.
    dt, bin_width
        The step of the simulation that made the spikes, and the width of the bins that they were counted
        in. Each is in ms, or None.

    Examples
    --------
    >>> patterns = SpikePatterns.from_events([([2, 0], [7.5, 1.0]), ([], [])], n_inputs=3)
    >>> patterns
    SpikePatterns(2 samples, 3 inputs, 2 spikes, 7.5 ms)
    >>> patterns[0][1]
    array([1. , 7.5])
    >>> patterns[:, :2].crop(0, 5)
    SpikePatterns(2 samples, 2 inputs, 1 spikes, 5 ms)
    """

    offsets: NDArray[np.int64]
    indices: NDArray[np.int32]
    times: NDArray[np.float64]
    n_inputs: int
    duration: float
    names: tuple[str, ...] | None
    start: float
    lengths: NDArray[np.float64]
    has_known_end: bool
    recording: str | None
    onsets: NDArray[np.float64] | None
    dt: float | None
    bin_width: float | None

    def __init__(
        self,
        offsets: ArrayLike,
        indices: ArrayLike,
        times: ArrayLike,
        n_inputs: int,
        duration: float | None = None,
        names: Iterable[Any] | None = None,
        start: float = 0.0,
        *,
        lengths: ArrayLike | None = None,
        has_known_end: bool = True,
        recording: str | None = None,
        onsets: ArrayLike | None = None,
        dt: float | None = None,
        bin_width: float | None = None,
    ) -> None:
        n_inputs = checked_inputs(n_inputs)
        offsets, indices, times = checked_spikes(offsets, indices, times, n_inputs)
        samples = len(offsets) - 1
        has_known_end = bool(has_known_end) and not (duration is None and lengths is None)
        duration = float(times.max(initial=0)) if duration is None else time_ms(duration, "duration")
        if not has_known_end:
            duration, lengths = float(times.max(initial=duration)), None
        lengths = (
            np.full(samples, duration) if lengths is None else one_time_each(lengths, "lengths", samples)
        )
        if has_known_end and samples and lengths.min() <= 0:
            raise InputError(
                f"Sample {lengths.argmin()} has a duration of {lengths.min():g} ms; it must be positive."
            )
        if not isinstance(recording, str | None):
            raise InputError(f"recording must be a text that identifies it, or None, not {recording!r:.60}.")
        self._set(
            offsets=offsets,
            indices=indices,
            times=times,
            n_inputs=n_inputs,
            duration=duration,
            names=checked_names(names, n_inputs),
            start=time_ms(start, "start"),
            lengths=lengths,
            has_known_end=has_known_end,
            recording=recording,
            onsets=None if onsets is None else one_time_each(onsets, "onsets", samples),
            dt=None if dt is None else duration_ms(dt, "dt"),
            bin_width=None if bin_width is None else duration_ms(bin_width, "bin_width"),
        )

    @classmethod
    def from_recording(
        cls,
        trains: Any,
        onsets: Any,
        window: Any,
        unit: str | None = None,
        *,
        names: Iterable[Any] | None = None,
        span: Any = None,
    ) -> "SpikePatterns":
        """Cut a trial out of a recording around each onset.

        Parameters
        ----------
        trains
            One train for each unit, over the whole recording: a list or dict of arrays or Neo
            ``SpikeTrain`` objects, a Neo ``Segment``, or a pynapple ``TsGroup``.
        onsets
            The time of each trial's event, in any order. Also a Neo ``Event`` or ``Epoch``, or a pynapple
            ``Ts`` or ``IntervalSet``.
        window
            (start, stop), from each onset. It includes its start and not its stop. Windows may overlap.
        unit
            Of all plain numbers: ``"s"``, ``"ms"`` (the default) or ``"us"``.
        names
            Of the units, in place of a dict's keys or the Neo trains' names.
        span
            When the recording ran: (start, stop), or several such rows. Every window must lie within it.
            By default it is what Neo or pynapple state, or else is judged from the spikes.

        Examples
        --------
        >>> patterns = SpikePatterns.from_recording({"a": [0.95, 2.25]}, [1, 2], (-0.1, 0.5), unit="s")
        >>> patterns.names, patterns.start, patterns.start + patterns.times
        (('a',), -100.0, array([-50., 250.]))
        """
        spikes = read_recording(trains, onsets, window, unit, span)
        return cls._of(spikes if names is None else spikes._replace(names=names))

    @classmethod
    def from_counts(
        cls, counts: Any, dt: Any = 1, *, names: Iterable[Any] | None = None, start: Any = 0
    ) -> "SpikePatterns":
        """From a raster, or spike counts, of shape (samples, inputs, bins). A spike lies at its bin's start.

        ``dt`` is the width of a bin and ``start`` the time of the first from the event, in ms or with units.
        A shorter trial has fewer bins, or is padded with NaN.
        """
        return cls._of(read_counts(counts, dt)._replace(names=names, start=time_ms(start, "start")))

    @classmethod
    def from_events(
        cls,
        events: Iterable[tuple[ArrayLike, Any]],
        n_inputs: int | None = None,
        duration: Any = None,
        *,
        names: Sequence[Any] | None = None,
        start: Any = 0,
    ) -> "SpikePatterns":
        """From one ``(indices, times)`` pair for each sample, in any order; times in ms or with units.

        Times count from the sample's beginning, which lies at ``start`` from the event.
        """
        spikes = read_events(
            events, len(names) if n_inputs is None and names is not None else n_inputs, duration
        )
        return cls._of(spikes._replace(names=names, start=time_ms(start, "start")))

    @classmethod
    def from_array(cls, times: Any, duration: Any = None) -> "SpikePatterns":
        """From times of shape (samples, inputs) or (samples, inputs, spikes), with NaN for no spike."""
        return cls._of(read_array(times, duration))

    @classmethod
    def from_trains(cls, samples: Iterable[Any], duration: Any = None) -> "SpikePatterns":
        """From one list or dict of spike trains for each sample, one train for each input.

        A train is an array of times, a Neo ``SpikeTrain`` or a pynapple ``Ts``; times count from the
        ``t_start`` or the time support. A Neo ``Segment`` or a ``TsGroup`` is one sample, and a ``Block``
        stands for its segments. Units that have keys or names are matched by them.
        """
        return cls._of(read_trains(samples, duration))

    @classmethod
    def from_monitor(cls, monitor: Any, trial: Any, start: Any = 0) -> "SpikePatterns":
        """From a Brian2 ``SpikeMonitor``, cut into trials of length ``trial`` from time ``start`` on.

        A last trial that the run did not finish is left out. Silent trials are kept, but a run of them that
        is too long for chance is refused unless you give ``start``, be it ``0 * ms``.
        """
        return cls._of(read_monitor(monitor, trial, start))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.n_inputs

    def counts(self) -> NDArray[np.int64]:
        """Each input's number of spikes, of shape (samples, inputs): the patterns without their timing."""
        cells = sample_of_spikes(self.offsets) * self.n_inputs + self.indices
        return np.bincount(cells, minlength=len(self) * self.n_inputs).reshape(self.shape)

    def replace(self, **changes: Any) -> "SpikePatterns":
        """New patterns with other values for some attributes, as in ``replace(times=patterns.times + 5)``."""
        if changes.keys() & {"duration", "lengths"}:
            changes = {"lengths": None, "has_known_end": True} | changes
        return type(self)(**vars(self) | changes)

    def crop(self, start: Any, stop: Any) -> "SpikePatterns":
        """The spikes from ``start`` to just before ``stop``, in ms from the event or with units.

        A trial that ends sooner keeps its own length. Of binned spikes, only whole bins are kept.
        """
        start, stop = time_ms(start, "start"), time_ms(stop, "stop")
        begin, end = start - self.start, stop - self.start
        if width := self.bin_width:
            begin, end = math.ceil(begin / width - 1e-3) * width, math.floor(in_steps(end, width)) * width
        recorded = self.lengths if self.has_known_end else np.full(len(self), max(end, self.duration))
        if start < self.start - ROUNDING or not begin < recorded.min(initial=end):
            raise InputError(
                f"The window from {start:g} to {stop:g} ms must begin in the time that all trials share, "
                f"from {self.start:g} to {self.start + self.lengths.min(initial=self.duration):g} ms, and "
                f"must not be {'shorter than a bin' if width else 'empty'}."
            )
        begin, slack = max(begin, 0), 1e-9 * end  # a spike on an edge stays there in any unit
        last = np.where(recorded > end + slack, end - slack, recorded + slack)  # a trial includes its own end
        moved = {
            "start": self.start + begin,
            "lengths": np.minimum(recorded, end) - begin,
            "has_known_end": True,
        }
        if begin == 0 and self.times.max(initial=0) <= last.min(initial=np.inf):
            return self._with(**moved)
        kept = (self.times >= begin - slack) & (self.times <= np.repeat(last, np.diff(self.offsets)))
        offsets, times = offsets_of_kept(self.offsets, kept), np.maximum(self.times[kept] - begin, 0)
        return self._with(offsets=offsets, indices=self.indices[kept], times=times, **moved)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[tuple[NDArray[np.int32], NDArray[np.float64]]]:
        return (self[sample] for sample in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            if len(key) != 2:
                raise IndexError(
                    "SpikePatterns are indexed by sample and unit. For a span of time, use crop."
                )
            rows, units = key
            if units is Ellipsis:  # scikit-learn asks for X[rows, ...]
                return self[rows]
            return self[[rows]]._of_units(units)[0] if np.isscalar(rows) else self[rows]._of_units(units)
        starts, stops = self.offsets[:-1][key], self.offsets[1:][key]
        if np.ndim(starts) == 0:
            return self.indices[starts:stops], self.times[starts:stops]
        offsets, kept = gather(starts, stops)
        return self._with(
            offsets=offsets,
            indices=self.indices[kept],
            times=self.times[kept],
            lengths=self.lengths[key],
            onsets=None if self.onsets is None else self.onsets[key],
        )

    def __repr__(self) -> str:
        shortest = self.lengths.min(initial=self.duration)
        span = f"{shortest:g} to " if shortest < self.duration - ROUNDING else ""
        return (
            f"SpikePatterns({len(self)} samples, {self.n_inputs} inputs, "
            f"{len(self.times)} spikes, {span}{self.duration:g} ms)"
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"SpikePatterns are read-only. Use patterns.replace({name}=...).")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("SpikePatterns are read-only.")

    def __setstate__(self, state: dict[str, Any]) -> None:
        SpikePatterns.__init__(self, **state)

    @classmethod
    def _of(cls, spikes: Spikes) -> "SpikePatterns":
        for array in (spikes.indices, spikes.times):  # a reader's own, which need no copy
            array.flags.writeable = False
        return cls(**spikes._asdict())

    def _set(self, **attributes: Any) -> None:
        for value in attributes.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        vars(self).update(attributes)
        if len(self):
            vars(self)["duration"] = float(self.lengths.max())

    def _with(self, **changes: Any) -> "SpikePatterns":
        """A part of checked patterns, which needs no second check."""
        part = object.__new__(type(self))
        part._set(**vars(self) | changes)
        return part

    def _of_units(self, key: Any) -> "SpikePatterns":
        units = picked(key, self.n_inputs, self.names)
        kept = (indices := renumbered(self.indices, units, self.n_inputs)) >= 0
        offsets, indices, times = offsets_of_kept(self.offsets, kept), indices[kept], self.times[kept]
        if (np.diff(units) < 0).any():  # spikes of one moment stay in the order of their units
            indices = indices[np.lexsort((indices, times, sample_of_spikes(offsets)))]
        names = self.names and tuple(self.names[unit] for unit in units)
        return self._with(offsets=offsets, indices=indices, times=times, n_inputs=len(units), names=names)


def first_and_last(patterns: SpikePatterns) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The times of the first and the last spike of each sample that has any."""
    starts, stops = patterns.offsets[:-1], patterns.offsets[1:]
    return patterns.times[starts[stops > starts]], patterns.times[stops[stops > starts] - 1]


def covered_duration(patterns: SpikePatterns) -> float:
    """The length of time that a model of these checked patterns should cover, in ms."""
    return patterns.duration or 1.0


def rasterize(patterns: SpikePatterns, grid: TimeGrid) -> Raster:
    """The spikes that lie on the grid, in new and writable arrays. Refuses if that is under half of them."""
    steps = grid.step_of(patterns.times)
    inside = steps < grid.steps
    late = np.flatnonzero(~inside)
    if len(late) > len(steps) / 2:
        raise InputError(
            f"{len(late):,} of {len(steps):,} spikes lie past the model's grid of {grid.steps * grid.dt:g} "
            f"ms, up to {patterns.times.max():g} ms. Times must be in ms and count from their trial's start. "
            "If they do, crop the patterns or fit with a longer grid."
        )
    offsets = patterns.offsets - np.searchsorted(late, patterns.offsets)
    return Raster(offsets, patterns.indices[inside], steps[inside].astype(np.int32), patterns.n_inputs)

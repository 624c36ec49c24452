"""Spike trains as a classifier's input."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.inputs import Raster, gather
from brian_caputron.core.sources.binned import read_counts
from brian_caputron.core.sources.events import checked_names, read_events
from brian_caputron.core.sources.monitor import read_monitor
from brian_caputron.core.sources.recording import read_recording
from brian_caputron.core.sources.trials import read_array, read_trains
from brian_caputron.core.units import time_ms
from brian_caputron.errors import warn


class SpikePatterns:
    """Samples that each hold any number of spikes of ``n_inputs`` neurons.

    Build them with one of the ``from_`` methods. They slice like an array, so scikit-learn's splitters work
    on them; an integer gives one ``(indices, times)`` pair.

    Attributes
    ----------
    offsets, indices, times
        Sample n owns the entries ``offsets[n]:offsets[n + 1]`` of ``indices`` and ``times`` (in ms, sorted).
    n_inputs
        The number of input neurons.
    duration
        The length of a sample in ms. Unless given, it is the time of the latest spike.
    names
        The name of each input, or None.
    start
        When a sample begins, in ms from its event. ``times`` count from there, so ``start + times`` count
        from the event.

    Examples
    --------
    >>> patterns = SpikePatterns.from_events([([2, 0], [7.5, 1.0]), ([], [])], n_inputs=3)
    >>> patterns
    SpikePatterns(2 samples, 3 inputs, 2 spikes, 7.5 ms)
    >>> patterns[0][1]
    array([1. , 7.5])
    """

    names: tuple[str, ...] | None = None  # for patterns that were pickled without these two
    start: float = 0.0

    def __init__(
        self,
        offsets: NDArray[np.int64],
        indices: NDArray[np.int32],
        times: NDArray[np.float64],
        n_inputs: int,
        duration: float,
        names: Iterable[Any] | None = None,
        start: float = 0.0,
    ) -> None:
        self.offsets, self.indices, self.times = offsets, indices, times
        self.n_inputs, self.duration = n_inputs, duration
        self.names, self.start = checked_names(names, n_inputs), start

    @classmethod
    def from_recording(
        cls,
        trains: Any,
        onsets: Any,
        window: Any,
        unit: str | None = None,
        *,
        names: Iterable[Any] | None = None,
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

        Examples
        --------
        >>> patterns = SpikePatterns.from_recording({"a": [0.95, 2.25]}, [1, 2], (-0.1, 0.5), unit="s")
        >>> patterns.names, patterns.start, patterns.start + patterns.times
        (('a',), -100.0, array([-50., 250.]))
        """
        spikes = read_recording(trains, onsets, window, unit)
        return cls(*(spikes if names is None else spikes._replace(names=names)))

    @classmethod
    def from_counts(
        cls, counts: Any, dt: Any = 1, *, names: Iterable[Any] | None = None, start: Any = 0
    ) -> "SpikePatterns":
        """From a raster, or spike counts, of shape (samples, inputs, bins). A spike lies at its bin's start.

        ``dt`` is the width of a bin and ``start`` the time of the first from the event, in ms or with units.
        """
        return cls(*read_counts(counts, dt)._replace(names=names, start=time_ms(start, "start")))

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
        return cls(*spikes._replace(names=names, start=time_ms(start, "start")))

    @classmethod
    def from_array(cls, times: Any, duration: Any = None) -> "SpikePatterns":
        """From times of shape (samples, inputs) or (samples, inputs, spikes), with NaN for no spike."""
        return cls(*read_array(times, duration))

    @classmethod
    def from_trains(cls, samples: Iterable[Any], duration: Any = None) -> "SpikePatterns":
        """From one list or dict of spike trains for each sample, one train for each input.

        A train is an array of times, a Neo ``SpikeTrain`` or a pynapple ``Ts``; times count from the
        ``t_start`` or the time support. A Neo ``Segment`` or a ``TsGroup`` is one sample, and a ``Block``
        stands for its segments. Units that have keys or names are matched by them.
        """
        return cls(*read_trains(samples, duration))

    @classmethod
    def from_monitor(cls, monitor: Any, trial: Any, start: Any = 0) -> "SpikePatterns":
        """From a Brian2 ``SpikeMonitor``, cut into trials of length ``trial`` from time ``start`` on.

        Silent trials are kept. A last trial that the run did not finish is left out, with a warning.
        """
        return cls(*read_monitor(monitor, trial, start))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.n_inputs

    def counts(self) -> NDArray[np.int64]:
        """Each input's number of spikes, of shape (samples, inputs): the patterns without their timing."""
        cells = np.repeat(np.arange(len(self)), np.diff(self.offsets)) * self.n_inputs + self.indices
        return np.bincount(cells, minlength=len(self) * self.n_inputs).reshape(self.shape)

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """The time of the latest spike, and that of the latest in the samples without a stray one."""
        last = np.sort(self.times[self.offsets[1:][np.diff(self.offsets) > 0] - 1])
        if len(last) < 8:
            return (float(last.max(initial=0)),) * 2
        top = last[-2 - len(last) // 20 :]
        leaps = (np.diff(top) > np.maximum(top[:-1], 10 * (top[:-1] - np.median(last)))) & (top[:-1] > 0)
        return float(top[-1]), float(top[leaps.argmax()] if leaps.any() else top[-1])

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
        part = copy.copy(self)
        part.offsets, part.indices, part.times = offsets, self.indices[kept], self.times[kept]
        part._ends = self._ends  # it keeps the duration, so it must know if a stray spike set that
        return part

    def __repr__(self) -> str:
        return (
            f"SpikePatterns({len(self)} samples, {self.n_inputs} inputs, "
            f"{len(self.times)} spikes, {self.duration:g} ms)"
        )


def covered_duration(patterns: SpikePatterns) -> float:
    """The length of time that a model should cover, in ms: the duration, unless stray spikes set that.

    Spikes are stray if they are in about a twentieth of the samples at most, and come more than twice as
    late as the end of any other sample, far beyond the spread of those ends.
    """
    latest, usual = patterns._ends
    return (usual if patterns.duration == latest else patterns.duration) or 1.0


def rasterize(patterns: SpikePatterns, grid: TimeGrid) -> Raster:
    """Put the spikes on the grid. Those past its end are left out, with a warning."""
    steps = grid.step_of(patterns.times)
    inside = steps < grid.steps
    late = np.flatnonzero(~inside)
    if len(late):
        first = np.searchsorted(patterns.offsets, late[0], side="right") - 1
        warn(
            f"{len(late)} of {len(steps)} spikes lie past the window of {grid.steps * grid.dt:g} ms and are "
            f"ignored, the first in sample {first}, at {patterns.times[late[0]]:g} ms. Unless they are "
            "stray, fit with a longer grid or duration.",
        )
    offsets = patterns.offsets - np.searchsorted(late, patterns.offsets)
    return Raster(offsets, patterns.indices[inside], steps[inside].astype(np.int32), patterns.n_inputs)

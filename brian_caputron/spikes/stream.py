"""A whole recording, and the times at which something is to be estimated from its earlier spikes."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_choice
from brian_caputron.core.grid import in_steps
from brian_caputron.core.units import MILLISECONDS, ROUNDING, milliseconds, time_ms, warn_of_rounding
from brian_caputron.errors import InputError
from brian_caputron.spikes.inputs import Raster
from brian_caputron.spikes.picking import picked, renumbered
from brian_caputron.spikes.sources.coverage import were_recorded
from brian_caputron.spikes.sources.recording import span_of, units_of

MAX_STREAM_STEPS = 500_000_000
ONE_CLOCK = (
    "Spikes and times must share a clock, and plain numbers one unit: seconds, unless unit= says otherwise. "
    "If long silences are real, say when the recording ran, with span=(start, stop)."
)


class SpikeStream:
    """The spikes of a recording, with one sample for each of the ``times``.

    A model is at rest at ``start`` and runs on from there. ``stream[rows]`` picks samples, and keeps the
    start and all the spikes. ``stream[:, units]`` picks units, by position or by name.

    Parameters
    ----------
    trains
        Each unit's spike times, as for ``SpikePatterns.from_recording``: a list, a dict, a pynapple
        ``TsGroup``, a Neo ``Segment`` or a Brian2 ``SpikeMonitor``.
    times
        The time of each sample, in any order and at any spacing. A pynapple ``Tsd`` or a Neo
        ``AnalogSignal`` stands for its own times.
    unit
        ``"s"``, ``"ms"`` or ``"us"``, for all plain numbers.
    start
        The earliest spike or time, unless given. Spikes before it are not heard.
    span
        When the recording ran: (start, stop), or such rows. Neo's and pynapple's objects say that themselves.
        Otherwise a silence of all units that is far longer than the rest counts as a pause.

    Attributes
    ----------
    times, start
        In ms, on the recording's clock.
    recorded
        False for a sample in a pause of the recording, or beyond its ends. It has no estimate.
    n_inputs, names
        The number of units, and their names or None.

    Examples
    --------
    >>> SpikeStream([[0.1, 0.5, 0.9], [0.3, 0.7]], times=[0.4, 0.6, 0.8])[1:]
    SpikeStream(2 samples from 0.6 to 0.8 s, 2 units, 5 spikes)
    """

    def __init__(self, trains: Any, times: Any, unit: str = "s", start: Any = None, span: Any = None) -> None:
        units = units_of(trains, check_choice("unit", unit, MILLISECONDS))
        if span is not None:
            units = units._replace(spans=[span_of(span, unit)] * len(units.trains))
        self.times, pooled = sample_times(times, unit), np.concatenate(units.trains)
        self.start = (
            float(pooled.min(initial=self.times.min())) if start is None else time_ms(start, "start", unit)
        )
        if self.times.min() < self.start - ROUNDING:
            raise InputError(
                f"The stream starts at {self.start / 1000:.7g} s, after its first sample at "
                f"{self.times.min() / 1000:.7g} s. Give an earlier start, or leave those samples out."
            )
        self.n_inputs = len(units.trains)
        self.names = None if units.names is None else tuple(map(str, units.names))
        self.source_dt = float(milliseconds(trains.clock.dt, "dt")) if hasattr(trains, "clock") else None
        order = np.argsort(pooled, kind="stable")
        self.recorded = were_recorded(units, pooled := pooled[order], self.times) | bool(self.source_dt)
        if not self.recorded.any():
            raise InputError(
                f"None of the times, from {self.times.min() / 1000:.7g} to {self.times.max() / 1000:.7g} s, "
                f"lies in the recording. {ONE_CLOCK}"
            )
        heard = slice(np.searchsorted(pooled, self.start), None)
        owners = np.repeat(np.arange(self.n_inputs, dtype=np.int32), list(map(len, units.trains)))
        self.spike_units, self.spike_times = owners[order[heard]], pooled[heard]
        for shared in (self.spike_units, self.spike_times):
            shared.setflags(write=False)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.n_inputs

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, key: Any) -> "SpikeStream":
        rows, units = key if isinstance(key, tuple) else (key, ...)
        own = copy.copy(self)
        own.times, own.recorded = np.atleast_1d(self.times[rows]), np.atleast_1d(self.recorded[rows])
        if not (units is ... or (isinstance(units, slice) and units == slice(None))):
            own._keep(picked(units, self.n_inputs, self.names))
        return own

    def __repr__(self) -> str:
        span = f" from {self.times.min() / 1000:.7g} to {self.times.max() / 1000:.7g} s" if len(self) else ""
        return (
            f"SpikeStream({len(self):,} samples{span}, {self.n_inputs:,} units, "
            f"{len(self.spike_times):,} spikes)"
        )

    def _keep(self, units: NDArray[np.int64]) -> None:
        kept = (moved := renumbered(self.spike_units, units, self.n_inputs)) >= 0
        self.spike_units, self.spike_times, self.n_inputs = moved[kept], self.spike_times[kept], len(units)
        self.names = self.names and tuple(self.names[unit] for unit in units)


@dataclass(frozen=True, kw_only=True)
class StreamRaster(Raster):
    """One long sample. ``reads`` holds the step at which each of the stream's samples is estimated."""

    reads: NDArray[np.int64]

    @classmethod
    def of_stream(cls, stream: SpikeStream, dt: float, lookahead: float) -> "StreamRaster":
        """A potential knows nothing of the spikes of its own step, so none later than allowed is heard."""
        reads = steps_since(stream.start, stream.times + lookahead, dt)
        if reads.max() > MAX_STREAM_STEPS:
            raise InputError(
                f"The stream lasts {reads.max():,} steps of {dt:g} ms from its start at "
                f"{stream.start / 1000:.7g} s; the limit is {MAX_STREAM_STEPS:,}. Give a later start."
            )
        heard = int(np.searchsorted(stream.spike_times, stream.times.max() + lookahead))
        steps = steps_since(stream.start, stream.spike_times[:heard], dt).astype(np.int32)
        units, lengths = stream.spike_units[:heard].copy(), reads.max(keepdims=True) + 1
        return cls(np.array([0, heard]), units, steps, stream.n_inputs, lengths, reads=reads)


def steps_since(start: float, times: Any, dt: float) -> NDArray[np.int64]:
    """The step that holds each time."""
    return in_steps(times - start, dt).astype(np.int64)


def positions_of(wanted: Sequence[Any], names: tuple[str, ...]) -> list[int]:
    known = {name: position for position, name in enumerate(names)}
    if lacking := [name for name in wanted if str(name) not in known]:
        raise InputError(f"There is no unit {lacking[0]!r}. The units are {names!r:.80}.")
    return [known[str(name)] for name in wanted]


def sample_times(times: Any, unit: str) -> NDArray[np.float64]:
    if hasattr(times, "sampling_intervals") or hasattr(times, "sampling_rate"):  # a signal of Neo's
        times = times.times
    found = np.atleast_1d(milliseconds(times, "Each of the times", unit).squeeze())
    warn_of_rounding([times], [found], "The times")
    if found.ndim != 1 or len(found) == 0:
        raise InputError(f"times must hold one time for each sample, but has the shape {found.shape}.")
    if len(missing := np.flatnonzero(~np.isfinite(found))):
        raise InputError(
            f"{len(missing):,} of the times are missing, the first of sample {missing[0]}. Leave those "
            "samples out. A value that is unknown is NaN in y, and keeps its time."
        )
    return found

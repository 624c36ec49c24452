"""Runs a fitted network along a stream: one that was recorded, or one that is still coming in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_choice
from brian_caputron.core.units import MILLISECONDS, ROUNDING, milliseconds, time_ms
from brian_caputron.engines.contract import Engine
from brian_caputron.engines.fast.layered.runner import Runner
from brian_caputron.errors import InputError
from brian_caputron.learning.places import Places
from brian_caputron.model.network import Array, Network
from brian_caputron.model.record import Keep, State
from brian_caputron.spikes.inputs import Raster
from brian_caputron.spikes.stream import MAX_STREAM_STEPS, StreamRaster, positions_of, steps_since

CELLS_AT_ONCE, LIVE_STEPS_AT_ONCE = 500_000, 256  # neurons × steps; steps
SPIKES_JUDGED, SLOWER = 50, 100


def follow(engine: Engine, network: Network, stream: StreamRaster) -> Array:
    """The outputs' potentials for each sample, of shape (samples, outputs)."""
    order, state = np.argsort(stream.reads, kind="stable"), State.at_rest(network)
    reads, found = stream.reads[order], np.empty((len(order), network.n_outputs))
    at_once = CELLS_AT_ONCE // sum(layer.n_neurons for layer in network.layers) + 1
    for begin in range(0, reads[-1] + 1, at_once):
        edges = np.array([begin, min(begin + at_once, reads[-1] + 1)], np.int32)
        own, rows = (slice(*np.searchsorted(steps, edges)) for steps in (stream.steps, reads))
        spikes = stream.indices[own], stream.steps[own] - edges[0]
        stretch = Raster(
            np.array([0, len(spikes[0])]), *spikes, stream.n_inputs, np.diff(edges).astype(np.int64)
        )
        record = engine.run(network, stretch, Keep.OUTPUT_POTENTIALS, state)
        assert record.state is not None
        found[order[rows]], state = record.potentials[-1][0].T[reads[rows] - begin], record.state
    return found


class Live:
    """A fitted regressor that takes spikes as they come. ``CaputronRegressor.live`` makes one."""

    def __init__(
        self,
        network: Network,
        places: Places,
        shape: tuple[int, ...],
        names: tuple[str, ...] | None,
        usual_gap: float,
        start: Any,
        unit: str,
    ) -> None:
        """``usual_gap`` is the ms between two spikes in training, or somewhat more."""
        self._unit, self._places, self._shape = check_choice("unit", unit, MILLISECONDS), places, shape
        self._start = self._now = time_ms(start, "start", unit)
        self._names, self._fitted = names, network
        self._runner, self._step = Runner(network, LIVE_STEPS_AT_ONCE, State.at_rest(network)), 0
        self._waiting = np.empty((2, 0), np.int64)  # the spikes of a step that is not yet over
        self._ids, self._usual_gap, self._first_times = _ids_of(names), usual_gap, np.empty(0)

    def advance(self, units: Any, times: Any, until: Any, return_std: bool = False) -> Any:
        """Take the spikes since the last call, all before ``until``, and give the estimate for that time.

        ``units`` holds each spike's unit: its name if the training units had names, else its position. With
        a ``lookahead``, the estimate is for that much earlier. A call that is refused changes nothing.
        """
        until, dt = time_ms(until, "until", self._unit), self._fitted.grid.dt
        end = int(steps_since(self._start, until, dt))
        if until < self._now - ROUNDING or end - self._step > MAX_STREAM_STEPS:
            raise InputError(
                f"until is {until / 1000:.10g} s, but the stream is at {self._now / 1000:.10g} s. Time "
                "must go forward, on the clock and in the unit of live(start=..., unit=...)."
            )
        spikes = self._with(units, times := milliseconds(times, "Each spike time", self._unit).ravel(), until)
        if len(self._first_times) < SPIKES_JUDGED:
            self._first_times = self._paced(np.sort(np.r_[self._first_times, times])[:SPIKES_JUDGED])
        while self._step < end:
            steps = min(end - self._step, LIVE_STEPS_AT_ONCE)
            count = spikes[1].searchsorted(self._step + steps)
            self._runner.advance((spikes[:, :count] - [[0], [self._step]]).astype(np.int32), steps)
            spikes, self._step = spikes[:, count:], self._step + steps
        self._waiting, self._now, potentials = spikes, until, self._runner.next_potentials()[None]
        estimate = self._places.estimates(potentials).reshape(self._shape)[()]
        return (
            (estimate, self._places.spreads(potentials).reshape(self._shape)[()]) if return_std else estimate
        )

    def _paced(self, times: Array) -> Array:
        """The first spikes, unless they are so far apart that their unit must be another. Some may pause."""
        if len(times) == SPIKES_JUDGED and np.sort(np.diff(times))[:-5].mean() > SLOWER * self._usual_gap:
            raise InputError(
                f"Spikes come over {SLOWER} times more slowly than in training, if their times are in "
                f'{self._unit!r}. For ms, such as the attributes of a SpikeStream, use live(unit="ms").'
            )
        return times

    def _with(self, units: Any, times: Array, until: float) -> NDArray[np.int64]:
        """These spikes and those that wait, in two rows and in order: units and steps."""
        units = np.ravel(units)
        if len(units) != len(times):
            raise InputError(f"There are {len(units):,} units for {len(times):,} spike times.")
        if not len(times):
            return self._waiting
        if not self._now - ROUNDING <= times.min() <= times.max() <= until + ROUNDING:
            raise InputError(
                f"Spikes lie from {times.min() / 1000:.10g} to {times.max() / 1000:.10g} s, but this call "
                f"covers {self._now / 1000:.10g} to {until / 1000:.10g} s. Give each spike once, in the "
                "first call whose until is later."
            )
        steps = np.maximum(steps_since(self._start, times, self._fitted.grid.dt), self._step)
        spikes = np.concatenate([self._waiting, [self._positions(units), steps]], axis=1)
        return spikes[:, np.lexsort(spikes)]

    def _positions(self, units: NDArray[Any]) -> Any:
        names, count = self._names, self._fitted.n_inputs
        are_numbers = units.dtype.kind in "iuf"
        if names and not are_numbers:
            return positions_of(units.tolist(), names)
        if names and self._ids:
            return [
                self._ids[own] if own in self._ids else positions_of([own], names)[0]
                for own in units.tolist()
            ]
        if not are_numbers or units.min() < 0 or units.max() >= count or (units % 1).any():
            raise InputError(f"units must be whole numbers from 0 to {count - 1}, not {units!r:.60}.")
        return units.astype(np.int64)


def _ids_of(names: tuple[str, ...] | None) -> dict[float, int]:
    """Each unit's position, if all the names are numbers."""
    try:
        return {float(name): position for position, name in enumerate(names or ())}
    except ValueError:
        return {}

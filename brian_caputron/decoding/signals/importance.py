"""How much a fitted regressor's held-out error grows when one unit fires at a steady rate instead."""

import copy

import numpy as np

from brian_caputron.core.progress import Progress
from brian_caputron.decoding.sharing import Numbers
from brian_caputron.decoding.signals.signal import Signal
from brian_caputron.estimators.regressor import CaputronRegressor
from brian_caputron.intake.values import as_columns
from brian_caputron.model.network import Array
from brian_caputron.spikes.stream import SpikeStream

MOST_STEPS, FEWEST_STEPS = 2_000_000, 2000  # for all units together; for each
LONGEST_SILENCE = 1000.0  # ms. A longer one may be a pause, and gets no more of the steady spikes.


def importance_of(
    model: CaputronRegressor, signal: Signal, rows: Numbers, lead: float, brake: Progress
) -> Array:
    """Each unit costs a run, so many units run on a part of the ``rows``, from ``lead`` ms before it."""
    stream, times = signal.stream, signal.stream.times[rows]
    length = model.grid_.dt * max(MOST_STEPS // stream.n_inputs, FEWEST_STEPS)
    ends = np.searchsorted(times, times + length)
    first = int(np.argmax(ends - np.arange(len(times))))
    rows = rows[first : ends[first]]
    part = stream[rows]
    part.start = max(part.times[0] - lead, stream.start)
    heard = slice(*np.searchsorted(stream.spike_times, [part.start, part.times[-1] + lead]))
    part.spike_units, part.spike_times = stream.spike_units[heard], stream.spike_times[heard]

    def error(own: SpikeStream) -> float:
        brake(0, 1)
        return signal.error(as_columns(model.predict(own)), rows)

    found, usual = np.zeros(stream.n_inputs), error(part)
    for unit in np.unique(part.spike_units):
        found[unit] = error(_with_steady(part, unit)) - usual
    return found


def _with_steady(stream: SpikeStream, unit: int) -> SpikeStream:
    others, times = stream.spike_units != unit, stream.spike_times
    clock, count = np.diff(times, prepend=times[0]).clip(max=LONGEST_SILENCE).cumsum(), np.sum(~others)
    steady = np.interp((np.arange(count) + 0.5) / count * clock[-1], clock, times)
    own, places = copy.copy(stream), np.searchsorted(times[others], steady)
    own.spike_units = np.insert(stream.spike_units[others], places, unit)
    own.spike_times = np.insert(times[others], places, steady)
    return own

"""A Brian2 ``SpikeMonitor``, cut into trials."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.units import duration_ms, is_plain, milliseconds, time_ms
from brian_caputron.errors import InputError, warn
from brian_caputron.spikes.sources.events import Spikes, read_events


def read_monitor(monitor: Any, trial: Any, start: Any) -> Spikes:
    if not monitor.record:
        raise InputError("The monitor kept no spike times. Make it with record=True.")
    length, origin = duration_ms(trial, "trial"), time_ms(start, "start")
    dt = float(milliseconds(monitor.clock.dt, "dt"))
    slack = 1e-3 * dt  # times are rounded multiples of dt
    recorded = float(milliseconds(monitor.clock.t, "t")) - origin
    indices, times = np.asarray(monitor.i[:]), milliseconds(monitor.t, "t") - origin
    if times.max(initial=-np.inf) > recorded or (np.diff(times) < 0).any():
        raise InputError(
            "The monitor's clock has been set back since it recorded, probably by another Network, so "
            "the length of the run is lost. Call from_monitor straight after the run."
        )
    trials = int((recorded + slack) / length)
    if trials < 1:
        raise InputError(f"The monitor has run for {recorded:g} ms, less than a trial of {length:g} ms.")
    if recorded - trials * length > slack:
        warn(f"The last {recorded - trials * length:g} ms are less than a trial and were left out.")
    cuts = np.searchsorted(times, np.arange(trials + 1) * length - slack)
    if origin == 0 and is_plain(start):
        _check_no_gap(np.diff(cuts))
    events = (
        (indices[cuts[n] : cuts[n + 1]], np.maximum(times[cuts[n] : cuts[n + 1]] - n * length, 0))
        for n in range(trials)
    )
    return read_events(events, len(monitor.source), length)._replace(
        onsets=origin + length * np.arange(trials), dt=dt
    )


def _check_no_gap(counts: NDArray[np.int64]) -> None:
    """Brian2 does not note when a monitor was running. A silence too long for chance is the only trace."""
    edges = np.flatnonzero(np.diff(counts == 0, prepend=False, append=False)).reshape(-1, 2)
    if len(edges) == 0 or not counts.any():
        return
    first, stop = edges[np.diff(edges).argmax()]
    others = np.delete(counts, slice(first, stop))
    chance = max(np.exp(-others.mean()), np.mean(others == 0))
    if (stop - first > 1 or first == 0) and len(counts) * chance ** (stop - first) < 1e-3:
        which = f"Trial {first} is" if stop - first == 1 else f"Trials {first} to {stop - 1} are"
        raise InputError(
            f"{which} silent, though the others average {others.mean():.3g} spikes, as if the monitor was "
            "added late, inactive or removed. Give the time at which it began as start, be it 0 * ms. That "
            "keeps all trials from then on, so leave out any that it missed."
        )

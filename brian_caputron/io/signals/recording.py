"""From a path, a signal's name and the flags to a stream and its values."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.core.units import MILLISECONDS
from brian_caputron.datasets import Dataset
from brian_caputron.errors import InputError, reworded
from brian_caputron.intake.notation import some
from brian_caputron.intake.stream_checks import ONLY_RECORDED
from brian_caputron.io.hints import FORMAT_FLAGS, Hints
from brian_caputron.io.limits import reading
from brian_caputron.io.sessions.choosing import UnitChoice
from brian_caputron.io.sessions.nwb import read_time_series
from brian_caputron.io.sessions.observation import fullest_part, lie_within, overlap
from brian_caputron.io.sessions.opening import is_session, open_session
from brian_caputron.io.sessions.phy import SPIKE_TIMES
from brian_caputron.io.sessions.session import Session
from brian_caputron.io.signals.series import Series, period_of
from brian_caputron.io.signals.tables import read_signal_table, read_spike_table
from brian_caputron.spikes.stream import ONE_CLOCK, SpikeStream

_FLAGS = ("units", "units_where", "window", "time_unit", "use", "ignore", *FORMAT_FLAGS)


def read_signal(path: Path, signal: str, hints: Hints) -> Dataset:
    """``signal`` is a table's path, or the name of a time series in the NWB file."""
    if foreign := hints.given_besides(_FLAGS):
        raise InputError(f"{foreign} does not apply to a signal.")
    if is_session(path):
        with reading(path, is_session=True):
            session, unit = open_session(path, Hints(units=hints.units), pd.DataFrame()), "s"
    else:
        session, unit = read_spike_table(path, hints)
    table = Path(os.path.expanduser(signal))
    is_own = is_session(path) and not (path / SPIKE_TIMES).exists() and not os.path.isfile(table)
    if is_own:
        with reading(path, is_session=True):
            series = _picked(Series(*read_time_series(path, signal, hints.missing)), hints)
    else:
        series = read_signal_table(table, hints, unit)
    start, stop = np.array(hints.window or (-np.inf, np.inf)) * MILLISECONDS[hints.time_unit or unit] / 1000
    if not len(rows := np.flatnonzero((series.times >= start) & (series.times < stop))):
        raise InputError(f"{series.name} has no sample{' within --window' * bool(hints.window)}.")
    notes = [f"Read as {session.form}"]
    units, observed = _observed(session, series.times[rows], hints, notes)
    rows, names = rows[observed], list(session.units.index[units])
    trains = {name: session.trains[n] for name, n in zip(names, units, strict=True)}
    with reworded(with_flags):
        X = SpikeStream(trains, series.times[rows])
    if is_own and X.recorded.any():  # one file has one clock, so the other samples are no mistake
        X, rows = X[X.recorded], rows[X.recorded]
    if lost := len(series.times) - len(rows):
        notes.append(f"Left out {lost:,} samples without a time, or outside the window or the recording")
    values = np.where(np.isfinite(series.values[rows]), series.values[rows], np.nan)
    periods = [period_of(column) for column in values[np.argsort(X.times, kind="stable")].T]
    period = (periods if len(periods) > 1 else periods[0]) if any(periods) else None
    notes += [repr(X), f"Signal: {some(series.titles)} of {series.name}"]
    facts = {"signal": series.name, "columns": series.titles, "units": names, "period": period}
    y = values[:, 0] if values.shape[1] == 1 else values
    return Dataset(path.name or path.resolve().name, X, y, None, tuple(notes), None, facts)


def with_flags(message: str) -> str:
    """A stream's remedies are for one who builds it in Python. These are for one who gave files."""
    clock = (
        "The spikes and the signal must share a clock. Give the unit of their times with --time-unit, or in "
        "a header, as in time_ms."
    )
    window = "If they were not recorded, keep the time that was, with --window START STOP."
    return message.replace(ONE_CLOCK, clock).replace(ONLY_RECORDED, window)


def _picked(series: Series, hints: Hints) -> Series:
    """The columns of a time series have no names, so they go by their numbers."""
    numbers = [str(number + 1) for number in range(len(series.titles))]
    kept = [numbers.index(own) for own in hints.use or numbers if own in numbers and own not in hints.ignore]
    if not kept or not {*hints.use, *hints.ignore} <= set(numbers):
        raise InputError(
            f"--use and --ignore must pick among the columns 1 to {len(numbers)} of {series.name}."
        )
    return series._replace(values=series.values[:, kept], titles=[series.titles[n] for n in kept])


def _observed(
    session: Session, times: NDArray[np.float64], hints: Hints, notes: list[str]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The units to use, and the samples at which all of them were observed."""
    units, moments = UnitChoice(session.units, hints.units_where, notes), np.c_[times, times]
    samples = ~overlap(moments, session.invalid)
    if session.observed:
        seen = np.array([lie_within(moments, session.observed.get(unit)) & samples for unit in units.kept])
        throughout, samples = fullest_part(seen)
        units.leave_out(~throughout, "not observed throughout")
    if not samples.any():
        raise InputError("No sample of the signal lies in valid time in which the units were observed.")
    return units.kept, samples

"""A table of times and values, and one of units and spike times, read by the rules for all tables."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.core.units import MILLISECONDS
from brian_caputron.errors import InputError
from brian_caputron.intake.notation import fold, shorten, some
from brian_caputron.io.columns.roles import INPUT_NAME, TIME_NAME, TRIAL_NAME, time_unit
from brian_caputron.io.events.rows import read_rows
from brian_caputron.io.hints import Hints
from brian_caputron.io.sessions.session import Session, Times
from brian_caputron.io.signals.series import Series
from brian_caputron.io.tables.header import Expected
from brian_caputron.io.tables.opening import open_table
from brian_caputron.io.tables.table import Table
from brian_caputron.io.tables.values import Column, ValueReader

SLOWEST, FASTEST = 0.2, 200  # Hz: mean rates of units, at which times of no stated unit are seconds
_COUNTER_NAME = re.compile(r"|unnamed: \d+|id|index|row|(frame|sample)([\W_]*(id|no|nr|number|index))?", re.I)


def read_signal_table(path: Path, hints: Hints, usual_unit: str) -> Series:
    """All columns beside the time and the rows' numbers are the signal, unless the flags pick some."""
    form = hints.of_format()
    with open_table(path, form, Expected(frozenset(map(fold, (*hints.use, "time"))))) as table:
        time, ignored = _named(table, TIME_NAME, "time,x,y"), table.positions(hints.ignore, "--ignore")
        others = [n for n, name in enumerate(table.names) if not _COUNTER_NAME.fullmatch(name)]
        picked = [table.position(name, "--use") for name in hints.use] or others
        if not (columns := [n for n in dict.fromkeys(picked) if n != time and n not in ignored]):
            raise InputError("it has no column of values beside its times. Name one with --use.")
        blocks, reader = table.all_blocks(), ValueReader(table, form)
        times, *values = (
            reader.strict_values(Column.of(table, blocks, n), "number") for n in (time, *columns)
        )
        unit = times.unit or time_unit(table.names[time], Hints()) or hints.time_unit or usual_unit
        numbers, titles = np.column_stack([own.numbers for own in values]), [table.names[n] for n in columns]
        return Series(path.name, _in_seconds(times.numbers, unit), numbers, titles)


def read_spike_table(path: Path, hints: Hints) -> tuple[Session, str]:
    """A row for each spike, on the recording's clock; and the unit of its times."""
    form = replace(hints.of_format(), sheet=None)
    with open_table(path, form, Expected(frozenset({"unit", "time"}))) as table:
        time, owner = (_named(table, name, "unit,time") for name in (TIME_NAME, INPUT_NAME))
        trial = [n for n, name in enumerate(table.names) if TRIAL_NAME.fullmatch(name)][:1]
        rows = read_rows(path, table, ValueReader(table, form), form, time, [owner, *trial])
        spikes = pd.Series(rows.times).dropna()
        if (nameless := (rows.texts[owner] == "") & ~np.isnan(rows.times)).any():
            raise InputError(f"line {rows.lines[nameless.argmax()]} has a time, but names no unit.")
        if spikes.nunique() < 2:
            raise InputError("it holds no spike times.")
        for position in trial:
            spans = spikes.groupby(rows.texts[position].codes[spikes.index]).agg(["min", "max"])
            if (spans["max"] - spans["min"]).sum() > 2 * np.ptp(spikes):
                raise InputError("its times start anew in each trial. A signal needs one clock for all.")
        trains = dict(list(spikes.groupby(rows.texts[owner][spikes.index], observed=True)))
        unit = rows.unit or time_unit(table.names[time], Hints()) or hints.time_unit
        if unit is None and not SLOWEST < (rate := len(spikes) / len(trains) / np.ptp(spikes)) < FASTEST:
            raise InputError(f"in seconds, its units would fire at {rate:.2g} Hz. Name the --time-unit.")
        names = sorted(trains, key=lambda name: (len(name), name))
        seconds: list[Times] = [_in_seconds(trains[name].to_numpy(), unit or "s") for name in names]
        return Session(
            "a table of spikes", "", pd.DataFrame(index=names), seconds, pd.DataFrame()
        ), unit or "s"


def _named(table: Table, pattern: re.Pattern[str], example: str) -> int:
    if not (found := [n for n, name in enumerate(table.names) if pattern.fullmatch(name)]):
        has = some(map(shorten, filter(None, table.names))) or "none"
        raise InputError(f"it needs a header such as {example}, but has {has}.")
    return found[0]


def _in_seconds(times: NDArray[np.float64], unit: str) -> NDArray[np.float64]:
    if unit not in MILLISECONDS:
        raise InputError(f"its times are in {unit!r}, not in {some(MILLISECONDS)}.")
    return times / (1000 / MILLISECONDS[unit])

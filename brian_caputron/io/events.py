"""A table with one row for each spike: trial, input, time and label."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.core.units import MILLISECONDS
from brian_caputron.errors import InputError, warn
from brian_caputron.fitting.notation import shorten, some, some_lines
from brian_caputron.io.hints import Window
from brian_caputron.io.layout import Layout
from brian_caputron.io.values import Column, ValueReader


class Spikes(NamedTuple):
    """One entry for each row. The row of a silent trial has the time NaN. Times are in ms."""

    trials: NDArray[np.intp]
    trial_names: list[str]
    inputs: pd.Categorical
    times: NDArray[np.float64]
    scale: float  # the file's unit, in ms


def with_trial_labels(labels: Column, trials: Column) -> Column:
    """A trial's label needs to be typed only once: its empty cells get the first one."""
    if (labels.cells != "").all():
        return labels
    typed = pd.Series(labels.cells.astype(object)).replace("", None)
    first = typed.groupby(trials.distinct()[0]).transform("first")
    return replace(labels, cells=typed.fillna(first).fillna("").to_numpy().astype(labels.cells.dtype))


def read_spikes(columns: list[Column], reader: ValueReader, unit: str | None) -> Spikes:
    """From the columns of the trial, the input and the time. Without the second, all spikes are input 0's."""
    trial, time = columns[0], columns[-1]
    source = columns[1] if columns[2:] else replace(time, cells=np.where(reader.present(time), "0", ""))
    trials, inputs, times = (
        reader.categories(trial),
        reader.categories(source),
        reader.strict_values(time, "number"),
    )
    if times.unit and times.unit not in MILLISECONDS:
        raise time.error(0, f"is not a time in {some(MILLISECONDS)}.")
    if trials.isna().any():
        raise trial.error(trials.isna().argmax(), "names no trial. Every row needs one.")
    if (nameless := inputs.isna() & ~np.isnan(times.numbers)).any():
        raise source.error(nameless.argmax(), "names no input, though the row has a time.")
    if (timeless := inputs.notna() & np.isnan(times.numbers)).any():
        warn(f"With no time, there is no spike in {some_lines(time.lines[timeless])}.")
    scale = MILLISECONDS[times.unit or unit or "ms"]
    codes = trials.codes.astype(np.intp)
    return Spikes(codes, trials.categories.tolist(), inputs, times.numbers * scale, scale)


def warn_of_merged_trials(spikes: Spikes, others: Iterable[Column]) -> None:
    """A column such as the session shows that the trials' numbers start again within the file."""
    for column in others:
        codes = pd.Series(column.distinct()[0])
        changes_seldom = np.count_nonzero(np.diff(codes)) < np.count_nonzero(np.diff(spikes.trials))
        if changes_seldom and codes.groupby(spikes.inputs.codes).nunique().max() > 1:  # unlike a unit's area
            mixed = codes.groupby(spikes.trials).nunique() > 1
            if mixed.any():
                warn(
                    f"The rows of trial {shorten(spikes.trial_names[mixed.idxmax()])} differ in "
                    f"{column.title}, but count as one trial. If they are several, give each its own number.",
                )


def trial_labels(spikes: Spikes, labels: NDArray[np.str_]) -> NDArray[np.str_]:
    """From one label for each row to one for each trial."""
    y = labels[np.unique(spikes.trials, return_index=True)[1]]
    if (differs := y[spikes.trials] != labels).any():
        trial = spikes.trials[differs.argmax()]
        raise InputError(
            f"trial {shorten(spikes.trial_names[trial])} has the labels {shorten(str(y[trial]))} and "
            f"{shorten(str(labels[differs.argmax()]))}. Give each trial a number of its own, or pass "
            "--kind table."
        )
    return y


def find_inputs(spikes: Spikes) -> tuple[list[str] | None, int]:
    """The inputs' names unless they are indices, and their number."""
    if np.isnan(spikes.times).all():
        raise InputError("it holds no spike times.")
    names = sorted(map(_input_name, spikes.inputs.categories), key=lambda name: (len(name), name))
    if all(name.isdecimal() and len(name) < 19 for name in names) and int(names[-1]) < 10 * len(names) + 1000:
        return None, int(names[-1]) + 1
    return (distinct := list(dict.fromkeys(names))), len(distinct)


def find_window(spikes: Spikes, unit: str | None, given: Window | None) -> tuple[float, float | None]:
    """In ms: the time that becomes 0, and the end if ``given`` has one."""
    if given is not None:
        start, stop = (edge * spikes.scale for edge in given)
        if not ((spikes.times >= start) & (spikes.times < stop)).any():
            raise InputError(
                f"no spike lies from {start:g} to {stop:g} ms. Give --window in the file's unit."
            )
        return start, stop
    first, early, late, last = np.nanquantile(spikes.times, (0, 0.01, 0.99, 1), method="nearest").tolist()
    if unit is None and (span := last - min(first, 0)) <= 5:
        warn(
            f"The times are taken as ms, so a trial lasts {span:g} ms. If they are seconds, pass "
            "--time-unit s.",
        )
    if min(early, 0) - first > late - early > 0:
        warn(
            f"A stray spike at {first:g} ms sets the start of every trial, though nearly all come from "
            f"{early:g} ms on. Pass --window START STOP, or --missing if that time marks a gap."
        )
    return first if first < 0 or first > last - first else 0.0, None  # or most of the grid would be silence


def patterns(spikes: Spikes, layout: Layout, n_inputs: int) -> SpikePatterns:
    """One pattern for each trial, in the order in which the trials first appear."""
    _check_clock(spikes)
    names = pd.Index(layout.inputs or map(str, range(n_inputs)), dtype=object)
    indices = np.append(names.get_indexer(list(map(_input_name, spikes.inputs.categories))), -1)[
        spikes.inputs.codes
    ]
    origin, stop = layout.origin, layout.stop
    wanted = ~np.isnan(spikes.times) if stop is None else (spikes.times >= origin) & (spikes.times < stop)
    kept = wanted & (indices >= 0) & (spikes.times >= origin)
    if (foreign := wanted & ~kept).any():
        warn(
            f"Spikes are ignored if the model does not know their input or they come before {origin:g} ms: "
            f"{foreign.sum():,} here, the first of input {shorten(spikes.inputs[foreign.argmax()])}.",
        )
    rows = np.flatnonzero(kept)[np.argsort(spikes.trials[kept], kind="stable")]
    cuts = np.searchsorted(spikes.trials[rows], np.arange(1, len(spikes.trial_names)))
    events = zip(np.split(indices[rows], cuts), np.split(spikes.times[rows] - origin, cuts), strict=True)
    duration = None if stop is None else stop - origin
    return SpikePatterns.from_events(events, n_inputs, duration, names=layout.inputs, start=origin)


def describe(X: SpikePatterns) -> str:
    return (
        f"Spike events: {len(X.times):,} spikes of {X.n_inputs:,} input{'s' * (X.n_inputs > 1)} in "
        f"{len(X):,} trials, from {X.start:g} to {X.start + X.duration:g} ms; each trial counts as one row"
    )


def _input_name(text: str) -> str:
    """One spelling for 7, 07 and 7.0."""
    return str(int(whole[1])) if (whole := re.fullmatch(r"(\d{1,18})(\.0*)?", text)) else text


def _check_clock(spikes: Spikes) -> None:
    spans = pd.Series(spikes.times).groupby(spikes.trials).agg(["min", "max"]).dropna().sort_values("min")
    starts, ends = spans["min"].to_numpy(), spans["max"].to_numpy()
    if (ends > starts).sum() >= 4 and (starts[1:] >= ends[:-1]).all():
        raise InputError(
            "its trials follow one another in time. Count each time from the start of its own trial."
        )

"""A table with one row for each spike: trial, input, time and label."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.errors import InputError, warn
from brian_caputron.io.hints import Hints
from brian_caputron.io.layout import ROLES
from brian_caputron.io.notation import kind_of, shorten, some, some_lines
from brian_caputron.io.table import Table
from brian_caputron.io.values import Column, ValueReader, spread

MILLISECONDS = {"s": 1000.0, "ms": 1.0, "us": 0.001}

_UNITS = {"s": "s|secs?|seconds?", "ms": "ms|msecs?|milliseconds?", "us": "[uµμ]s|usecs?|microseconds?"}
_NUMBERED = r"s?([\W_]*(id|no|nr|num|number|index|idx))?\.?"
_NAMES = (
    re.compile(rf"(trial|sweep|pattern|sample|epoch|episode){_NUMBERED}", re.I),
    re.compile(
        rf"(input|neuron|unit|channel|cell|cluster|afferent|synapse|electrode|index|i){_NUMBERED}", re.I
    ),
    re.compile(rf"(spike[\W_]*)?(time(stamp)?s?|t)([\W_]*(in[\W_])?({'|'.join(_UNITS.values())})\W*)?", re.I),
)


class Spikes(NamedTuple):
    """One entry for each row. The row of a silent trial has the time NaN. Times are in ms."""

    trials: NDArray[np.intp]
    trial_names: list[str]
    inputs: pd.Categorical
    times: NDArray[np.float64]


def named_roles(table: Table) -> list[int] | None:
    """The columns of the trial, the input and the time, if the header names all three."""
    found = [[n for n, name in enumerate(table.names) if pattern.fullmatch(name)] for pattern in _NAMES]
    return [positions[0] for positions in found] if all(found) else None


def find_roles(
    table: Table, column: Callable[[int], Column], label: int, ignored: set[int], hints: Hints
) -> list[int] | None:
    """The columns of the trial, the input and the time; None for an ordinary table."""
    others = [n for n in range(table.least) if n != label and n not in ignored]
    named = named_roles(table)
    roles = named if named and set(named) <= set(others) else others
    if hints.kind == "events" and len(roles) != len(ROLES):
        raise InputError(
            "spike events need the columns trial, input, time and label, under these names or in this order. "
            "Leave out further ones with --ignore."
        )
    if hints.kind is not None or len(roles) != len(ROLES):
        return roles if hints.kind == "events" else None
    trials, names = column(roles[0]).distinct()
    if len(names) == len(trials):
        return None
    if roles is named and sum(bool(table.names[n]) for n in others) == len(ROLES):  # row names have no header
        return roles
    pairs = set(zip(trials.tolist(), column(label).distinct()[0].tolist(), strict=True))
    inputs, times = (set(filter(None, spread(column(n).cells))) for n in roles[1:])
    like_events = 4 <= len(names) == len(pairs) <= len(trials) / 2 and all(map(str.isdecimal, inputs))
    if roles is named or (like_events and all(kind_of(time)[0] == "number" for time in times)):
        raise InputError(
            f"it looks like spike events, with {some(map(table.title, roles))} as trial, input and time. "
            "Settle it with --kind events or --kind table."
        )
    return None


def with_trial_labels(labels: Column, trials: Column) -> Column:
    """A trial's label needs to be typed only once: its empty cells get the first one."""
    if (labels.cells != "").all():
        return labels
    typed = pd.Series(labels.cells.astype(object)).replace("", None)
    first = typed.groupby(trials.distinct()[0]).transform("first")
    return replace(labels, cells=typed.fillna(first).fillna("").to_numpy().astype(labels.cells.dtype))


def time_unit(name: str, hints: Hints) -> str | None:
    """The unit that a flag or the column's name gives."""
    named = (unit for unit, spellings in _UNITS.items() if re.search(rf"[\W_]({spellings})\W*$", name, re.I))
    return hints.time_unit or next(named, None)


def read_spikes(columns: list[Column], reader: ValueReader, unit: str | None) -> Spikes:
    trial, source, time = columns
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
    return Spikes(trials.codes.astype(np.intp), trials.categories.tolist(), inputs, times.numbers * scale)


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


def training_patterns(
    spikes: Spikes, labels: NDArray[np.str_], unit: str | None
) -> tuple[SpikePatterns, NDArray[np.str_], list[str] | None, float]:
    """The patterns, their labels, the inputs' names unless they are indices, and the time that became 0."""
    y = labels[np.unique(spikes.trials, return_index=True)[1]]
    if (differs := y[spikes.trials] != labels).any():
        trial = spikes.trials[differs.argmax()]
        raise InputError(
            f"trial {shorten(spikes.trial_names[trial])} has the labels {shorten(str(y[trial]))} and "
            f"{shorten(str(labels[differs.argmax()]))}. Give each trial a number of its own, or pass "
            "--kind table."
        )
    if np.isnan(spikes.times).all():
        raise InputError("it holds no spike times.")
    _check_times(spikes, unit)
    names = sorted(map(_input_name, spikes.inputs.categories), key=lambda name: (len(name), name))
    are_indices = all(map(str.isdecimal, names)) and int(names[-1]) < 10 * len(names) + 1000
    inputs = None if are_indices else list(dict.fromkeys(names))
    first, last = float(np.nanmin(spikes.times)), float(np.nanmax(spikes.times))
    origin = first if first < 0 or first > last - first else 0.0  # or most of the grid would be silence
    return patterns(spikes, inputs, len(inputs) if inputs else int(names[-1]) + 1, origin), y, inputs, origin


def patterns(spikes: Spikes, inputs: list[str] | None, n_inputs: int, origin: float) -> SpikePatterns:
    """One pattern for each trial, in the order in which the trials first appear."""
    names = pd.Index(inputs or map(str, range(n_inputs)), dtype=object)
    indices = np.append(names.get_indexer(list(map(_input_name, spikes.inputs.categories))), -1)[
        spikes.inputs.codes
    ]
    kept = (indices >= 0) & (spikes.times >= origin)
    if (foreign := ~kept & ~np.isnan(spikes.times)).any():
        warn(
            f"Spikes are ignored if the model does not know their input or they come before {origin:g} ms: "
            f"{foreign.sum():,} here, the first of input {shorten(spikes.inputs[foreign.argmax()])}.",
        )
    rows = np.flatnonzero(kept)[np.argsort(spikes.trials[kept], kind="stable")]
    cuts = np.searchsorted(spikes.trials[rows], np.arange(1, len(spikes.trial_names)))
    events = zip(np.split(indices[rows], cuts), np.split(spikes.times[rows] - origin, cuts), strict=True)
    return SpikePatterns.from_events(events, n_inputs)


def _input_name(text: str) -> str:
    """One spelling for 7, 07 and 7.0."""
    return str(int(whole[1])) if (whole := re.fullmatch(r"(\d{1,18})(\.0*)?", text)) else text


def _check_times(spikes: Spikes, unit: str | None) -> None:
    spans = pd.Series(spikes.times).groupby(spikes.trials).agg(["min", "max"]).dropna().sort_values("min")
    starts, ends = spans["min"].to_numpy(), spans["max"].to_numpy()
    if (ends > starts).sum() >= 4 and (starts[1:] >= ends[:-1]).all():
        raise InputError(
            "its trials follow one another in time. Count each time from the start of its own trial."
        )
    if unit is None and (span := ends.max() - min(starts[0], 0)) <= 5:
        warn(
            f"The times are taken as ms, so a trial lasts {span:g} ms. If they are seconds, pass "
            "--time-unit s.",
        )

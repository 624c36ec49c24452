"""Whether a table has one row for each spike, and which columns hold the trial, the input and the time.

The roles are these three positions, or only the first and the last for the spikes of a single neuron.
"""

import re
from collections.abc import Callable, Container

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError, warn
from brian_caputron.fitting.notation import kind_of, some
from brian_caputron.io.hints import Hints
from brian_caputron.io.table import Table
from brian_caputron.io.values import Column, spread

_UNITS = {"s": "s|secs?|seconds?", "ms": "ms|msecs?|milliseconds?", "us": "[uµμ]s|usecs?|microseconds?"}
_NUMBERED = r"s?([\W_]*(id|no|nr|num|number|index|idx))?\.?"
_NAMES = (
    re.compile(rf"(trial|sweep|pattern|sample|epoch|episode){_NUMBERED}", re.I),
    re.compile(
        rf"(input|neuron|unit|channel|cell|cluster|afferent|synapse|electrode|index|i){_NUMBERED}", re.I
    ),
    re.compile(rf"(spike[\W_]*)?(time(stamp)?s?|t)([\W_]*(in[\W_])?({'|'.join(_UNITS.values())})\W*)?", re.I),
)
_SETTLE = "Settle it with --kind events or --kind table."


def named_roles(table: Table, without: Container[int] = ()) -> list[int]:
    """The roles that the header names; none unless it names both the trial and the time."""
    names = {n: name for n, name in enumerate(table.names) if n not in without}
    found = [[n for n, name in names.items() if pattern.fullmatch(name)] for pattern in _NAMES]
    return [positions[0] for positions in found if positions] if found[0] and found[-1] else []


def time_unit(name: str, hints: Hints) -> str | None:
    """The unit that a flag or the column's name gives."""
    named = (unit for unit, spellings in _UNITS.items() if re.search(rf"[\W_]({spellings})\W*$", name, re.I))
    return hints.time_unit or next(named, None)


def find_roles(
    table: Table, column: Callable[[int], Column], labels: NDArray[np.str_], unused: set[int], hints: Hints
) -> list[int] | None:
    """None for an ordinary table. The ``unused`` columns are the label's and the ignored ones."""
    others = [n for n in range(table.least) if n not in unused]
    named = named_roles(table, without={*unused, *range(table.least, table.width)})
    rest = [n for n in others if n not in named and table.names[n]]  # row names have no header
    roles = named or others
    if hints.kind == "events":
        inputs = [n for n in others if n not in named and (n or table.names[n])] if len(named) == 2 else []
        if len(inputs) == 1:
            return [named[0], *inputs, named[1]]
        if len(roles) in (2, 3) and not inputs:
            return roles
        raise InputError(
            "spike events need the columns trial, input, time and label, under these names or in this order; "
            "a single neuron needs no input. Leave out further ones with --ignore."
        )
    if hints.kind is not None or len(roles) not in (2, 3):
        return None
    trials, names = column(roles[0]).distinct()
    if len(names) == len(trials):
        return None
    pairs = len(set(zip(trials.tolist(), labels.tolist(), strict=True)))
    hold_spikes = _hold_spikes([column(n) for n in roles[1:]])
    if named and not rest and (len(named) == 3 or (hold_spikes and pairs == len(names))):
        return roles
    like_events = hold_spikes and 4 <= pairs <= len(trials) / 2 and (named or pairs == len(names))
    titles = f"with {some(map(table.title, roles))} as trial{', input' * (len(roles) == 3)} and time"
    if len(roles) == 3 and (named or like_events):
        raise InputError(f"it looks like spike events, {titles}. {_SETTLE}")
    if like_events:  # two columns say too little for a refusal
        warn(f"Each row is taken as a sample, though the file looks like spike events, {titles}. {_SETTLE}")
    return None


def _hold_spikes(columns: list[Column]) -> bool:
    """Whether the last column holds numbers, and the one before it, if any, indices."""
    *inputs, times = (set(filter(None, spread(column.cells))) for column in columns)
    return all(text.isdecimal() for own in inputs for text in own) and all(
        kind_of(time)[0] in ("number", "missing") for time in times
    )

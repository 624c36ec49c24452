"""Whether a table has one row for each spike, and which columns hold the trial, the input and the time.

The roles are these three positions, or only the first and the last for the spikes of a single neuron.
"""

import re
from collections.abc import Callable, Container, Iterable

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.intake.notation import kinds_among, some
from brian_caputron.intake.text_columns import spread
from brian_caputron.io.hints import Hints
from brian_caputron.io.tables.table import Table
from brian_caputron.io.tables.values import Column

_UNITS = {"s": "s|secs?|seconds?", "ms": "ms|msecs?|milliseconds?", "us": "[uµμ]s|usecs?|microseconds?"}
_IN_UNIT = rf"([\W_]*(in[\W_])?({'|'.join(_UNITS.values())})\W*)?"


def _numbered(names: str) -> re.Pattern[str]:
    return re.compile(rf"({names})s?([\W_]*(id|no|nr|num|number|index|idx))?\.?", re.I)


CELL_NAME = _numbered("neuron|unit|cell|cluster|electrode")
BLOCK_NAME = _numbered("session|block|run|day|date|recording|file|animal|mouse|rat|monkey|subject|patient")
_NAMES = TRIAL_NAME, INPUT_NAME, TIME_NAME = (
    _numbered("trial|sweep|pattern|sample|epoch|episode|rep|repeat|repetition|presentation"),
    _numbered("input|neuron|unit|channel|cell|cluster|afferent|synapse|electrode|index|i"),
    re.compile(rf"(spike[\W_]*)?(time(stamp)?s?|t|latency){_IN_UNIT}", re.I),
)


def named_roles(table: Table, without: Container[int] = ()) -> list[int]:
    """The roles that the header names; none unless it names both the trial and the time."""
    names = {n: name for n, name in enumerate(table.names[: table.least]) if n not in without}
    found = [[n for n, name in names.items() if pattern.fullmatch(name)] for pattern in _NAMES]
    return [positions[0] for positions in found if positions] if found[0] and found[-1] else []


def time_unit(name: str, hints: Hints) -> str | None:
    """The unit that a flag or the column's name gives."""
    named = (unit for unit, spellings in _UNITS.items() if re.search(rf"[\W_]({spellings})\W*$", name, re.I))
    return hints.time_unit or next(named, None)


def find_roles(table: Table, label: int, ignored: set[int], hints: Hints) -> list[int] | None:
    """From the header and the first rows. None unless they or ``--kind`` show spike events."""
    named, blocks, rest = _sorted_columns(table, {label, *ignored})
    if hints.kind == "events":
        rest = [n for n in rest if not named or n or table.names[n]]  # row names have no header
        if len(named) == 2 and len(rest) == 1:
            return [named[0], *rest, named[1]]
        if len(named) == 3 or (named and not rest) or (not named and len(rest) in (2, 3)):
            return named or rest
        raise InputError(
            "spike events need the columns trial, input, time and label, under these names or in this order; "
            "a single neuron needs no input. Leave out further ones with --ignore."
        )
    if hints.kind or not named or any(table.names[n] for n in rest):
        return None
    keys = list(zip(*(table.first_cells(n) for n in (named[0], label, *blocks)), strict=True))
    do_repeat = len(set(keys)) < len(keys) * (1 if len(named) == 3 else 0.75)
    return named if do_repeat and _are_numbers(table.first_cells(named[-1])) else None


def check_not_events(
    table: Table, column: Callable[[int], Column], labels: NDArray[np.str_], unused: set[int]
) -> None:
    """Spikes that were taken for rows would put each trial on both sides of a split."""
    named, blocks, rest = _sorted_columns(table, unused)
    roles = named or rest
    if len(roles) not in (2, 3) or (len(named) == 2 and len(rest) > 1):
        return
    trials, names = column(roles[0]).distinct()
    keys = len(set(zip(trials, labels.tolist(), *(column(n).distinct()[0] for n in blocks), strict=True)))
    *inputs, times = (list(filter(None, spread(column(n).cells))) for n in roles[1:])
    are_in_runs = np.count_nonzero(np.diff(trials)) < keys
    looks_so = (
        4 <= keys <= len(trials) / 2
        and all(text.isdecimal() for own in inputs for text in own)
        and (named or (keys == len(names) and (inputs or are_in_runs)))
    )
    if _are_numbers(times) and (looks_so or (len(named) == 3 and keys < len(trials))):
        raise InputError(
            f"it looks like spike events, with {some(map(table.title, roles))} as trial"
            f"{', input' * len(inputs)} and time. Settle it with --kind events or --kind table."
        )


def _sorted_columns(table: Table, unused: set[int]) -> tuple[list[int], list[int], list[int]]:
    """The named roles, the columns that name a block of trials, and the rest."""
    named = named_roles(table, unused)
    others = [n for n in range(table.least) if n not in unused and n not in named]
    blocks = [n for n in others if BLOCK_NAME.fullmatch(table.names[n])]
    return named, blocks, [n for n in others if n not in blocks]


def _are_numbers(texts: Iterable[str]) -> bool:
    kinds = kinds_among(set(texts))
    return 2 * (kinds["number"] + kinds["missing"]) > kinds.total()

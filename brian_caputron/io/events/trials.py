"""Which rows of a table of spike events make up one trial. Numbers often start again in each block."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.intake.notation import shorten
from brian_caputron.io.columns.roles import BLOCK_NAME
from brian_caputron.io.events.rows import EventRows
from brian_caputron.io.tables.table import Table

Codes = NDArray[np.integer]
MOST_BLOCKS = 50  # a column with more values than this, which change within a trial, measures each spike
_OTHERWISE = "if two inputs, join both columns in one name; else pass it to --ignore"


def find_trials(
    table: Table,
    rows: EventRows,
    numbers: pd.Categorical,
    inputs: Codes,
    others: dict[int, pd.Categorical],
    label: int | None,
    declared: Collection[int | None],
) -> tuple[Codes, list[str]]:
    """Each row's trial, in order of appearance, and the trials' names. ``declared`` columns are blocks."""
    trials, used = pd.factorize(numbers.codes)
    names = numbers.categories[used].tolist()
    blocks = {n for n in others if n != label and (n in declared or BLOCK_NAME.fullmatch(table.names[n]))}
    for n in sorted(others, key=lambda n: (n not in blocks, n == label)):
        column, title = others[n], table.title(n)
        mixed, is_of_inputs = _varies(column.codes, trials), not _varies(column.codes, inputs).any()
        if n in blocks and is_of_inputs and len(np.unique(column.codes[inputs >= 0])) > 1:
            raise InputError(
                f"each input has spikes under one value of {title} only, and would count as silent under the "
                "others. Save each in a file of its own or, to pool trials of one number, pass --ignore."
            )
        if not mixed.any() or (is_of_inputs and n != label):  # such as a unit's area
            continue
        codes = pd.Series(column.codes).where(column.notna()).ffill().fillna(-1).to_numpy(np.int64)
        changes_midway = ((np.diff(codes) != 0) & (np.diff(trials) == 0)).any()
        if n in blocks or (mixed.mean() >= 0.5 and not changes_midway and not is_of_inputs):
            texts = [*column.categories, ""]
            trials, pairs = pd.factorize(trials * len(texts) + codes % len(texts))
            names = [f"{texts[pair % len(texts)]} {names[pair // len(texts)]}" for pair in pairs]
        elif n == label or len(column.categories) <= MOST_BLOCKS:
            one, other = column[trials == mixed.argmax()].dropna().unique()[:2]
            remedy = "name the --label, or pass --kind table" if n == label else _OTHERWISE
            raise InputError(
                f"trial {shorten(names[mixed.argmax()])} has both {shorten(one)} and {shorten(other)} in "
                f"{title}. If these are two trials, give each a number of its own; {remedy}."
            )
    _check_no_restart(rows, trials, inputs, names)
    return trials, names


def _varies(values: Codes, within: Codes) -> NDArray[np.bool_]:
    """For each code of ``within``, whether its rows differ. Gaps do not count."""
    known = (values >= 0) & (within >= 0)
    values, within, any_one = values[known], within[known], np.zeros(int(within.max()) + 1, values.dtype)
    any_one[within] = values
    return np.bincount(within[any_one[within] != values], minlength=len(any_one)) > 0


def _check_no_restart(rows: EventRows, trials: Codes, inputs: Codes, names: list[str]) -> None:
    """In a file that goes trial by trial, an input's spikes do not come again in a later run of rows."""
    starts = np.flatnonzero(np.diff(trials, prepend=-1))
    if len(starts) == len(names) or not (np.diff(rows.times) < 0).any():
        return
    if len(starts) > len(trials) * (
        0.9 if np.mean(np.diff(trials[starts]) == 1) > 0.8 else 1 / 3
    ):  # in no order
        return
    runs, width = np.cumsum(np.diff(trials, prepend=0) != 0), int(inputs.max()) + 2
    if len(pd.unique(runs * width + inputs)) > 1.1 * len(pd.unique(trials * width + inputs)):
        row = starts[pd.Series(trials[starts]).duplicated().argmax()]
        raise InputError(
            f"trial {shorten(names[trials[row]])} begins again in line {rows.lines[row]}. If the numbers "
            "restart, add a column named block that tells them apart. If not, sort the rows by trial."
        )

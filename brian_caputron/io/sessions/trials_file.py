"""A table of trials in a text file or a workbook, read by the rules for all tables."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from brian_caputron.core.units import MILLISECONDS
from brian_caputron.errors import InputError
from brian_caputron.intake.notation import fold
from brian_caputron.io.columns.roles import time_unit
from brian_caputron.io.hints import Hints
from brian_caputron.io.sessions.session import DURATION, START, STOP
from brian_caputron.io.tables.header import Expected
from brian_caputron.io.tables.opening import open_table
from brian_caputron.io.tables.values import Column, ValueReader

_TRIAL_NAME = re.compile(r"id|trial([\W_]*(id|no|nr|number))?\.?", re.I)


def read_trials(path: Path, hints: Hints) -> pd.DataFrame:
    """Times become seconds. Other cells stay as they were typed."""
    form = hints.of_format()
    flagged = [name for name in (hints.label, hints.align, hints.groups) if name]
    with open_table(path, form, Expected(frozenset(map(fold, flagged)))) as table:
        if table.header_line is None:
            raise InputError("it needs a header that names its columns, such as start_time,stop_time,label.")
        blocks, reader, columns = table.all_blocks(), ValueReader(table, form), {}
        names = dict(enumerate(table.names)) | {table.find(name): name for name in flagged}
        for n, name in names.items():
            if n is None or not name:
                continue
            cells = Column.of(table, blocks, n)
            if name == hints.align or (
                name not in flagged and any(own.fullmatch(name) for own in (START, STOP, DURATION))
            ):
                times = reader.strict_values(cells, "number")
                if (unit := times.unit or time_unit(name, Hints()) or "s") not in MILLISECONDS:
                    raise cells.error(0, "is not a time in s, ms or us.")
                columns[name] = times.numbers / (1000 / MILLISECONDS[unit])
            else:
                columns[name] = np.array(reader.categories(cells).add_categories("").fillna(""), dtype=object)
    trials = pd.DataFrame(columns)
    own = (trials[name] for name in trials if _TRIAL_NAME.fullmatch(name) and trials[name].is_unique)
    return trials.set_axis(list(map(str, next(own, range(1, len(trials) + 1)))))

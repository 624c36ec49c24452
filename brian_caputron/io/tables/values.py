"""A file's columns of text, whose errors name the line and the flag that helps; and the X that they make."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.intake.frames import FROM_FILE
from brian_caputron.intake.notation import Notation
from brian_caputron.intake.text_columns import CELLS_JUDGED, TextColumn, TextReader
from brian_caputron.io.hints import Hints
from brian_caputron.io.layout import Field
from brian_caputron.io.tables.table import Block, Table


@dataclass(frozen=True)
class Column(TextColumn):
    PLACE: ClassVar = "line"
    REMEDIES: ClassVar = {
        "decimal": "Say --decimal point or --decimal comma.",
        "dates": "Say --dates dmy or --dates mdy.",
        "odd": "Correct it, or name it with --missing if it marks a gap.",
        "several": "Name the right --separator.",
        "kind": "Or give the column to --categorical or --ignore.",
    }

    @classmethod
    def of(cls, table: Table, blocks: list[Block], position: int) -> Self:
        cells = np.concatenate([np.strings.strip(block.cells[:, position]) for block in blocks])
        return cls(table.title(position), np.concatenate([block.lines for block in blocks]), cells)


class ValueReader(TextReader):
    def __init__(self, table: Table, hints: Hints, usual: Notation | None = None) -> None:
        given = Notation(table.source.separator, hints.decimal, hints.dates, hints.missing)
        cells = (cell for _, cells in table.first_rows[:CELLS_JUDGED] for cell in cells[:CELLS_JUDGED])
        super().__init__(given, usual or Notation(), cells)


def as_frame(fields: list[Field], values: list[Any]) -> pd.DataFrame:
    """The model learns the names of the columns if they all have one."""
    frame = pd.DataFrame(dict(enumerate(values)))
    frame.attrs[FROM_FILE] = True
    return frame.set_axis([own.name for own in fields], axis=1) if all(own.name for own in fields) else frame


def as_series(values: list[Any]) -> NDArray[np.float64]:
    """Each row as a series of one channel."""
    if any(isinstance(own, pd.Categorical) for own in values):
        raise InputError("a series holds numbers only. Leave out the columns of text with --ignore.")
    return np.column_stack(values)[:, None, :]

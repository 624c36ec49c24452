"""A text file or a workbook, opened as a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brian_caputron.errors import InputError
from brian_caputron.io.hints import Hints
from brian_caputron.io.limits import reading
from brian_caputron.io.tables.delimited import OnlyColumn, open_delimited
from brian_caputron.io.tables.header import Expected
from brian_caputron.io.tables.sheets import open_sheet
from brian_caputron.io.tables.table import Table

WORKBOOKS = (".xlsx", ".xlsm")


@contextmanager
def open_table(
    path: Path, hints: Hints, expected: Expected, only: OnlyColumn | None = None
) -> Iterator[Table]:
    """An error that is raised while it is open gets the file's name."""
    is_workbook = path.suffix.lower() in WORKBOOKS
    with reading(path), open_sheet(path, hints) if is_workbook else open_delimited(path, hints, only) as rows:
        if flag := hints.session_flag():
            raise InputError(f"{flag} is for an NWB file or a Phy folder, and this is a table.")
        yield Table(rows, hints, expected)

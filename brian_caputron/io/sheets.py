"""The rows of an ``.xlsx`` workbook's sheet, with each cell as the text that it shows."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from brian_caputron.errors import InputError
from brian_caputron.io.hints import Hints
from brian_caputron.io.limits import MAX_FILE_BYTES, check_limit
from brian_caputron.io.rows import Row, Rows

SHEET_SAMPLE = 200


@contextmanager
def open_sheet(path: Path, hints: Hints) -> Iterator[Rows]:
    import openpyxl

    with _workbook_errors(), zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    check_limit(unpacked, MAX_FILE_BYTES, "bytes when unpacked")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # they concern styles and extensions
        with _workbook_errors():
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            sheet = _choose_sheet(book.worksheets, hints.sheet)
            yield Rows(_sheet_rows(sheet, hints.skip), None, f"sheet {sheet.title!r}")


@contextmanager
def _workbook_errors() -> Iterator[None]:
    try:
        yield
    except (PermissionError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"this is not an intact .xlsx workbook, or it has a password ({error}).") from None


def _choose_sheet(sheets: list[Any], wanted: str | None) -> Any:
    """The sheet of that name or number, or else the only one that holds more than notes."""
    titles = [sheet.title for sheet in sheets]
    if wanted is not None:
        numbered = {str(number): sheet for number, sheet in enumerate(sheets, start=1)}
        known = numbered | {sheet.title.casefold(): sheet for sheet in sheets}
        if wanted.casefold() not in known:
            raise InputError(f"--sheet {wanted!r} is none of its sheets, {titles}.")
        return known[wanted.casefold()]
    sizes = [sum(len(cells) for _, cells in islice(_sheet_rows(sheet, 0), SHEET_SAMPLE)) for sheet in sheets]
    tables = [sheet for sheet, size in zip(sheets, sizes, strict=True) if 4 * size > max(sizes)]
    if not tables:
        raise InputError("it is empty.")
    if len(tables) > 1:
        raise InputError(
            f"the sheets {[sheet.title for sheet in tables]} all hold tables. Pick one with --sheet."
        )
    return tables[0]


def _sheet_rows(sheet: Any, skip: int) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a wrong size
    with _workbook_errors():
        for number, row in enumerate(sheet.iter_rows(min_row=skip + 1), start=skip + 1):
            cells = [_as_shown(cell) for cell in row]
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield number, cells


def _as_shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(value, int) and set(cell.number_format) == {"0"}:  # the format 00 shows 1 as 01
        return str(value).zfill(len(cell.number_format))
    return str(value)

"""The rows of an ``.xlsx`` workbook's sheet, with each cell as the text that it shows."""

import re
import warnings
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import IO, Any

from brian_caputron.errors import InputError
from brian_caputron.intake.notation import kind_of
from brian_caputron.io.hints import Hints
from brian_caputron.io.limits import MAX_FILE_BYTES, check_limit
from brian_caputron.io.tables.rows import Row, Rows

SHEET_SAMPLE = 200
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")
_UNSAVED = re.compile(rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
MOST_TOTALS = 3
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # in a number format: shown, with no effect on the value


@contextmanager
def open_sheet(path: Path, hints: Hints) -> Iterator[Rows]:
    from openpyxl.reader.excel import ExcelReader

    with _workbook_errors(), zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    check_limit(unpacked, MAX_FILE_BYTES, "bytes when unpacked")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # they concern styles and extensions
        with _workbook_errors():
            reader = ExcelReader(path, read_only=True, data_only=True)
        with closing(reader.archive):
            with _workbook_errors():
                reader.read()
            sheet = _choose_sheet(reader.wb.worksheets, hints.sheet)
            with _workbook_errors():
                parts = {own.name: link.target for own, link in reader.parser.find_sheets()}
                with reader.archive.open(parts[sheet.title]) as part:
                    merged, unsaved = _scan(part)
            if unsaved:
                raise InputError(
                    f"column {unsaved}'s formulas have no saved values. Open and save the workbook."
                )
            empty, percent = list[int](), dict[int, bool]()
            rows = _sheet_rows(sheet, hints.skip, empty, percent)
            yield Rows(rows, None, f"sheet {sheet.title!r}", empty=empty, percent=percent, merged=merged)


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
    samples = {
        sheet: [cells for _, cells in islice(_sheet_rows(sheet, 0, [], {}), SHEET_SAMPLE)] for sheet in sheets
    }
    sizes = {sheet: sum(map(len, rows)) for sheet, rows in samples.items() if rows}
    sizes = {sheet: size for sheet, size in sizes.items() if sheet.sheet_state == "visible"} or sizes
    if not sizes:
        raise InputError("it is empty.")
    largest = max(sizes, key=sizes.__getitem__)
    tables = [
        sheet.title
        for sheet, size in sizes.items()
        if 4 * size > sizes[largest]
        or any(_is_of_a_table(cells, samples[largest]) for cells in samples[sheet])
    ]
    if len(tables) > 1:
        raise InputError(f"the sheets {tables} all hold tables. Pick one with --sheet.")
    return largest


def _is_of_a_table(cells: list[str], largest: list[list[str]]) -> bool:
    """A row of numbers, or the header of the largest sheet."""
    return sum(kind_of(cell)[0] == "number" for cell in cells) > 1 or (len(cells) > 1 and cells in largest)


def _scan(part: IO[bytes]) -> tuple[dict[int, list[tuple[int, int]]], str | None]:
    """Merged cells, and a column of formulas never computed. openpyxl's stream of values shows neither."""
    from openpyxl.utils import column_index_from_string

    found, unsaved, text = set(), set(), b""
    while block := part.read(2**20):
        text = text[-100:] + block
        found.update(_MERGED.findall(text))
        unsaved.update(_UNSAVED.findall(text))
    merged = defaultdict(list)
    for letters, first, last in found:
        if first != last:
            merged[int(first)].append((column_index_from_string(letters.decode()) - 1, int(last)))
    counts = Counter(letters.decode() for letters, _ in unsaved)
    return dict(merged), next((own for own in sorted(counts) if counts[own] > MOST_TOTALS), None)


def _sheet_rows(sheet: Any, skip: int, empty: list[int], percent: dict[int, bool]) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a wrong size
    above = skip
    with _workbook_errors():
        for number, row in enumerate(sheet.iter_rows(min_row=skip + 1), start=skip + 1):
            cells = [_as_shown(cell) for cell in row]
            for n, cell in enumerate(row):
                if type(cell.value) in (int, float) and percent.get(n, True):
                    percent[n] = "%" in _LITERAL.sub("", cell.number_format)
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:  # the empty rows below the last of these are only formatted
                empty += range(above + 1, number)
                above = number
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

"""The rows of a text file whose cells stand between commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from statistics import median, mode
from typing import Any, NamedTuple

import clevercsv

from brian_caputron.errors import InputError
from brian_caputron.intake.notation import fold, kind_of
from brian_caputron.io.hints import Hints
from brian_caputron.io.layout import Field
from brian_caputron.io.limits import MAX_LINE_BYTES
from brian_caputron.io.tables.rows import Row, Rows
from brian_caputron.io.text import count_lines, lines_of, open_text

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
WIDE_GAP = "  "  # stands for two spaces or more, where single ones belong to the cells
NO_SEPARATOR = "\x1a"  # lines_of takes it out of every line
DIALECT_SAMPLE = 20_000
LONG_LINE = 2000
LONGEST_JOIN = 2**17  # a longer cell of several lines comes from an open quotation mark
# A cell such as "5.1 3.5" shows that tabs and spaces are mixed, as in tables aligned by eye.
_SPACED_NUMBERS = re.compile(r"(^|\t) *-?\d+(\.\d+ +| {2,})-?\d[\d.]*\s", re.MULTILINE)
# One space between two numbers, or beside a fraction, is no part of a cell.
_PARTING_SPACE = re.compile(r"(?<!\S)(-?\d+ -?\d+(?!\S)|-?\d+[.,]\d+ \S)|\S -?\d+[.,]\d+(?!\S)")
_WIDE_GAPS = re.compile(r"[ \t]{2,}|\t")


class OnlyColumn(NamedTuple):
    """The one field that a model uses, its folded categories, and the separator of its training file.

    A file of one column has no separator, though its cells may hold spaces and commas.
    """

    field: Field
    categories: frozenset[str]
    separator: str | None

    def fills(self, lines: list[str]) -> bool:
        """Whether the column's name has a line to itself, or else most lines are one of its values."""
        name, cells = fold(self.field.name), [fold(line.strip().strip('"')) for line in lines]
        naming = [cell for cell in cells if name and name in cell]
        return naming[-1:] == [name] or 2 * sum(map(self._is_value, cells)) > len(cells)

    def _is_value(self, cell: str) -> bool:
        if self.field.kind == "category":
            return cell in self.categories
        could_be_two = self.separator != ";" and "," in cell and self.field.kind != "date"  # 30,2
        return not could_be_two and kind_of(cell) == (self.field.kind, fold(self.field.unit))


@contextmanager
def open_delimited(path: Path, hints: Hints, only: OnlyColumn | None = None) -> Iterator[Rows]:
    """``only`` describes the column of a model that needs just one, and so may get a file of just one."""
    with open_text(path, hints.encoding) as file, _long_cells():
        count = count_lines(path)
        separator, quote = _dialect(islice(lines_of(file), hints.skip, None), hints, only)
        empty, blank = list[int](), list[int]()
        rows = _split(islice(lines_of(file), hints.skip, None), separator, quote, hints.skip, empty, blank)
        apart = "two spaces or more" if separator == WIDE_GAP else SEPARATORS.get(separator, repr(separator))
        form = "one column" if separator == NO_SEPARATOR else f"separated by {apart}"
        yield Rows(rows, separator[0], f"{file.encoding} text, {form}", count, empty, blank)


@contextmanager
def _long_cells() -> Iterator[None]:
    usual = csv.field_size_limit(MAX_LINE_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _dialect(lines: Iterator[str], hints: Hints, only: OnlyColumn | None) -> tuple[str, str]:
    """The separator and the quotation mark."""
    if hints.separator:
        return hints.separator, '"'
    sample, lines = "", filter(str.strip, lines)
    first = list(islice(lines, 10))
    longest = LONG_LINE + 10 * median(map(len, first or [""]))  # or one essay would outvote the other rows
    for line in chain(first, lines):
        sample += line[:DIALECT_SAMPLE] if len(line) <= longest else ""
        if len(sample) >= DIALECT_SAMPLE:
            break
    if not sample:
        raise InputError("it is empty.")
    if only is not None and only.fills(sample.splitlines()):
        return NO_SEPARATOR, '"'
    dialect = clevercsv.Detector().detect(sample, delimiters=list(SEPARATORS))
    if dialect is None:
        raise InputError("it is not clear what separates its columns. Name that with --separator.")
    separator, quote = dialect.delimiter or ",", dialect.quotechar or '"'
    if separator == "\t" and _SPACED_NUMBERS.search(sample):
        separator, quote = " ", '"'
    return WIDE_GAP if separator == " " and _has_spaces_in_cells(sample, quote) else separator, quote


def _has_spaces_in_cells(sample: str, quote: str) -> bool:
    """Whether more lines agree on their number of cells if only wide gaps part them.

    Where as many agree, single spaces that stand in different columns from line to line settle it.
    """
    wide, narrow = (_agreeing_rows(sample, separator, quote) for separator in (WIDE_GAP, " "))
    if _PARTING_SPACE.search(sample) or not wide or len(wide) < len(narrow):
        return False
    spacings = {tuple(cell.count(" ") for cell in cells) for cells in wide}
    return len(wide) > len(narrow) or (len(spacings) > 1 and len(wide[0]) < len(narrow[0]))


def _agreeing_rows(sample: str, separator: str, quote: str) -> list[list[str]]:
    """The rows that have the commonest number of cells, of two or more."""
    rows = [cells for line in sample.splitlines() for cells in _reader([line], separator, quote) if cells[1:]]
    width = mode(map(len, rows)) if rows else 0
    return [cells for cells in rows if len(cells) == width]


def _reader(lines: Iterable[str], separator: str, quote: str) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    elif separator == WIDE_GAP:
        lines, separator = (_WIDE_GAPS.sub("\t", line.strip()) for line in lines), "\t"
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)


def _split(
    lines: Iterator[str], separator: str, quote: str, skipped: int, empty: list[int], blank: list[int]
) -> Iterator[Row]:
    reader, first = _reader(lines, separator, quote), skipped + 1
    try:
        for cells in reader:
            last = skipped + reader.line_num
            if last > first and (separator.strip(" ") == "" or _swallows_rows(cells, separator)):
                raise csv.Error(f"{quote} joins the lines up to {last} into one row")
            if any(map(str.strip, cells)):
                yield first, cells
            else:
                (empty if cells[1:] or (cells and separator == NO_SEPARATOR) else blank).append(first)
            first = last + 1
    except csv.Error as error:
        raise InputError(f"line {first}: {error}. Is a quotation mark left open?") from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether two of the joined lines each look like a row. A note's commas are followed by a space."""
    least = len(cells) - ("\n" in cells[-1] and len(cells) > 2)  # a last cell of remarks may be left off

    def is_row(line: str) -> bool:
        parts = line.split(separator)
        has_number = any(kind_of(part)[0] == "number" for part in parts)
        return len(parts) >= least and (has_number or len(parts) - line.count(f"{separator} ") >= len(cells))

    return max(map(len, cells)) > LONGEST_JOIN or sum(map(is_row, separator.join(cells).splitlines())) > 1

"""A file's rows as a table of text: its names, its cells in blocks, and the lines that are no part of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, islice

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.intake.notation import fold, kind_of, shorten, some, tidy
from brian_caputron.io.hints import Hints
from brian_caputron.io.limits import check_shape
from brian_caputron.io.tables.header import Expected, Head, filled, trimmed
from brian_caputron.io.tables.ragged import mender, unmerged
from brian_caputron.io.tables.rows import Row, Rows

HEAD_ROWS = 1000
BLOCK_CELLS = 200_000
FOOTER_ROWS = 30
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum(me)?|gesamt|mean|average|median)( \w+)?\W*", re.I)
# A spread counts only below a mean: alone, SD may be a state or a person.
_SPREAD = re.compile(r"(st?d|stdev|sem?)( \w+)?\W*", re.I)
_REMARK = re.compile(r"\w+(: | ?=).*|(\S+ ){3}.*")
_COMMENTED_OUT = re.compile(r"# ?-?\d|# ")


@dataclass(frozen=True)
class Block:
    """Consecutive rows: their line numbers, and their cells in an array of shape (rows, width)."""

    lines: NDArray[np.int64]
    cells: NDArray[np.str_]


class Table:
    """``names`` has ``""`` for a column without a name. ``blocks`` can be gone through once."""

    def __init__(self, rows: Rows, hints: Hints, expected: Expected) -> None:
        self.source = rows
        self._skipped: dict[str, list[int]] = defaultdict(list)
        first, self._rest = _first_rows(rows.filled), rows.filled
        if not first:
            raise InputError("it is empty.")
        check_shape(0, max(len(cells) for _, cells in first))
        if mend := mender(first, rows.separator):
            first = [(line, mend(cells)) for line, cells in first]
            self._rest = ((line, mend(cells)) for line, cells in rows.filled)
        self._head = Head(first, expected)
        self.width, self.least = self._head.width, self._head.least
        header, place, start = self._head.locate(hints.header)
        self.header_line = first[place][0] if header else None
        self._header = first[place][1] if header else None
        self.names = _distinct([tidy(name) for name in header or [""] * self.width])
        self.first_rows = first[start:]
        if not self.first_rows:
            raise InputError("it has no rows of data below the header.")
        if rows.merged:  # in the header, a merged cell is one name
            self._rest = unmerged(chain(self.first_rows, self._rest), rows.merged)
            self.first_rows = list(islice(self._rest, len(self.first_rows)))
        self.lines_above = first[start - 1][0] if start else hints.skip
        if start and not header:
            self._refuse_misfit_header(first[start - 1])
        for n, (line, _) in enumerate(first[:start]):
            if n != place:
                self._skipped["below the header" if n > place >= 0 else "above the table"].append(line)

    def blocks(self) -> Iterator[Block]:
        size, pending = max(1, BLOCK_CELLS // self.width), []
        for row in chain(self.first_rows, self._rest):
            if row[1] == self._header:
                self._skipped["that repeat the header"].append(row[0])
            elif row[1][0].startswith("#") and self._is_comment(row[1]):
                self._skipped["of comment"].append(row[0])
            else:
                pending.append(row)
            if len(pending) == size + FOOTER_ROWS:
                yield self._block(pending[:size])
                del pending[:size]
        while len(pending) > 1 and self._is_footer(pending):
            self._skipped["below the table"].insert(0, pending.pop()[0])
        if pending:
            yield self._block(pending)

    def all_blocks(self) -> list[Block]:
        """The whole table, unless it is past a limit."""
        check_shape(self.source.lines, self.width)
        blocks, rows = [], 0
        for block in self.blocks():
            check_shape(rows := rows + len(block.lines), self.width)
            blocks.append(block)
        return blocks

    def describe(self) -> str:
        header = f"header in line {self.header_line}" if self.header_line else "no header"
        return f"{self.source.description}, {header}"

    def skipped(self) -> list[str]:
        return [f"Passed over lines {where}: {some(lines)}" for where, lines in self._skipped.items()]

    def first_cells(self, position: int) -> list[str]:
        return ["".join(cells[position : position + 1]).strip() for _, cells in self.first_rows]

    def title(self, position: int) -> str:
        """A column, as messages call it."""
        return f"column {shorten(self.names[position]) if self.names[position] else position + 1}"

    def find(self, name: str) -> int | None:
        """The column of that name; failing that, of that name in another letter case."""
        if name and name in self.names:
            return self.names.index(name)
        alike = [n for n, own in enumerate(self.names) if own and fold(own) == fold(name)]
        return alike[0] if len(alike) == 1 else None

    def position(self, column: str, flag: str) -> int:
        """The column that a flag gives by its name, or by its number counted from 1."""
        named = self.find(column)
        if named is not None:
            return named
        if column.isdecimal() and 1 <= int(column) <= self.width:
            return int(column) - 1
        names = some(map(shorten, filter(None, self.names)), 30)
        choices = f"one of {names}, or a number" if names else "a number, since there is no header,"
        raise InputError(f"{flag} {column!r} is no column. Give {choices} from 1 to {self.least}.")

    def positions(self, columns: Iterable[str | None], flag: str) -> set[int]:
        return {self.position(column, flag) for column in columns if column}

    def _block(self, rows: list[Row]) -> Block:
        cells = [cells if len(cells) == self.width else self._fitted(line, cells) for line, cells in rows]
        return Block(np.array([line for line, _ in rows]), np.array(cells, dtype=np.dtypes.StringDType()))

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        separator = self.source.separator
        if separator == "\t" and len(cells) > self.width and len(filled(cells)) == self.least:
            cells = filled(cells)
        if trimmed(cells) > self.width or len(cells) < self.least:
            raise InputError(
                f"line {line} has {len(cells)} cells, but most rows have {self.width}. Give each row the "
                "same cells, quote text that holds the separator, name another one with --separator, or pass "
                "over lines above the table with --skip."
            )
        return (cells + [""] * self.width)[: self.width]

    def _refuse_misfit_header(self, above: Row) -> None:
        line, cells = above
        like_names = len(filled(cells)) > 1 or fold(cells[0]) in self._head.expected.names
        if (
            like_names
            and self.source.separator != " "
            and len(cells) != self.width
            and line + 1 == self.first_rows[0][0]
        ):
            raise InputError(
                f"line {line} looks like a header of {len(cells)} names, but most rows have {self.width} "
                "cells. Give each row the same cells, or name the --separator. If that line is a title, "
                f"pass over it with --skip {line}."
            )

    def _is_comment(self, cells: list[str]) -> bool:
        """With the cells of a row, it is a comment only where # stands among numbers."""
        return len(cells) != self.width or bool(0 in self._head.numeric and _COMMENTED_OUT.match(cells[0]))

    def _is_footer(self, rows: list[Row]) -> bool:
        """Whether the last row is a total or a remark."""
        cells = rows[-1][1]
        n, text = next((n, cell.strip()) for n, cell in enumerate(cells) if cell.strip())
        others = (own for _, own in chain(rows[:-1], self.first_rows) if own is not cells)
        if text in self._head.expected.values or any(own[n : n + 1] == cells[n : n + 1] for own in others):
            return False
        if _is_summary(rows) or (len(filled(cells)) == 1 < self.least - 1 and _REMARK.fullmatch(text)):
            return True
        misfit = self.source.separator is not None and not self.least <= len(cells) <= self.width
        few_numbers = 2 * self._head.tally(cells)[1] < max(len(self._head.numeric), 1)
        has_gaps = n in self._head.numeric and len(filled(cells)) < self.least
        return kind_of(text)[0] == "text" and few_numbers and (misfit or has_gaps)


def _first_rows(rows: Iterator[Row]) -> list[Row]:
    first, cells = [], 0
    for row in rows:
        first.append(row)
        cells += len(row[1])
        if len(first) == HEAD_ROWS or (cells > BLOCK_CELLS and len(first) >= 10):
            break
    return first


def _is_summary(rows: list[Row]) -> bool:
    """Whether the last row is a total, a mean, or a spread that follows one."""
    titles = (filled(cells)[0] for _, cells in reversed(rows))
    return bool(_SUMMARY.fullmatch(next(dropwhile(_SPREAD.fullmatch, titles), "")))


def _distinct(names: list[str]) -> list[str]:
    """A name that comes again gets a number, as in pandas: a, a.1, a.2."""
    taken, repeats, result = set(names), Counter[str](), []
    for name in names:
        own = name
        while name and repeats[name] and own in taken:
            own = f"{name}.{repeats[name]}"
            repeats[name] += own in taken
        repeats[name] += 1
        taken.add(own)
        result.append(own)
    return result

"""From a column of text to its numbers, dates, times or categories."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.fitting import notation
from brian_caputron.fitting.notation import marks_shown, parse_number, shorten, tidy
from brian_caputron.io.hints import Hints
from brian_caputron.io.table import Block, Table

CELLS_JUDGED = 200


@dataclass(frozen=True)
class Column:
    title: str
    lines: NDArray[np.int64]
    cells: NDArray[np.str_]

    @classmethod
    def of(cls, table: Table, blocks: list[Block], position: int) -> "Column":
        cells = np.concatenate([np.strings.strip(block.cells[:, position]) for block in blocks])
        return cls(table.title(position), np.concatenate([block.lines for block in blocks]), cells)

    def __getitem__(self, rows: NDArray[Any]) -> "Column":
        return (
            self
            if rows.dtype == bool and rows.all()
            else Column(self.title, self.lines[rows], self.cells[rows])
        )

    def distinct(self) -> tuple[NDArray[np.intp], list[str]]:
        """A code for each cell, and the text of each code."""
        codes, texts = pd.factorize(self.cells.astype(object))
        return codes, texts.tolist()

    def error(self, row: Any, problem: str) -> InputError:
        return InputError(f"line {self.lines[row]}, {self.title}: {shorten(str(self.cells[row]))} {problem}")


class Values(NamedTuple):
    """``numbers`` are NaN where a cell is missing, and where it is ``odd``: not of the column's kind."""

    numbers: NDArray[np.float64]
    odd: NDArray[np.bool_]
    unit: str = ""


class ValueReader:
    """Reads the columns of one table, and remembers which decimal mark and order of dates they showed.

    ``usual`` holds those of a model's training file, for a new file that is too short to show its own.
    """

    def __init__(self, table: Table, hints: Hints, usual: Hints | None = None) -> None:
        self._table, self._hints, self._usual = table, hints, usual or Hints()
        self.markers = hints.missing or self._usual.missing
        self.shown = Hints(missing=self.markers)

    def categories(self, column: Column) -> pd.Categorical:
        codes, texts = column.distinct()
        missing = {"", *self.markers} if self.markers else notation.MISSING_TEXT
        merged, names = pd.factorize(
            np.array([None if t in missing else tidy(t) for t in texts], dtype=object)
        )
        return pd.Categorical.from_codes(merged[codes], pd.Index(names, dtype=object))

    def present(self, column: Column) -> NDArray[np.bool_]:
        """Where a column of numbers, dates or times is not missing."""
        cells = column.cells
        unlike_numbers = np.flatnonzero(np.strings.rstrip(cells, "0123456789") == cells)
        present = np.ones(len(cells), dtype=bool)
        texts = cells[unlike_numbers].tolist()
        present[unlike_numbers] = [text.casefold() not in notation.MISSING_NUMBER for text in texts]
        for marker in self.markers:
            present &= cells != marker
        return present

    def values(self, column: Column, kind: str, unit: str | None = None) -> Values:
        """A column of this ``kind``. Dates and times become seconds. ``unit`` None takes the commonest."""
        present = self.present(column)
        numbers = np.full(len(present), np.nan)
        if kind == "number" and present.any():
            numbers[present], unit = self._numbers(column[present], unit)
        elif present.any():
            codes, texts = column[present].distinct()
            seconds = self._dates(column, texts) if kind == "date" else list(map(notation.parse_time, texts))
            numbers[present] = np.asarray(seconds)[codes]
        odd = present & ~np.isfinite(numbers)
        for marker in filter(None, (parse_number(marker, ".") for marker in self.markers)):
            numbers[numbers == marker[0]] = np.nan  # −999 also marks −999.0
        return Values(numbers, odd, unit or "")

    def strict_values(self, column: Column, kind: str, unit: str | None = None) -> Values:
        values = self.values(column, kind, unit)
        if values.odd.any():
            raise odd_cell(column, kind, values)
        return values

    def _numbers(self, column: Column, unit: str | None) -> tuple[NDArray[np.float64], str | None]:
        cells, mark = column.cells, self._decimal_mark(column)
        # Python would take 1_2 for 12. And a bare 0.12 may or may not be 12%.
        if unit != "%" and not _holds(cells, "_").any() and not (mark == "," and _holds(cells, ".").any()):
            try:
                return (np.strings.replace(cells, ",", ".") if mark == "," else cells).astype(
                    np.float64
                ), unit
            except ValueError:
                pass  # some cell has a unit, grouped digits or a word
        codes, texts = column.distinct()
        parsed = [parse_number(text, mark) or (np.nan, None) for text in texts]
        if unit is None:
            unit = max(
                units := Counter(own for _, own in parsed if own is not None),
                key=units.__getitem__,
                default="",
            )
        allowed = {unit} if unit == "%" else {unit, ""}
        return np.array([value if own in allowed else np.nan for value, own in parsed])[codes], unit

    def _decimal_mark(self, column: Column) -> str:
        commas, points = _holds(column.cells, ","), _holds(column.cells, ".")
        marked, separator = np.flatnonzero(commas | points), self._table.source.separator
        if not len(marked):
            return "."
        if separator == "," and not commas.any() and self._hints.decimal != ",":
            mark = "."
        elif own := marks_shown(spread(column.cells[marked])):
            mark = own.most_common(1)[0][0]
        elif self._hints.decimal:
            mark = self._hints.decimal
        elif len(self._marks_of_file) == 1:
            (mark,) = self._marks_of_file
        elif self._usual.decimal and self._usual.separator == separator:
            mark = self._usual.decimal
        elif separator == ";" and commas.all():
            mark = ","
        elif not commas.any() and (separator != ";" or points.all()):
            mark = "."
        elif parse_number(str(column.cells[marked[0]]), "."):
            raise column.error(
                marked[0],
                "has either a decimal mark or a thousands mark. Say --decimal point or --decimal comma.",
            )
        else:
            return "."
        self.shown = replace(self.shown, decimal="," if self.shown.decimal == "," else mark)
        return mark

    @cached_property
    def _marks_of_file(self) -> set[str]:
        rows = self._table.first_rows[:CELLS_JUDGED]
        return set(marks_shown(cell for _, cells in rows for cell in cells[:CELLS_JUDGED]))

    def _dates(self, column: Column, texts: list[str]) -> NDArray[np.float64]:
        year_last = [notation.YEAR_LAST.fullmatch(text) for text in texts]
        order = self._date_order(column, [parts for parts in year_last if parts])
        month, day = ("second", "first") if order == "dmy" else ("first", "second")
        spelled = []
        for text, parts in zip(texts, year_last, strict=True):
            if parts:
                year = int(parts["year"])
                year += 0 if year > 99 else 1900 if year >= 69 else 2000  # as POSIX reads two digits
                text = f"{year}-{parts[month]:0>2}-{parts[day]:0>2}{parts['clock'] or ''}"
                text = text if int(parts[month]) <= 12 else ""
            elif notation.PERIOD.fullmatch(text):
                text = str(pd.Period(text).start_time.date())
            spelled.append(text if notation.kind_of(text)[0] == "date" else "")
        moments = pd.to_datetime(spelled, format="mixed", errors="coerce", utc=True)
        return (moments - pd.Timestamp(0, tz="UTC").as_unit("s")).total_seconds().to_numpy()

    def _date_order(self, column: Column, dates: list[Any]) -> str | None:
        day_first = any(int(parts["first"]) > 12 or parts["by"] == "." for parts in dates)
        month_first = any(int(parts["second"]) > 12 for parts in dates)
        own = "dmy" if day_first else "mdy" if month_first else None
        order = self._hints.dates or own or self.shown.dates or self._usual.dates
        unclear = [parts[0] for parts in dates if int(parts["first"]) != int(parts["second"])]
        if order is None and unclear:
            raise column.error(
                np.argmax(column.cells == unclear[0]),
                "may have the day or the month first. Say --dates dmy or --dates mdy.",
            )
        self.shown = replace(self.shown, dates=order if dates else self.shown.dates)
        return order


def odd_cell(column: Column, kind: str, values: Values, remedy: str = "") -> InputError:
    row = values.odd.argmax()
    wanted = f"a {kind}" if kind != "number" else "a plain, finite number"
    wanted = f"a number in {values.unit}" if values.unit else wanted
    return column.error(
        row, f"is not {wanted}. Correct it, or name it with --missing if it marks a gap{remedy}."
    )


def spread(cells: Any) -> list[str]:
    """A few of the cells, from all parts of a column."""
    return list(cells[:: len(cells) // CELLS_JUDGED + 1])


def _holds(cells: NDArray[np.str_], character: str) -> NDArray[np.bool_]:
    return np.strings.find(cells, character) >= 0

"""From a column of text, in a file or a DataFrame, to its numbers, dates, durations or categories."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.intake import notation
from brian_caputron.intake.notation import Notation, marks_shown, parse_number, shorten, tidy

CELLS_JUDGED = 200


@dataclass(frozen=True)
class TextColumn:
    """Stripped cells, with the ``lines`` by which messages call them."""

    title: str
    lines: NDArray[np.int64]
    cells: NDArray[np.str_]

    PLACE: ClassVar = "Row"
    REMEDIES: ClassVar = {
        "decimal": "Convert the column, or give pandas.read_csv its decimal or thousands.",
        "dates": "Convert the column with pandas.to_datetime and its format.",
        "odd": "Correct it, or replace it with NaN if it marks a gap.",
        "several": "Split the column.",
        "kind": "Or make the column categories with astype('category'), or drop it.",
    }

    def __getitem__(self, rows: NDArray[np.bool_]) -> Self:
        return self if rows.all() else replace(self, lines=self.lines[rows], cells=self.cells[rows])

    def distinct(self) -> tuple[NDArray[np.intp], list[str]]:
        """A code for each cell, and the text of each code."""
        codes, texts = pd.factorize(self.cells.astype(object))
        return codes, texts.tolist()

    def error(self, row: int | np.integer, problem: str, *remedies: str) -> InputError:
        said = " ".join([shorten(str(self.cells[row])), problem, *map(self.REMEDIES.__getitem__, remedies)])
        return InputError(f"{self.PLACE} {self.lines[row]}, {self.title}: {said}")


class Values(NamedTuple):
    """``numbers`` are NaN where a cell is missing, and where it is ``odd``: not of the column's kind."""

    numbers: NDArray[np.float64]
    odd: NDArray[np.bool_]
    unit: str = ""


class TextReader:
    """Reads the columns of one table, and remembers which notation they have ``shown``.

    Where a column does not show its own, the ``given`` one decides, then that of the ``other_cells``, and
    then the ``usual`` one of training.
    """

    def __init__(self, given: Notation, usual: Notation, other_cells: Iterable[str] = ()) -> None:
        self._given, self._usual, self._other_cells = given, usual, other_cells
        self.markers = given.missing or usual.missing
        self.shown = Notation(given.separator, missing=self.markers)

    def categories(self, column: TextColumn) -> pd.Categorical:
        codes, texts = column.distinct()
        missing = {"", *self.markers} if self.markers else notation.MISSING_TEXT
        merged, names = pd.factorize(np.array([None if t in missing else tidy(t) for t in texts], object))
        return pd.Categorical.from_codes(merged[codes], pd.Index(names, dtype=object))

    def present(self, column: TextColumn) -> NDArray[np.bool_]:
        """Where a column of numbers, dates or times is not missing."""
        cells = column.cells
        unlike_numbers = np.flatnonzero(np.strings.rstrip(cells, "0123456789") == cells)
        present = np.ones(len(cells), dtype=bool)
        texts = cells[unlike_numbers].tolist()
        present[unlike_numbers] = [text.casefold() not in notation.MISSING_NUMBER for text in texts]
        for marker in self.markers:
            present &= cells != marker
        return present

    def values(self, column: TextColumn, kind: str, unit: str | None = None) -> Values:
        """A column of this ``kind``. Dates and times become seconds. ``unit`` None takes the commonest."""
        present = self.present(column)
        numbers = np.full(len(present), np.nan)
        if kind == "number" and present.any():
            numbers[present], unit = self._numbers(column[present], unit)
        elif present.any():
            codes, texts = column[present].distinct()
            numbers[present] = (self._dates if kind == "date" else _times)(column, texts)[codes]
        odd = present & ~np.isfinite(numbers)
        for marker in filter(None, (parse_number(marker, ".") for marker in self.markers)):
            numbers[numbers == marker[0]] = np.nan  # −999 also marks −999.0
        return Values(numbers, odd, unit or "")

    def strict_values(self, column: TextColumn, kind: str, unit: str | None = None) -> Values:
        values = self.values(column, kind, unit)
        if values.odd.any():
            raise odd_cell(column, kind, values)
        return values

    def _numbers(self, column: TextColumn, unit: str | None) -> tuple[NDArray[np.float64], str | None]:
        cells, mark = column.cells, self._decimal_mark(column)
        # Python would take 1_2 for 12. And a bare 0.12 may or may not be 12%.
        if unit != "%" and not _holds(cells, "_").any() and not (mark == "," and _holds(cells, ".").any()):
            try:
                return (np.strings.replace(cells, ",", ".") if mark == "," else cells).astype(float), unit
            except ValueError:
                pass  # some cell has a unit, grouped digits or a word
        codes, texts = column.distinct()
        parsed = [parse_number(text, mark) or notation.TRUTHS.get(text.lower()) for text in texts]
        if unit is None:
            units = Counter(number[1] for number in parsed if number)
            unit = max(units, key=units.__getitem__, default="")
        allowed = {unit} if unit == "%" else {unit, ""}
        return np.array([own[0] if own and own[1] in allowed else np.nan for own in parsed])[codes], unit

    def _decimal_mark(self, column: TextColumn) -> str:
        commas, points = _holds(column.cells, ","), _holds(column.cells, ".")
        marked, separator = np.flatnonzero(commas | points), self._given.separator
        if not len(marked):
            return "."
        if separator == "," and not commas.any() and self._given.decimal != ",":
            mark = "."
        elif own := marks_shown(spread(column.cells[marked])):
            mark = own.most_common(1)[0][0]
        elif self._given.decimal:
            mark = self._given.decimal
        elif len(self._other_marks) == 1:
            (mark,) = self._other_marks
        elif self._usual.decimal and self._usual.separator == separator:
            mark = self._usual.decimal
        elif separator == ";" and commas.all():
            mark = ","
        elif not commas.any() and (separator != ";" or points.all()):
            mark = "."
        elif parse_number(str(column.cells[marked[0]]), "."):
            raise column.error(marked[0], "has either a decimal mark or a thousands mark.", "decimal")
        else:
            return "."
        self.shown = replace(self.shown, decimal="," if self.shown.decimal == "," else mark)
        return mark

    @cached_property
    def _other_marks(self) -> set[str]:
        return set(marks_shown(self._other_cells))

    def _dates(self, column: TextColumn, texts: list[str]) -> NDArray[np.float64]:
        """pandas would swap the day and the month of each cell that does not fit the order."""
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
        return since_1970(pd.to_datetime(spelled, format="mixed", errors="coerce", utc=True))

    def _date_order(self, column: TextColumn, dates: list[re.Match[str]]) -> str | None:
        day_first = any(int(parts["first"]) > 12 or parts["by"] == "." for parts in dates)
        month_first = any(int(parts["second"]) > 12 for parts in dates)
        own = "dmy" if day_first else "mdy" if month_first else None
        order = self._given.dates or own or self.shown.dates or self._usual.dates
        unclear = [parts[0] for parts in dates if int(parts["first"]) != int(parts["second"])]
        if order is None and unclear:
            row = np.argmax(column.cells == unclear[0])
            raise column.error(row, "may have the day or the month first.", "dates")
        self.shown = replace(self.shown, dates=order if dates else self.shown.dates)
        return order


def odd_cell(column: TextColumn, kind: str, values: Values, *remedies: str) -> InputError:
    wanted = f"a {kind}" if kind != "number" else "a plain, finite number"
    wanted = f"a number in {values.unit}" if values.unit else wanted
    return column.error(values.odd.argmax(), f"is not {wanted}.", "odd", *remedies)


def spread(cells: Any) -> list[str]:
    """A few of the cells, from all parts of a column."""
    return list(cells[:: len(cells) // CELLS_JUDGED + 1])


def since_1970(moments: pd.DatetimeIndex) -> NDArray[np.float64]:
    epoch = pd.Timestamp(0, tz="UTC").as_unit("s")  # one in nanoseconds would overflow after the year 2262
    return (moments - epoch).total_seconds().to_numpy()


def _times(column: TextColumn, texts: list[str]) -> NDArray[np.float64]:
    """Race times leave out the hours, and clocks the seconds."""
    if any(text.count(":") == 2 for text in texts):
        for text in filter(re.compile(r"\d+:\d\d").fullmatch, texts):
            problem = "may be hours and minutes, or minutes and seconds. Write every time as h:mm:ss."
            raise column.error(np.argmax(column.cells == text), problem)
    return np.array(list(map(notation.parse_time, texts)))


def _holds(cells: NDArray[np.str_], character: str) -> NDArray[np.bool_]:
    return np.strings.find(cells, character) >= 0

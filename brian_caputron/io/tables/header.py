"""Where a table begins: which of a file's first rows are titles, the header, units or data."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from brian_caputron.errors import InputError
from brian_caputron.intake.notation import fold, kind_of, tidy
from brian_caputron.io.tables.rows import Row

ROWS_ABOVE_DATA = 100
ROWS_JUDGED = 30
COLUMNS_JUDGED = 60
HEADER, DATA, UNSURE = "header", "data", "unsure"


@dataclass(frozen=True)
class Expected:
    """What a model or a flag leads one to expect. It decides where a file is too short to tell."""

    names: frozenset[str] = frozenset()  # folded
    values: frozenset[str] = frozenset()


def trimmed(cells: list[str]) -> int:
    """The number of cells up to the last one that holds anything."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def filled(cells: list[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell]


class Head:
    """The first rows of a file, and what they show about its columns.

    Most rows have ``width`` cells. Those after the first ``least`` are empty, from trailing separators.
    """

    def __init__(self, rows: list[Row], expected: Expected) -> None:
        self.rows, self.expected = rows, expected
        lengths = Counter(len(cells) for _, cells in rows)
        self.width = max(lengths, key=lambda length: (lengths[length], length))
        body = [cells for _, cells in rows if len(cells) == self.width]
        self.least = max(map(trimmed, body))
        self._body = body
        sample = body[1 :: len(body) // ROWS_JUDGED + 1] or body
        self._usually_filled = median(len(filled(cells)) for cells in sample)
        half = COLUMNS_JUDGED // 2
        judged = [n for n in range(self.least) if n < half or n >= self.least - half]
        self._counts = {n: Counter(cells[n].strip() for cells in body) for n in judged}
        self.numeric: dict[int, tuple[str, str]] = {}  # dates and times count too
        for n in judged:
            kinds = Counter(kind_of(cells[n]) for cells in sample)
            del kinds["missing", ""]
            texts = kinds.pop(("text", ""), 0)
            if kinds and max(kinds.values()) >= texts:
                self.numeric[n] = kinds.most_common(1)[0][0]

    def locate(self, has_header: bool | None) -> tuple[list[str] | None, int, int]:
        """The header's cells, its place among the rows (else −1), and the place of the first row of data."""
        top = self._rows_above_data()
        place = -1 if has_header is False else self._header_among(top, insist=bool(has_header))
        start = place + 1
        while start < len(top) and (self._is_units(top[start]) if place >= 0 else self._is_title(top[start])):
            start += 1
        return (self._names(self.rows[place][1]) if place >= 0 else None), place, start

    def tally(self, cells: list[str]) -> tuple[int, int]:
        """How many words, and how many numbers, a row has where the other rows have numbers."""
        words = numbers = 0
        for n, kind in self.numeric.items():
            found = kind_of(cells[n]) if n < len(cells) else ("missing", "")
            if found in (kind, ("number", "")):
                numbers += 1
            elif found[0] != "missing" and not self._recurs(cells, n):
                words += 1
        return words, numbers

    def _recurs(self, cells: list[str], n: int) -> bool:
        """Whether the cell stands in its column in other rows. Copies of a header do not count."""
        text = cells[n].strip() if n < len(cells) else ""
        if not text or tidy(text) in self.expected.values:
            return bool(text)
        count = self._counts[n][text]
        return count > 1 and count > min(self._body.count(cells), len(self._body) / 5)

    def _verdict(self, cells: list[str]) -> str:
        if self._names_expected(cells):
            return HEADER
        cells = self._names(cells) or cells
        words, numbers = self.tally(cells)
        if words or numbers:
            return DATA if not words else HEADER if words > numbers else UNSURE
        if all(kind_of(cell)[0] == "missing" for cell in cells):
            return DATA
        # With no numbers to go by, a header is a row whose cells do not come again.
        repeating = [n for n, counts in self._counts.items() if 2 * (len(counts) - 1) < len(self._body)]
        recurring = sum(self._recurs(cells, n) for n in self._counts)
        if recurring:
            return DATA if 2 * recurring >= len(repeating) else UNSURE
        return HEADER if repeating or self.expected.values else UNSURE

    def _if_numbered(self, cells: list[str]) -> str | None:
        """pandas and others number the columns that have no name. A row of small counts may look the same."""
        places = [n for n, cell in enumerate(cells) if kind_of(cell)[0] == "number"]
        numbers, words = [cells[n].strip() for n in places], self._counts.keys() - places
        start = int(numbers[:1] == ["1"])
        if len(numbers) < 2 + start or numbers != [str(start + n) for n in range(len(numbers))]:
            return None
        if any(self._recurs(cells, n) for n in words) or len(self._body) < 2 or not self._fits(cells):
            return None
        others = (self._counts[n].keys() - {cells[n].strip()} for n in places if n in self._counts)
        if any(2 * sum(map(str.isdecimal, own)) < len(own) for own in others):
            return HEADER if len(numbers) > 2 else UNSURE
        return UNSURE if len(numbers) > 2 + start else None

    def _names_expected(self, cells: list[str]) -> int:
        names = {fold(cell) for cell in self._names(cells) or ()} & self.expected.names
        if names == self.expected.names and len(names) > 2:
            return len(names)
        values = {fold(cells[n]) for n in self._counts if self._recurs(cells, n)} if names else set()
        return sum(kind_of(name)[0] == "text" for name in names - values)

    def _rows_above_data(self) -> list[list[str]]:
        """The rows before the first complete row of data."""
        top = []
        for _, cells in self.rows[:ROWS_ABOVE_DATA]:
            complete = self._fits(cells) and len(filled(cells)) >= self._usually_filled
            if complete and self._verdict(cells) == DATA:
                break
            top.append(cells)
        return top

    def _header_among(self, top: list[list[str]], insist: bool) -> int:
        verdicts = {place: self._verdict(cells) for place, cells in enumerate(top) if self._is_full(cells)}
        if places := [place for place, verdict in verdicts.items() if verdict == HEADER]:
            return max(places, key=lambda place: self._merit(top[place], place))
        first = min([*verdicts, len(top), len(self.rows) - 1])
        if (numbered := self._if_numbered(self.rows[first][1])) == HEADER:
            return first
        verdicts |= {first: numbered} if numbered else {}
        unsure = [place for place, verdict in verdicts.items() if verdict == UNSURE]
        if insist:
            return unsure[0] if unsure else min(len(top), len(self.rows) - 1)
        if unsure and len(self.rows) > 1 < self.least and DATA not in list(verdicts.values())[:1]:
            raise InputError(
                f"line {self.rows[unsure[0]][0]} could be the header or a row of data. Settle it with "
                "--header or --no-header, or pass over lines above the table with --skip."
            )
        return -1

    def _merit(self, cells: list[str], place: int) -> tuple[int, int, int]:
        """Group names above a header and units below it repeat or leave gaps. Else the lower row wins."""
        names = [name for name in filled(self._names(cells) or cells) if kind_of(name)[0] != "missing"]
        like_units = all(name[0] in "([" for name in names)
        return self._names_expected(cells), len(set(names)), -place if like_units else place

    def _names(self, cells: list[str]) -> list[str] | None:
        """A row as ``width`` names, if it has about that many cells."""
        if cells[0].split()[:1] == ["#"]:  # numpy.savetxt writes its header as a comment
            first = cells[0].lstrip("# ")
            cells = [first, *cells[1:]] if first else cells[1:] if trimmed(cells) > self.width else cells
        if len(cells) == self.least - 1 and self._has_row_names():  # as R's write.table leaves them
            cells = ["", *cells]
        return [*cells, *[""] * self.width][: self.width] if self._fits(cells) else None

    def _has_row_names(self) -> bool:
        names = self._counts[0]
        return len(names) == len(self._body) and (0 not in self.numeric or all(map(str.isdecimal, names)))

    def _fits(self, cells: list[str]) -> bool:
        return self.least <= len(cells) and trimmed(cells) <= self.width

    def _is_full(self, cells: list[str]) -> bool:
        count = len(filled(self._names(cells) or []))
        return count >= min(2, self.least) and 2 * count >= self._usually_filled

    def _is_units(self, cells: list[str]) -> bool:
        words, numbers = self.tally(cells)
        return words > 0 == numbers and not any(self._recurs(cells, n) for n in self._counts)

    def _is_title(self, cells: list[str]) -> bool:
        if kind_of(filled(cells)[0])[0] != "text" or any(self._recurs(cells, n) for n in self._counts):
            return False
        words, numbers = self.tally(cells)
        return not self._fits(cells) or (not self._is_full(cells) and words >= numbers)

"""Which column is the label, what its cells say, and whether they can be classes."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.labels import MAX_CLASSES
from brian_caputron.errors import InputError, warn
from brian_caputron.fitting.notation import MISSING_TEXT, fold, parse_number, shorten, some, some_lines, tidy
from brian_caputron.io.event_columns import named_roles
from brian_caputron.io.features import FEW_VALUES, warn_of_lookalikes
from brian_caputron.io.hints import Hints
from brian_caputron.io.limits import MAX_LABEL_CHARACTERS
from brian_caputron.io.table import Table
from brian_caputron.io.values import Column

LABEL_NAMES = ("label", "class", "target", "outcome", "diagnosis")
MANY_CLASSES = 30
RUN_OF_COLUMNS = 4


class Labels(NamedTuple):
    """Which rows have a label, those labels as they were typed, and a note on the other rows."""

    kept: NDArray[np.bool_]
    texts: NDArray[np.str_]
    notes: list[str]


class LabelColumn:
    def __init__(self, table: Table, hints: Hints, ignored: set[int]) -> None:
        self._table, self._hints, self._guessed = table, hints, hints.label is None
        self.position = self._last(ignored) if hints.label is None else table.position(hints.label, "--label")
        self.title = table.title(self.position)

    def read(self, column: Column) -> Labels:
        codes, texts = column.distinct()
        missing = {"", *self._hints.missing} if self._hints.missing else set(MISSING_TEXT)
        if not self._hints.missing and all(re.fullmatch("[A-Z]{2}|", text) for text in texts):
            missing.remove("NA")  # among EU and AS it is a region
        kept, notes = np.array([text not in missing for text in texts])[codes], []
        if kept.mean() <= (0.5 if self._guessed else 0):
            raise self._refusal(f"has a label in {kept.sum():,} of {len(codes):,} rows")
        self._check_classes([text for text in texts if text not in missing], int(kept.sum()))
        if not kept.all():
            marks = [text for text in texts if text in missing and text]
            remedy = f" If {shorten(marks[0])} is a class, pass --missing ''." if marks else ""
            lines = column.lines[~kept]
            notes = [f"Left out {len(lines):,} of {len(codes):,} rows without a label: {some_lines(lines)}"]
            warn(f"{notes[0]}.{remedy}")
        self._warn_of_other_label()
        first_spelling: dict[str, str] = {}
        spelled = [first_spelling.setdefault(tidy(text), text) for text in texts]
        return Labels(kept, np.array(spelled)[codes[kept]], notes)

    def warn_of_odd_classes(self, labels: NDArray[np.str_]) -> None:
        classes, counts = np.unique(labels, return_counts=True)
        warn_of_lookalikes(classes.tolist(), self.title)
        if single := classes[counts == 1].tolist():
            message = f"Classes with one row are learned but not tested: {some(map(shorten, single))}."
            if labels[0] in single and self._table.header_line is None:
                message += f" If line {self._table.first_rows[0][0]} is the header, pass --header."
            warn(message)

    def _first_cells(self, position: int) -> list[str]:
        return ["".join(cells[position : position + 1]).strip() for _, cells in self._table.first_rows]

    def _last(self, ignored: set[int]) -> int:
        """Nameless, mostly empty columns on the right hold remarks, or come from trailing separators."""
        table = self._table
        roles = named_roles(table)
        is_events = table.least == len(roles) + 1 and self._hints.kind != "table"
        taken = {*ignored, *(roles if is_events else ())}
        for n in reversed(range(table.width)):
            if n not in taken and (table.names[n] or np.mean([*map(bool, self._first_cells(n))]) > 0.5):
                return n
        raise InputError("no column is left for the label. Name it with --label.")

    def _warn_of_other_label(self) -> None:
        named = [n for n, name in enumerate(self._table.names) if fold(name) in LABEL_NAMES]
        if self._guessed and named and self.position not in named:
            other = self._table.title(named[0])
            warn(f"The last column is taken as the label. If it is {other}, pass --label.")
        elif self._guessed and self._ends_a_run():
            warn(
                f"The last column, {self.title.removeprefix('column ')}, is taken as the label, though it is "
                f"like the bins or steps before it. Name the label with --label.{self._candidates()}"
            )

    def _ends_a_run(self) -> bool:
        """Whether the columns before it differ in name only by a number, and hold much the same values."""
        run = range(self.position - RUN_OF_COLUMNS, self.position)
        if run.start < 0 or len({re.sub(r"[-\d.]", "", self._table.names[n]) for n in (*run, run.stop)}) > 1:
            return False
        own = Counter(self._first_cells(self.position) * len(run))
        return 2 * (own & Counter(cell for n in run for cell in self._first_cells(n))).total() > own.total()

    def _check_classes(self, classes: list[str], rows: int) -> None:
        numbers = [parse_number(text, ".") or parse_number(text, ",") for text in classes[:MAX_CLASSES]]
        fractions = self._guessed and all(numbers) and any(number[0] % 1 for number in numbers if number)
        measured = (
            self._guessed and all(numbers) and len(classes) > (FEW_VALUES if fractions else MANY_CLASSES)
        )
        # The user who names the column may well have classes of one or two rows.
        most = max(FEW_VALUES, rows * (0.5 if self._guessed else 0.75))
        longest = max(map(len, classes))
        if len(classes) < 2:
            raise self._refusal(f"holds one class only, {shorten(classes[0])}")
        if len(classes) > MAX_CLASSES:
            raise self._refusal(
                f"holds {len(classes):,} different values; the limit is {MAX_CLASSES:,} classes"
            )
        if len(classes) == rows or len(classes) > (min(most, MANY_CLASSES) if fractions else most):
            raise self._refusal(
                f"holds {len(classes):,} different values in {rows:,} rows, too many for classes"
            )
        if longest > MAX_LABEL_CHARACTERS:
            raise self._refusal(
                f"holds a text of {longest:,} characters; the limit is {MAX_LABEL_CHARACTERS:,}"
            )
        is_called_so = fold(self._table.names[self.position]) in ("label", "class") and not fractions
        if measured and not is_called_so:
            warn(
                f"The label, {self.title}, holds {len(classes)} different numbers. If it is a measurement, "
                f"name the real label with --label.{self._candidates()}",
            )

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"{self.title} {problem}. Name the label column with --label.{self._candidates()}")

    def _candidates(self) -> str:
        most = min(FEW_VALUES, len(self._table.first_rows) / 2)
        others = (n for n in range(self._table.width) if n != self.position)
        few = [self._table.title(n) for n in others if 1 < len(set(self._first_cells(n))) <= most]
        return f" Few values stand in {some(few, 5)}." if few else ""

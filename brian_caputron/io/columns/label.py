"""Which column is the label, what its cells say, and whether they can be classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.labels import MAX_CLASSES, check_not_continuous
from brian_caputron.errors import InputError, warn
from brian_caputron.intake.column_kinds import FEW_VALUES, REMARK_NAME, SUBJECT_NAME
from brian_caputron.intake.notation import (
    MISSING_TEXT,
    any_number,
    fold,
    parse_number,
    shorten,
    some,
    some_lines,
    tidy,
)
from brian_caputron.io.columns.roles import named_roles
from brian_caputron.io.hints import Hints
from brian_caputron.io.limits import MAX_LABEL_CHARACTERS
from brian_caputron.io.tables.table import Table
from brian_caputron.io.tables.values import Column

MANY_CLASSES = 30
RUN_OF_COLUMNS = 4
_LABEL_NAME = re.compile(
    r"(.*[\W_])?(label|class|target|outcome|diagnosis|species|condition|stimulus|survived)e?s?( ?\(.*\))?"
)
_SIDE_NAME = re.compile(r"sex|gender|age|batch|session|block|run|day|year|fold|split|note|(.*[\W_])?id")


class Labels(NamedTuple):
    """Which rows have a label, those labels, and notes on what was done with the rest."""

    kept: NDArray[np.bool_]
    texts: NDArray[np.str_]
    notes: list[str]


class LabelColumn:
    def __init__(self, table: Table, hints: Hints, ignored: set[int]) -> None:
        self._table, self._hints, self._guessed = table, hints, hints.label is None
        self._cells = table.first_cells
        self._names = {n: fold(name) for n, name in enumerate(table.names) if n not in ignored}
        self.position = self._guess() if hints.label is None else table.position(hints.label, "--label")
        self.title = table.title(self.position)
        self._as_typed = self.position in table.positions(hints.categorical, "--categorical")

    def read(self, column: Column) -> Labels:
        codes, texts = column.distinct()
        missing = {"", *self._hints.missing} if self._hints.missing else set(MISSING_TEXT)
        if not self._hints.missing and all(re.fullmatch("[A-Z]{2}|", text) for text in texts):
            missing.remove("NA")  # among EU and AS it is a region
        kept = np.array([text not in missing for text in texts])[codes]
        if kept.mean() <= (0.5 if self._guessed else 0):
            raise self._refusal(f"has a label in {kept.sum():,} of {len(codes):,} rows")
        sizes = Counter(dict(zip(texts, np.bincount(codes).tolist(), strict=True)))
        spelled = self._spellings([text for text, _ in sizes.most_common() if text not in missing])
        classes = Counter[str]()
        for text, own in spelled.items():
            classes[own] += sizes[text]
        self._check_classes(classes)
        if self._guessed:
            self._check_guess()
        merged = [f"{shorten(text)} as {shorten(own)}" for text, own in spelled.items() if text != own]
        notes = [f"Read the label {some(merged)}"] if merged else []
        if not kept.all():
            marks = [text for text in texts if text in missing and text]
            remedy = f" If {shorten(marks[0])} is a class, pass --missing ''." if marks else ""
            lines = column.lines[~kept]
            notes += [f"Left out {len(lines):,} of {len(codes):,} rows without a label: {some_lines(lines)}"]
            warn(f"{notes[-1]}.{remedy}")
        return Labels(kept, np.array([spelled.get(text, "") for text in texts])[codes[kept]], notes)

    def warn_of_odd_classes(self, labels: NDArray[np.str_]) -> None:
        classes, counts = np.unique(labels, return_counts=True)
        single = classes[counts == 1].tolist()
        if single == [labels[0]] and self._table.header_line is None and self._hints.header is None:
            raise InputError(
                f"line {self._table.first_rows[0][0]} could be the header, since no other row has the label "
                f"{shorten(single[0])}. Settle it with --header or --no-header."
            )
        warn_of_single_classes(single)

    def facts(self, kept: NDArray[np.bool_]) -> dict[str, Any]:
        return {
            "label": self._table.names[self.position] or self.position + 1,
            "label_was_named": not self._guessed,
            "rows_without_label": int((~kept).sum()),
        }

    def is_coded_by(self, position: int) -> bool:
        """Whether this id is the label's own, as class_id is, or species_id beside species."""
        stem = re.sub(r"[\W_]*id$", "", fold(self._table.names[position]))
        is_named_so = stem and (_LABEL_NAME.fullmatch(stem) or self._names[self.position].startswith(stem))
        return bool(is_named_so) and len(set(self._cells(position))) == len(set(self._cells(self.position)))

    def _spellings(self, texts: list[str]) -> dict[str, str]:
        """The commonest spelling, which comes first, stands for 1 and 1.0, or for mint, Mint and MINT."""
        first, key = dict[str, str](), tidy if self._as_typed else class_key
        spelled = {text: first.setdefault(key(text), text) for text in texts}
        alike = [own for own in lookalikes(first.values()) if not all(map(_is_genotype, own))]
        if alike and not self._as_typed:
            raise InputError(
                f"in {self.title}, {' and '.join(map(shorten, alike[0]))} may be one class. Spell it in one "
                "way, or give the column to --categorical to keep them apart."
            )
        return spelled

    def _guess(self) -> int:
        """Nameless, mostly empty columns on the right hold remarks. A note may be one of music."""
        if len(called_so := [n for n, name in self._names.items() if name == "label"]) == 1:
            return called_so[0]
        roles = named_roles(self._table)
        is_events = self._table.least == len(roles) + 1 and self._hints.kind != "table"
        for n, name in reversed(self._names.items()):
            if (is_events and n in roles) or (REMARK_NAME.fullmatch(name) and not name.endswith("note")):
                continue
            if name or np.mean([*map(bool, self._cells(n))]) > 0.5:
                return n
        raise InputError("no column is left for the label. Name it with --label.")

    def _check_guess(self) -> None:
        name = self._names[self.position]
        if _LABEL_NAME.fullmatch(name):
            return
        for n, other in self._names.items():
            if (
                _LABEL_NAME.fullmatch(other)
                and 1 < len(set(self._cells(n))) <= len(self._table.first_rows) / 2
            ):
                raise self._refusal(f"is the last, but {self._table.title(n)} may be the label too")
        if (_SIDE_NAME.fullmatch(name) or SUBJECT_NAME.fullmatch(name)) and self._candidates():
            raise self._refusal("is the last, but is seldom what one predicts")
        if self._ends_a_run():
            raise self._refusal("is the last, but is like the bins or steps before it")

    def _ends_a_run(self) -> bool:
        """Whether the columns before it hold much the same values, and are named alike or are counts."""
        run = range(max(self.position - RUN_OF_COLUMNS, 1), self.position)
        stems = {re.sub(r"[-\d.]", "", self._table.names[n]) for n in (*run, self.position)}
        own = Counter(self._cells(self.position) * len(run))
        has_words = any(self._cells(n)[0].isalpha() for n in self._candidates())
        are_counts = has_words and len(own) > 2 and all(map(str.isdecimal, own))
        if len(run) < (1 if all(stems) else 2) or not (len(stems) == 1 or are_counts):
            return False
        return 2 * (own & Counter(cell for n in run for cell in self._cells(n))).total() > own.total()

    def _check_classes(self, classes: Counter[str]) -> None:
        numbers, units = zip(*map(any_number, list(classes)[: MAX_CLASSES + 1]), strict=True)
        rows, are_numbers = classes.total(), np.isfinite(numbers).all()
        # The user who names the column may well have classes of one or two rows.
        most = max(FEW_VALUES, rows * (0.5 if self._guessed else 0.75))
        if self._guessed and are_numbers and np.mod(numbers, 1).any():
            most = FEW_VALUES
        elif self._guessed and are_numbers and self._names[self.position] not in ("label", "class"):
            most = min(most, MANY_CLASSES)
        if are_numbers and len(set(units)) == 1 and len(classes) <= MAX_CLASSES and not self._as_typed:
            remedy = f"If these are classes, give it to --categorical. {self._other_columns()}"
            check_not_continuous(np.repeat(numbers, list(classes.values())), self.title, remedy)
        if len(classes) < 2:
            raise self._refusal(f"holds one class only, {shorten(min(classes))}")
        if len(classes) > MAX_CLASSES:
            raise self._refusal(f"holds {len(classes):,} different values; the limit is {MAX_CLASSES:,}")
        if len(classes) == rows or len(classes) > most:
            raise self._refusal(f"holds {len(classes):,} values in {rows:,} rows, too many for classes")
        if (size := max(map(len, classes))) > MAX_LABEL_CHARACTERS:
            raise self._refusal(f"holds a text of {size:,} characters; the limit is {MAX_LABEL_CHARACTERS:,}")

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"{self.title} {problem}. {self._other_columns()}")

    def _other_columns(self) -> str:
        few = some(map(self._table.title, self._candidates()), 5)
        return "Name the label column with --label." + f" Few values stand in {few}." * bool(few)

    def _candidates(self) -> list[int]:
        most = min(FEW_VALUES, len(self._table.first_rows) / 2)
        return [n for n in self._names if n != self.position and 1 < len(set(self._cells(n))) <= most]


def lookalikes(texts: Iterable[str]) -> list[list[str]]:
    alike = defaultdict(list)
    for text in texts:
        alike[parse_number(text, ".") or fold(text).rstrip(".")].append(text)
    return [group for group in alike.values() if len(group) > 1]


def warn_of_lookalikes(texts: list[str], title: str) -> None:
    if groups := [" and ".join(map(shorten, group)) for group in lookalikes(texts)]:
        warn(f"In {title}, {some(groups, 3)} look alike, but count as different.")


def warn_of_single_classes(single: list[str]) -> None:
    if single:
        warn(f"Classes with one sample are learned but not tested: {some(map(shorten, single))}.")


def class_key(text: str) -> str:
    if re.fullmatch(r"[-+]?(0|[1-9]\d{0,14})([.,]\d*)?(e[-+]\d\d)?", text, re.I):
        number = float(text.replace(",", "."))
        return str(int(number)) if number % 1 == 0 and ",000" not in text else text
    is_word = re.search(r"[^\W\d_]{3}", text) or text.lower() == "no"  # a and A may be two letters to read
    return fold(text).rstrip(".") if is_word and not _is_genotype(text) else tidy(text)


def _is_genotype(text: str) -> bool:
    """Such as AA, Aa and AaBb."""
    return bool(re.fullmatch(r"(([a-z])\2)+", text.lower()))

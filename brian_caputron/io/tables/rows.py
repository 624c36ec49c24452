"""What text files and workbooks have in common: rows of cells of text."""

from collections.abc import Iterator
from dataclasses import dataclass, field

Row = tuple[int, list[str]]
"""The number of a line, and its cells."""


@dataclass(frozen=True)
class Rows:
    """``filled`` yields the rows that hold anything. A sheet has no ``separator``.

    As it goes, it lists the lines of ``empty`` cells and the ``blank`` ones, which have no cell at all, and
    notes for each column of a sheet whether all its numbers so far were shown as ``percent``.
    """

    filled: Iterator[Row]
    separator: str | None
    description: str
    lines: int = 0  # where they can be counted beforehand
    empty: list[int] = field(default_factory=list)
    blank: list[int] = field(default_factory=list)
    percent: dict[int, bool] = field(default_factory=dict)
    merged: dict[int, list[tuple[int, int]]] = field(default_factory=dict)  # by first line: column, last line

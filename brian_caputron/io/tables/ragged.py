"""The harmless ways in which rows differ in their number of cells."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from brian_caputron.intake.column_kinds import REMARK_NAME
from brian_caputron.intake.notation import kind_of
from brian_caputron.io.tables.header import ROWS_ABOVE_DATA, filled
from brian_caputron.io.tables.rows import Row


def mender(first: list[Row], separator: str | None) -> Callable[[list[str]], list[str]] | None:
    """What evens out each row's cells, if a file's ``first`` rows show a need for it."""
    if separator is None:  # a sheet's rows end at their last value
        widest = max(len(cells) for _, cells in first)
        return lambda cells: cells + [""] * (widest - len(cells))
    if separator == "\t" and _has_ragged_tabs(first):
        return filled
    if width := _width_with_remarks(first):  # who has no remark seldom types the separator before it
        return lambda cells: [*cells, ""] if len(cells) == width - 1 else cells
    return None


def unmerged(rows: Iterable[Row], merged: dict[int, list[tuple[int, int]]]) -> Iterator[Row]:
    """A merged cell's text in every row that it spans."""
    spans: dict[int, tuple[int, str]] = {}
    for line, cells in rows:
        spans = {n: span for n, span in spans.items() if line <= span[0]}
        spans |= {n: (last, cells[n]) for n, last in merged.get(line, ()) if n < len(cells)}
        yield line, [spans[n][1] if n in spans else cell for n, cell in enumerate(cells)]


def _has_ragged_tabs(rows: list[Row]) -> bool:
    """Whether tabs are doubled to align the columns, rather than to mark empty cells."""
    alike = max(Counter(len(cells) for _, cells in rows).values())
    alike_if_merged = max(Counter(len(filled(cells)) for _, cells in rows).values())
    gaps = {tuple(map(bool, cells)) for _, cells in rows}
    return alike_if_merged > alike or (alike_if_merged == len(rows) >= 10 and len(gaps) > 1)


def _width_with_remarks(rows: list[Row]) -> int | None:
    """The width of a header whose last column is for remarks."""
    for _, cells in rows[:ROWS_ABOVE_DATA]:
        if len(cells) > 2 and REMARK_NAME.fullmatch(cells[-1].strip()):
            return len(cells) if all(kind_of(cell)[0] != "number" for cell in cells) else None
    return None

"""The cells of a table of spike events, at a few bytes for each: codes for texts, and numbers for times."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from brian_caputron.intake.notation import MISSING_TEXT, parse_number
from brian_caputron.io.hints import Hints
from brian_caputron.io.limits import check_shape
from brian_caputron.io.tables.table import Table
from brian_caputron.io.tables.values import Column, ValueReader
from brian_caputron.io.text import open_text

MANY_LINES = 10_000


class EventRows(NamedTuple):
    """``texts`` are by position. ``times`` are NaN for a gap; ``unit`` is the one in their cells, if any."""

    lines: NDArray[np.int64]
    texts: dict[int, pd.Categorical]
    times: NDArray[np.float64]
    unit: str | None


def read_rows(
    path: Path, table: Table, reader: ValueReader, hints: Hints, time: int, wanted: list[int]
) -> EventRows:
    check_shape(table.source.lines, table.width)
    if table.source.lines > MANY_LINES and (rows := _parse_plain(path, table, reader, hints, time, wanted)):
        return rows
    lines, times, unit, count = [], [], None, 0
    parts: dict[int, list[pd.Categorical]] = {n: [] for n in wanted}
    for block in table.blocks():
        check_shape(count := count + len(block.lines), table.width)
        values = reader.strict_values(Column.of(table, [block], time), "number", unit)
        unit = values.unit or unit
        lines.append(block.lines)
        times.append(values.numbers)
        for n in wanted:
            codes, texts = Column.of(table, [block], n).distinct()
            parts[n].append(pd.Categorical.from_codes(codes, pd.Index(texts, dtype=object)))
    joined = {n: union_categoricals(own) for n, own in parts.items()}
    return EventRows(np.concatenate(lines), joined, np.concatenate(times), unit)


def _parse_plain(
    path: Path, table: Table, reader: ValueReader, hints: Hints, time: int, wanted: list[int]
) -> EventRows | None:
    """By pandas' parser. None at any sign of a comment, a total, a short row or a stray quotation mark."""
    top, separator = np.array([line for line, _ in table.first_rows]), table.source.separator
    cells = np.array(table.first_cells(time), dtype=np.dtypes.StringDType())
    first = reader.values(Column(table.title(time), top, cells), "number")
    # The parser keeps one object for equal texts. Of a column that is not wanted, one byte shows a gap.
    types = {n: "object" if n in wanted else "S1" for n in range(table.width)} | {time: "float64"}
    with open_text(path, hints.encoding) as file:
        file.seek(0)
        for _ in range(top[0] - 1):
            file.readline()
        try:
            frame = pd.read_csv(
                file,
                sep=r"\s+" if separator == " " else separator,
                header=None,
                dtype=types,
                decimal=reader.shown.decimal or ".",
                keep_default_na=False,
                na_values={time: [*MISSING_TEXT, *reader.markers]},
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except ValueError:
            return None
    if frame.shape[1] != table.width:
        return None
    times = frame.pop(time).to_numpy()
    texts = {n: _stripped(frame.pop(n)) for n in wanted}
    filled = {n: own != "" for n, own in texts.items()} | {time: ~np.isnan(times)}
    filled |= {n: frame[n].to_numpy() != b"" for n in frame}
    kept = np.logical_or.reduce(list(filled.values()))
    texts, times = {n: own[kept] for n, own in texts.items()}, times[kept]
    marks = [number[0] for mark in reader.markers if (number := parse_number(mark, "."))]
    times[np.isin(times, marks)] = np.nan
    is_plain = (
        filled[table.least - 1][kept].all()
        and not np.isinf(times).any()
        and len(times) >= len(top)
        and np.allclose(times[: len(top)], first.numbers, rtol=1e-12, atol=0, equal_nan=True)
        and all(own[: len(top)].tolist() == table.first_cells(n) for n, own in texts.items())
        and all(text.isprintable() and text[:1] != "#" for own in texts.values() for text in own.categories)
        and all((own == own[-1]).sum() > 1 for own in texts.values())
    )
    return EventRows(top[0] + np.flatnonzero(kept), texts, times, None) if is_plain else None


def _stripped(cells: pd.Series) -> pd.Categorical:
    codes, texts = pd.factorize(cells)
    merged, texts = pd.factorize(np.array([text.strip() for text in texts], dtype=object))
    return pd.Categorical.from_codes(merged[codes], pd.Index(texts, dtype=object))

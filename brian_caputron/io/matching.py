"""Which columns of a new table are those that a model was trained on."""

from typing import Any

from brian_caputron.errors import InputError, warn
from brian_caputron.fitting.notation import MISSING_TEXT, parse_number, shorten, some, tidy
from brian_caputron.io.layout import Layout
from brian_caputron.io.table import Table


def find_fields(table: Table, layout: Layout, classes: list[Any]) -> list[int]:
    """Where the table has each of the layout's fields."""
    if table.header_line is not None and all(own.name for own in layout.fields):
        return _by_name(table, [own.name for own in layout.fields])
    width, label = layout.width, layout.label
    known = {*(tidy(str(own)) for own in classes), *MISSING_TEXT, *layout.missing}
    rows = [cells for _, cells in table.first_rows if len(cells) >= table.least]

    def strangers(n: int) -> list[str]:
        """The cells of a column that are not labels."""
        return [cells[n] for cells in rows if n < len(cells) and tidy(cells[n]) not in known]

    if table.least == width or (table.least < width <= table.width and not strangers(label)):
        if 2 * len(strangers(label)) > len(rows):
            _doubt_label(table.title(label), strangers(label), classes)
        return [own.position for own in layout.fields]
    if not table.least <= width - 1 <= table.width:
        raise InputError(
            f"read as {table.describe()}, it has {table.least} columns, but the training data had {width}, "
            f"with the label in column {label + 1}. Without names to go by, give the same columns, with or "
            "without the label; or name the --separator."
        )
    if label == width - 1 and len(rows) > 10 and not strangers(label - 1) and layout.fields[0].position > 0:
        warn(
            "The last column looks like the label, but is read as a feature. Is a column missing?",
        )
    return [own.position - (own.position > label) for own in layout.fields]


def _doubt_label(title: str, cells: list[str], classes: list[Any]) -> None:
    """A feature in the label's place means that the columns have moved. A placeholder does no harm."""
    numbers = {parse_number(text, ".") or parse_number(text, ",") for text in map(str.strip, cells)}
    numbers -= {parse_number(str(label), ".") for label in classes} - {None}  # 1.0 is the class 1
    problem = f"{title} stands where the training data had the label, but holds {shorten(cells[0])}"
    if any(number and number[0] % 1 for number in numbers):
        raise InputError(f"{problem}. Without names to go by, give the same columns in the same order.")
    if numbers:
        warn(f"{problem[0].upper()}{problem[1:]}, which is no class. It is ignored.")


def _by_name(table: Table, names: list[str]) -> list[int]:
    exact = {name: n for n, name in enumerate(table.names)}
    found = [exact[name] if name in exact else table.find(name) for name in names]
    taken = {exact[name] for name in names if name in exact}
    absent = [
        name for name, n in zip(names, found, strict=True) if n is None or (name not in exact and n in taken)
    ]
    if absent:
        raise InputError(
            f"the model needs the column{'s' * (len(absent) > 1)} {some(map(shorten, absent))}, which the "
            f"header in line {table.header_line} lacks. To go by position, pass "
            f"--skip {table.header_line} --no-header."
        )
    for name in names:
        if f"{name}.1" in exact and f"{name}.1" not in names:
            warn(f"The name {shorten(name)} comes twice; its first column is used.")
    return [n for n in found if n is not None]

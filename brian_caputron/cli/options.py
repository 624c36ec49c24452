"""Arguments and flags that several commands share."""

import inspect
import math
from collections.abc import Callable, Collection
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Argument, Option

from brian_caputron.errors import InputError
from brian_caputron.io.hints import Hints
from brian_caputron.io.limits import MAX_ROWS


class DataSource(NamedTuple):
    """``DATA``, with the flags that say how to read it."""

    name: str
    hints: Hints


Data = Annotated[Any, Argument(metavar="DATA", parser=str, help="A file, or iris, liver, sonar or mnist.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that train --out or model.save wrote.")]
Out = Annotated[
    Path | None, Option(metavar="MODEL", help="Refit on all rows, and save the model.", show_default=False)
]
Paper = Annotated[bool, Option("--paper", help="Use the paper's recipe (for series, the poster's).")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Seed of the split, the start and the shuffling.")]
Alpha = Annotated[float | None, Option(help="Order of the derivative, in (0, 1].", show_default=False)]
Epochs = Annotated[int | None, Option(help="Passes over the training rows.", show_default=False)]
Hidden = Annotated[
    str | None,
    Option(
        metavar="LAYERS",
        help="A network with these hidden layers: none, auto, 256,128, 128:delays=4, recurrent128, conv32x5.",
        show_default=False,
    ),
]
Depression = Annotated[
    float | None,
    Option(min=0, help="How much a network's input synapses tire; 0 for not at all.", show_default="chosen"),
]
Json = Annotated[bool, Option("--json", help="Print the report as one JSON object.")]
FigurePath = Annotated[
    Path | None, Option("--figure", help="Where to write the figure.", show_default="NAME-COMMAND.png")
]
Force = Annotated[bool, Option("--force", help="Replace files that brian-caputron did not write, too.")]
NoFigure = Annotated[bool, Option("--no-figure", help="Write no figure.")]


def _flag(kind: Any, metavar: str | None, text: str, *names: str) -> Any:
    option = Option(
        *names, metavar=metavar, help=text, show_default=False, rich_help_panel="Reading the file"
    )
    return Annotated[kind | None, option]


_COLUMN_FLAGS = {
    "label": _flag(
        str, "COLUMN", "The label: a name, or a number from 1. Unless given, 'label' or the last."
    ),
    "ignore": _flag(list[str], "COLUMN", "Leave this column out. May be repeated."),
    "use": _flag(list[str], "COLUMN", "Use this column, though it looks like an identifier."),
    "categorical": _flag(list[str], "COLUMN", "Read this column as categories, though it holds numbers."),
    "groups": _flag(
        str, "COLUMN", "The subject or session. Rows that share one stay on one side of a split."
    ),
    "kind": _flag(str, "table|events|series", "What the file holds."),
    "units_where": _flag(list[str], "CONDITION", "Only these units, such as quality=good. May be repeated."),
}
_FORMAT_FLAGS = {
    "header": _flag(bool, None, "Whether the first row holds names.", "--header/--no-header"),
    "skip": _flag(int, "LINES", "Pass over this many lines at the top."),
    "sheet": _flag(str, "NAME", "A workbook's sheet, by name or number; or the NWB table of trials."),
    "separator": _flag(str, "CHARACTER", "What stands between cells: a character, tab or space."),
    "encoding": _flag(str, "NAME", "The encoding of the text, such as utf-8 or cp1250."),
    "decimal": _flag(str, "point|comma", "The decimal mark, where 1,234 could be either."),
    "dates": _flag(str, "dmy|mdy", "Whether 01/02/2024 has the day or the month first."),
    "missing": _flag(list[str], "TEXT", "What marks a missing value, such as -999. May be repeated."),
    "time_unit": _flag(
        str, "s|ms|us", "The unit of spike times. Unless a header gives it, ms; for NWB and --signal, s."
    ),
    "align": _flag(str, "COLUMN", "The event in an NWB file's trials. Unless given, start_time."),
    "window": _flag(
        tuple[float, float], "START STOP", "A trial's extent from its event, in the file's unit (NWB: s)."
    ),
    "trials": _flag(str, "FILE", "A table of trials, for a Kilosort or Phy folder or an NWB file."),
    "trials_where": _flag(list[str], "CONDITION", "Only these trials, such as correct=1. May be repeated."),
    "units": _flag(str, "NAME", "The table of units, in an NWB file that has several."),
}
FARTHEST_EDGE = 1e15  # of --window
_SPELLINGS = {
    "separator": {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"},
    "decimal": {".": "point", ",": "comma"},
}
_CHOICES = {
    "kind": ("table", "events", "series"),
    "decimal": ("point", "comma"),
    "dates": ("dmy", "mdy"),
    "time_unit": ("s", "ms", "us"),
}


def with_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags for reading a training file. Its ``data`` then arrives as a ``DataSource``."""
    return _with_flags(command, _COLUMN_FLAGS | _FORMAT_FLAGS)


def with_new_data(command: Callable[..., None]) -> Callable[..., None]:
    """As ``with_data``, for a command whose model has settled the columns."""
    label = _flag(str, "NAME", "The heading of the labels that are printed. Unless given, that of training.")
    same = _flag(bool, None, "Units are the cells that had their names in training.", "--same-units")
    flags = {"label": label, "ignore": _COLUMN_FLAGS["ignore"], "same_units": same}
    return _with_flags(command, flags | _FORMAT_FLAGS)


def _with_flags(command: Callable[..., None], flags: dict[str, Any]) -> Callable[..., None]:
    @wraps(command)
    def run(*, data: str, **arguments: Any) -> None:
        given = {name: arguments.pop(name, None) for name in flags}
        hints = Hints(**{name: _checked(name, value) for name, value in given.items() if value is not None})
        command(data=DataSource(data, hints), **arguments)

    own = dict(inspect.signature(command).parameters)
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in flags.items()
    ]
    run.__signature__ = inspect.Signature([*own.values(), *added])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in (*own.values(), *added)}
    return run


def _checked(name: str, value: Any) -> Any:
    if name == "window" and not -math.inf < value[0] < value[1] < math.inf:
        raise InputError(f"--window must be START STOP, with START first, not {value[0]:g} {value[1]:g}.")
    if name == "window" and max(map(abs, value)) > FARTHEST_EDGE:
        raise InputError(
            f"--window {value[0]:g} {value[1]:g} reaches past {FARTHEST_EDGE:g}, where spike times are lost "
            "in rounding. Give a trial's extent from its event, or leave the flag out."
        )
    if isinstance(value, list | tuple):
        return tuple(value)
    value = _SPELLINGS.get(name, {}).get(value, value)
    if name in _CHOICES and value not in _CHOICES[name]:
        _refuse(name, value, _CHOICES[name])
    if name == "separator" and (len(value) != 1 or value in '"\r\n'):
        _refuse(name, value, ("one character", "tab", "space"))
    if name == "skip" and not 0 <= value <= MAX_ROWS:
        _refuse(name, value, (f"from 0 to {MAX_ROWS:,}",))
    if name == "encoding":
        try:
            "text".encode(value)
        except LookupError:
            _refuse(name, value, ("the name of an encoding, such as utf-8", "cp1252"))
    return {"point": ".", "comma": ","}[value] if name == "decimal" else value


def _refuse(name: str, value: Any, choices: Collection[str]) -> None:
    raise InputError(f"--{name.replace('_', '-')} must be {' or '.join(choices)}, not {value!r}.")

"""Progress, notes, warnings and errors, all on standard error. Results go to standard output."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from brian_caputron.core.progress import Progress

_console = Console(stderr=True)


def show_error(message: str) -> None:
    _console.print(Text.assemble(("Error: ", "bold red"), message), soft_wrap=True)


def show_warning(message: Any, *_: Any, **__: Any) -> None:
    _console.print(Text.assemble(("Warning: ", "bold yellow"), str(message)), soft_wrap=True)


def show_note(message: str) -> None:
    _console.print(Text(message, "dim"), soft_wrap=True)


@contextmanager
def progress_bar(title: str, unit: str = "trials") -> Iterator[Progress]:
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TextColumn(unit),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with bars.Progress(*columns, console=_console, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)

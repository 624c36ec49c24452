"""The ``brian-caputron`` command. Its modules import the heavy libraries only once a command runs."""

import atexit
import gc
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import typer

from brian_caputron.cli.console import show_error, show_warning
from brian_caputron.cli.crosscheck import crosscheck
from brian_caputron.cli.decode import decode
from brian_caputron.cli.explore import explore
from brian_caputron.cli.export import export
from brian_caputron.cli.lessons import lessons
from brian_caputron.cli.predict import predict
from brian_caputron.cli.search import search
from brian_caputron.cli.train import train
from brian_caputron.errors import CaputronError, file_errors


def _announcing_compiles(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        from brian_caputron.cli import compiling

        with compiling.announced():
            command(**arguments)

    return run


app = typer.Typer(
    help="Spiking classifiers that learn from spike timing.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (decode, train, predict, search, crosscheck, export, explore):
    app.command()(_announcing_compiles(command))
app.command()(lessons)

# 1 is kept for a cross-check that found a difference. The last two are as in sysexits.h and the shells.
USAGE_ERROR, BUG, CLOSED_PIPE = 2, 70, 141


def main(arguments: list[str] | None = None) -> None:
    warnings.showwarning = show_warning
    try:
        with _few_searches_for_garbage(), file_errors():
            app(arguments, prog_name="brian-caputron")
    except (CaputronError, MemoryError) as error:
        show_error(str(error) or "There is not enough memory.")
        sys.exit(USAGE_ERROR)
    except SystemExit as ending:  # typer and rich answer a closed pipe with 1
        sys.exit(CLOSED_PIPE if isinstance(ending.__context__, BrokenPipeError) else ending.code)
    except Exception:
        traceback.print_exc()
        show_error("This is a bug in brian-caputron. Please report it, with the lines above.")
        sys.exit(BUG)


@contextmanager
def _few_searches_for_garbage() -> Iterator[None]:
    """The libraries' many objects live to the end, and Brian2 has them all searched in every ``run()``.

    So what survives the first full search is left out of the later ones.
    """
    is_frozen = False

    def freeze_once(phase: str, search: dict[str, int]) -> None:
        nonlocal is_frozen
        if phase == "stop" and search["generation"] == 2 and not is_frozen:
            is_frozen = True
            gc.freeze()

    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    gc.callbacks.append(freeze_once)
    try:
        yield
    finally:
        gc.callbacks.remove(freeze_once)
        gc.unfreeze()

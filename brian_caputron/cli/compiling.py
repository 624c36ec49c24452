"""Tells the user when a wait is for numba, which compiles whatever its cache lacks."""

from contextlib import AbstractContextManager
from typing import Any

from numba.core import event

from brian_caputron.cli.console import show_note


def announced() -> AbstractContextManager[Any]:
    return event.install_listener("numba:compile", _Announcer())


class _Announcer(event.Listener):
    has_spoken = False

    def on_start(self, _: Any) -> None:
        if not self.has_spoken:
            self.has_spoken = True
            show_note("Compiling the simulator for this machine. Later runs reuse it, and start sooner.")

    def on_end(self, _: Any) -> None:
        pass

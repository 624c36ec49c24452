"""One ``run()`` for all trials, steered by a Python generator."""

from collections.abc import Iterator
from typing import Any

from brian2 import Network, NetworkOperation

UNTIL_STOPPED = 2**40  # steps


class Director:
    """Runs a network for as long as a generator, advanced by the network's hook, has more to do."""

    def __init__(self, script: Iterator[None]) -> None:
        self._script = script
        self._network = Network()
        self._outcome: BaseException | None = None

    def advance(self) -> None:
        """An exception is kept for later: inside ``run()``, it would leave Brian2 thinking it still runs."""
        try:
            next(self._script)
        except BaseException as outcome:
            self._outcome = outcome
            self._network.stop()

    def run(self, hook: NetworkOperation, *objects: Any) -> None:
        self._network.add(hook, *objects)
        if self._outcome is None:
            self._network.run(UNTIL_STOPPED * hook.clock.dt, namespace={})
        if not isinstance(self._outcome, StopIteration):
            # Brian2 answers Ctrl-C by ending the run quietly, which must not pass for a finished one.
            raise self._outcome or KeyboardInterrupt


def run_script(script: Iterator[None], clock: Any, *objects: Any) -> None:
    """Brian2 takes one step of ``objects`` for each ``yield`` of ``script``."""
    director = Director(script)
    director.advance()
    director.run(NetworkOperation(director.advance, clock=clock, when="end", name="hook"), *objects)

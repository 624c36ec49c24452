"""One ``run()`` for all trials, steered by a Python generator."""

from collections.abc import Iterator
from typing import Any

from brian2 import Network, NetworkOperation

UNTIL_STOPPED = 2**40  # steps


def run_script(script: Iterator[None], clock: Any, *objects: Any) -> None:
    """Brian2 takes one step of ``objects`` for each ``yield`` of ``script``."""
    network, outcome = Network(*objects), list[BaseException]()

    def advance() -> None:
        """An exception is kept for later: inside ``run()``, it would leave Brian2 thinking it still runs."""
        try:
            next(script)
        except BaseException as end:
            outcome.append(end)
            network.stop()

    advance()
    if not outcome:
        network.add(NetworkOperation(advance, clock=clock, when="end", name="hook"))
        network.run(UNTIL_STOPPED * clock.dt, namespace={})
    if not outcome:  # Brian2 answers Ctrl-C by ending the run quietly, which must not pass for a finished one
        raise KeyboardInterrupt
    if not isinstance(outcome[0], StopIteration):
        raise outcome.pop()

"""One ``run()`` for all trials, steered by a Python generator."""

from collections.abc import Generator
from typing import Any, TypeVar

from brian2 import Network, NetworkOperation

Result = TypeVar("Result")

UNTIL_STOPPED = 2**40  # steps
SCHEDULE = ["start", "groups", "thresholds", "synapses", "resets", "end"]  # whatever the user prefers


def run_script(script: Generator[None, None, Result], clock: Any, *objects: Any) -> Result:
    """Brian2 takes one step of ``objects`` for each ``yield`` of ``script``, whose result this returns."""
    network, outcome = Network(*objects), list[BaseException]()
    network.schedule = SCHEDULE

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
    return outcome[0].value

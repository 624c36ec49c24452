"""How long work reports on itself."""

from collections.abc import Callable
from threading import Lock

Progress = Callable[[int, int], None]
"""Called as ``progress(done, total)`` whenever a piece of the work has finished."""


class Tally:
    """One count of trials, through choosing and training. The total is an upper bound until the choice."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._before, self._due, self._lock = progress, 0, 0, Lock()
        self._ended_by: BaseException | None = None

    def expect(self, due: int) -> None:
        """At most so many trials are still to come."""
        self._due = due
        self._add(0)

    def of_a_trial_run(self) -> Progress:
        """For one of the short trainings by which a model chooses. They may run in threads."""
        seen = 0

        def add(done: int, _: int) -> None:
            nonlocal seen
            trials, seen = done - seen, done
            self._add(trials)

        return add

    def stop(self) -> None:
        """End every trial run at its next report. Ctrl-C reaches only the main thread."""
        self._ended_by = self._ended_by or InterruptedError()

    def of_training(self, done: int, total: int) -> None:
        if self._progress is not None:
            self._progress(self._before + done, self._before + total)

    def _add(self, trials: int) -> None:
        with self._lock:
            if self._ended_by:
                raise self._ended_by
            self._before, self._due = self._before + trials, max(self._due - trials, 1)
            try:
                self.of_training(0, self._due)
            except BaseException as error:  # the user's, which is to end the other threads too
                self._ended_by = error
                raise

"""Work goes to joblib, so that one call runs in threads or on a cluster, with one result."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from joblib import Parallel, delayed
from rich import progress as bars
from rich.console import Console
from sklearn import config_context, get_config
from threadpoolctl import threadpool_limits

from brian_caputron.core.progress import Progress

Result = TypeVar("Result")


class Brake:
    """A fit's ``progress``. Ctrl-C reaches only the main thread, so this stops the fits in the others."""

    is_pulled = False

    def __call__(self, done: int, total: int) -> None:
        if self.is_pulled:
            raise InterruptedError


class Jobs:
    def __init__(self, n_jobs: int | None, advance: Callable[[int], None] = lambda steps: None) -> None:
        self._n_jobs, self._advance, self.brake = n_jobs, advance, Brake()

    def map(self, work: Callable[..., Result], arguments: Iterable[Any], steps: int = 1) -> list[Result]:
        """``work`` of each argument, in order. Each counts as so many ``steps`` of progress."""
        parallel, config = Parallel(self._n_jobs, prefer="threads", return_as="generator"), get_config()
        results = []
        for result in parallel(delayed(_configured)(config, work, own) for own in arguments):
            results.append(result)
            self._advance(steps)
        return results


@contextmanager
def running(n_jobs: int | None, progress: Progress | None, total: int) -> Iterator[Jobs]:
    """Jobs that count their steps for the user's callback, or else for a terminal's bar."""
    console = Console(stderr=True)
    is_shown = progress is None and console.is_terminal
    bar = bars.Progress(console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("Decoding", total=total)

    def advance(steps: int) -> None:
        bar.advance(task, steps)
        if progress is not None and steps:
            progress(int(bar.tasks[0].completed), total)

    jobs = Jobs(n_jobs, advance)
    with threadpool_limits(1), bar if is_shown else nullcontext():
        if progress is not None:
            progress(0, total)
        try:
            yield jobs
        finally:
            jobs.brake.is_pulled = True


def _configured(config: dict[str, Any], work: Callable[..., Result], argument: Any) -> Result:
    with config_context(**config):  # each thread has its own
        return work(argument)

"""Trainings on this machine's cores.

The calling process is one of the workers. The others are a pool of joblib's, which gets a share once it has
started, so nothing waits while it imports its libraries.
"""

import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait

from joblib.externals.loky import BrokenProcessPool
from threadpoolctl import threadpool_limits

from brian_caputron.errors import CaputronWarning, warn
from brian_caputron.search.processes import process_pool
from brian_caputron.search.training import Finished, Job, Outcome, Task

AHEAD = 4  # trainings for each process of the pool, so that it has work while the caller trains
SECONDS_BETWEEN_CHECKS = 0.5  # on Windows, an endless wait is deaf to Ctrl-C

_job: Job | None = None  # in a process of the pool


class LocalWorkers:
    def __init__(self, job: Job, count: int) -> None:
        self.job, self.others = job, count - 1
        self._started: Future[int] | None = None
        # Sums round differently on different numbers of threads, and results must not depend on n_jobs.
        self._thread_limit = threadpool_limits(1)

    def run(self, tasks: list[Task]) -> Iterator[Finished]:
        waiting = dict.fromkeys(tasks)
        while waiting:
            try:
                for task, outcome in self._share(deque(waiting)):
                    del waiting[task]
                    yield task, outcome
            except BrokenProcessPool:
                warn("A worker process died. The others take over its trainings.", CaputronWarning)
                self._stop_pool()

    def close(self) -> None:
        self._stop_pool()
        self._thread_limit.restore_original_limits()

    def _share(self, tasks: deque[Task]) -> Iterator[Finished]:
        sent: dict[Future[Outcome | None], Task] = {}
        while tasks or sent:
            # No process gets more than is left for the caller, so that all finish together.
            while len(sent) < self.others * min(AHEAD, len(tasks) - 1) and self._pool_is_up():
                task = tasks.popleft()
                sent[self._pool.submit(_train_in_pool, task)] = task
            if tasks:
                yield tasks[0], _train_quietly(self.job, tasks.popleft())
            for future in wait(sent, 0 if tasks else SECONDS_BETWEEN_CHECKS, FIRST_COMPLETED).done:
                task, outcome = sent.pop(future), future.result()
                if outcome is None:
                    sent[self._pool.submit(_train_in_pool, task, self.job)] = task
                else:
                    yield task, outcome

    def _pool_is_up(self) -> bool:
        if self._started is None:
            self._pool = process_pool(self.others)
            self._started = self._pool.submit(int)
        return self._started.done()

    def _stop_pool(self) -> None:
        if self._started is not None:
            self._pool.shutdown(kill_workers=True)
            self._started = None


def _train_quietly(job: Job, task: Task) -> Outcome:
    """A search tries poor settings on purpose. Warnings that concern the data return in the final fit."""
    with warnings.catch_warnings(action="ignore"):
        return job.train(task)


def _train_in_pool(task: Task, job: Job | None = None) -> Outcome | None:
    """None asks for the job, which a new process lacks. The pool replaces any whose memory has grown."""
    global _job
    if job is not None:
        _job = job
        threadpool_limits(1)
    return None if _job is None else _train_quietly(_job, task)

"""Trainings on this machine's cores.

The calling process is one of the workers. The others are joblib's loky processes, which join in once they
have started, so nothing waits while they import their libraries.
"""

import math
import threading
import warnings
from collections import deque
from collections.abc import Iterator
from queue import SimpleQueue

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from brian_caputron.errors import CaputronWarning, warn
from brian_caputron.search.processes import worker_process
from brian_caputron.search.training import Finished, Job, Task, batch_size

_job: Job  # in a worker process


class LocalWorkers:
    def __init__(self, job: Job, count: int) -> None:
        self.job, self.count = job, count
        self._executors: list[ProcessPoolExecutor] = []
        self._waiting: deque[Task] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._replies: SimpleQueue[Finished | Exception] = SimpleQueue()
        # Sums round differently on different numbers of threads, and results must not depend on n_jobs.
        self._thread_limit = threadpool_limits(1)

    def run(self, tasks: list[Task]) -> Iterator[Finished]:
        while len(self._executors) < min(self.count, len(tasks)) - 1:
            executor = worker_process()
            self._executors.append(executor)
            threading.Thread(target=self._feed, args=(executor,), daemon=True).start()
        self._offer(tasks)
        left = len(tasks)
        while left:
            own = self._take(1) if self._replies.empty() else []
            reply = _run_quietly(self.job, own) if own else self._replies.get()
            if isinstance(reply, BrokenProcessPool):
                warn("A worker process died. The others take over its trainings.", CaputronWarning)
            elif isinstance(reply, Exception):
                raise reply
            else:
                left -= len(reply)
                yield reply

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for executor in self._executors:
            executor.shutdown(kill_workers=True)
        self._thread_limit.restore_original_limits()

    def _offer(self, tasks: list[Task]) -> None:
        with self._changed:
            self._waiting.extend(tasks)
            self._changed.notify_all()

    def _take(self, most: int) -> list[Task]:
        with self._changed:
            return [self._waiting.popleft() for _ in range(min(most, len(self._waiting)))]

    def _feed(self, executor: ProcessPoolExecutor) -> None:
        """Keep one worker process busy until the search ends."""
        batch: list[Task] = []
        seconds_each = math.inf
        try:
            executor.submit(_install, self.job).result()
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._waiting or self._closed)
                    if self._closed:
                        return
                    batch = self._take(batch_size(len(self._waiting), self.count, seconds_each))
                finished = executor.submit(_run_installed, batch).result()
                seconds_each = finished[-1][1]["seconds"]
                self._replies.put(finished)
        except Exception as error:
            self._offer(batch)
            self._replies.put(error)


def _run_quietly(job: Job, tasks: list[Task]) -> Finished:
    """A search tries poor settings on purpose. Warnings that concern the data return in the final fit."""
    with warnings.catch_warnings(action="ignore"):
        return job.run(tasks)


def _install(job: Job) -> None:
    global _job
    _job = job
    threadpool_limits(1)


def _run_installed(tasks: list[Task]) -> Finished:
    return _run_quietly(_job, tasks)

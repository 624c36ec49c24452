"""Trainings on this machine's cores, by joblib."""

import os
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe

from joblib import Parallel, delayed
from joblib.externals.loky import BrokenProcessPool
from joblib.parallel import LokyBackend
from threadpoolctl import threadpool_limits

from brian_caputron.errors import UnreachableError
from brian_caputron.search.training import Finished, Job, Run, Task

ATTEMPTS = 4  # in a row that finish nothing, as dask allows

_lifeline = cache(lambda: Pipe(duplex=False))  # nobody writes to it, so it breaks when this process ends


@contextmanager
def local_workers(job: Job, count: int) -> Iterator[Run]:
    def run(tasks: list[Task]) -> Iterator[Finished]:
        waiting, attempts = dict.fromkeys(tasks), 0
        while waiting:
            if (attempts := attempts + 1) > ATTEMPTS:
                raise UnreachableError(
                    f"{ATTEMPTS} workers in a row died. Most often they ran out of memory: lower n_jobs "
                    "(--jobs), or narrow the bounds. A journal keeps the finished trainings."
                )
            with suppress(BrokenProcessPool):  # joblib starts new workers
                for task, outcome in parallel(delayed(_train_quietly)(job, own) for own in list(waiting)):
                    del waiting[task]
                    attempts = 0
                    yield task, outcome

    # Sums round differently on different numbers of threads, and results must not depend on n_jobs.
    backend = LokyBackend(inner_max_num_threads=1, initializer=_bind_to_parent, initargs=_lifeline()[:1])
    parallel = Parallel(count, backend, return_as="generator_unordered", mmap_mode="c")
    with threadpool_limits(1), parallel:
        yield run


def _train_quietly(job: Job, task: Task) -> Finished:
    """A search tries poor settings on purpose. Warnings that concern the data return in the final fit."""
    with warnings.catch_warnings(action="ignore"):
        return task, job.train(task)


def _bind_to_parent(lifeline: Connection) -> None:
    """The parent alone answers Ctrl-C. If it is killed, it cannot stop its workers."""

    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()

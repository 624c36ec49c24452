"""Trainings on a dask.distributed cluster."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

from threadpoolctl import threadpool_limits

from brian_caputron.errors import InputError, UnreachableError
from brian_caputron.search.training import Finished, Job, Outcome, Task

try:
    import distributed
except ImportError:
    raise InputError('A scheduler needs dask.distributed: pip install "brian-caputron[cluster]"') from None

SECONDS_TO_CONNECT = 5
SECONDS_WITHOUT_WORKERS = 60
SECONDS_BETWEEN_CHECKS = 5


class _Delivery(distributed.WorkerPlugin):
    """Brings the job to each worker once, including those that join or restart later.

    Scattered data would not do: dask drops copies that lie idle, and loses the last one with its worker.
    """

    def __init__(self, job: Job) -> None:
        self.job = job

    def setup(self, worker: Any) -> None:
        self._thread_limit = threadpool_limits(1)  # as on one machine: sums must round the same way

    def teardown(self, worker: Any) -> None:
        self._thread_limit.restore_original_limits()


def _train_delivered(task: Task, name: str) -> Outcome:
    delivery: Any = distributed.get_worker().plugins[name]
    return delivery.job.train(task)


class ClusterWorkers:
    def __init__(self, job: Job, address: str) -> None:
        self.job, self.address = job, address
        self._name: str | None = None
        try:
            distributed.comm.get_address_host_port(address)  # a Client takes "" as a call to start a cluster
            self.client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{address!r} is not the address of a scheduler, such as tcp://127.0.0.1:8786 ({error})."
            ) from None
        except OSError:
            raise UnreachableError(
                f"No dask scheduler answered at {address} within {SECONDS_TO_CONNECT} s. "
                "Check the address, and that `dask scheduler` is running there."
            ) from None

    def run(self, tasks: list[Task]) -> Iterator[Finished]:
        """The scheduler reassigns the work of a lost worker."""
        try:
            yield from self._run(tasks)
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise self._lost(f"stopped working ({type(error).__name__})") from None

    def close(self) -> None:
        try:
            if self._name is not None and self.client.status == "running":
                self.client.unregister_worker_plugin(self._name)
        except OSError:
            pass  # a cluster that is gone holds no data
        finally:
            with distributed.utils.silence_logging_cmgr(logging.CRITICAL):  # a lost client logs a traceback
                self.client.close()

    def _run(self, tasks: list[Task]) -> Iterator[Finished]:
        self._wait_for_a_worker()
        if self._name is None:
            name = f"brian-caputron-{uuid4().hex}"
            self.client.register_plugin(_Delivery(self.job), name=name)
            self._name = name
        done: SimpleQueue[Any] = SimpleQueue()
        sent = {self.client.submit(_train_delivered, task, self._name, pure=False): task for task in tasks}
        for future in sent:
            future.add_done_callback(done.put)
        while sent:
            task = sent.pop(future := self._next(done))
            try:
                outcome = future.result()
            except distributed.KilledWorker as error:
                # dask blames every task that a dying worker held, not only the one that was running.
                raise UnreachableError(
                    f"{error.allowed_failures + 1} workers in a row died, on the training {task.key} or on "
                    "another that they held, so the scheduler gave up. Most often they ran out of memory: "
                    "read their logs, and raise `dask worker --memory-limit` or narrow the bounds. A journal "
                    "keeps the finished trainings."
                ) from None
            yield task, outcome

    def _next(self, done: SimpleQueue[Any]) -> Any:
        while True:
            try:
                return done.get(timeout=SECONDS_BETWEEN_CHECKS)
            except Empty:
                self._wait_for_a_worker()

    def _wait_for_a_worker(self) -> None:
        if self.client.status != "running":
            raise self._lost("no longer answers")
        try:
            self.client.wait_for_workers(1, timeout=SECONDS_WITHOUT_WORKERS)
        except TimeoutError:
            raise self._lost(
                f"had no worker for {SECONDS_WITHOUT_WORKERS} s; start one with `dask worker {self.address}`"
            ) from None

    def _lost(self, what: str) -> UnreachableError:
        return UnreachableError(
            f"The cluster at {self.address} {what}. With a journal, the search can resume."
        )

"""Trainings on a dask.distributed cluster.

Not through joblib, which scatters the data: dask drops copies that lie idle, and loses the last one with
its worker.
"""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from uuid import uuid4

from threadpoolctl import threadpool_limits

from brian_caputron.errors import InputError, UnreachableError
from brian_caputron.search.training import Finished, Job, Run, Task

try:
    import distributed
except ImportError:
    raise InputError('A scheduler needs dask.distributed: pip install "brian-caputron[cluster]"') from None

SECONDS_TO_CONNECT = 5
SECONDS_WITHOUT_WORKERS = 60
SECONDS_BETWEEN_CHECKS = 5


class _Delivery(distributed.WorkerPlugin):
    """Brings the job to each worker once, including those that join or restart later."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def setup(self, worker: distributed.Worker) -> None:
        self._thread_limit = threadpool_limits(1)  # as on one machine: sums must round the same way

    def teardown(self, worker: distributed.Worker) -> None:
        self._thread_limit.restore_original_limits()


@contextmanager
def cluster_workers(job: Job, address: str) -> Iterator[Run]:
    client, name = _connect(address), f"brian-caputron-{uuid4().hex}"
    try:
        client.register_plugin(_Delivery(job), name=name)
        yield partial(_run, client, name)
    except distributed.KilledWorker as error:  # dask blames every task that a dying worker held
        raise UnreachableError(
            f"{error.allowed_failures + 1} workers in a row died, so the scheduler gave up. Most often they "
            "ran out of memory: read their logs, and raise `dask worker --memory-limit` or narrow the "
            "bounds. A journal keeps the finished trainings."
        ) from None
    except (CancelledError, distributed.comm.CommClosedError):
        raise UnreachableError(f"The cluster at {address} stopped. A journal lets a search resume.") from None
    finally:
        with distributed.utils.silence_logging_cmgr(logging.CRITICAL):  # a lost client logs a traceback
            if client.status == "running":
                with suppress(OSError, ValueError):  # a cluster that is gone holds no data
                    client.unregister_worker_plugin(name)
            client.close()


def _connect(address: str) -> distributed.Client:
    try:
        distributed.comm.get_address_host_port(address)  # a Client takes "" as a call to start a cluster
        return distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{address!r} is not the address of a scheduler, such as tcp://127.0.0.1:8786 ({error})."
        ) from None
    except OSError:
        raise UnreachableError(
            f"No dask scheduler answered at {address} within {SECONDS_TO_CONNECT} s. "
            "Check the address, and that `dask scheduler` is running there."
        ) from None


def _run(client: distributed.Client, name: str, tasks: list[Task]) -> Iterator[Finished]:
    """The scheduler reassigns the work of a lost worker."""
    _wait_for_a_worker(client)
    done: SimpleQueue[distributed.Future] = SimpleQueue()
    sent = {client.submit(_train_delivered, task, name, pure=False) for task in tasks}
    for future in sent:
        future.add_done_callback(done.put)
    while sent:
        try:
            sent.remove(future := done.get(timeout=SECONDS_BETWEEN_CHECKS))
            yield future.result()
        except Empty:
            _wait_for_a_worker(client)


def _train_delivered(task: Task, name: str) -> Finished:
    return task, vars(distributed.get_worker().plugins[name])["job"].train(task)


def _wait_for_a_worker(client: distributed.Client) -> None:
    if client.status != "running":
        raise CancelledError
    try:
        client.wait_for_workers(1, timeout=SECONDS_WITHOUT_WORKERS)
    except TimeoutError:
        raise UnreachableError(
            f"The cluster had no worker for {SECONDS_WITHOUT_WORKERS} s. Start one with `dask worker`."
        ) from None

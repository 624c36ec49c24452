"""A pool of worker processes, from joblib's loky. This module stays quick to import: see ``head_start``."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from multiprocessing import Pipe
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

MOST_ON_WINDOWS = 60  # all that one process can wait for there

_started_early: dict[int, ProcessPoolExecutor] = {}


def process_pool(size: int) -> ProcessPoolExecutor:
    """The caller shuts it down."""
    if size in _started_early:
        return _started_early.pop(size)
    size = min(size, MOST_ON_WINDOWS) if os.name == "nt" else size
    pool = ProcessPoolExecutor(size, initializer=_prepare, initargs=(_lifeline()[0],))
    pool.submit(int)  # loky starts the processes with their first task
    return pool


@contextmanager
def head_start(size: int) -> Iterator[None]:
    """Let a pool import its libraries while this process imports its own and reads the data.

    That takes seconds, which is much of a search on a small table.
    """
    try:
        if size > 0:
            _started_early[size] = process_pool(size)
        yield
    finally:
        if size in _started_early:
            _started_early.pop(size).shutdown(kill_workers=True)


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe that nobody writes to. It breaks when this process ends, however it ends, on any system."""
    return Pipe(duplex=False)


def _prepare(lifeline: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the parent alone answers
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()
    for needed in ("sklearn.metrics", "sklearn.model_selection", "brian_caputron.classifier"):
        import_module(needed)


def _exit_with_parent(lifeline: Any) -> None:
    """A search that is killed cannot stop its workers."""
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)

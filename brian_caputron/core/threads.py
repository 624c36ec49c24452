"""Threads for compiled work, which releases the GIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


def in_threads(work: Callable[[int], Result], starts: range, threads: int) -> Iterator[Result]:
    """``map(work, starts)``, in order."""
    if threads == 1 or len(starts) <= 1:
        yield from map(work, starts)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(work, starts)

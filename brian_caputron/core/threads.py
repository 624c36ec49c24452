"""Threads for compiled work, which releases the GIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


def in_threads(
    work: Callable[[int], Result], starts: range, threads: int, stop: Callable[[], None] = lambda: None
) -> Iterator[Result]:
    """``map(work, starts)``, in order. After an error or Ctrl-C, ``stop`` can cut short what still runs."""
    if threads == 1 or len(starts) <= 1:
        yield from map(work, starts)
        return
    with ThreadPoolExecutor(threads) as pool:
        try:
            yield from pool.map(work, starts)
        except BaseException:
            stop()
            raise

"""How threads share the tasks of many short rounds, without a return to Python between them.

A board counts the tasks that are done, and holds the last round in which each task was claimed. A thread
never waits for another thread, only for a task that is under way, so any one of them can finish alone.
"""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from brian_caputron.core.compiled import inlined
from brian_caputron.engines.fast.lanes import address_of, intrinsic

_SPACING = 8  # a cache line for each entry


def new_board(tasks: int) -> NDArray[np.int64]:
    return np.zeros((tasks + 1) * _SPACING, np.int64)


@inlined
def tasks_done(board: Any) -> int:
    return _read(board, 0)


@inlined
def claim(board: Any, task: int, round_: int) -> bool:
    """True for the one thread that asks first."""
    at = (task + 1) * _SPACING
    return _read(board, at) <= round_ and _raise_to(board, at, round_ + 1) <= round_


@inlined
def finish(board: Any) -> None:
    """Whoever sees this task counted also sees all that it wrote."""
    _add(board, 0, 1)


@intrinsic
def _read(_: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load_atomic(address_of(context, builder, array, *args), "acquire", 8)

    return types.int64(array, types.intp), emit


def _atomic(operation: str) -> Any:
    """An intrinsic that changes one entry in one indivisible step, and returns what it held before."""

    @intrinsic
    def change(_: Any, array: Any, position: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            address = address_of(context, builder, array, *args[:2])
            return builder.atomic_rmw(operation, address, args[2], "acq_rel")

        return types.int64(array, types.intp, types.int64), emit

    return change


_add, _raise_to = _atomic("add"), _atomic("max")

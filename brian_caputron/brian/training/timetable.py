"""When each trial begins, and how long it lasts."""

import math
from typing import Any

import numpy as np
from brian2 import Quantity, second
from numpy.typing import NDArray

from brian_caputron.core.grid import in_steps
from brian_caputron.errors import InputError
from brian_caputron.model.network import Array

NEVER = math.inf


class Timetable:
    """Trials in steps of ``dt``, from ``CaputronTrainer``'s ``trial`` and ``onsets``.

    One length alone repeats without end. Otherwise there are ``count`` trials, each of which begins and ends
    in the step that holds that time, so that rounding does not add up.
    """

    def __init__(self, trial: Any, onsets: Any, dt: Any) -> None:
        begins, lengths = spans(trial, onsets)
        self.count: int | None = None
        self._starts: NDArray[np.int64] | None = None
        if begins is None:
            self._steps = np.array([_whole_steps(trial, dt)])
            return
        starts, ends = in_steps([begins, begins + lengths], float(dt)).astype(np.int64)
        if (ends <= starts).any():
            raise InputError(f"The trial of sample {(ends <= starts).argmax()} is shorter than dt ({dt}).")
        check_apart(begins, lengths, starts, ends)
        self.count, self._steps = len(starts), ends - starts
        self._starts = None if onsets is None else starts

    @property
    def longest(self) -> int:
        return int(self._steps.max())

    def steps(self, trial: int) -> int:
        return int(self._steps[0 if self.count is None else trial])

    def wait(self, trial: int, now: int) -> float:
        """The number of steps from the clock's step ``now`` until ``trial`` begins."""
        if self.count is not None and trial >= self.count:
            return NEVER
        return 0 if self._starts is None else int(self._starts[trial]) - now


def spans(trial: Quantity, onsets: Quantity | None) -> tuple[Array | None, Array]:
    """In seconds: when each trial begins, or None if one length repeats without end; and the lengths."""
    lengths = _seconds("trial", trial)
    if onsets is None:
        return np.cumsum(lengths) - lengths if lengths.ndim else None, np.atleast_1d(lengths)
    begins = np.atleast_1d(_seconds("onsets", onsets))
    if lengths.ndim and len(lengths) != len(begins):
        raise InputError(f"There are {len(begins)} onsets but {len(lengths)} lengths in trial.")
    return begins, np.atleast_1d(lengths)


def check_apart(begins: Array, lengths: Array, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> None:
    """``starts`` and ``ends`` are the steps of these ``spans``."""
    if (starts[1:] < ends[:-1]).any():
        n = int((starts[1:] < ends[:-1]).argmax())
        raise InputError(
            f"Trials must not overlap, but that of sample {n + 1} begins at {begins[n + 1] * second}, before "
            f"that of sample {n} ends at {(begins + lengths)[n] * second}. Sort the onsets, or shorten trial."
        )


def _seconds(name: str, times: Any) -> NDArray[np.float64]:
    values = np.asarray(Quantity(times), dtype=np.float64)
    if values.ndim > 1 or not values.size:
        raise InputError(f"{name} must be a time, or one for each trial, not {times!r:.60}.")
    is_bad = ~(np.isfinite(values) & (values >= 0))
    if is_bad.any():
        whose = f" of sample {is_bad.argmax()}" if values.ndim else ""
        raise InputError(
            f"{name}{whose} is {values[is_bad][0] * second}; times must be finite and not negative."
        )
    return values


def _whole_steps(trial: Any, dt: Any) -> int:
    steps = float(trial / dt)
    if not (steps > 1 - 1e-3 and abs(steps - round(steps)) < 1e-3):
        raise InputError(f"trial ({trial}) must be a whole number of steps of dt ({dt}).")
    return round(steps)

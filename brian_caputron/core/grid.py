"""The time grid. Inside the package, time is a whole number of steps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brian_caputron.core.checks import check_count
from brian_caputron.core.units import duration_ms
from brian_caputron.errors import InputError

NO_STEP = -1
"""The step of a spike, or of a peak, that never came."""

MAX_STEPS = 1_000_000


@dataclass(frozen=True)
class TimeGrid:
    """Steps k = 0 … ``steps`` − 1 at the times k·``dt``. The defaults are the paper's: 0 to 15 ms.

    ``dt`` is in ms, or a Brian2 time.

    >>> TimeGrid(steps=4, dt=0.5).times
    array([0. , 0.5, 1. , 1.5])
    """

    steps: int = 50
    dt: float = 15 / 49

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", check_count("steps", self.steps, least=2))
        object.__setattr__(self, "dt", duration_ms(self.dt, "dt"))
        if self.steps > MAX_STEPS:
            raise InputError(
                f"A grid of {self.steps:,} steps is too fine: the limit is {MAX_STEPS:,}. Use a larger dt."
            )

    @property
    def times(self) -> NDArray[np.float64]:
        """The time of each step, in ms."""
        return np.arange(self.steps, dtype=np.float64) * self.dt

    def step_of(self, times: ArrayLike) -> NDArray[np.int64]:
        """The step that holds each time (ms), or ``steps`` for a time past the last one."""
        return np.minimum(in_steps(times, self.dt), self.steps).astype(np.int64)


def in_steps(times: ArrayLike, dt: float) -> NDArray[np.float64]:
    """Times (ms) in units of ``dt``. The whole part is the step that holds the time.

    As in Brian2's ``SpikeGeneratorGroup``, a time within a thousandth of a step below a
    boundary counts as on it, so that 0.3 ms falls into step 3 of a 0.1 ms grid.
    """
    return (np.asarray(times, dtype=np.float64) + 1e-3 * dt) / dt


def grid_of_script(source_dt: float | None, duration: float, wanted_dt: float) -> TimeGrid | None:
    """For spikes from a simulation: exactly one trial, in multiples of its step, so that it fits back."""
    if source_dt is None or (steps := round(duration / source_dt)) < 2:
        return None
    most = int(np.clip(wanted_dt / source_dt + 1e-6, 1, steps // 2))
    merged = next(count for count in range(most, 0, -1) if steps % count == 0)
    return TimeGrid(steps // merged, merged * source_dt)

"""A stream and its signal, checked once, so that messages give the user's own numbers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brian_caputron.decoding.sharing import Numbers
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.estimators.signals.places import space_of
from brian_caputron.estimators.signals.timing import time_to_change
from brian_caputron.intake.stream_checks import profile_of, recorded_samples
from brian_caputron.intake.values import are_known, as_columns, as_values, periods_of
from brian_caputron.learning.places import Space
from brian_caputron.model.network import Array
from brian_caputron.spikes.stream import SpikeStream

QUICKEST = 4  # samples


@dataclass(frozen=True, eq=False)
class Signal:
    """``truth`` has the columns of ``y``. It is ``known`` where all have a value, in recorded time."""

    stream: SpikeStream
    truth: Array
    known: NDArray[np.bool_]
    space: Space
    shape: tuple[int, ...]  # of y
    titles: tuple[str, ...]  # of the columns

    @classmethod
    def checked(cls, X: object, y: ArrayLike, period: Any) -> Self:
        if not isinstance(X, SpikeStream):
            raise InputTypeError(
                f"decode_signal takes a SpikeStream(trains, times), not {type(X).__name__}. For a number in "
                "each trial or row, cross-validate a CaputronRegressor."
            )
        values = as_values(y, len(X))
        profile_of(X)
        truth, known = as_columns(values), recorded_samples(X, are_known(values))
        if not known.any() or not np.ptp(truth[known], axis=0).any():
            raise InputError("y is NaN throughout or never changes, so there is nothing to decode.")
        space, count = space_of(truth[known], periods_of(period, truth[known])), truth.shape[1]
        numbered = [f"Column {number}" for number in range(count)] if count > 1 else ["Signal"]
        return cls(X, truth, known, space, values.shape, tuple(map(str, getattr(y, "columns", numbered))))

    def known_among(self, rows: Numbers) -> Numbers:
        return rows[self.known[rows]]

    def in_order(self, chosen: NDArray[np.bool_]) -> Numbers:
        """These samples' positions, by time."""
        rows = np.flatnonzero(chosen)
        return rows[np.argsort(self.stream.times[rows], kind="stable")]

    def course(self, rows: Numbers) -> tuple[Array, Array]:
        """The distinct times of these samples, and the signal's point at each."""
        times, first = np.unique(self.stream.times[rows], return_index=True)
        return times, self.space.points(self.truth[rows[first]])

    def slowness(self, rows: Numbers) -> float:
        """The ms in which the signal changes. Noise may hide that, so it is at least a few samples."""
        times, points = self.course(rows)
        spacing = float(np.median(np.diff(times)))
        return max(time_to_change(times, points, spacing), QUICKEST * spacing)

    def error(self, estimates: Array, rows: Numbers) -> float:
        """The mean distance from the truth of these samples."""
        return float(np.linalg.norm(self.space.misses(estimates, self.truth[rows]), axis=1).mean())

    def in_own_turn(self, estimates: Array) -> Array:
        """A fold that trained on no negative angle answers from 0 on, although ``y`` may not."""
        return np.where(self.space.periods > 0, self.space.values(self.space.points(estimates)), estimates)

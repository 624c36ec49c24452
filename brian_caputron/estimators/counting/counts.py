"""From a user's y to whole numbers of spikes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError, TrainingWarning, warn

MAX_COUNT = 2**53


def checked_counts(y: Any, samples: int) -> NDArray[np.int64]:
    """In the shape of ``y``: (samples,) or (samples, outputs)."""
    if y is None:
        raise InputError(
            "The counter requires y to be passed, but the target y is None. Give each sample's count."
        )
    try:
        values = np.ma.filled(np.asanyarray(y), np.nan) if np.ma.is_masked(y) else np.asarray(y)
        values = values.astype(np.float64, casting="unsafe" if values.dtype == object else "same_kind")
    except (TypeError, ValueError):
        raise InputError(
            f"y must hold a count for each sample, or a row of counts of one length, not {y!r:.60}."
        ) from None
    if values.ndim not in (1, 2) or len(values) != samples or not values.size:
        raise InputError(
            f"X has {samples} samples, so y must have shape ({samples},) or ({samples}, outputs), "
            f"not {values.shape}."
        )
    wrong = ~((values >= 0) & (values <= MAX_COUNT) & (values == np.floor(values)))
    if wrong.any():
        raise InputError(f"{_first(wrong, values)}; a count is a whole number of at least 0.")
    return np.ascontiguousarray(values, dtype=np.int64)


def check_reachable(counts: NDArray[np.int64], steps: NDArray[Any], dt: float) -> None:
    """``counts`` has shape (samples, outputs), and ``steps`` an entry for each sample."""
    wrong = counts > steps[:, None]
    if wrong.any():
        own_steps = steps[wrong.any(axis=1).argmax()]
        raise InputError(
            f"{_first(wrong, counts)}, but only {own_steps:,.0f} steps of {dt:g} ms, and a neuron fires at "
            "most once in a step. Check the count and the unit of the times, or give a smaller dt in grid."
        )


def warn_if_no_better_than_a_guess(counts: NDArray[np.int64], loss: float) -> None:
    guess = abs(counts - np.median(counts, axis=0)).mean()
    if not counts.any(axis=0).all():
        warn(
            f"Every count of output {counts.any(axis=0).argmin()} is 0, so it learns only to stay silent.",
            TrainingWarning,
        )
    elif loss >= (0.9 * guess or 0.5):
        warn(
            f"In the last epoch a count was off by {loss:.3g} on average; always giving the median count is "
            f"off by {guess:.3g}. Unless X says nothing about y, raise epochs, change learning_rate, or "
            "with very few inputs set alpha=1: below that, the lowest weight never moves.",
            TrainingWarning,
        )


def _first(wrong: NDArray[np.bool_], counts: NDArray[Any]) -> str:
    place = np.argwhere(wrong)[0]
    output = f" for output {place[1]}" if wrong[0].size > 1 else ""
    return f"Sample {place[0]} has the count {counts[tuple(place)]:.16g}{output}"

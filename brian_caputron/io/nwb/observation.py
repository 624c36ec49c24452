"""Which units were observed in which trials. Silence outside an observation is no evidence."""

import numpy as np
from numpy.typing import NDArray

from brian_caputron.io.nwb.session import Intervals

SLACK = 1e-6  # seconds: what rounding may leave between two times that are meant to be the same


def lie_within(windows: Intervals, intervals: Intervals | None) -> NDArray[np.bool_]:
    """For each window, whether the intervals cover all of it. None covers all time."""
    if intervals is None or not len(intervals):
        return np.full(len(windows), intervals is None)
    starts, stops = _joined(intervals)
    last = np.searchsorted(starts, windows[:, 0] + SLACK, side="right") - 1
    return (last >= 0) & (windows[:, 1] <= stops[last] + SLACK)


def overlap(windows: Intervals, intervals: Intervals) -> NDArray[np.bool_]:
    if not len(intervals):
        return np.zeros(len(windows), dtype=bool)
    starts, stops = _joined(intervals)
    last = np.searchsorted(starts, windows[:, 1] - SLACK) - 1
    return (last >= 0) & (stops[last] > windows[:, 0] + SLACK)


def fullest_part(observed: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Units and trials, from (units, trials), such that each of those units was observed in each trial.

    Units join from the most observed on, up to the one that gives the most pairs of a unit and a trial.
    """
    order = np.argsort(-observed.sum(axis=1), kind="stable")
    shared = np.logical_and.accumulate(observed[order])
    trials = shared[np.argmax(shared.sum(axis=1) * np.arange(1, len(order) + 1))]
    return np.asarray(observed[:, trials].all(axis=1)), trials


def _joined(intervals: Intervals) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Starts and stops in order, after intervals that touch or overlap became one."""
    starts, stops = intervals[np.argsort(intervals[:, 0])].T
    stops = np.fmax.accumulate(stops)
    is_new = np.r_[True, starts[1:] > stops[:-1] + SLACK]
    return starts[is_new], stops[np.r_[is_new[1:], True]]

"""Which units were observed in which trials. Silence outside an observation is no evidence."""

import numpy as np
from numpy.typing import NDArray

from brian_caputron.io.sessions.session import Intervals, Times

SLACK = 1e-6  # seconds: what rounding may leave between two times that are meant to be the same


def slack_of(times: NDArray) -> float:
    """NWB's schema keeps the trials' times as float32, which rounds them by more."""
    return max(SLACK, float(np.spacing(np.abs(times).max(initial=0, where=np.isfinite(times)))))


def lie_within(windows: Intervals, intervals: Intervals | None, slack: float = SLACK) -> NDArray[np.bool_]:
    """For each window, whether the intervals cover all of it. None covers all time."""
    if intervals is None or not len(intervals):
        return np.full(len(windows), intervals is None)
    starts, stops = _joined(intervals, slack := max(slack, slack_of(intervals)))
    last = np.searchsorted(starts, windows[:, 0] + slack, side="right") - 1
    return (last >= 0) & (windows[:, 1] <= stops[last] + slack)


def overlap(windows: Intervals, intervals: Intervals, slack: float = SLACK) -> NDArray[np.bool_]:
    if not len(intervals):
        return np.zeros(len(windows), dtype=bool)
    starts, stops = _joined(intervals, slack)
    last = np.searchsorted(starts, windows[:, 1] - slack) - 1
    return (last >= 0) & (stops[last] > windows[:, 0] + slack)


def recorded_time(trains: list[Times], trials: Intervals) -> Intervals:
    """When the recording ran, as its spikes show. It had stopped where all units are silent for too long."""
    times = np.concatenate(trains, dtype=np.float64)
    times.sort()
    times = times[: np.searchsorted(times, np.inf)]  # NaN may pad the trains
    if len(times) < 2:
        return np.array([[-np.inf, np.inf]])
    gaps, trials = np.diff(times), trials[trials[:, 0] < trials[:, 1]]
    if len(trials):  # Many labs keep only the spikes within their trials.
        starts, stops = _joined(trials, slack := slack_of(trials))
        within = np.searchsorted(times, stops + 2 * slack) - np.searchsorted(times, starts - 2 * slack)
        expected = len(times) * (starts[1:] - stops[:-1]).sum() / (stops - starts).sum()
        if within.sum() >= len(times) and expected > 50 and within.min() > 0:
            return trials
    # A silence that comes in every fourth trial is part of the response.
    rank = max(len(gaps) - 1 - len(trials) // 4, 0)
    margin = max(10 * gaps.mean(), np.partition(gaps, rank)[rank], 0.05)
    pauses = np.flatnonzero(gaps > max(5 * margin, 1))
    return np.c_[times[np.r_[0, pauses + 1]] - margin, times[np.r_[pauses, -1]] + margin]


def fullest_part(observed: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Units and trials, from (units, trials), such that each of those units was observed in each trial.

    Units join from the most observed on, up to the one that gives the most pairs of a unit and a trial.
    """
    order = np.argsort(-observed.sum(axis=1), kind="stable")
    shared = np.logical_and.accumulate(observed[order])
    trials = shared[np.argmax(shared.sum(axis=1) * np.arange(1, len(order) + 1))]
    return np.asarray(observed[:, trials].all(axis=1)), trials


def _joined(intervals: Intervals, slack: float) -> tuple[Times, Times]:
    """Starts and stops in order, after intervals that touch or overlap became one."""
    starts, stops = intervals[np.argsort(intervals[:, 0])].T.astype(np.float64)
    stops = np.fmax.accumulate(stops)
    is_new = np.r_[True, starts[1:] > stops[:-1] + slack]
    return starts[is_new], stops[np.r_[is_new[1:], True]]

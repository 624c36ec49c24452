"""Whether each trial lies in recorded time, with spikes, onsets and window on one clock and in one unit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.units import ROUNDING
from brian_caputron.errors import InputError
from brian_caputron.spikes.sources.containers import Units
from brian_caputron.spikes.sources.events import Spikes

Times = NDArray[np.float64]

ANOTHER_UNIT = 300
"""Times that end this many times sooner than others are probably in seconds, and the others in ms."""

PAUSE, SHORTEST_PAUSE, FEWEST_FOR_PAUSES = 50, 2000.0, 200
"""A stream pauses in a silence this many times its long ones, and of so many ms, among so many spikes."""

_ONE_UNIT = "Spikes and onsets must share a clock, and plain numbers one unit: seconds or milliseconds."
_SPAN = "If all is as meant, say when the recording ran, with span=(start, stop)."


def check_stated_spans(units: Units, begins: Times, ends: Times) -> None:
    lacking = dict[int, Any]()
    for name, span in zip(units.names or range(len(units.spans)), units.spans, strict=True):
        if span is not None:
            is_within, nearest = _within(span, begins, ends)
            for trial in np.flatnonzero(~is_within):
                lacking.setdefault(int(trial), (name, nearest[trial]))
    if lacking:
        trial = min(lacking)
        name, nearest = lacking[trial]
        raise InputError(
            f"The windows of {len(lacking)} of {len(begins)} trials reach outside the recording: trial "
            f"{trial} would run {_between(begins[trial], ends[trial])}, but unit {name} was recorded "
            f"{_between(*nearest)}. Leave out those trials, with their labels, or those units, or shorten "
            f"the window. {_ONE_UNIT}"
        )


def check_one_unit(units: Units, onsets: Times, length: float, are_onsets_plain: bool) -> None:
    names = units.names or range(len(units.trains))
    last = max(train[-1] for train in units.trains if len(train))
    ends = {
        name: train[-1]
        for name, train, span in zip(names, units.trains, units.spans, strict=True)
        if len(train) >= 10 and span is None
    }
    soonest = min(ends, key=ends.__getitem__, default=None)
    if ends and 0 < ends[soonest] * ANOTHER_UNIT < last:
        raise InputError(
            f"The spikes of unit {soonest} end at {ends[soonest] / 1000:g} s, but others at {last / 1000:g} "
            f"s, as if some trains were in seconds and others in milliseconds. {_SPAN}"
        )
    are_many = len(onsets) >= 8 or 0 < np.ptp(onsets) < length / 5
    if are_many and (are_onsets_plain or ends) and 0 < onsets.max() * ANOTHER_UNIT < last:
        raise InputError(
            "All trials lie at the very start of the recording: the onsets run "
            f"{_between(onsets.min(), onsets.max())}, and the spikes to {last / 1000:.7g} s. {_ONE_UNIT} "
            f"{_SPAN}"
        )


def are_unrecorded(trains: list[Times], begins: Times, ends: Times) -> NDArray[np.bool_]:
    """Sorted trains do not say when the recording ran. It had stopped if all are silent for too long."""
    if not (fired := [train for train in trains if len(train)]):
        return np.zeros(len(begins), dtype=bool)
    first, last = min(train[0] for train in fired), max(train[-1] for train in fired)
    is_silent = ~np.any([np.searchsorted(own, ends) > np.searchsorted(own, begins) for own in fired], axis=0)
    beyond = np.maximum(first - begins, ends - last)
    ten_spikes = 10 * max(last - first, ends[0] - begins[0]) / sum(map(len, fired))
    if not is_silent.any() and beyond.max() <= ten_spikes:
        return is_silent
    pooled = np.sort(np.concatenate(fired))
    gaps = np.diff(pooled)
    usual, longest = (np.quantile(gaps, 0.99), gaps.max()) if len(gaps) else (0, 0)
    around = _silence_around(np.array([begins, ends]), pooled)
    meets_pause = (around > max(30 * usual, ten_spikes)).any(axis=0)
    are_pauses_usual = np.sum(meets_pause & ~is_silent) > np.sum(~is_silent) / 5  # as between bursts
    is_beyond = beyond > max(2 * longest, ten_spikes)
    outside = is_silent & (is_beyond | (meets_pause & ~are_pauses_usual))
    return outside | (is_beyond & (len(begins) >= 8))  # enough to tell how long a silence can last


def were_recorded(units: Units, pooled: Times, times: Times) -> NDArray[np.bool_]:
    """Whether each moment lies within every stated span, and in no silence that means a pause.

    The bar is higher than in ``are_unrecorded``: no trials show how long a silence of the response can be.
    """
    recorded = np.ones(len(times), dtype=bool)
    for span in {own.tobytes(): own for own in units.spans if own is not None}.values():
        recorded &= _within(span, times, times)[0]
    is_stated = all(own is not None and np.isfinite(own).all() for own in units.spans)
    if is_stated or len(pooled) < FEWEST_FOR_PAUSES:
        return recorded
    gaps, after = np.diff(pooled), np.searchsorted(pooled, times)
    usual = np.quantile(gaps[gaps > 0], 0.99) if gaps.any() else 0
    since = times - pooled[np.maximum(after - 1, 0)]
    is_pause = (_silence_around(times, pooled) > max(PAUSE * usual, SHORTEST_PAUSE)) & (abs(since) > usual)
    return recorded & ~is_pause


def check_within_spikes(units: Units, begins: Times, ends: Times) -> None:
    if (outside := are_unrecorded(units.trains, begins, ends)).any():
        edges = np.concatenate([train[[0, -1]] for train in units.trains if len(train)])
        trial = outside.argmax()
        raise InputError(
            f"{outside.sum()} of {len(outside)} trials reach outside the recording or lie in a pause of it: "
            f"trial {trial} would run {_between(begins[trial], ends[trial])}, where no unit fires for long. "
            f"The spikes run {_between(edges.min(), edges.max())}. Leave those trials out, with their "
            f"labels. {_ONE_UNIT} {_SPAN}"
        )


def check_long_window(onsets: Times, length: float) -> None:
    """Such windows would copy the recording hundreds of times."""
    gaps = np.diff(np.unique(onsets))
    if length >= 20_000 and len(gaps) and length > 5 * np.median(gaps):
        raise InputError(
            f"The window lasts {length / 1000:g} s, but the onsets are {np.median(gaps) / 1000:.3g} s apart. "
            "If it is in milliseconds, give it in seconds, like the other times. If it is meant, give it "
            "its unit, as in numpy.array(window) * brian2.second."
        )


def check_short_window(spikes: Spikes, is_unit_given: bool) -> None:
    is_sparse = len(spikes.times) < (len(spikes.offsets) - 1) * spikes.n_inputs / 10
    if spikes.duration <= 5 and (is_sparse or not is_unit_given):
        raise InputError(
            f"As milliseconds, the window lasts only {spikes.duration:g} ms. If it is in seconds, pass "
            "unit='s', which holds for all plain numbers. If it is meant, give it its unit, as in "
            "numpy.array(window) * brian2.ms."
        )


def _within(span: Times, begins: Times, ends: Times) -> tuple[NDArray[np.bool_], Times]:
    """Whether each stretch lies in one row of ``span``, and the row that it is nearest to."""
    row = np.searchsorted(span[:, 0], begins + 2 * ROUNDING, side="right") - 1
    return (row >= 0) & (ends - 2 * ROUNDING <= span[row, 1]), span[np.maximum(row, 0)]


def _silence_around(times: Times, pooled: Times) -> Times:
    """For how long no unit fires. Before and after all spikes, that counts to the outermost of ``times``."""
    return np.diff(pooled, prepend=times.min(), append=times.max())[np.searchsorted(pooled, times)]


def _between(start: float, stop: float) -> str:
    edges = zip(("from", "to"), (start, stop), strict=True)
    return " ".join(f"{word} {time / 1000:.7g}" for word, time in edges if np.isfinite(time)) + " s"

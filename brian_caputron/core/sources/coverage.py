"""Whether a recording's spikes, onsets and window are on one clock and in one unit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.sources.containers import Units
from brian_caputron.core.sources.events import Spikes
from brian_caputron.core.units import ROUNDING
from brian_caputron.errors import InputError, warn

ANOTHER_UNIT = 300
"""Times that end this many times sooner than others are probably in seconds, and the others in ms."""

_ONE_UNIT = "Spikes and onsets must share a clock, and plain numbers one unit: seconds or milliseconds."


def check_clocks(units: Units, onsets: NDArray[np.float64], start: float, stop: float) -> None:
    names = list(range(len(units.trains))) if units.names is None else units.names
    _check_stated_spans(units, names, onsets + start, onsets + stop)
    fired = [train for train in units.trains if len(train)]
    if not fired:
        warn("No unit of the recording has a spike, so every trial is silent.")
        return
    first, last = min(train[0] for train in fired), max(train[-1] for train in fired)
    ranges = f"the onsets run {_between(onsets.min(), onsets.max())} and the spikes {_between(first, last)}"
    if any(span is None for span in units.spans):
        spacing = max(last - first, stop - start) / sum(map(len, fired))
        _check_within_spikes(onsets + start, onsets + stop, first, last, spacing, ranges)
    ends = {name: train[-1] for name, train in zip(names, units.trains, strict=True) if len(train) >= 10}
    soonest = min(ends, key=ends.__getitem__, default=None)
    if ends and 0 < ends[soonest] * ANOTHER_UNIT < max(ends.values()) and units.spans[0] is None:
        warn(
            f"The spikes of unit {soonest} end at {ends[soonest] / 1000:g} s, but others at "
            f"{last / 1000:g} s. Are some trains in seconds and others in milliseconds?"
        )
    elif len(onsets) > 1 and 0 < onsets.max() * ANOTHER_UNIT < last:
        warn(f"All trials lie at the very start of the recording: {ranges}. {_ONE_UNIT}")


def check_long_window(onsets: NDArray[np.float64], length: float) -> None:
    """This is an error, as such windows would copy the recording hundreds of times."""
    gaps = np.diff(np.unique(onsets))
    if length >= 20_000 and len(gaps) and length > 5 * np.median(gaps):
        raise InputError(
            f"The window lasts {length / 1000:g} s, but the onsets are {np.median(gaps) / 1000:.3g} s apart. "
            "If it is in milliseconds, give it in seconds, like the other times. If it is meant, give it "
            "with a unit, such as numpy.timedelta64."
        )


def warn_of_short_window(spikes: Spikes, is_unit_given: bool) -> None:
    is_sparse = len(spikes.times) < (len(spikes.offsets) - 1) * spikes.n_inputs / 5
    if spikes.duration <= 5 and (is_sparse or not is_unit_given):
        warn(
            f"The window was taken as milliseconds, so a trial lasts {spikes.duration:g} ms. If it is in "
            "seconds, pass unit='s', which holds for all plain numbers."
        )


def _check_stated_spans(
    units: Units, names: list[Any], begins: NDArray[np.float64], ends: NDArray[np.float64]
) -> None:
    touched, partial = np.zeros(len(begins), bool), dict[int, Any]()
    for name, span in zip(names, units.spans, strict=True):
        if span is None:
            touched[:] = True
            continue
        recorded = np.cumsum(np.diff(span, axis=1))
        so_far = np.column_stack([np.r_[0, recorded[:-1]], recorded]).ravel()
        covered = np.interp(ends, span.ravel(), so_far) - np.interp(begins, span.ravel(), so_far)
        touched |= covered > 0
        for trial in np.flatnonzero(covered < ends - begins - 2 * ROUNDING):
            partial.setdefault(int(trial), name)
    if not touched.all():
        spans = np.concatenate([span for span in units.spans if span is not None])
        trial = touched.argmin()
        raise InputError(
            f"{np.sum(~touched)} of {len(begins)} onsets lie outside the recording, which runs "
            f"{_between(spans.min(), spans.max())}: trial {trial} would run "
            f"{_between(begins[trial], ends[trial])}. Leave them out, with their labels. {_ONE_UNIT}"
        )
    if partial:
        warn(
            f"The windows of {len(partial)} of {len(begins)} trials reach outside the time in which a unit "
            f"was recorded, first that of trial {min(partial)} for unit {partial[min(partial)]}. It counts "
            "as silent there. Leave out those trials or units, or shorten the window."
        )


def _check_within_spikes(
    begins: NDArray[np.float64],
    ends: NDArray[np.float64],
    first: float,
    last: float,
    spacing: float,
    ranges: str,
) -> None:
    """Plain arrays do not say when the recording ran. It had stopped if ten spikes failed to come."""
    late = (begins > last) & (ends > last + 10 * spacing)
    early = (ends <= first) & (begins < first - 10 * spacing)
    outside = late | early
    found = f"{outside.sum()} of {len(outside)} onsets lie outside the recording"
    if outside.mean() > 0.9:
        raise InputError(f"{found}: {ranges}. {_ONE_UNIT}")
    if outside.any():
        warn(
            f"{found}, the first that of trial {outside.argmax()}: {ranges}. Those trials are silent; leave "
            f"them out, with their labels. {_ONE_UNIT}"
        )


def _between(start: float, stop: float) -> str:
    return f"from {start / 1000:.7g} to {stop / 1000:.7g} s"

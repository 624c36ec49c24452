"""The time that all trials share. A classifier sees no more, so a trial's length cannot tell its class."""

import numpy as np

from brian_caputron.errors import InputError, warn
from brian_caputron.spikes.patterns import SpikePatterns, first_and_last


def shared_time(patterns: SpikePatterns) -> SpikePatterns:
    """Trials of one length, with no spike past it. Refuses where that would lose most of the data."""
    if len(patterns) == 0:
        return patterns
    if not patterns.has_known_end:
        return _without_stray_spikes(patterns)
    lengths, times = patterns.lengths, patterns.times
    shared = float(lengths.min())
    if shared < lengths.mean() / 2:
        raise InputError(
            f"Trials are compared in the time that they share, but trial {lengths.argmin()} has a length of "
            f"{shared:g} ms, and the average is {lengths.mean():g} ms. Leave out the short trials, as in "
            f"patterns[patterns.lengths >= {np.median(lengths):g}], or keep only the shared time, with "
            f"patterns.crop({patterns.start:g}, {patterns.start + shared:g})."
        )
    if np.count_nonzero(times > patterns.duration) > len(times) / 2:
        raise InputError(
            f"Most spikes lie past the duration of {patterns.duration:g} ms, up to {times.max():g} ms. Both "
            "must be in ms, and times must count from their trial's start, not on the recording's clock."
        )
    cut = patterns.crop(patterns.start, patterns.start + shared)
    if times.max(initial=0) > 1.1 * shared:
        warn(
            f"Only the first {shared:g} ms, which all trials share, are used: "
            f"{len(times) - len(cut.times):,} of {len(times):,} spikes come later. To use more, leave out "
            "short trials or give a longer duration."
        )
    return cut


def _without_stray_spikes(patterns: SpikePatterns) -> SpikePatterns:
    """Time scales follow the duration, so one stray spike must not set it. Several may mark a rare class."""
    last = first_and_last(patterns)[1]
    if len(last) < 8:
        return patterns
    top = np.append(np.sort(last)[-2 - len(last) // 20 :], patterns.duration)  # which a slice inherits
    leaps = (np.diff(top) > np.maximum(top[:-1], 10 * (top[:-1] - np.median(last)))) & (top[:-1] > 0)
    if not leaps.any():
        return patterns
    usual = float(top[leaps.argmax()])
    late = np.flatnonzero(np.diff(patterns.offsets))[last > usual]
    if len(late) > 1:
        raise InputError(
            f"{len(late)} of {len(patterns)} samples have spikes until {last.max():g} ms, first sample "
            f"{late[0]}, but all others end by {usual:g} ms. Give the duration: {usual:g} if the late spikes "
            f"are stray, or {last.max():g} if they count."
        )
    if len(late):
        warn(
            f"Sample {late[0]} has spikes until {last.max():g} ms, but all others end by {usual:g} ms, so "
            "its late ones are left out as stray. If they count, give the duration."
        )
    cut = patterns.replace(duration=usual).crop(patterns.start, patterns.start + usual)
    return cut.replace(has_known_end=False)

"""Signs that the times of a set of samples are on another clock, or in another unit, than they seem."""

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.spikes.patterns import SpikePatterns, first_and_last

ANOTHER_UNIT = 30
"""Spikes that come this many times faster than in nearly all training samples are in another unit."""

LONG_TRIAL = 5000
"""In ms. Within a stated duration below this, samples that do not overlap are brief volleys."""

_CUT = "Count each time from the start of its own trial, as SpikePatterns.from_recording does."


def check_own_clocks(patterns: SpikePatterns) -> None:
    """Trials overlap in time, whereas samples on one clock follow one another or lie scattered."""
    first, last = first_and_last(patterns)
    if _were_cut(patterns) or np.count_nonzero(last > first) < 4:
        return
    span, spikes_each = np.median(last - first), len(patterns.times) / len(first)
    if np.ptp(first) <= 2 * span:
        return
    order = np.argsort(first)
    are_apart = np.mean(first[order][1:] >= last[order][:-1]) >= 0.95
    are_apart &= not patterns.has_known_end or last.max() > LONG_TRIAL
    are_in_order = np.mean(np.diff(first) > 0) >= 0.9
    if len(first) >= 12:
        is_clock = are_in_order or (are_apart and spikes_each >= 3)
    else:  # a few samples can be either by chance
        is_clock = are_apart and spikes_each >= 10 and (are_in_order or len(first) >= 8)
    if is_clock:
        raise InputError(
            f"The samples follow one another in time, from {first.min():g} to {last.max():g} ms, as if they "
            f"were on the clock of the recording. {_CUT} If they already do, shuffle them and give the "
            "duration."
        )
    if patterns.has_known_end or len(first) < 12 or spikes_each < 10:
        return
    sooner, later = np.searchsorted(first[order], [first - span / 2, first + span / 2], side="right")
    if span > 0 and np.mean(later - sooner - 1) < len(first) / 4:  # so they do not begin in a few groups
        raise InputError(
            f"The samples last about {span:g} ms, but begin anywhere from {first.min():g} to {first.max():g} "
            f"ms, as if on the clock of a recording. {_CUT} If they already do, give the duration."
        )


def check_one_unit(patterns: SpikePatterns) -> None:
    """Samples that were gathered from several files may be in seconds and in ms."""
    (first, last), counts = first_and_last(patterns), np.diff(patterns.offsets)
    if _were_cut(patterns) or len(last) < 2:
        return
    usual = np.quantile(last - first, 0.9, method="lower")
    is_early = (counts[counts > 0] >= 10) & (last > 0) & (last * 10 * ANOTHER_UNIT < usual)
    if is_early.any():
        raise InputError(
            f"The spikes of sample {np.flatnonzero(counts)[is_early][0]} end at {last[is_early][0]:g} ms, "
            f"but others last {usual:g} ms. If some samples are in seconds, convert them to ms."
        )


def check_spread(patterns: SpikePatterns) -> None:
    """Time scales follow the duration, so they blur spikes that fill only a sliver of it."""
    duration, first = patterns.duration, first_and_last(patterns)[0]
    later = np.count_nonzero(patterns.times)
    if _were_cut(patterns) or not later:
        return
    if np.count_nonzero(patterns.times >= duration / 100) < later / 2:
        raise InputError(
            f"The samples last {duration:g} ms, but most spikes come in the first hundredth of that. If the "
            "times are in seconds, convert them to ms. If late ones are stray or stand for no spike, remove "
            "them, or give a shorter duration."
        )
    is_late = first.min() > duration * (0.8 if later >= 10 * len(first) else 0.95)
    if is_late and len(first) >= 4 and np.ptp(first) and not patterns.has_known_end:
        raise InputError(
            f"No spike comes before {first.min():g} ms, in samples that end at {duration:g} ms, as if on the "
            f"clock of a recording. {_CUT} If they already do, give the duration."
        )


def check_unit(patterns: SpikePatterns, usual_paces: tuple[float, ...], length: float) -> None:
    """In another unit, the pace of the spikes differs from training, and their end from its ``length``."""
    paces = paces_of(patterns)
    if not (len(paces) and usual_paces and len(patterns.times) > 1):
        return
    pace, (fast, slow), latest = np.median(paces), usual_paces, patterns.times.max()
    if pace * ANOTHER_UNIT < fast and latest * ANOTHER_UNIT < (length or np.inf):
        if patterns.onsets is not None and patterns.duration * ANOTHER_UNIT >= length > 0:
            return  # a few early spikes, in a trial that was cut to the right length
        guess = "If the times are in seconds, convert them"
    elif (
        pace > slow * ANOTHER_UNIT
        and _usual_gap(patterns) > slow * ANOTHER_UNIT
        and latest > length * ANOTHER_UNIT
    ):
        guess = "If the times are in a finer unit, or those of training were in seconds, convert them"
    else:
        return
    raise InputError(
        f"X has a spike every {pace:.3g} ms, but the training samples had one every {fast:.3g} to "
        f"{slow:.3g} ms. {guess}: plain times are always taken as ms, from the start of their sample."
    )


def paces_of(patterns: SpikePatterns) -> NDArray[np.float64]:
    """The time per spike, in each sample that has one after 0 ms."""
    counts = np.diff(patterns.offsets)
    paces = first_and_last(patterns)[1] / counts[counts > 0]
    return paces[paces > 0]


def _usual_gap(patterns: SpikePatterns) -> float:
    """Between spikes, or 0 if there are too few. Unlike the pace, it ignores pauses and stray spikes."""
    gaps = np.diff(patterns.times[:100_000])
    return float(np.median(gaps[gaps > 0])) if np.count_nonzero(gaps > 0) >= 10 else 0.0


def _were_cut(patterns: SpikePatterns) -> bool:
    return patterns.onsets is not None or patterns.bin_width is not None

"""What ``fit`` and ``predict`` ask of ``SpikePatterns``, in every estimator.

``fit`` calls ``check_training`` and keeps the profile; all else passes its patterns through ``check_new``.
A model's time scales follow ``covered_duration``, and ``rasterize`` warns of the spikes past its grid.
"""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.patterns import SpikePatterns, covered_duration
from brian_caputron.core.sources.containers import is_one_train, is_set_of_units
from brian_caputron.errors import InputError, InputTypeError, warn

ANOTHER_UNIT = 30
"""Spikes that come this many times faster than in nearly all training samples are in another unit."""

_CUT = "Count each time from the start of its own trial, as SpikePatterns.from_recording does."


@dataclass(frozen=True)
class SpikeProfile:
    """What the training samples were like. Times are in ms.

    ``paces`` is the usual range of a sample's time per spike, and ``shortest`` the earliest last spike.
    """

    names: tuple[str, ...] | None
    start: float
    shortest: float
    paces: tuple[float, ...]
    is_silence_usual: bool


def check_training(patterns: SpikePatterns) -> SpikeProfile | None:
    """Warn of training samples that cannot mean what they were taken to mean. None if all are silent."""
    if len(patterns.times) == 0:
        return None
    counts = np.diff(patterns.offsets)
    if not _warn_of_recording_clock(patterns):
        _warn_of_crowding(patterns)
    silent, fired = np.flatnonzero(counts == 0), counts[counts > 0]
    are_missing = 0 < len(silent) <= len(counts) / 4 and np.quantile(fired, 0.05) >= 10
    if are_missing:
        warn(
            f"{_hold_no_spike(silent, len(counts))}, though the others hold about {np.median(fired):.0f}. "
            "If they were not recorded, leave them out."
        )
    is_sparse = counts.min() == 0 or (counts.min() <= 3 and counts.std() > counts.mean() / 4)
    paces = _paces(patterns)
    return SpikeProfile(
        names=patterns.names,
        start=float(patterns.start),
        shortest=0.0 if len(silent) else float(_first_and_last(patterns)[1].min()),
        paces=tuple(np.quantile(paces, [0.05, 0.95]).tolist()) if len(paces) else (),
        is_silence_usual=bool(is_sparse and not are_missing),
    )


def check_new(
    patterns: SpikePatterns, profile: SpikeProfile | None, are_trials: bool = True
) -> SpikePatterns:
    """The patterns with their units in the order of training, and a warning if they are of another kind.

    Without ``are_trials``, as in counting, a sample may begin anywhere, last any time and be silent.
    """
    if profile is None:  # the model was not fitted on spikes of its own, or by an earlier release
        return patterns
    patterns = _in_order_of(profile.names, patterns)
    is_explained = _warn_of_recording_clock(patterns) or _warn_of_another_unit(patterns, profile)
    if not are_trials:
        return patterns
    if not is_explained:
        _warn_of_another_window(patterns, profile)
    silent = np.flatnonzero(np.diff(patterns.offsets) == 0)
    if len(silent) and not profile.is_silence_usual:
        warn(
            f"{_hold_no_spike(silent, len(patterns))}, unlike the training samples. The answer for a silent "
            "sample is a guess; leave it out if it was not recorded."
        )
    return patterns


def check_not_trains(X: Any) -> None:
    """Neo's and pynapple's objects could pass for rows of numbers, with each spike as a feature."""
    for _ in range(3):  # a list of samples, each a list of trains
        if is_one_train(X) or is_set_of_units(X) or hasattr(X, "segments"):
            raise InputTypeError(
                f"X holds a {type(X).__name__}. Make SpikePatterns of spike trains first, with "
                "SpikePatterns.from_trains or SpikePatterns.from_recording."
            )
        X = X[0] if isinstance(X, list | tuple) and X else None


def _in_order_of(names: tuple[str, ...] | None, patterns: SpikePatterns) -> SpikePatterns:
    if names is None or patterns.names is None or patterns.names == names:
        return patterns
    position = {name: index for index, name in enumerate(names)}
    moved = np.array([position.get(name, -1) for name in patterns.names], dtype=np.int32)
    if len(moved) == len(names) and (moved >= 0).all():
        indices = moved[patterns.indices]
        samples = np.repeat(np.arange(len(patterns)), np.diff(patterns.offsets))
        order = np.lexsort((indices, patterns.times, samples))
        arranged = copy.copy(patterns)
        arranged.indices, arranged.names = indices[order], names
        return arranged
    given = set(patterns.names)
    lacking = [name for name in names if name not in given]
    foreign = [name for name in patterns.names if name not in position]
    found = " and ".join(
        f"{verb} {', '.join(map(repr, own[:3]))}{', …' if len(own) > 3 else ''}"
        for verb, own in (("lacks", lacking), ("adds", foreign))
        if own
    )
    message = f"X has other units than the model was fitted on: it {found}."
    if len(moved) != len(names) or ((moved >= 0) & (moved != np.arange(len(moved)))).any():
        raise InputError(f"{message} Build it from the same units.")
    warn(f"{message} They were matched by position; if that is right, give them the same names.")
    return patterns


def _warn_of_recording_clock(patterns: SpikePatterns) -> bool:
    """Samples on one clock follow one another in time, whereas trials overlap."""
    first, last = _first_and_last(patterns)
    if np.count_nonzero(last > first) < 4 or np.ptp(first) <= 2 * np.median(last - first):
        return False
    order, spikes_each = np.argsort(first), len(patterns.times) / len(first)
    are_apart = np.mean(first[order][1:] >= last[order][:-1]) >= 0.95
    are_in_order = np.mean(np.diff(first) > 0) >= 0.9
    if len(first) >= 12:
        is_clock = are_in_order or (are_apart and spikes_each >= 3)
    else:  # a few samples can be either by chance
        is_clock = are_apart and spikes_each >= 10 and (are_in_order or len(first) >= 8)
    if is_clock:
        warn(
            f"The samples follow one another in time, from {first.min():g} to {last.max():g} ms, as if they "
            f"were on the clock of the recording. {_CUT}"
        )
    return bool(is_clock)


def _warn_of_crowding(patterns: SpikePatterns) -> None:
    """Time scales follow the duration, so they blur spikes that fill only a sliver of it."""
    duration, first = covered_duration(patterns), _first_and_last(patterns)[0]
    later, early = np.count_nonzero(patterns.times), np.count_nonzero(patterns.times < duration / 100)
    if later and len(patterns.times) - early < later / 2:
        warn(
            f"The samples last {duration:g} ms, but most spikes come in the first hundredth of that. If the "
            "times are in seconds, convert them to ms. If late ones are stray or stand for no spike, remove "
            "them, or give the duration."
        )
    elif later and first.min() > duration * (0.8 if later >= 10 * len(first) else 0.95) and np.ptp(first):
        warn(f"No spike comes before {first.min():g} ms, in samples that end at {duration:g} ms. {_CUT}")


def _warn_of_another_unit(patterns: SpikePatterns, profile: SpikeProfile) -> bool:
    paces = _paces(patterns)
    if not (len(paces) and profile.paces and len(patterns.times) > 1):
        return False
    pace, (fast, slow) = np.median(paces), profile.paces
    if pace * ANOTHER_UNIT < fast:
        guess = "If the times are in seconds, convert them"
    elif pace > slow * ANOTHER_UNIT and len(patterns.times) >= 10 * len(paces):
        guess = "If the times are in a finer unit, or those of training were in seconds, convert them"
    else:
        return False
    warn(
        f"X has a spike every {pace:.3g} ms, but the training samples had one every {fast:.3g} to "
        f"{slow:.3g} ms. {guess}: plain times are always taken as ms."
    )
    return True


def _warn_of_another_window(patterns: SpikePatterns, profile: SpikeProfile) -> None:
    if abs(patterns.start - profile.start) > 1e-3:
        warn(
            f"The samples start at {patterns.start:g} ms from their event, but those of training at "
            f"{profile.start:g} ms, so every spike is read at the wrong time. Cut both with one window."
        )
    elif patterns.duration < 0.75 * profile.shortest and (
        len(patterns) >= 10 or patterns.duration > patterns.times.max(initial=0)
    ):
        warn(
            f"The samples last {patterns.duration:g} ms, but every training sample had spikes until at least "
            f"{profile.shortest:g} ms. The rest counts as silence. Cut both with one window."
        )


def _first_and_last(patterns: SpikePatterns) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The times of the first and the last spike of each sample that has any."""
    starts, stops = patterns.offsets[:-1], patterns.offsets[1:]
    return patterns.times[starts[stops > starts]], patterns.times[stops[stops > starts] - 1]


def _paces(patterns: SpikePatterns) -> NDArray[np.float64]:
    counts = np.diff(patterns.offsets)
    paces = _first_and_last(patterns)[1] / counts[counts > 0]
    return paces[paces > 0]


def _hold_no_spike(silent: NDArray[np.intp], samples: int) -> str:
    return f"{len(silent)} of {samples} samples hold no spike (the first is sample {silent[0]})"

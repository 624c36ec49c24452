"""The one way in for ``SpikePatterns``, in every estimator.

``fit`` trains on what ``check_training`` gives, and keeps the profile. All else goes through ``check_new``.
Without ``are_trials``, as in counting, a sample may last any time and be silent.
"""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import TimeGrid, in_steps
from brian_caputron.core.units import ROUNDING
from brian_caputron.errors import InputError, InputTypeError, warn
from brian_caputron.intake.spike_clocks import (
    check_one_unit,
    check_own_clocks,
    check_spread,
    check_unit,
    paces_of,
)
from brian_caputron.spikes.patterns import SpikePatterns, first_and_last
from brian_caputron.spikes.shared_time import shared_time
from brian_caputron.spikes.sources.containers import is_one_train, is_set_of_units

SHORTER = 0.8
"""If training trials differed in length, the next may be shorter than any of them, down to this share."""


@dataclass(frozen=True)
class SpikeProfile:
    """What the training samples were like. Times are in ms, and all but ``start`` count from it.

    ``paces`` is the usual range of a sample's time per spike, and ``earliest_end`` the earliest last spike.
    The model reads a trial up to ``length``, if that is known, and needs ``least_length`` of it.
    """

    names: tuple[str, ...] | None
    recording: str | None
    start: float
    length: float | None
    least_length: float
    bin_width: float | None
    earliest_end: float
    paces: tuple[float, ...]
    may_be_silent: bool

    def __post_init__(self) -> None:
        """A profile may come from a file."""
        spans = [own for own in (self.length, self.bin_width) if own is not None]
        times = [self.least_length, self.earliest_end, *spans, *self.paces]
        names = () if self.names is None else self.names
        if not (
            all(isinstance(own, Real) and np.isfinite(float(own)) for own in (self.start, *times))
            and min(times) >= 0
            and all(spans)
            and len(self.paces) in (0, 2)
            and isinstance(names, tuple)
            and all(isinstance(name, str) for name in names)
            and len(set(names)) == len(names)
            and isinstance(self.recording, str | None)
            and isinstance(self.may_be_silent, bool)
        ):
            raise InputError(f"This is no account of training spikes: {self!r:.200}.")


def check_training(
    patterns: SpikePatterns, are_trials: bool = True, grid: TimeGrid | None = None
) -> tuple[SpikePatterns, SpikeProfile | None]:
    """What to train on, and its profile: None if all are silent. ``grid`` is one that the user gave."""
    if len(patterns.times) == 0:
        return patterns, None
    given = patterns
    check_own_clocks(patterns)
    if are_trials:
        check_one_unit(patterns)
        patterns = shared_time(patterns)
        check_spread(patterns)
        if isinstance(grid, TimeGrid):
            _check_grid(patterns, grid)
    counts, last, paces = np.diff(patterns.offsets), first_and_last(patterns)[1], paces_of(patterns)
    if len(last) == 0:
        raise InputError(
            f"No spike lies in the first {patterns.duration:g} ms, the length that all trials share."
        )
    silent, fired = np.flatnonzero(counts == 0), counts[counts > 0]
    are_missing = are_trials and 0 < len(silent) <= len(counts) / 4 and np.quantile(fired, 0.05) >= 10
    if are_missing:
        warn(
            f"{_hold_no_spike(silent, len(counts))}, though the others hold about {np.median(fired):.0f}. "
            "If they were not recorded, leave them out."
        )
    is_sparse = counts.min() == 0 or (counts.min() <= 3 and counts.std() > counts.mean() / 4)
    length: float | None = patterns.duration
    if patterns.has_known_end:
        least = patterns.duration * (SHORTER if np.ptp(given.lengths) > ROUNDING else 1)
    else:  # the next trial may end somewhat later than any of these
        usual = float(np.median(last))
        length = patterns.duration + max(3 * (patterns.duration - usual), patterns.duration / 20)
        length, least = length if len(last) >= 8 and length else None, SHORTER * usual
    if isinstance(grid, TimeGrid):
        least = min(least, (grid.steps - 1) * grid.dt)
    return patterns, SpikeProfile(
        names=patterns.names,
        recording=patterns.recording,
        start=patterns.start,
        length=length if are_trials else None,
        least_length=least if are_trials else 0.0,
        bin_width=patterns.bin_width,
        earliest_end=0.0 if len(silent) else float(last.min()),
        paces=tuple(np.quantile(paces, [0.05, 0.95]).tolist()) if len(paces) else (),
        may_be_silent=bool(is_sparse and not are_missing),
    )


def check_new(
    patterns: SpikePatterns, profile: SpikeProfile | None, are_trials: bool = True
) -> SpikePatterns:
    """The patterns with the units, the window and the bins of training. Refuses what cannot have them."""
    if profile is None:  # the model was not fitted on spikes of its own
        return patterns
    patterns = _with_units_of(profile, patterns)
    check_unit(patterns, profile.paces, (profile.length or profile.earliest_end) if are_trials else 0)
    if not are_trials:
        return _in_bins_of(profile, patterns)
    check_one_unit(patterns)
    patterns = _in_bins_of(profile, _in_window_of(profile, patterns))
    silent = np.flatnonzero(np.diff(patterns.offsets) == 0)
    if len(silent) and not profile.may_be_silent:
        warn(
            f"{_hold_no_spike(silent, len(patterns))}, unlike the training samples. If they were not "
            "recorded, leave them out."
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


def _check_grid(patterns: SpikePatterns, grid: TimeGrid) -> None:
    """A grid may trim the thin tail of the trials, as of spoken words."""
    span, spikes = grid.steps * grid.dt, len(patterns.times)
    late = np.count_nonzero(patterns.times >= span)
    found = f"{late:,} of {spikes:,} spikes lie past the grid's end at {span:g} ms"
    remedy = f"Give a longer grid, or fit on patterns.crop({patterns.start:g}, {patterns.start + span:g})."
    if late > spikes / 10:
        raise InputError(f"{found}. {remedy}")
    if late:
        warn(f"{found}, and are left out. {remedy}")


def _with_units_of(profile: SpikeProfile, patterns: SpikePatterns) -> SpikePatterns:
    if profile.recording and patterns.recording and patterns.recording != profile.recording:
        raise InputError(
            f"X comes from another session ({patterns.recording}) than the model was fitted on "
            f"({profile.recording}), so its units are other cells, whatever their names. If they were "
            "tracked across both, declare that with patterns.replace(recording=None)."
        )
    if profile.names is None or patterns.names in (None, profile.names):
        return patterns
    given = set(patterns.names or ())
    if lacking := [name for name in profile.names if name not in given]:
        raise InputError(
            f"X has other units than the model was fitted on: it lacks {', '.join(map(repr, lacking[:3]))}"
            f"{', …' if len(lacking) > 3 else ''}. If they are the same cells, give them the names of "
            "training, with patterns.replace(names=...)."
        )
    arranged: SpikePatterns = patterns[:, profile.names]
    return arranged


def _in_window_of(profile: SpikeProfile, patterns: SpikePatterns) -> SpikePatterns:
    lead, latest = profile.start - patterns.start, float(patterns.times.max(initial=0))
    if lead < -ROUNDING:
        raise InputError(
            f"The samples start at {patterns.start:g} ms from their event, but the model reads from "
            f"{profile.start:g} ms on. Cut them with the window of training or, if they were, say so with "
            f"patterns.replace(start={profile.start:g})."
        )
    if patterns.has_known_end and patterns.lengths.min() - lead < profile.least_length - 2 * ROUNDING:
        raise InputError(
            f"Sample {patterns.lengths.argmin()} ends at {patterns.start + patterns.lengths.min():g} ms, but "
            f"the model needs the window from {profile.start:g} to {profile.start + profile.least_length:g} "
            "ms. Leave out shorter trials, or fit on patterns that are cropped to their length."
        )
    if not patterns.has_known_end and len(patterns) >= 10 and latest - lead < 0.75 * profile.earliest_end:
        raise InputError(
            f"The spikes end at {latest:g} ms, but every training sample had some until "
            f"{profile.earliest_end:g} ms. Cut both with one window or, if the rest was recorded and silent, "
            "give the duration."
        )
    end = lead + (profile.length or max(latest, patterns.duration, lead) + 1)
    if latest > end:
        _check_not_late(patterns, max(end, lead + 2 * profile.earliest_end))
    if lead <= ROUNDING and max(latest, patterns.duration) <= end:
        return patterns
    if not patterns.has_known_end:
        patterns = patterns.replace(duration=end)
    cut = patterns.crop(profile.start, patterns.start + end)
    if cut.start > profile.start + ROUNDING:
        raise InputError(
            f"The bins of {patterns.bin_width:g} ms from {patterns.start:g} ms on have no edge at "
            f"{profile.start:g} ms, where the model's window starts. Bin the spikes as in training."
        )
    return cut


def _check_not_late(patterns: SpikePatterns, end: float) -> None:
    """Spikes past the window are cut off, unless they seem to belong in it."""
    check_own_clocks(patterns)
    end, counts = max(end, patterns.duration) if patterns.has_known_end else end, np.diff(patterns.offsets)
    is_all_late = (first_and_last(patterns)[0] > end) & (counts[counts > 0] >= 5)
    if is_all_late.any() or np.count_nonzero(patterns.times > end) > len(patterns.times) / 2:
        raise InputError(
            f"Whole samples, or most spikes, lie past the model's window, up to {patterns.times.max():g} ms. "
            "Times must be in ms and count from their trial's start, not on the recording's clock. If they "
            "do, give the duration."
        )


def _in_bins_of(profile: SpikeProfile, patterns: SpikePatterns) -> SpikePatterns:
    """A binned spike lies at the start of its bin, so a model expects it there."""
    own, width = patterns.bin_width, profile.bin_width
    if width is None:  # a file of version 2 knows no bins, and its length, if any, is before its spikes' end
        is_coarse = own and profile.length and profile.earliest_end <= profile.length < 20 * own
    else:
        is_coarse = own and (own > 1.5 * width or abs(width / own - round(width / own)) > 1e-6)
    if is_coarse:
        trained = f"bins of {width:g} ms" if width else "exact times"
        raise InputError(f"X has bins of {own:g} ms, but the model was fitted on {trained}. Bin both alike.")
    if width is None or own == width:
        return patterns
    return patterns.replace(times=np.floor(in_steps(patterns.times, width)) * width, bin_width=width)


def _hold_no_spike(silent: NDArray[np.intp], samples: int) -> str:
    return f"{len(silent)} of {samples} samples hold no spike (the first is sample {silent[0]})"

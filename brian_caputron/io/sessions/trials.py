"""Where each trial's window lies in a session, and which trials can be used."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError, warn
from brian_caputron.intake.notation import shorten, some
from brian_caputron.io.hints import Hints, Window
from brian_caputron.io.sessions.choosing import are_missing, meet
from brian_caputron.io.sessions.observation import lie_within, overlap, recorded_time, slack_of
from brian_caputron.io.sessions.session import DURATION, START, STOP, Session, Times, column, named
from brian_caputron.spikes.patterns import SpikePatterns
from brian_caputron.spikes.sources.coverage import ANOTHER_UNIT, are_unrecorded

LONG = 20  # seconds; a window or a step from trial to trial of this length may be meant in ms


class Trials:
    """A session's trials. ``kept`` shrinks as reasons to leave some out go into ``notes``."""

    def __init__(self, session: Session, hints: Hints) -> None:
        self.session, self.names, self.notes = session, session.trials.index, list[str]()
        self.kept, self._marks = np.ones(len(self.names), dtype=bool), hints.missing
        for condition in hints.trials_where:
            self.leave_out(~meet(session.trials, condition, "--trials-where"), f"that fail {condition}")
        start, stop, duration = (named(session.trials, own) for own in (START, STOP, DURATION))
        if not (align := hints.align or start):
            listed = some(map(shorten, session.trials), 30)
            raise InputError(f"its trials have no start_time. Name their event with --align: {listed}.")
        self.align, self.onsets, self.starts = align, self._times(align), self._times(start or align)
        lengths = self._times(duration) if duration and not stop else np.nan
        self.stops = self._times(stop) if stop else self.starts + lengths
        self.slack = slack_of(self.onsets)

    def leave_out(self, which: NDArray[np.bool_], why: str, remedy: str = "") -> None:
        """It draws a warning if there is a ``remedy``."""
        lost, self.kept = self.kept & which, self.kept & ~which
        if not self.kept.any():
            raise InputError(f"no trial is left after leaving out those {why}. {remedy}".strip())
        if lost.any():
            self.notes.append(
                f"Left out {lost.sum():,} of {len(lost):,} trials {why}: {some(self.names[lost])}"
            )
            if remedy:
                warn(f"{self.notes[-1]}. {remedy}")

    def place(self, window: Window | None, labels: NDArray | None = None) -> None:
        """Lay the window around each event, and leave out the trials in which it was not recorded."""
        self._check_onsets()
        self.window = window or self._shortest_trial(labels)
        self._check_seconds(is_window_given=window is not None)
        self.windows = self.onsets.astype(np.float64)[:, None] + self.window
        self.leave_out(overlap(self.windows, self.session.invalid, self.slack), "in the file's invalid_times")
        recorded = recorded_time(self.session.trains, np.c_[self.starts, self.stops])
        self.leave_out(
            ~lie_within(self.windows, recorded, self.slack),
            f"whose window reaches outside the recording (from {recorded.min():g} to {recorded.max():g} s"
            f"{', with pauses' * (len(recorded) > 1)})",
            "A shorter --window may fit. Times must be seconds on one clock, not milliseconds or samples.",
        )
        trains = [
            np.sort(own[np.isfinite(own)]).astype(np.float64, copy=False) for own in self.session.trains
        ]
        are_silent = np.zeros_like(self.kept)
        are_silent[self.kept] = are_unrecorded(trains, *self.windows[self.kept].T)
        self.leave_out(are_silent, "in a pause of the recording", "A shorter --window may fit.")

    def observed(self, units: Iterable[int]) -> NDArray[np.bool_]:
        """Of shape (units, trials); False for the trials that are left out."""
        spans = map(self.session.observed.get, units)
        return np.array([lie_within(self.windows, own, self.slack) for own in spans]) & self.kept

    def keep_observed(self, trials: NDArray[np.bool_]) -> None:
        why = "whose window reaches outside a unit's observation intervals"
        self.leave_out(~trials, why, "A shorter --window may fit.")

    def cut(self, units: Iterable[int]) -> SpikePatterns:
        trains = {self.session.units.index[unit]: self.session.trains[unit] for unit in units}
        for name, train in trains.items():
            steps = np.diff(train)  # A train in no order at all is only sorted.
            if (steps < -0.1).any() and np.mean(steps < 0) < 0.25:
                before, after = train[steps.argmin() :][:2]
                raise InputError(
                    f"the spike times of unit {name} go back from {before:g} to {after:g} s, as if the clock "
                    f"had restarted. Sort them if it did not, or pass --units-where 'id!={name}'."
                )
        span = -np.inf, np.inf  # all units have shown what was recorded, which a few cannot
        return SpikePatterns.from_recording(trains, self.onsets[self.kept], self.window, "s", span=span)

    def _times(self, name: str) -> Times:
        values = column(self.session.trials, name, "--align")
        if values.dtype.kind not in "iuf":
            raise InputError(f"column {name!r} of its trials does not hold times. Name another with --align.")
        return np.where(are_missing(values, self._marks), np.nan, values)

    def _check_onsets(self) -> None:
        """0 or −1 marks an event that never came. One that is mostly outside its trial is no time."""
        onsets, starts, stops = self.onsets, self.starts, self.stops
        values, counts = np.unique(onsets, return_counts=True)
        is_odd = np.isin(onsets, values[counts > 1]) | ((onsets < starts) & (onsets % 1 == 0))
        is_mark = is_odd & (onsets <= 0)
        self.leave_out(np.isnan(onsets) | is_mark, f"without a time in {self.align!r}")
        known = np.sort(starts[self.kept & np.isfinite(starts)])
        reach = np.nanmax(np.r_[(stops - starts)[self.kept], np.diff(known), 0])
        are_far = (onsets < starts - reach) | (onsets > np.fmax(starts, stops) + reach)
        if are_far[self.kept].mean() > 0.5:
            raise InputError(
                f"--align {self.align!r} runs from {np.nanmin(onsets):g} to {np.nanmax(onsets):g}, but the "
                f"trials from {known[0]:g} to {known[-1]:g} s. It must hold seconds on the session's clock, "
                "not milliseconds or delays."
            )
        self.leave_out(
            are_far, f"whose {self.align!r} lies far outside the trial", "Correct it, or pass --missing."
        )

    def _shortest_trial(self, labels: NDArray | None) -> Window:
        """A longer window would reach past a trial, and one for each trial would give its length away."""
        lengths = self.stops.astype(np.float64) - self.onsets
        usual = lengths[self.kept & (lengths > 0)]
        if 2 * len(usual) <= self.kept.sum():
            raise InputError(
                f"its trials have no stop_time after their {self.align}. Pass --window START STOP."
            )
        least = max(np.median(usual) / 2, 0.8 * np.quantile(usual, 0.1))
        are_short = ~(lengths >= least)
        for label in np.unique(labels[self.kept & are_short]) if labels is not None else ():
            if are_short[self.kept & (labels == label)].mean() > 0.5:
                raise InputError(
                    f"the trials of class {label} are shorter than the others, which last {least:.3g} s or "
                    "more. Choose one --window START STOP for all."
                )
        self.leave_out(are_short, f"that end within {least:.3g} s", "To keep them, pass --window START STOP.")
        return 0.0, round(float(lengths[self.kept].min()), 6)

    def _check_seconds(self, is_window_given: bool) -> None:
        length, gaps = self.window[1] - self.window[0], np.diff(np.unique(self.onsets[self.kept]))
        step = np.median(gaps) if len(gaps) else np.nan
        if is_window_given and length >= LONG and length > 5 * step:
            raise InputError(
                f"--window lasts {length:g} s, but the trials are {step:.3g} s apart. Give it in seconds; "
                "for milliseconds, add --time-unit ms."
            )
        fired = [own for own in self.session.trains if len(own) > 1]
        rate = max((len(own) / (np.nanmax(own) - np.nanmin(own) + 1e-9) for own in fired), default=np.inf)
        last = max(map(np.nanmax, fired), default=0)
        latest = np.nanmax(self.onsets)
        are_early = (len(gaps) >= 7 or 0 < gaps.sum() < length / 5) and 0 < ANOTHER_UNIT * latest < last
        if are_early or (rate < 0.2 and (step > LONG or (len(gaps) and last > 200 * latest))):
            raise InputError(
                f"its spikes run to {last:g}, its trials are {step:g} apart, and no unit fires more than "
                f"once in {1 / rate:.3g}. All times must be seconds, not milliseconds or samples."
            )

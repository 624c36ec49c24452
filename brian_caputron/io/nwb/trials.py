"""Where each trial's window lies in an NWB session, and which trials can be used."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.errors import InputError, warn
from brian_caputron.fitting.notation import some
from brian_caputron.io.hints import Window
from brian_caputron.io.nwb.observation import lie_within, overlap
from brian_caputron.io.nwb.session import Session

START = "start_time"
LONGEST_WINDOW = 20  # seconds; one that also spans several trials is meant in ms


class Trials:
    """A session's trials with their windows. ``kept`` shrinks as reasons to leave some out are found."""

    def __init__(self, session: Session, align: str, window: Window | None) -> None:
        self.session, self.names, self.notes = session, session.trial_names, list[str]()
        self.onsets = self._times(align)
        self.kept = np.ones(len(self.names), dtype=bool)
        self.leave_out(~np.isfinite(self.onsets), f"without a time in {align!r}")
        self._check_onsets(align)
        self.window = window or self._shortest_trial(align)
        self._check_window(is_given=window is not None)
        self.windows = self.onsets[:, None] + self.window
        self.leave_out(overlap(self.windows, session.invalid_times()), "in the file's invalid_times")

    def leave_out(self, which: NDArray[np.bool_], why: str, remedy: str = "") -> None:
        lost, self.kept = self.kept & which, self.kept & ~which
        if not self.kept.any():
            raise InputError(f"no trial is left after leaving out those {why}.{remedy}")
        if lost.any():
            self.notes.append(
                f"Left out {lost.sum():,} of {len(lost):,} trials {why}: {some(self.names[lost])}"
            )
            warn(f"{self.notes[-1]}.{remedy}")

    def observed(self, units: Any) -> NDArray[np.bool_]:
        """Of shape (units, trials); False for the trials that are left out."""
        return np.array([lie_within(self.windows, self.session.observed(unit)) for unit in units]) & self.kept

    def keep_observed(self, trials: NDArray[np.bool_]) -> None:
        why = "whose window reaches outside a unit's observation intervals"
        self.leave_out(~trials, why, " A shorter --window may fit.")

    def cut(self, units: Any) -> SpikePatterns:
        trains = {self.session.unit_names[unit]: self.session.spike_times(unit) for unit in units}
        return SpikePatterns.from_recording(trains, self.onsets[self.kept], self.window, "s")

    def _times(self, name: str) -> NDArray[np.float64]:
        values = self.session.column(name, "--align")
        if values.dtype.kind not in "iuf":
            raise InputError(f"--align {name!r} does not hold times.")
        return values.astype(np.float64)

    def _check_onsets(self, align: str) -> None:
        """An event that comes outside most of its trials is a delay, another unit, or no time at all."""
        starts, stops = self._times(START)[self.kept], self._times("stop_time")[self.kept]
        onsets, reach = self.onsets[self.kept], np.nanmax(np.r_[stops - starts, np.diff(np.sort(starts)), 0])
        if np.mean((onsets < starts - reach) | (onsets > stops + reach)) > 0.5:
            raise InputError(
                f"--align {align!r} runs from {onsets.min():g} to {onsets.max():g}, but the trials from "
                f"{np.nanmin(starts):g} to {np.nanmax(stops):g} s. It must hold seconds on the session's "
                "clock, not milliseconds or delays."
            )

    def _shortest_trial(self, align: str) -> Window:
        """A longer window would reach past a trial, and one for each trial would give its length away."""
        lengths = (self._times("stop_time") - self.onsets)[self.kept]
        if not lengths.min() > 0:
            raise InputError(f"not every trial has a stop_time after its {align}. Pass --window START STOP.")
        if 2 * lengths.min() < np.median(lengths):
            warn(
                f"The window ends with the shortest trial, after {lengths.min():g} s, though most last "
                f"{np.median(lengths):g} s. Set it with --window START STOP."
            )
        return 0.0, round(float(lengths.min()), 6)

    def _check_window(self, is_given: bool) -> None:
        length, gaps = self.window[1] - self.window[0], np.diff(np.unique(self.onsets[self.kept]))
        if is_given and length >= LONGEST_WINDOW and len(gaps) and length > 5 * np.median(gaps):
            raise InputError(
                f"--window lasts {length:g} s, but the trials are {np.median(gaps):.3g} s apart. Give it in "
                "seconds, as NWB's times are; for milliseconds, add --time-unit ms."
            )

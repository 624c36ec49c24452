"""From the spikes in a table's rows to patterns: their inputs, and the window of time."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.errors import InputError, warn
from brian_caputron.intake.notation import shorten, some
from brian_caputron.io.layout import Layout
from brian_caputron.spikes.patterns import SpikePatterns

PLACEHOLDER = re.compile(r"-1|(-9+|9{3,})(\.9+)?")


class Spikes(NamedTuple):
    """One entry for each spike; a silent trial has only its name. Times are in ms."""

    trials: NDArray[np.integer]
    trial_names: list[str]
    inputs: pd.Categorical
    times: NDArray[np.float64]
    scale: float  # the file's unit, in ms

    def where(self, kept: NDArray[np.bool_]) -> "Spikes":
        if kept.all():
            return self
        inputs = self.inputs[kept].remove_unused_categories()
        return self._replace(trials=self.trials[kept], inputs=inputs, times=self.times[kept])


def find_inputs(spikes: Spikes, are_cells: bool) -> tuple[list[str] | None, int]:
    """The inputs' names unless they are indices, and their number. A gap in the cells' ids is no cell."""
    names = sorted(set(map(_input_name, spikes.inputs.categories)), key=lambda name: (len(name), name))
    most = len(names) if are_cells else 10 * len(names) + 1000
    if all(name.isdecimal() and len(name) < 19 for name in names) and int(names[-1]) < most:
        return None, int(names[-1]) + 1
    return names, len(names)


def find_origin(spikes: Spikes) -> float:
    """In ms, the time that becomes 0: the first spike, if it comes before 0 or only long after it."""
    times, scale = spikes.times, spikes.scale
    first, early, late, last = np.quantile(times, (0, 0.01, 0.99, 1), method="nearest").tolist()
    second, before = (
        times.min(initial=last, where=times > first),
        times.max(initial=first, where=times < last),
    )
    is_mark = [bool(PLACEHOLDER.fullmatch(f"{time / scale:.12g}")) for time in (first, last)]
    is_alone = first < 0 <= second or min(second, 0) - first > last - second
    if min(early, 0) - first > late - early > 0 or (is_mark[0] and is_alone):
        stray = first
    elif is_mark[1] and last > 2 * before > 0:
        stray = last
    else:
        return first if first < 0 or first > last - first else 0.0
    raise InputError(
        f"the time {stray / scale:.12g} lies apart from the others, and would stretch every trial. If it "
        f"marks a gap, pass --missing {stray / scale:.12g}. Otherwise give the trials' --window START STOP."
    )


def check_milliseconds(spikes: Spikes) -> None:
    """For times of no stated unit. No trial is over within 5 ms, and no neuron keeps up 1,000 Hz."""
    span = spikes.times.max() - min(spikes.times.min(), 0)
    if span <= 5 or len(spikes.times) > span * len(spikes.trial_names) * len(spikes.inputs.categories):
        raise InputError(
            f"its times span {span:g}, which as ms is too short for these spikes. Say --time-unit s if they "
            "are seconds, or else --time-unit ms."
        )


def check_clock(spikes: Spikes) -> None:
    spans = pd.Series(spikes.times).groupby(spikes.trials).agg(["min", "max"]).sort_values("min")
    starts, ends = spans["min"].to_numpy(), spans["max"].to_numpy()
    if (ends > starts).sum() >= 4 and (starts[1:] >= ends[:-1]).all():
        raise InputError(
            "its trials follow one another in time. Count each time from the start of its own trial."
        )


def patterns(spikes: Spikes, layout: Layout, n_inputs: int) -> SpikePatterns:
    """One pattern for each trial, in the order in which the trials first appear."""
    names = pd.Index(layout.inputs or map(str, range(n_inputs)), dtype=object)
    places = names.get_indexer(list(map(_input_name, spikes.inputs.categories))).astype(np.int32)
    if foreign := some(map(shorten, spikes.inputs.categories[places < 0])):
        if np.mean(places < 0) > 0.5:
            raise InputError(f"the model does not know its inputs {foreign}. It knows {some(names)}.")
        warn(f"The model does not know these inputs, so they are ignored: {foreign}.")
    origin, stop, indices = layout.origin, layout.stop, places[spikes.inputs.codes]
    rows = np.flatnonzero((indices >= 0) & (spikes.times >= origin) & (stop is None or spikes.times < stop))
    if len(spikes.times) > 0 == len(rows):
        raise InputError(
            f"no spike lies in the window, which begins at {origin:g} ms. Give --window in the file's unit, "
            "or name the --time-unit."
        )
    rows = rows[np.argsort(spikes.trials[rows], kind="stable")]
    cuts = np.searchsorted(spikes.trials[rows], np.arange(1, len(spikes.trial_names)))
    events = ((indices[own], spikes.times[own] - origin) for own in np.split(rows, cuts))
    duration = None if stop is None else stop - origin
    return SpikePatterns.from_events(events, n_inputs, duration, names=layout.inputs, start=origin)


def as_trained(X: SpikePatterns, trained: Layout) -> SpikePatterns:
    """A window that was moved, but is as long as that of training, takes its place."""
    return X if trained.stop is None or X.start == trained.origin else X.replace(start=trained.origin)


def describe(X: SpikePatterns) -> str:
    return (
        f"Spike events: {len(X.times):,} spikes of {X.n_inputs:,} input{'s' * (X.n_inputs > 1)} in "
        f"{len(X):,} trials, from {X.start:g} to {X.start + X.duration:g} ms; each trial counts as one row"
    )


def _input_name(text: str) -> str:
    """One spelling for 7, 07 and 7.0."""
    return str(int(whole[1])) if (whole := re.fullmatch(r"(\d{1,18})(\.0*)?", text)) else text

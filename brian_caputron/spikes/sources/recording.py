"""One train for each unit over a whole recording, cut into a trial around each onset."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_choice
from brian_caputron.core.units import MILLISECONDS, is_plain, milliseconds, warn_of_rounding
from brian_caputron.errors import InputError
from brian_caputron.spikes.inputs import gather
from brian_caputron.spikes.sources import coverage
from brian_caputron.spikes.sources.containers import Units, is_one_train, read_units
from brian_caputron.spikes.sources.events import FOR_BINS, MAX_SPIKES, Spikes, are_binary


def read_recording(trains: Any, onsets: Any, window: Any, unit: str | None, span: Any) -> Spikes:
    plain = "ms" if unit is None else check_choice("unit", unit, MILLISECONDS)
    units, events, (start, stop) = units_of(trains, plain), _onsets(onsets, plain), _window(window, plain)
    is_plain_window = all(map(is_plain, window))
    if is_plain_window and plain == "s":
        coverage.check_long_window(events, stop - start)
    if span is not None:
        units = units._replace(spans=[span_of(span, plain)] * len(units.trains))
    elif any(map(len, units.trains)):
        coverage.check_one_unit(units, events, stop - start, is_plain(onsets))
        if any(own is None or np.isinf(own).any() for own in units.spans):
            coverage.check_within_spikes(units, events + start, events + stop)
    coverage.check_stated_spans(units, events + start, events + stop)
    spikes = _cut(units.trains, events + start, stop - start)
    if is_plain_window and plain == "ms":
        coverage.check_short_window(spikes, is_unit_given=unit is not None)
    return spikes._replace(names=units.names, start=start, onsets=events)


def _cut(trains: list[NDArray[np.float64]], begins: NDArray[np.float64], length: float) -> Spikes:
    """The spikes from each begin to just before its end. The work follows the number that is kept."""
    slack = 4 * np.spacing(np.abs(begins).max() + length)  # a spike on an edge stays there in any unit
    edges = np.array([begins, begins + length]) - slack
    total = sum(int(np.diff(np.searchsorted(train, edges), axis=0).sum()) for train in trains)
    if total > MAX_SPIKES:
        raise InputError(
            f"The windows hold {total:,} spikes; the limit is {MAX_SPIKES:,}. Use shorter or fewer windows."
        )
    ranges = [np.searchsorted(train, edges) for train in trains]
    offsets = np.concatenate([[0], np.cumsum(sum(stops - starts for starts, stops in ranges))])
    indices, times, filled = np.empty(total, np.int32), np.empty(total), offsets[:-1]
    for index, (train, (starts, stops)) in enumerate(zip(trains, ranges, strict=True)):
        places = gather(filled, filled + stops - starts)[1]
        indices[places], times[places] = index, train[gather(starts, stops)[1]]
        filled = filled + stops - starts
    for begin, own in zip(begins, map(slice, offsets[:-1], offsets[1:]), strict=True):
        within = np.maximum(times[own] - begin, 0)
        order = np.argsort(within, kind="stable")  # which merges the units' sorted runs
        indices[own], times[own] = indices[own][order], within[order]
    return Spikes(offsets, indices, times, len(trains), length)


def units_of(trains: Any, unit: str) -> Units:
    if hasattr(trains, "segments"):
        if len(trains.segments) != 1:
            raise InputError(
                f"The Block has {len(trains.segments)} segments. Pass the one that holds the onsets or, if "
                "each is a trial, use SpikePatterns.from_trains."
            )
        trains = trains.segments[0]
    if hasattr(trains, "to_tsgroup"):
        raise InputError("trains is a Tsd. Pass trains.to_tsgroup() if its values name units, or [trains].")
    units = read_units([trains] if _is_one_unit(trains) else trains, "the recording", unit)
    if not units.trains:
        raise InputError("The recording holds no spike trains.")
    names = range(len(units.trains)) if units.names is None else units.names
    return units._replace(trains=[_sorted(*each, unit) for each in zip(units.trains, names, strict=True)])


def _is_one_unit(trains: Any) -> bool:
    """One train, be it a row or a column, is not a unit for each of its spikes."""
    if is_one_train(trains):
        return True
    if isinstance(trains, list | tuple):
        return len(trains) > 0 and not is_one_train(trains[0]) and not np.iterable(trains[0])
    is_of_numbers = getattr(getattr(trains, "dtype", None), "kind", "O") in "iufm"
    return is_of_numbers and trains.shape[1:] in ((), (1,))


def _sorted(train: NDArray[np.float64], name: Any, unit: str) -> NDArray[np.float64]:
    if not (train[1:] >= train[:-1]).all() or np.isnan(train[:1]).any():
        train = np.sort(train[~np.isnan(train)])  # NaN pads the rows of a matrix
        if len(train) > 2 and np.mean(train[1:] == train[:-1]) > 0.5:
            what = "a raster of 0 and 1" if are_binary(train / MILLISECONDS[unit]) else "counts or padding"
            raise InputError(
                f"Most times of unit {name} repeat one another, so they are {what}, not spike times. "
                f"Pad with NaN. {FOR_BINS}"
            )
    if np.searchsorted(train, 0, side="right") - np.searchsorted(train, 0) > 2:
        raise InputError(
            f"Unit {name} has several spikes at exactly 0, so zeros pad its train. Pad with NaN."
        )
    if len(train) and not np.isfinite(train[[0, -1]]).all():
        raise InputError(f"Unit {name} has a spike at an infinite time.")
    return train


def _onsets(onsets: Any, unit: str) -> NDArray[np.float64]:
    if hasattr(onsets, "tot_length"):  # a pynapple IntervalSet
        onsets, unit = onsets.start, "s"
    times = np.atleast_1d(milliseconds(onsets, "Each onset", unit).squeeze())
    warn_of_rounding([onsets], [times], "The onsets")
    if times.ndim != 1 or len(times) == 0:
        raise InputError(f"onsets must hold one time for each trial, but has the shape {times.shape}.")
    if len(missing := np.flatnonzero(~np.isfinite(times))):
        raise InputError(
            f"{len(missing)} of {len(times)} onsets are missing, the first of trial {missing[0]} "
            f"({times[missing[0]]}). Leave those trials out, with their labels."
        )
    return times


def span_of(span: Any, unit: str) -> NDArray[np.float64]:
    rows = np.atleast_2d(milliseconds(span, "span", unit))
    if rows.shape[1:] != (2,) or not (rows.size and (np.diff(rows.ravel()) > 0).all()):
        raise InputError(f"span must be (start, stop), or such rows in order and apart, not {span!r:.60}.")
    return rows


def _window(window: Any, unit: str) -> tuple[float, float]:
    edges = milliseconds(window, "window", unit)
    if edges.shape != (2,) or not np.isfinite(edges).all() or edges[0] >= edges[1]:
        raise InputError(
            f"window must be (start, stop), from each onset and with start before stop, not {window!r:.60}."
        )
    return float(edges[0]), float(edges[1])

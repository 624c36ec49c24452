"""Spike times that are already cut into samples: an array, or one set of trains for each sample."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.units import ROUNDING, is_plain, milliseconds
from brian_caputron.errors import InputError
from brian_caputron.spikes.sources.containers import (
    Units,
    in_order_of_inputs,
    is_one_train,
    is_set_of_units,
    read_units,
)
from brian_caputron.spikes.sources.events import Spikes, read_events
from brian_caputron.spikes.sources.not_times import check_times, check_trailing_zeros

_NESTING = "Pass [trains] for one sample, or [[train] for train in trains] for the trials of one unit."


def read_array(times: Any, duration: Any) -> Spikes:
    table = milliseconds(times, "times")
    if table.ndim not in (2, 3):
        raise InputError(
            f"times must have shape (samples, inputs) or (samples, inputs, spikes), not {table.shape}."
        )
    events = ((np.nonzero(~np.isnan(row))[0], row[~np.isnan(row)]) for row in table)
    spikes = read_events(events, table.shape[1], duration)
    if is_plain(times):
        check_times(spikes, table.ndim == 2 or not (table[..., 1:] < table[..., :-1]).any())
        if table.ndim == 3 and (table[..., -1:] == 0).any():
            check_trailing_zeros(list(table.reshape(-1, table.shape[2])))
    columns = list(getattr(times, "columns", ()))
    are_names = all(isinstance(column, str) for column in columns) and len(set(columns)) == spikes.n_inputs
    return spikes._replace(names=columns if are_names else None)


def read_trains(container: Any, duration: Any) -> Spikes:
    samples, names = _aligned([_sample(*each) for each in enumerate(_samples(container))])
    spans = [_spans(*each) for each in enumerate(samples)]
    start = _start_from_event(np.concatenate([np.empty((0, 2)), *spans]))
    events, origins = [], [_origins(number, own, start) for number, own in enumerate(spans)]
    for sample, own in zip(samples, origins, strict=True):
        indices = np.repeat(np.arange(len(own)), [len(train) for train in sample.trains])
        times, is_stated = np.concatenate([np.empty(0), *sample.trains]), ~np.isnan(own[indices])
        times[is_stated] -= own[indices][is_stated]
        kept = ~(is_stated & (times < -ROUNDING))  # before the start that all share
        events.append((indices[kept], np.where(is_stated, np.maximum(times, 0), times)[kept]))
    spikes = read_events(events, len(samples[0].trains) if samples else 1, duration)
    if all(sample.are_plain for sample in samples):
        check_times(spikes, not any(((np.diff(t) < 0) & (np.diff(i) == 0)).any() for i, t in events))
        check_trailing_zeros([train for sample in samples for train in sample.trains])
    spikes = spikes._replace(names=names, start=start or 0.0)
    if not samples or any(np.isnan(own).all() for own in origins):
        return spikes
    ends = np.array([own[:, 1] for own in spans]) - origins
    onsets = np.nanmin(origins, axis=1)
    is_one_clock = np.ptp(onsets) > ROUNDING and (np.nanmax(origins, axis=1) - onsets).max() <= ROUNDING
    spikes = spikes._replace(onsets=onsets if is_one_clock else None)
    last = np.array([times.max(initial=-np.inf) for _, times in events])
    if np.mean(np.nanmax(ends, axis=1) - last <= ROUNDING) > 0.5:  # t_stop was taken from the last spike
        return spikes
    lengths = np.minimum(np.nanmin(ends, axis=1), np.inf if duration is None else spikes.duration)
    return spikes._replace(lengths=lengths, has_known_end=True)


def _samples(container: Any) -> Any:
    if hasattr(container, "segments"):  # a Neo Block
        return container.segments
    if is_set_of_units(container):
        return [container]
    if is_one_train(container) or hasattr(container, "columns") or not np.iterable(container):
        raise InputError(f"samples must hold a list of trains for each sample, not {container!r:.60}.")
    if not isinstance(container, Mapping):
        return container
    if any(
        isinstance(own, list | np.ndarray) and len(own) and np.ndim(own[0]) == 0 for own in container.values()
    ):
        raise InputError(f"samples is a dict of trains, but each sample needs a set of trains. {_NESTING}")
    return container.values()


def _sample(number: int, sample: Any) -> Units:
    if is_one_train(sample):
        raise InputError(f"Sample {number} is one train, but must be a list of trains. {_NESTING}")
    return read_units(sample, f"sample {number}")


def _aligned(samples: list[Units]) -> tuple[list[Units], list[Any] | None]:
    """The samples with their units in one order, and the units' names. Units that have names go by them."""
    named = [sample.names for sample in samples if sample.names is not None]
    names = in_order_of_inputs(list(dict.fromkeys(name for own in named for name in own)))
    lacking = [number for number, own in enumerate(named) if len(own) < len(names)]
    if not samples or len(named) < len(samples) or (lacking and not all(own.are_keyed for own in samples)):
        for number, sample in enumerate(samples):
            if len(sample.trains) != len(samples[0].trains):
                raise InputError(
                    f"Sample {number} has {len(sample.trains)} trains, but sample 0 has "
                    f"{len(samples[0].trains)}. Each needs one train for each unit, be it empty. {_NESTING}"
                )
        return samples, None
    if lacking:
        _check_silent(samples, named, names)

    def arranged(sample: Units, own: list[Any]) -> Units:
        trains = dict(zip(own, sample.trains, strict=True))
        spans = dict(zip(own, sample.spans, strict=True))
        return sample._replace(
            trains=[trains.get(name, np.empty(0)) for name in names], spans=list(map(spans.get, names))
        )

    return list(map(arranged, samples, named)), names


def _check_silent(samples: list[Units], named: list[list[Any]], names: list[Any]) -> None:
    """Grouping a table of spikes gives a silent unit no key. Nor has a unit that was not recorded."""
    counts: dict[Any, list[int]] = {name: [] for name in names}
    for sample, own in zip(samples, named, strict=True):
        for name, train in zip(own, sample.trains, strict=True):
            counts[name].append(len(train))
    has_empty_trains = any(0 in own for own in counts.values())
    for name, own in counts.items():
        if len(own) < len(samples) and (has_empty_trains or (min(own) >= 2 and np.mean(own) >= 8)):
            number = next(number for number, keys in enumerate(named) if name not in keys)
            raise InputError(
                f"Sample {number} lacks the unit {name!r}, as if that was not recorded. If it was silent, "
                "give it an empty train. If not, leave out the unit or the samples that lack it."
            )


def _spans(number: int, sample: Units) -> NDArray[np.float64]:
    """(start, stop) of each train, or NaN."""
    for span in sample.spans:
        if span is not None and len(span) > 1:
            raise InputError(
                f"Sample {number} was not recorded from {span[0, 1]:g} to {span[1, 0]:g} ms. Restrict each "
                "sample to one interval."
            )
    return np.array([(np.nan, np.nan) if span is None else span[0] for span in sample.spans]).reshape(-1, 2)


def _start_from_event(spans: NDArray[np.float64]) -> float | None:
    """Trains that all cover one time up to 0 count from their event. They are cut to their latest start."""
    starts, stops = spans.T
    if len(spans) and starts.min() < 0 and starts.max() <= 0 and starts.max() < stops.min():
        return float(starts.max())
    return None


def _origins(number: int, spans: NDArray[np.float64], from_event: float | None) -> NDArray[np.float64]:
    """The time that becomes 0, for each train that states a start. Pooled sessions each have their own."""
    if from_event is not None:
        return np.full(len(spans), from_event)
    starts, stops = spans[~np.isnan(spans[:, 0])].T
    if len(starts) and np.ptp(starts) > ROUNDING and starts.max() < stops.min():
        raise InputError(
            f"The trains of sample {number} overlap, but start at different times, from {starts.min():g} to "
            f"{starts.max():g} ms. Give them one t_start: cut them to the time that they share or, if each "
            "has its own clock, shift them."
        )
    return spans[:, 0]

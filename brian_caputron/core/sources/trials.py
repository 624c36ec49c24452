"""Spike times that are already cut into samples: an array, or one set of trains for each sample."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.sources.binned import check_not_binned
from brian_caputron.core.sources.containers import (
    Units,
    in_order_of_inputs,
    is_one_train,
    is_set_of_units,
    read_units,
)
from brian_caputron.core.sources.events import Spikes, read_events
from brian_caputron.core.units import ROUNDING, milliseconds
from brian_caputron.errors import InputError, warn

_NESTING = "Pass [trains] for one sample, or [[train] for train in trains] for the trials of one unit."


def read_array(times: Any, duration: Any) -> Spikes:
    table = milliseconds(times, "times")
    if table.ndim not in (2, 3):
        raise InputError(
            f"times must have shape (samples, inputs) or (samples, inputs, spikes), not {table.shape}."
        )
    events = ((np.nonzero(~np.isnan(row))[0], row[~np.isnan(row)]) for row in table)
    spikes = read_events(events, table.shape[1], duration)
    check_not_binned(spikes, in_order=table.ndim == 2 or not (table[..., 1:] < table[..., :-1]).any())
    columns = list(getattr(times, "columns", ()))
    are_names = all(isinstance(column, str) for column in columns) and len(set(columns)) == spikes.n_inputs
    return spikes._replace(names=columns if are_names else None)


def read_trains(container: Any, duration: Any) -> Spikes:
    samples, names = _aligned([_sample(*each) for each in enumerate(_samples(container))])
    origins = [_origins(sample) for sample in samples]
    _warn_of_several_starts(samples, origins)
    events, longest = [], 0.0
    for sample, own in zip(samples, origins, strict=True):
        trains = list(sample.trains)
        for position, span in enumerate(sample.spans):
            if span is not None:
                trains[position] = np.maximum(trains[position] - own[position], 0)
                longest = max(longest, float(span.max() - own[position]))
        indices = np.repeat(np.arange(len(trains)), [len(train) for train in trains])
        events.append((indices, np.concatenate([np.empty(0), *trains])))
    n_inputs = len(samples[0].trains) if samples else 1
    spikes = read_events(events, n_inputs, (longest or None) if duration is None else duration)
    check_not_binned(spikes, not any(((np.diff(t) < 0) & (np.diff(i) == 0)).any() for i, t in events))
    starts = np.concatenate([np.empty(0), *origins])
    are_aligned = len(starts) > 0 and np.ptp(starts) <= ROUNDING and starts[0] < 0  # or it is a clock's time
    return spikes._replace(names=names, start=float(starts[0]) if are_aligned else 0.0)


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
        absent = next(name for name in names if name not in named[lacking[0]])
        warn(
            f"{len(lacking)} of {len(samples)} samples lack a unit's key, as sample {lacking[0]} lacks "
            f"{absent!r}. The unit was taken to be silent there; if it was, give it an empty train."
        )

    def arranged(sample: Units, own: list[Any]) -> Units:
        trains = dict(zip(own, sample.trains, strict=True))
        spans = dict(zip(own, sample.spans, strict=True))
        return sample._replace(
            trains=[trains.get(name, np.empty(0)) for name in names], spans=list(map(spans.get, names))
        )

    return list(map(arranged, samples, named)), names


def _origins(sample: Units) -> NDArray[np.float64]:
    """The time that becomes 0, for each train.

    Trains that were recorded at the same time share a clock. Those that were not, as when units are pooled
    across sessions, count each from its own start.
    """
    stated = np.array([(span.min(), span.max()) for span in sample.spans if span is not None]).reshape(-1, 2)
    origins = np.zeros(len(sample.spans))
    if len(stated):
        starts, stops = stated.T
        are_together = starts.max() < stops.min()
        origins[[span is not None for span in sample.spans]] = starts.min() if are_together else starts
    return origins


def _warn_of_several_starts(samples: list[Units], origins: list[NDArray[np.float64]]) -> None:
    for number, (sample, own) in enumerate(zip(samples, origins, strict=True)):
        starts = [span.min() for span in sample.spans if span is not None]
        if starts and np.ptp(starts) > ROUNDING:
            taken = "each one's own start" if max(starts) in own else "the earliest start"
            warn(
                f"The trains of sample {number} start at different times, from {min(starts):g} to "
                f"{max(starts):g} ms, and were counted from {taken}. To settle it, give them one t_start."
            )
            return

"""The checks that ``decode`` makes once, on all trials, so that messages give the user's own numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brian_caputron.core.labels import as_labels, check_not_continuous, class_numbers, find_classes
from brian_caputron.decoding.sharing import Numbers
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.intake.spike_checks import check_training
from brian_caputron.spikes.patterns import SpikePatterns

MAX_COUNTS = 200_000_000
"""Trials × units. The count decoder holds that table in memory."""
MAX_CONDITIONS = 100


def checked_patterns(patterns: object) -> SpikePatterns:
    """The trials, in the time that they all share."""
    if not isinstance(patterns, SpikePatterns):
        raise InputTypeError(
            f"decode takes SpikePatterns, not {type(patterns).__name__}. Build them with "
            "SpikePatterns.from_recording, or from binned spikes with SpikePatterns.from_counts. For a "
            "signal along a SpikeStream, use decode_signal."
        )
    if len(patterns) * patterns.n_inputs > MAX_COUNTS:
        raise InputError(
            f"{len(patterns):,} trials × {patterns.n_inputs:,} units is past decode's limit of "
            f"{MAX_COUNTS:,}. Use fewer trials, or pool units."
        )
    if len(patterns.times) == 0:
        raise InputError("The trials hold no spikes, so there is nothing to decode. Check the window.")
    shared = check_training(patterns)[0]
    return (
        shared if shared.has_known_end else shared.replace(duration=shared.duration or 1.0)
    )  # for all folds


def checked_labels(y: ArrayLike, trials: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The labels, and the sorted classes."""
    labels = as_labels(y, trials)
    blank = [isinstance(label, str | bytes) and not label.strip() for label in labels.tolist()]
    if np.ma.isMA(y):
        blank = np.ma.getmaskarray(y).ravel() | blank
    if any(blank):
        raise InputError(
            f"Trial {np.argmax(blank)} has no label. Leave such trials out of the patterns and y."
        )
    check_not_continuous(labels)
    return labels, find_classes(labels)


def checked_groups(groups: ArrayLike | None, trials: int) -> Numbers | None:
    return None if groups is None else _numbered(groups, trials, "group")[0]


def checked_conditions(
    conditions: ArrayLike | None, trials: int
) -> tuple[Numbers | None, NDArray[Any] | None]:
    """Each trial's position in the sorted conditions, and those."""
    if conditions is None:
        return None, None
    numbers, names = _numbered(conditions, trials, "condition")
    if len(names) > MAX_CONDITIONS:
        raise InputError(f"conditions holds {len(names):,} values; the limit is {MAX_CONDITIONS}. Pool them.")
    ordered = find_classes(names)
    return class_numbers(names, ordered)[numbers], ordered


def _numbered(values: ArrayLike, trials: int, what: str) -> tuple[Numbers, NDArray[Any]]:
    import pandas as pd

    if np.shape(values) != (trials,):
        raise InputError(f"{what}s must name one {what} for each of {trials} trials, not {np.shape(values)}.")
    numbers, names = pd.factorize(np.asarray(values, dtype=object))
    if (numbers < 0).any():
        raise InputError(f"Trial {numbers.argmin()} has no {what}. Give it one, or leave it out.")
    if len(names) < 2:
        raise InputError(f"All trials are in one {what}, so none can be held out. Leave out {what}s.")
    return numbers.astype(np.int64), names

"""The checks that ``decode`` makes once, on all trials, so that messages give the user's own numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.labels import as_labels, find_classes
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.fitting.spike_checks import check_training

MAX_COUNTS = 200_000_000
"""Trials × units. The count decoder holds that table in memory."""


def checked_patterns(patterns: Any) -> SpikePatterns:
    """The trials, in the time that they all share."""
    if not isinstance(patterns, SpikePatterns):
        raise InputTypeError(
            f"decode takes SpikePatterns, not {type(patterns).__name__}. Build them with "
            "SpikePatterns.from_recording, or from binned spikes with SpikePatterns.from_counts."
        )
    if len(patterns) * patterns.n_inputs > MAX_COUNTS:
        raise InputError(
            f"{len(patterns):,} trials × {patterns.n_inputs:,} units is past decode's limit of "
            f"{MAX_COUNTS:,}. Use fewer trials, or pool units."
        )
    if len(patterns.times) == 0:
        raise InputError("The trials hold no spikes, so there is nothing to decode. Check the window.")
    return check_training(patterns)[0]


def checked_labels(y: Any, trials: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The labels, and the sorted classes."""
    labels = as_labels(y, trials)
    blank = [isinstance(label, str | bytes) and not label.strip() for label in labels.tolist()]
    if np.ma.isMA(y):
        blank = np.ma.getmaskarray(y).ravel() | blank
    if any(blank):
        raise InputError(
            f"Trial {np.argmax(blank)} has no label. Leave such trials out of the patterns and y."
        )
    return labels, find_classes(labels)

"""The checks that ``decode`` makes once, on all trials, so that messages give the user's own numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.labels import as_labels, find_classes
from brian_caputron.core.patterns import SpikePatterns, covered_duration
from brian_caputron.errors import InputError, InputTypeError, warn
from brian_caputron.fitting.spike_checks import check_training

MAX_COUNTS = 200_000_000
"""Trials × units. The count decoder holds that table in memory."""


def checked_patterns(patterns: Any) -> SpikePatterns:
    """The trials, without the spikes that lie past the time that a model covers."""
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
    duration = covered_duration(patterns)
    late = np.flatnonzero(patterns.times > duration * (1 + 1e-9))
    if len(late) == len(patterns.times):
        raise InputError("The trials hold no spikes, so there is nothing to decode. Check the window.")
    check_training(patterns)
    offsets, indices, times = patterns.offsets, patterns.indices, patterns.times
    if len(late):
        warn(
            f"{len(late):,} of {len(times):,} spikes lie past the trials' {duration:g} ms and are ignored, "
            f"the first in trial {np.searchsorted(offsets, late[0], side='right') - 1}, at "
            f"{times[late[0]]:g} ms. Unless they are stray, give the patterns a longer duration."
        )
        offsets = offsets - np.searchsorted(late, offsets)
        indices, times = np.delete(indices, late), np.delete(times, late)
    return SpikePatterns(offsets, indices, times, patterns.n_inputs, duration, patterns.names, patterns.start)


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

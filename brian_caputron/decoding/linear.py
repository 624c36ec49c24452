"""The three questions that would take the network thousands of fits, put to its linear relative."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.decoding import ridge
from brian_caputron.decoding.folds import Fold, Numbers
from brian_caputron.decoding.permutations import p_value
from brian_caputron.fast.threads import in_threads

MOST_TRIALS = 4000
"""Time grows with the cube of the trials, and memory with their square."""
MOST_COUNTS = 20_000_000
"""Trials × units, for sensors with many thousands of inputs."""

STEPS = ridge.BINS + 1


class Findings(NamedTuple):
    """Fields of a ``DecodingReport``."""

    p_value: float
    importance: NDArray[np.float64]
    times: NDArray[np.float64]
    time_course: NDArray[np.float64]
    linear_trials: int


def examine(
    patterns: SpikePatterns,
    y: Numbers,
    groups: Numbers | None,
    folds: list[Fold],
    permutations: int,
    generator: np.random.Generator,
    threads: int,
    advance: Callable[[int], None],
) -> Findings:
    """``advance`` counts ``STEPS`` steps."""
    most = min(MOST_TRIALS, max(MOST_COUNTS // patterns.n_inputs, 500))
    if len(y) > most:
        rows = _random_part(y, folds, most, generator)
        patterns, y, groups = patterns[rows], y[rows], None if groups is None else groups[rows]
        folds = [Fold(*(np.flatnonzero(np.isin(rows, side)) for side in fold)) for fold in folds]
        folds = [fold for fold in folds if len(fold.train) and len(fold.test)]
    features, hits = ridge.Features(patterns), []
    for kernel in features.kernels():
        hits.append(sum(in_threads(partial(_hits, kernel, y, folds), range(len(folds)), threads)))
        advance(1)
    findings = Findings(
        p_value=p_value(ridge.held_out_weights(kernel, groups), y, groups, permutations, generator),
        importance=ridge.importance(features, kernel, y, folds),
        times=patterns.start + features.ends,
        time_course=np.array(hits) / sum(len(fold.test) for fold in folds),
        linear_trials=len(y),
    )
    advance(1)
    return findings


def _hits(kernel: ridge.Matrix, y: Numbers, folds: list[Fold], number: int) -> int:
    return ridge.count_hits(kernel, y, folds[number])


def _random_part(y: Numbers, folds: list[Fold], size: int, generator: np.random.Generator) -> Numbers:
    """The same share of each class, and of its tested and untested trials, rounded up."""
    strata = 2 * y + np.isin(np.arange(len(y)), np.concatenate([fold.test for fold in folds]))
    members = (np.flatnonzero(strata == stratum) for stratum in np.unique(strata))
    chosen = [generator.choice(own, -(-len(own) * size // len(y)), replace=False) for own in members]
    return np.sort(np.concatenate(chosen))

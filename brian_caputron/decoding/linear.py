"""The questions that would take the model thousands of fits, put to a linear stand-in on the same folds."""

from functools import partial, reduce
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.decoding import ridge
from brian_caputron.decoding.bins import bin_edges
from brian_caputron.decoding.design import Design
from brian_caputron.decoding.estimates import Estimate, Floats, HeldOut
from brian_caputron.decoding.folds import Fold
from brian_caputron.decoding.jobs import Jobs
from brian_caputron.decoding.sharing import Numbers
from brian_caputron.spikes.patterns import SpikePatterns

MOST_TRIALS = 2000
"""Time grows with the cube of the trials, and memory with their square."""
MOST_COUNTS = 10_000_000
"""Trials × units, for sensors with many thousands of inputs."""
DRAWS = 6  # of the units, for each number of them
BLOCKS_AT_ONCE = 8


class StandIn(NamedTuple):
    """What the stand-in found. Accuracies are balanced, but for ``time_course``."""

    trials: int
    times: Floats
    window: float
    time_course: Estimate
    balanced_course: Estimate
    moving_course: Estimate
    generalisation: Floats
    importance: Estimate
    unit_numbers: Numbers
    unit_curve: Estimate
    across_conditions: Estimate | None


def count_steps(patterns: SpikePatterns, design: Design) -> int:
    return len(bin_edges(patterns, ridge.BINS)) - 1 + len(design.folds) + DRAWS


def examine(
    patterns: SpikePatterns, design: Design, conditions: Numbers | None, seed: int, jobs: Jobs
) -> StandIn:
    rows = _random_part(design, min(MOST_TRIALS, max(MOST_COUNTS // patterns.n_inputs, 500)), seed)
    folds = [Fold(*(np.searchsorted(rows, own[np.isin(own, rows)]) for own in fold)) for fold in design.folds]
    tested = rows[np.concatenate([fold.test for fold in folds])]
    y, held_out = design.y[rows], design.held_out(tested)
    features = ridge.Features(patterns if len(rows) == len(patterns) else patterns[rows])
    growing = np.array(jobs.map(partial(ridge.hits, y=y, folds=folds), features.kernels()))
    kernel = ridge.normalised(reduce(np.add, (block @ block.T for _, block in features.blocks())))
    by_fold = jobs.map(partial(_of_fold, features, kernel, y), folds)
    losses, moving = (np.concatenate(own, axis=-1) for own in zip(*by_fold, strict=True))
    numbers = np.unique(np.geomspace(1, patterns.n_inputs, 8).round().astype(np.int64))
    seeds = np.random.SeedSequence(seed).spawn(DRAWS)
    fewer = np.mean(jobs.map(partial(_with_fewer_units, features, y, folds, numbers[:-1]), seeds), axis=0)
    return StandIn(
        trials=len(rows),
        times=patterns.start + features.bins.edges[1:],
        window=features.bins_in_window * patterns.duration / len(features.bins),
        time_course=held_out.share(growing, is_balanced=False),
        balanced_course=held_out.share(growing),
        moving_course=held_out.share(moving.diagonal().T),
        generalisation=np.array([own @ held_out.weights(is_balanced=True) for own in moving]),
        importance=held_out.mean(losses),
        unit_numbers=numbers,
        unit_curve=held_out.share(np.vstack([*fewer, growing[-1]])),
        across_conditions=None
        if conditions is None
        else _across_conditions(kernel, y, folds, conditions[rows], conditions.max() + 1, held_out),
    )


def _of_fold(
    features: ridge.Features, kernel: ridge.Matrix, y: Numbers, fold: Fold
) -> tuple[ridge.Matrix, NDArray[np.bool_]]:
    return ridge.losses(features, kernel, y, fold), ridge.hits_across_windows(features, y, fold)


def _with_fewer_units(
    features: ridge.Features, y: Numbers, folds: list[Fold], numbers: Numbers, seed: np.random.SeedSequence
) -> NDArray[np.bool_]:
    """The hits from ever more units of one random order."""
    parts = np.split(np.random.default_rng(seed).permutation(features.shape[1]), numbers)[:-1]
    kernels, blocks = np.zeros((len(parts), len(y), len(y)), np.float32), features.blocks()
    while some := [block for _, block in islice(blocks, BLOCKS_AT_ONCE)]:
        for kernel, units in zip(kernels, parts, strict=True):
            rows = np.hstack([block[:, units] for block in some])
            kernel += rows @ rows.T
    np.cumsum(kernels, axis=0, out=kernels)
    return np.array([ridge.hits(ridge.normalised(kernel), y, folds) for kernel in kernels])


def _across_conditions(
    kernel: ridge.Matrix, y: Numbers, folds: list[Fold], conditions: Numbers, count: int, held_out: HeldOut
) -> Estimate:
    """Trained in the row's condition and tested in the column's. NaN where either lacks a class."""
    found, tested_in = (
        np.full((3, count, count), np.nan),
        np.concatenate([conditions[own.test] for own in folds]),
    )
    for row in range(count):
        own = [Fold(train[conditions[train] == row], test) for train, test in folds]
        is_whole = [len(np.unique(y[fold.train])) == y.max() + 1 for fold in own]
        if not any(is_whole):
            continue
        hits = ridge.hits(kernel, y, [fold for fold, is_kept in zip(own, is_whole, strict=True) if is_kept])
        is_answered = np.repeat(is_whole, [len(fold.test) for fold in own])
        for column in range(count):
            part = held_out[is_answered & (tested_in == column)]
            if part.classes == held_out.classes:
                found[:, row, column] = part.share(hits[tested_in[is_answered] == column])
    return Estimate(*found)


def _random_part(design: Design, size: int, seed: int) -> Numbers:
    """The same share, rounded up, of each class in each fold's test trials, and in the untested ones."""
    tested_in, generator = np.zeros_like(design.y), np.random.default_rng(seed)
    for number, fold in enumerate(design.folds, start=1):
        tested_in[fold.test] = number
    strata, share = tested_in * (design.y.max() + 1) + design.y, min(size / len(design.y), 1)
    members = (np.flatnonzero(strata == stratum) for stratum in np.unique(strata))
    chosen = [generator.choice(own, int(np.ceil(len(own) * share)), replace=False) for own in members]
    return np.sort(np.concatenate(chosen))

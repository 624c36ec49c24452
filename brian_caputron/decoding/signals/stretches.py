"""The folds of a signal: stretches of time, with a gap on either side that is not trained on."""

import numpy as np

from brian_caputron.core.grid import TimeGrid
from brian_caputron.decoding.folds import Fold
from brian_caputron.decoding.signals.signal import Signal
from brian_caputron.errors import InputError
from brian_caputron.estimators.signals.timing import STRETCH, step_for
from brian_caputron.model.network import Array

FEWEST_SAMPLES, FEWEST_IN_A_FOLD = 80, 10
TO_FORGET = 4  # times to change, after which little of the signal's past is left
WIDEST_GAP = 1 / 3  # of a fold. A random walk never forgets, and something must be left to train on.


def gap_for(signal: Signal, folds: int, grid: TimeGrid | None) -> float:
    """In ms: the time in which the signal forgets, or that over which the network learns, if longer."""
    times, points = signal.course(np.flatnonzero(signal.known))
    if len(times) < (fewest := max(FEWEST_SAMPLES, FEWEST_IN_A_FOLD * folds)):
        raise InputError(f"y is known at {len(times):,} different times, but {folds} folds need {fewest:,}.")
    memory = grid.steps * grid.dt if grid else STRETCH * step_for(times, points, signal.stream.source_dt)
    wanted = max(TO_FORGET * signal.slowness(np.flatnonzero(signal.known)), memory)
    return float(min(wanted, WIDEST_GAP * without_pauses(times) / folds))


def without_pauses(times: Array) -> float:
    """How long these sorted, distinct times last."""
    spacings = np.diff(times)
    return float(np.minimum(spacings, np.quantile(spacings, 0.95)).sum())


def held_out_stretches(signal: Signal, count: int, gap: float) -> list[Fold]:
    """Each recorded sample is tested once, and each fold has as many known ones. All are in order of time."""
    times, known = signal.stream.times, signal.in_order(signal.known)
    recorded, distinct = signal.in_order(signal.stream.recorded), np.unique(times[known])
    edges = np.searchsorted(times[recorded], distinct[np.arange(1, count) * len(distinct) // count])
    folds = []
    for test in np.split(recorded, edges):
        train = known[(times[known] < times[test[0]] - gap) | (times[known] > times[test[-1]] + gap)]
        if len(np.unique(times[train])) < FEWEST_IN_A_FOLD:
            raise InputError(
                f"A gap of {gap / 1000:.3g} s around each held-out stretch leaves {len(train)} samples to "
                "train on. Use a shorter lookahead, or a longer recording."
            )
        folds.append(Fold(train, test))
    return folds

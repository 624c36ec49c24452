"""Made-up sessions for decoding.py, and decode's own test and interval around a cheap model.

The test sees only held-out answers, so any model serves to measure it. These take a millisecond to fit.
"""

import warnings

import numpy as np
from sklearn.model_selection import LeaveOneOut, ShuffleSplit, TimeSeriesSplit

from brian_caputron import SpikePatterns
from brian_caputron.decoding.design import plan
from brian_caputron.decoding.jobs import Jobs
from brian_caputron.errors import DataWarning, InputError

TRIALS, UNITS, MEAN, SHUFFLES = 80, 20, 5, 199
TIME = np.arange(TRIALS)


def nearest_mean(X, y, new):
    means = np.array([X[y == own].mean(axis=0) for own in range(y.max() + 1)])
    return (new @ means.T - (means**2).sum(axis=1) / 2).argmax(axis=1)


def nearest_trial(X, y, new):
    return y[(new @ X.T - (X**2).sum(axis=1) / 2).argmax(axis=1)]


def spikes(log_rates, rng):
    """Poisson spikes, spread evenly over 500 ms."""
    counts = rng.poisson(MEAN * np.exp(log_rates))
    units = np.repeat(np.tile(np.arange(counts.shape[1]), len(counts)), counts.ravel())
    offsets = np.r_[0, counts.sum(axis=1).cumsum()]
    return SpikePatterns(offsets, units, rng.uniform(0, 500, len(units)), counts.shape[1], 500)


def headline(X, y, groups=None, cv=None, repeats=1, model=nearest_mean, seed=0):
    """The p-value, the interval of the balanced accuracy, and the folds. A refusal gives None."""
    try:
        design = plan(X, y, list(range(y.max() + 1)), groups, cv, repeats, seed)
    except InputError:
        return None
    roots = np.sqrt(X.counts())
    answers = np.concatenate([model(roots[train], y[train], roots[test]) for train, test in design.folds])
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        p = max(design.test(answers, SHUFFLES, seed, Jobs(1)))
    held_out = design.held_out(np.concatenate([test for _, test in design.folds]))
    return p, held_out.interval(answers, p < 0.05, is_balanced=True), design.folds


def refitting_p(X, y, folds, rng):
    """The usual permutation test, which fits every fold again for each shuffle."""
    roots = np.sqrt(X.counts())

    def hits(y):
        return sum(
            np.sum(nearest_mean(roots[train], y[train], roots[test]) == y[test]) for train, test in folds
        )

    def shuffled():  # within the folds, which so stay stratified
        labels = y.copy()
        for _, test in folds:
            labels[test] = rng.permutation(y[test])
        return labels

    true = hits(y)
    return (1 + sum(hits(shuffled()) >= true for _ in range(SHUFFLES))) / (SHUFFLES + 1)


def code(y, effect, units=UNITS):
    """Each unit fires more for one class, by this much in its log rate."""
    return effect * (np.arange(units) % (y.max() + 1) == y[:, None])


def mixed(rng, sizes=(TRIALS // 2,) * 2):
    return rng.permutation(np.repeat(np.arange(len(sizes)), sizes))


def walk(rng, step, units=UNITS):
    steps = rng.normal(0, step, (TRIALS, units)).cumsum(axis=0)
    return steps - steps.mean(axis=0)


def session(y, log_rates, rng, **options):
    return {"X": spikes(log_rates + np.zeros((len(y), 1)), rng), "y": y, **options}


def plain(rng, y=None, units=UNITS, **options):
    return session(mixed(rng) if y is None else y, np.zeros(units), rng, **options)


def blocks(rng, y, size, **options):
    return session(y, rng.normal(0, 0.3, (TRIALS // size, UNITS))[TIME // size], rng, **options)


def leaning(rng, size):
    """Blocks in which one class, then the other, has four trials in five."""
    return (rng.random(TRIALS) < 0.2 + 0.6 * (TIME // size % 2)).astype(int)


def copied(rng):
    once, twice = plain(rng, mixed(rng, (20, 20))), rng.permutation(TIME % 40)
    return {"X": once["X"][twice], "y": once["y"][twice]}


def overlapping(rng, y):
    trains = [rng.uniform(0, 9000, 90) for _ in range(UNITS)]
    return {"X": SpikePatterns.from_recording(trains, 300 + 100.0 * TIME, (0, 500)), "y": y}


def cut_twice(rng):
    """Two windows of each trial, which overlap. Nothing says so, as the onsets are lost."""
    trains = [rng.uniform(0, 41_000, 410) for _ in range(UNITS)]
    X = SpikePatterns.from_recording(trains, 500 + 1000 * (TIME // 2) + 50 * (TIME % 2), (0, 500))
    return {"X": X.replace(onsets=None), "y": mixed(rng, (20, 20))[TIME // 2]}


HALVES, TENS = TIME // 40, TIME // 10 % 2
NULLS = {
    "Plain": plain,
    "Plain, one unit": lambda rng: plain(rng, units=1),
    "Plain, nearest neighbour": lambda rng: plain(rng, model=nearest_trial),
    "Classes of 66, 9 and 5 trials": lambda rng: plain(rng, mixed(rng, (66, 9, 5))),
    "Five repeats": lambda rng: plain(rng, repeats=5),
    "Leave one out": lambda rng: plain(rng, cv=LeaveOneOut()),
    "Ten random splits": lambda rng: plain(rng, cv=ShuffleSplit(10, test_size=0.25, random_state=0)),
    "Folds that train on the past": lambda rng: plain(rng, cv=TimeSeriesSplit(4)),
    "Each trial twice": copied,
    "Overlapping windows": lambda rng: overlapping(rng, mixed(rng)),
    "Overlapping windows, runs of 10": lambda rng: overlapping(rng, TENS),
    "Overlapping pairs, onsets unknown": cut_twice,
    "Groups of one class": lambda rng: blocks(rng, mixed(rng, (8, 8))[TIME // 5], 5, groups=TIME // 5),
    "Groups that lean to a class": lambda rng: blocks(rng, leaning(rng, 10), 10, groups=TIME // 10),
    "Blocks of one class, not declared": lambda rng: blocks(rng, TENS, 10),
    "Drift, classes mixed": lambda rng: session(mixed(rng), walk(rng, 0.06), rng),
    "Drift, runs of 10": lambda rng: session(TENS, walk(rng, 0.06), rng),
    "Drift, runs of 20": lambda rng: session(TIME // 20 % 2, walk(rng, 0.03), rng),
    "Drift, halves that lean to a class": lambda rng: session(leaning(rng, 40), walk(rng, 0.06), rng),
    "Sorted, no drift": lambda rng: plain(rng, HALVES),
    "Sorted, faint drift": lambda rng: session(HALVES, walk(rng, 0.02), rng),
    "Sorted, weak drift": lambda rng: session(HALVES, walk(rng, 0.035), rng),
    "Sorted, strong drift": lambda rng: session(HALVES, walk(rng, 0.08), rng),
    "Sorted, one gain drifts": lambda rng: session(HALVES, walk(rng, 0.02, 1) + np.zeros(UNITS), rng),
    "Sorted, a steady trend": lambda rng: session(
        HALVES, np.outer(TIME / TRIALS, rng.normal(0, 0.3, UNITS)), rng
    ),
    "Five classes sorted, weak drift": lambda rng: session(TIME // 16, walk(rng, 0.035), rng),
    "Sorted within groups that each run down": lambda rng: session(
        TENS, np.outer(TIME % 20 / 20, rng.normal(0, 0.3, UNITS)), rng, groups=TIME // 20
    ),
    "Sorted groups, drift": lambda rng: session(HALVES, walk(rng, 0.04), rng, groups=TIME // 5),
}
ORDERS = {
    "Sorted, no drift": (HALVES, 0),
    "Sorted, weak drift": (HALVES, 0.035),
    "Runs of 10, no drift": (TENS, 0),
    "Runs of 10, weak drift": (TENS, 0.035),
}

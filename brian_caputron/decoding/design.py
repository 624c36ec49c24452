"""What counts as separate evidence: the folds, and which labels a shuffle may exchange."""

from dataclasses import dataclass

import numpy as np

from brian_caputron.decoding import drift
from brian_caputron.decoding.estimates import HeldOut
from brian_caputron.decoding.folds import Fold, Splits, check_folds, given_folds, is_a_number, own_folds
from brian_caputron.decoding.jobs import Jobs
from brian_caputron.decoding.permutations import LEVEL, Shuffles, shuffle_test
from brian_caputron.decoding.sharing import (
    Numbers,
    apart_from,
    crossed,
    first_of_each,
    joined,
    originals,
    overlapping,
)
from brian_caputron.errors import InputError
from brian_caputron.spikes.patterns import SpikePatterns

CLEAR_DRIFT, CERTAIN_DRIFT = 3, 5  # standard scores


@dataclass(frozen=True)
class Design:
    """Each array has a number for each trial.

    No fold of ours splits a block. A shuffle moves a bundle as one, within its stratum. ``kept_whole`` says
    in words what the blocks are.
    """

    y: Numbers
    folds: list[Fold]
    original: Numbers
    blocks: Numbers
    bundles: Numbers
    strata: Numbers
    drift: drift.Drift | None
    kept_whole: tuple[str, ...]

    @property
    def dependence(self) -> int:
        """By how much the folds can multiply the variance of the hits: 2 if they train on each other."""
        is_used = np.zeros(len(self.y), dtype=bool)
        for train, test in self.folds:
            if is_used[test].any():
                return 2
            is_used[train] = True
        return 1

    def held_out(self, trials: Numbers) -> HeldOut:
        return HeldOut(self.y[trials], self.original[trials], self.blocks[trials], self.dependence)

    def test(self, answers: Numbers, count: int, seed: int, jobs: Jobs) -> tuple[float, float]:
        """The p-values of the folds' answers against shuffles, and against drift."""
        trials = np.concatenate([fold.test for fold in self.folds])
        shuffles = Shuffles(self.y[trials], self.bundles[trials], self.strata[trials])
        p_value, score = shuffle_test(shuffles, answers, self.dependence, count, seed, jobs)
        return p_value, 0.0 if self.drift is None else self.drift.p_value(score)


def plan(
    patterns: SpikePatterns,
    y: Numbers,
    classes: list[object],
    groups: Numbers | None,
    cv: Splits,
    repeats: int,
    seed: int,
) -> Design:
    """``y`` holds positions in ``classes``."""
    trials, original, chains = np.arange(len(y)), originals(patterns), overlapping(patterns)
    strata = np.zeros_like(y) if groups is None else groups
    _check_copies(original, strata)
    ties = {"copies of a trial": original, "overlapping trials": crossed(joined(chains), strata)}
    order = trials if patterns.onsets is None else np.argsort(patterns.onsets, kind="stable")
    shuffles = Shuffles(y, crossed(joined(*ties.values()), y), strata)
    found = drift.measure(patterns, order[original[order] == order], shuffles, np.random.default_rng(seed))
    given = None if is_a_number(cv) else given_folds(cv, repeats, y, groups)
    if found is not None and found.score > CLEAR_DRIFT and _come_in_runs(y[order]):
        runs = drift.runs_of(crossed(y, strata)[order])[order.argsort()]
        if np.bincount(y[first_of_each(runs)]).min() > 1:
            _check_runs_are_held_out(given, runs)
            ties["overlapping trials"] = crossed(ties["overlapping trials"], runs)
            ties["runs of one class"] = runs
        elif found.score > CERTAIN_DRIFT and found.p_step > LEVEL:
            raise InputError(
                "The classes were recorded one after the other, and the spikes drift: they change as much "
                "within a class as from one class to the next. Any decoder would read the time and not the "
                "class. Leave out units that drift, or record the classes in turns. If the trials were "
                "only sorted afterwards, pass them in the order of recording; shuffle simulated ones."
            )
    ties = {name: own for name, own in ties.items() if len(np.unique(own)) < len(y)}
    tied = joined(trials, *ties.values())
    blocks, kept_whole = (tied, tuple(ties)) if groups is None else (groups, ("groups",))
    folds = given or own_folds(cv, repeats, y, classes, blocks, kept_whole, seed)
    if groups is None and any(len(train) + len(test) < len(y) for train, test in folds):
        # Such folds may each have class sizes of their own, which a model learns without any spike.
        strata = joined(tied, *(np.where(np.isin(trials, test), -1, trials) for _, test in folds))
    folds = [Fold(apart_from(test, train, patterns, original), test) for train, test in folds]
    check_folds(folds, y, classes)
    return Design(y, folds, original, blocks, crossed(tied, y), strata, found, kept_whole)


def _come_in_runs(y: Numbers) -> bool:
    """The class changes far less often than in a random order. Pairs of trials halve that rate."""
    return bool(drift.runs_of(y)[-1] <= len(y) * (1 - np.sum((np.bincount(y) / len(y)) ** 2)) * 0.7)


def _check_copies(original: Numbers, groups: Numbers) -> None:
    if len(astray := np.flatnonzero(groups != groups[original])):
        raise InputError(
            f"Trial {astray[0]} is a copy of trial {original[astray[0]]}, but in another group, as are "
            f"{len(astray):,} in all. Leave out the duplicates, or give them the group of their original."
        )


def _check_runs_are_held_out(folds: list[Fold] | None, runs: Numbers) -> None:
    if folds and np.concatenate([np.isin(runs[test], runs[train]) for train, test in folds]).mean() > 0.5:
        raise InputError(
            "The classes were recorded in runs and the spikes drift, but the folds of cv train and test "
            "within a run, so a decoder would read the time and not the class. Leave out cv (repeats= "
            "repeats the folds), or give folds that hold out whole runs."
        )

"""Which trials train and which test, for every decoder alike."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from brian_caputron.core.checks import check_count
from brian_caputron.errors import InputError, input_errors, warn

FOLDS = 5

Numbers = NDArray[np.int64]


class Fold(NamedTuple):
    train: Numbers
    test: Numbers


def number_groups(groups: Any, trials: int) -> Numbers | None:
    if groups is None:
        return None
    import pandas as pd

    if np.ndim(groups) != 1 or len(groups) != trials:
        raise InputError(f"groups must name one group for each of {trials} trials, not {np.shape(groups)}.")
    numbers, names = pd.factorize(np.asarray(groups, dtype=object))
    if (numbers < 0).any():
        raise InputError(f"Trial {numbers.argmin()} has no group. Give it one, or leave it out.")
    if len(names) < 2:
        raise InputError("All trials are in one group, so none can be held out. Leave out groups.")
    return numbers.astype(np.int64)


def make_folds(cv: Any, y: Numbers, classes: list[Any], groups: Numbers | None, seed: int) -> list[Fold]:
    """``y`` holds positions in ``classes``."""
    spread = spread_of_classes(y, groups)
    rarest, least = classes[spread.argmin()], int(spread.min())
    if least < 2:
        found = "has only one trial" if groups is None else "occurs in only one group"
        raise InputError(
            f"Class {rarest!r} {found}, too few to be both trained on and tested in the folds. Leave it out, "
            "or join it to another class."
        )
    if cv is None or isinstance(cv, Integral):
        wanted = FOLDS if cv is None else check_count("cv", cv, least=2)
        possible = least if groups is None else int(groups.max()) + 1
        found = (
            f"Class {rarest!r} has only {least} trials" if groups is None else f"There are {possible} groups"
        )
        if possible < wanted and cv is not None:
            raise InputError(f"{found}, too few for {wanted} folds. Ask for at most {possible}.")
        if possible < wanted and groups is None:
            warn(f"{found}, too few for {wanted} folds, so {possible} are used.")
        folds = stratified_folds(min(wanted, possible), y, groups, seed)
    else:
        folds = _given_folds(cv, y, groups)
    for fold in folds:
        if len(absent := np.setdiff1d(y, y[fold.train])):
            raise InputError(
                f"One fold tests all trials of class {classes[absent[0]]!r}, and has none to train on. Use "
                "more folds, or leave the class out."
            )
    return folds


def spread_of_classes(y: Numbers, groups: Numbers | None) -> Numbers:
    """For each class, the number of trials or, with groups, of groups that hold it."""
    return np.bincount(y if groups is None else np.unique([y, groups], axis=1)[0])


def stratified_folds(count: int, y: Numbers, groups: Numbers | None, seed: int) -> list[Fold]:
    if groups is None:
        splits = StratifiedKFold(count, shuffle=True, random_state=seed).split(y, y)
    else:  # the splitter's own shuffle spoils the stratification in some versions
        shuffled = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
        splits = StratifiedGroupKFold(min(count, np.bincount(y).max())).split(y, y, shuffled)
    return [Fold(train, test) for train, test in splits if len(test)]


def _given_folds(cv: Any, y: Numbers, groups: Numbers | None) -> list[Fold]:
    trials = np.arange(len(y))
    try:
        with input_errors():
            splits = list(cv.split(trials, y, groups) if hasattr(cv, "get_n_splits") else cv)
        folds = [Fold(trials[train], trials[test]) for train, test in splits]
        tested = np.concatenate([fold.test for fold in folds])
    except InputError:
        raise
    except (TypeError, ValueError, IndexError):
        raise InputError(
            f"cv must be a number of folds, a splitter, or pairs of training and test trials, not {cv!r:.60}."
        ) from None
    if len(np.unique(tested)) < len(tested) or not all(len(fold.test) for fold in folds):
        raise InputError("Each fold of cv must test some trials, and no trial may be tested twice.")
    whole, what = (trials, "trial") if groups is None else (groups, "group")
    if any(np.isin(whole[fold.test], whole[fold.train]).any() for fold in folds):
        raise InputError(f"A fold of cv has the same {what} in its training and its test trials.")
    return folds

"""Which trials train and which test, for every decoder alike."""

from collections.abc import Iterable
from numbers import Integral
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator, StratifiedGroupKFold, StratifiedKFold

from brian_caputron.core.checks import check_count
from brian_caputron.decoding.sharing import Numbers, crossed, first_of_each
from brian_caputron.errors import InputError, input_errors

FOLDS = 5

Splits: TypeAlias = int | BaseCrossValidator | Iterable[tuple[ArrayLike, ArrayLike]] | None


class Fold(NamedTuple):
    train: Numbers
    test: Numbers


def is_a_number(cv: Splits) -> bool:
    return cv is None or isinstance(cv, Integral)


def own_folds(
    cv: Splits,
    repeats: int,
    y: Numbers,
    classes: list[object],
    blocks: Numbers,
    kept_whole: tuple[str, ...],
    seed: int,
) -> list[Fold]:
    """Stratified folds that split no block. ``y`` holds positions in ``classes``."""
    spread = np.bincount(y[first_of_each(crossed(y, blocks))])
    rarest, least, what = classes[spread.argmin()], int(spread.min()), " and ".join(kept_whole)
    if least < 2:
        found = "occurs in only one group" if kept_whole else "has only one trial"
        found += f" of {what}" if kept_whole and what != "groups" else ""
        raise InputError(
            f"Class {rarest!r} {found}, too few to be both trained on and tested in the folds. Leave it out, "
            "or join it to another class."
        )
    count = FOLDS if cv is None else check_count("cv", cv, least=2)
    possible = min(int(blocks.max()) + 1, np.bincount(y).max()) if kept_whole else least
    if possible < count and cv is not None:
        found = (
            f"The {what} allow {possible} parts"
            if kept_whole
            else f"Class {rarest!r} has only {least} trials"
        )
        raise InputError(f"{found}, too few for {count} folds. Ask for at most {possible}.")
    count, state, splits = min(count, possible), np.random.RandomState(seed), []
    for _ in range(repeats):
        if kept_whole:  # the splitter's own shuffle spoils the stratification in some versions
            splits += StratifiedGroupKFold(count).split(y, y, state.permutation(blocks.max() + 1)[blocks])
        else:
            splits += StratifiedKFold(count, shuffle=True, random_state=state).split(y, y)
    return [Fold(train, test) for train, test in splits if len(test)]


def given_folds(cv: Splits, repeats: int, y: Numbers, groups: Numbers | None) -> list[Fold]:
    if repeats > 1:
        raise InputError(f"repeats={repeats} needs cv to be a number. Let a splitter repeat its own folds.")
    trials = np.arange(len(y))
    try:
        with input_errors():
            splits = list(cv.split(trials, y, groups) if hasattr(cv, "get_n_splits") else cv)  # type: ignore[union-attr, arg-type]
        folds = [Fold(trials[train], trials[test]) for train, test in splits]  # type: ignore[index]
    except InputError:
        raise
    except (TypeError, ValueError, IndexError):
        folds = []
    if not (folds and all(fold.test.ndim == fold.train.ndim == 1 and len(fold.test) for fold in folds)):
        raise InputError(
            f"cv must be a number of folds, a splitter, or pairs of training and test trials, not {cv!r:.60}."
        )
    whole, what = (trials, "trial") if groups is None else (groups, "group")
    if any(np.isin(whole[fold.test], whole[fold.train]).any() for fold in folds):
        raise InputError(f"A fold of cv has the same {what} in its training and its test trials.")
    return folds


def check_folds(folds: list[Fold], y: Numbers, classes: list[object]) -> None:
    for fold in folds:
        if len(absent := np.setdiff1d(y, y[fold.train])):
            raise InputError(
                f"Class {classes[absent[0]]!r} has none to train on in one fold: its trials are all tested "
                "there, left out, or overlap the tested ones. Use more folds, or leave the class out."
            )

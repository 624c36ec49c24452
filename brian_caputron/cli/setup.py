"""From a command's arguments to data, a model and places to write."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing

from brian_caputron.cli.hidden import parse_hidden
from brian_caputron.cli.options import DataSource
from brian_caputron.core.labels import class_numbers, find_classes
from brian_caputron.datasets import NAMES, Dataset, load_dataset
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingClassifier
from brian_caputron.estimators.classifier import CaputronClassifier
from brian_caputron.estimators.one_layer.recipes import PAPER_ALPHA
from brian_caputron.io.hints import Hints
from brian_caputron.model.hidden import Conv
from brian_caputron.spikes.patterns import SpikePatterns

if TYPE_CHECKING:
    from brian_caputron.cumulants import CumulantPerceptron

HELD_OUT_SHARE = 0.25

Rows = tuple[Any, NDArray[Any]]


def read_data(data: DataSource, flatten: bool = False, with_test: bool = True) -> Dataset:
    """A file, or else one of the paper's data sets. ``flatten`` makes a row of each series."""
    name, hints = data
    path = Path(os.path.expanduser(name))  # which leaves a name such as ~$book.xlsx alone
    if path.is_file() or name.lower() not in NAMES:
        from brian_caputron.io.arrays.training import ARRAY_FORMATS
        from brian_caputron.io.files import read_file

        if not path.exists():
            raise InputError(f"There is no file {name}, nor a data set of that name ({', '.join(NAMES)}).")
        if flatten and path.suffix.lower() in ARRAY_FORMATS:
            hints = replace(hints, kind=hints.kind or "table")
        return read_file(path, hints, with_test)
    if hints != Hints():
        raise InputError(f"{name} is a built-in data set; --label and the other reading flags are for files.")
    return load_dataset(name)


def caputron_for(
    dataset: Dataset, paper: bool, seed: int, hidden: str | None = None, **flags: Any
) -> SpikingClassifier:
    """One layer, by the default recipe or the paper's; or the network that ``hidden`` spells.

    It gets each flag that was given.
    """
    if dataset.holds_series:
        raise InputError(
            f"{dataset.name} holds time series, but the Caputron takes rows or spike events. "
            "Use plain train for series, or --kind table to make a row of each."
        )
    given = {"random_state": seed, **{name: value for name, value in flags.items() if value is not None}}
    if hidden is not None:
        if paper:
            raise InputError("The paper's recipe has one layer. Leave out --paper or --hidden.")
        return _network_for(dataset, **parse_hidden(hidden), **given)
    if "depression" in given:
        raise InputError(
            "--depression is a setting of networks, and this is the one-layer classifier. Add --hidden auto, "
            "or leave --depression out."
        )
    if not paper:
        return CaputronClassifier(**given)
    if isinstance(dataset.X, SpikePatterns):  # the paper's 15 ms would cut a recording short
        given = {"kernel": None, "grid": None, **given}
    for column in dataset.facts.get("columns", ()):
        if column["used"] and ("categories" in column["as"] or "gaps" in column["as"]):
            raise InputError(
                f"The paper's encoder takes complete columns of numbers, but column {column['column']!r} "
                f"holds {column['as']}. Leave out --paper, or give that column to --ignore."
            )
    return CaputronClassifier.from_paper(dataset.name if dataset.name in PAPER_ALPHA else "sonar", **given)


def _network_for(dataset: Dataset, **settings: Any) -> SpikingClassifier:
    from brian_caputron.estimators.network import CaputronNetwork
    from brian_caputron.intake.images import settle_shape

    shape = dataset.facts.get("shape", ())  # of each sample, before it became a row
    if len(shape) in (2, 3) and any(isinstance(layer, Conv) for layer in settings["hidden"] or ()):
        settings["input_shape"] = settings.get("input_shape") or settle_shape(
            None, (1, *shape)[-3:], math.prod(shape), convolves=True
        )
    return CaputronNetwork(**settings)


def perceptron_for(dataset: Dataset, paper: bool, seed: int, **flags: Any) -> "CumulantPerceptron":
    """The default recipe for series, or the poster's."""
    from brian_caputron.cumulants import CumulantPerceptron

    if given := [f"--{name}" for name, value in flags.items() if value is not None]:
        raise InputError(f"{dataset.name} holds time series; only the Caputron takes {' and '.join(given)}.")
    return (CumulantPerceptron.from_poster if paper else CumulantPerceptron)(random_state=seed)


def hold_out(dataset: Dataset, seed: int) -> tuple[Rows, Rows]:
    part = with_test_set(dataset, seed)
    assert part.test is not None
    return (part.X, part.y), part.test


def with_test_set(dataset: Dataset, seed: int, share: float = HELD_OUT_SHARE) -> Dataset:
    """The published split, or else a stratified ``share`` that leaves each group whole."""
    if dataset.test is not None:
        return dataset
    held = _held(dataset, share, seed)
    (X, y), groups = rows_of(dataset, ~held), None if dataset.groups is None else dataset.groups[~held]
    return replace(dataset, X=X, y=y, test=rows_of(dataset, held), groups=groups)


def grouped_splits(dataset: Dataset, count: int, seed: int) -> list[tuple[NDArray[Any], ...]] | None:
    """For a search's ``cv``. None if there are no groups."""
    if dataset.groups is None:
        return None
    choices = (_held(dataset, HELD_OUT_SHARE, seed + 1 + n) for n in range(count))
    return [(np.flatnonzero(~held), np.flatnonzero(held)) for held in choices]


def _held(dataset: Dataset, share: float, seed: int) -> NDArray[np.bool_]:
    if dataset.groups is None:
        if not (held := stratified_choice(dataset.y, share, seed)).any():
            raise InputError("Every class has a single row, so none can be held out to score the model.")
        return held
    numbers = class_numbers(dataset.y, find_classes(dataset.y))
    groups = np.unique(dataset.groups, return_inverse=True)[1]
    order = np.lexsort((np.bincount(numbers)[numbers], groups))
    rarest = numbers[order[np.unique(groups[order], return_index=True)[1]]]  # of each group
    chosen = _choose(rarest, share, seed)
    for lacking in np.setdiff1d(numbers, numbers[~chosen[groups]]):
        chosen[groups[np.argmax(numbers == lacking)]] = False
    if len(np.unique(numbers[chosen[groups]])) < 2:
        shared = " or ".join(f"column {own!r}" for own in dataset.facts.get("groups", ())) or "a group"
        raise InputError(
            f"{dataset.name}: rows that share {shared} must stay "
            f"on one side of a split, and a class needs two groups to be both learned and tested. "
            "Name another column with --groups, or pass --groups '' if the rows are independent."
        )
    return chosen[groups]


def stratified_choice(y: NDArray[Any], share: float, seed: int) -> NDArray[np.bool_]:
    """About ``share`` of each class. Both sides get a row of every class that has two."""
    return _choose(class_numbers(y, find_classes(y)), share, seed)


def _choose(numbers: NDArray[np.int64], share: float, seed: int) -> NDArray[np.bool_]:
    order = np.random.default_rng(seed).permutation(len(numbers))
    order = order[np.argsort(numbers[order], kind="stable")]
    sizes = np.bincount(numbers)
    rank = np.arange(len(numbers)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    wanted = np.minimum(np.maximum(np.round(share * sizes), 1), sizes - 1)
    chosen = np.zeros(len(numbers), dtype=bool)
    chosen[order] = rank < np.repeat(wanted, sizes)
    return chosen


def rows_of(dataset: Dataset, chosen: NDArray[np.bool_]) -> Rows:
    positions = np.flatnonzero(chosen)
    return _safe_indexing(dataset.X, positions), dataset.y[positions]

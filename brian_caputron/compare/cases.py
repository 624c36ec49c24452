"""Chooses trials for another simulator to run, from the standard ones and from a user's own data."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from brian_caputron import writing
from brian_caputron.compare.classifier_cases import classifier_cases
from brian_caputron.compare.layer_record import check_size
from brian_caputron.compare.layered_cases import LATER_FEATURES, LAYERED_FEATURES, features_of, layered_cases
from brian_caputron.compare.record import holds_only_cases, write_cases
from brian_caputron.compare.trials import Case, Lesson
from brian_caputron.core.checks import check_choice
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.estimators.classifier import CaputronClassifier
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.spikes.patterns import rasterize
from brian_caputron.spikes.stream import SpikeStream

FEATURES = ("classifier", *LAYERED_FEATURES)
MOST_VALUES = 2_000_000  # in the weights and traces of the trials from a user's data: about 40 MB


def export_cases(
    path: writing.AnyPath,
    model: SpikingEstimator | None = None,
    X: Any = None,
    y: Any = None,
    *,
    features: str | Iterable[str] | None = None,
    force: bool = False,
) -> int:
    """Write a record without answers, for another simulator to complete. Returns the number of trials.

    Parameters
    ----------
    path
        The JSON file. It is of version 1, unless a trial needs a later one.
    model, X, y
        Add trials on this data to the standard cases, for as far as 40 MB go, with the weights of the fitted
        model. One that is not fitted is trained first: a ``CaputronClassifier`` for one epoch.
    features
        What the simulator can do: any of ``"classifier"``, ``"delays"``, ``"subtract"``, ``"zero"``,
        ``"bias"``, ``"hidden"`` and ``"convolutions"``, or ``"all"`` of these; ``"recurrent"``,
        ``"time_scales"``, ``"drive"`` and ``"depression"``; and ``"learning"``, for the updates of layered
        trials. The standard cases use nothing else.
        None stands for what ``model`` uses, or else for ``"classifier"``.
    force
        Replace any file at ``path``, and not only earlier cases.
    """
    writing.check(path, holds_only_cases, force)
    if (model is None) != (X is None) or (model is None) != (y is None):
        raise InputError("Give model, X and y together, or none of them.")
    asked = None if features is None else _checked_features(features)
    own = [] if model is None else _trials_of(model, X, y)
    used = features_of(own[0].network) if own and own[0].is_layered else {"classifier"}
    used = used if asked is None else asked
    cases = classifier_cases() if "classifier" in used else []
    cases += (layered_cases(used) if used != {"classifier"} else []) + own
    write_cases(cases, path, force)
    return len(cases)


def _checked_features(features: str | Iterable[str]) -> set[str]:
    names = features.replace(",", " ").split() if isinstance(features, str) else list(features)
    for name in names or [""]:
        check_choice("Each of features", name, (*FEATURES, "all", *LATER_FEATURES, "learning"))
    return {*names, *(FEATURES if "all" in names else ())} - {"all"}


def _trials_of(model: SpikingEstimator, X: Any, y: Any) -> list[Case]:
    if not isinstance(model, SpikingEstimator):
        raise InputError(
            f"Cases come from a spiking model, such as CaputronNetwork(), not from {model!r:.80}."
        )
    if isinstance(X, SpikeStream):
        raise InputError(
            "Cases are trials from rest, and a SpikeStream has none. Compare a CaputronRegressor that "
            "follows one with crosscheck(model, X, y)."
        )
    is_classifier = isinstance(model, CaputronClassifier)
    if not hasattr(model, "network_"):  # after one epoch, there is still something to learn
        model = (clone(model).set_params(epochs=1) if is_classifier else clone(model)).fit(X, y)
    network = replace(model.network_, readout="spike" if is_classifier else "peak")
    if not is_classifier:
        check_size(network)
    raster, cases = rasterize(model.encode(X), network.grid), list[Case]()
    for sample in range(len(raster)):
        indices, steps = (values.astype(np.int64) for values in raster.spikes(sample))
        lesson = _lesson(model, np.ravel(y)[sample]) if isinstance(model, CaputronClassifier) else None
        cases.append(Case(f"row {sample}", network, indices, steps, lesson))
        if (len(cases) + 1) * cases[0].size > MOST_VALUES:
            break
    return cases


def _lesson(model: CaputronClassifier, label: object) -> Lesson:
    rule = Rule(model.alpha, model.gamma, model.margin, model.neurons_per_class_)
    target = model.classes_.tolist().index(label) - (model.readout == "single")
    return Lesson(rule, target, model.learning_rate_)

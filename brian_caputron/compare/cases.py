"""Chooses trials for another simulator to run, from the standard ones and from a user's own data."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.base import clone

from brian_caputron import writing
from brian_caputron.classifier import CaputronClassifier
from brian_caputron.compare.classifier_cases import classifier_cases
from brian_caputron.compare.layer_record import check_size
from brian_caputron.compare.layered_cases import LAYERED_FEATURES, features_of, layered_cases
from brian_caputron.compare.record import holds_only_cases, write_cases
from brian_caputron.compare.trials import AnyCase, Case, LayeredCase, Lesson
from brian_caputron.core.backend import Batch, Plastic
from brian_caputron.core.checks import check_choice
from brian_caputron.core.dynamics import Dynamics, Trials
from brian_caputron.core.inputs import Inputs, Raster
from brian_caputron.core.patterns import rasterize
from brian_caputron.core.rule import Rule
from brian_caputron.errors import InputError
from brian_caputron.fast.backend import FastBackend
from brian_caputron.fitting.one_layer import fit_on

FEATURES = ("classifier", *LAYERED_FEATURES)
MOST_VALUES = 2_000_000  # in the weights and traces of the trials from a user's data: about 40 MB


def export_cases(
    path: Any,
    model: Any = None,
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
        The JSON file. It is of version 1, unless a trial needs version 2.
    model, X, y
        Add trials on this data to the standard cases, for as far as 40 MB go. A ``CaputronClassifier`` gives
        those of its first epoch, each with the weights that it began with. A ``CaputronNetwork`` gives those
        of its trained network, and is trained first if need be.
    features
        What the simulator can do: any of ``"classifier"``, ``"delays"``, ``"subtract"``, ``"zero"``,
        ``"bias"``, ``"hidden"`` and ``"convolutions"``, or ``"all"``. The standard cases use nothing else.
        None stands for what ``model`` uses, or else for ``"classifier"``.
    force
        Replace any file at ``path``, and not only earlier cases.
    """
    writing.check(path, holds_only_cases, force)
    if (model is None) != (X is None) or (model is None) != (y is None):
        raise InputError("Give model, X and y together, or none of them.")
    asked = None if features is None else _checked_features(features)
    own: list[Any] = []
    used = {"classifier"}
    if isinstance(model, CaputronClassifier):
        recorder = _Recorder()
        fit_on(clone(model).set_params(epochs=1, momentum=0.0), recorder, X, y)
        own = recorder.cases
    elif model is not None:
        own = _trials_of_network(model, X, y)
        used = features_of(own[0].network)
    cases = standard_cases(used if asked is None else asked) + own
    write_cases(cases, path, force)
    return len(cases)


def standard_cases(features: set[str]) -> list[AnyCase]:
    return [
        *(classifier_cases() if "classifier" in features else ()),
        *(layered_cases(features) if features != {"classifier"} else ()),
    ]


def _checked_features(features: str | Iterable[str]) -> set[str]:
    names = features.replace(",", " ").split() if isinstance(features, str) else list(features)
    for name in names or [""]:
        check_choice("Each of features", name, (*FEATURES, "all"))
    return set(FEATURES if "all" in names else names)


def _trials_of_network(model: Any, X: Any, y: Any) -> list[LayeredCase]:
    if not hasattr(model, "encode"):
        raise InputError(
            f"Cases come from a spiking model, such as CaputronNetwork(), not from {model!r:.80}."
        )
    model = model if hasattr(model, "network_") else clone(model).fit(X, y)
    network, cases = model.network_, list[LayeredCase]()
    check_size(network)
    raster = rasterize(model.encode(X), network.grid)
    for sample in range(len(raster)):
        indices, steps = (values.astype(np.int64) for values in raster.spikes(sample))
        cases.append(LayeredCase(f"row {sample}", network, indices, steps))
        if (len(cases) + 1) * cases[0].size > MOST_VALUES:
            break
    return cases


class _Recorder(FastBackend):
    """Trains one trial at a time, and keeps each as a case."""

    def __init__(self) -> None:
        super().__init__()
        self.cases: list[Case] = []

    def batch_size(self, inputs: Inputs, dynamics: Dynamics, outputs: int) -> int:
        return 1

    def train(
        self,
        inputs: Inputs,
        dynamics: Dynamics,
        rule: Rule,
        plastic: Plastic,
        batches: Iterable[Batch],
        on_batch: Callable[[Batch, Trials], None],
    ) -> None:
        assert isinstance(inputs, Raster)
        most = max(1, MOST_VALUES // (plastic.weights.size + len(plastic.weights) * dynamics.grid.steps))

        def recorded() -> Iterator[Batch]:
            for batch in batches:
                sample, lesson = int(batch.samples[0]), Lesson(rule, int(batch.targets[0]), batch.rates[0])
                if len(self.cases) < most and lesson.rate > 0:
                    indices, steps = (values.astype(np.int64) for values in inputs.spikes(sample))
                    weights = plastic.weights.copy()
                    self.cases.append(Case(f"row {sample}", dynamics, weights, indices, steps, lesson))
                yield batch

        super().train(inputs, dynamics, rule, plastic, recorded(), on_batch)

"""Version 3 of the model file: the name under which each part of a model stands. See ``docs/models.md``.

Nothing is stored under the name of a private class or field. If the code renames one, only this file changes.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from brian_caputron.cumulants import CumulantPerceptron
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.estimators.classifier import CaputronClassifier
from brian_caputron.estimators.counter import CaputronCounter
from brian_caputron.estimators.layered.estimator import LayeredEstimator
from brian_caputron.estimators.layered.recipe import Recipe
from brian_caputron.estimators.one_layer.scale import Scale
from brian_caputron.estimators.regressor import CaputronRegressor
from brian_caputron.intake.census import Census
from brian_caputron.intake.spike_checks import SpikeProfile
from brian_caputron.learning.centred_rule import CentredRule
from brian_caputron.learning.counting_rule import CountingRule
from brian_caputron.learning.cross_entropy import CrossEntropy
from brian_caputron.learning.learner import Learner, with_parameters
from brian_caputron.learning.lessons import LearningRule, Plastic
from brian_caputron.learning.network_rule import Metric, NetworkRule
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.learning.places import Places, Space
from brian_caputron.model.network import PARAMETERS, Layer, Network
from brian_caputron.model.network_checks import check_network

Section = dict[str, Any]


class Names:
    """The file's name for each attribute of a class: ``same`` for both, or ``in_file="in_code"``."""

    def __init__(self, kind: type, same: str, **renamed: str) -> None:
        self.kind, self.in_code = kind, {name: name for name in same.split()} | renamed

    def write(self, value: Any) -> Any:
        return value and {name: getattr(value, own) for name, own in self.in_code.items()}

    def read(self, section: Any, **others: Any) -> Any:
        return section and self.kind(**{own: section[name] for name, own in self.in_code.items()} | others)


NETWORK = Names(Network, "grid layers readout winner_take_all resting_class depression")
LAYER = Names(Layer, f"{' '.join(PARAMETERS)} delays kernel reset shunting input_shape stride limits")
SPIKES = Names(
    SpikeProfile, "names recording start length least_length bin_width earliest_end paces may_be_silent"
)
SCALE = Names(Scale, "", kernel_sum="potential", squared_kernel_sum="squared_kernel")
RECIPE = Names(
    Recipe,
    "hidden kernel grid epochs batch_size learning_rate warp depression lookahead",
    units_muted="muted",
    delay_spacing="spacing",
    spikes_lost="lost",
    image_shift="shift",
    prior_variance="freedom",
)
PAPER_RULE = Names(Rule, "alpha gamma margin neurons_per_class momentum")
CENSUS = Names(Census, "samples weights silent outside")
METRIC = Names(Metric, "gains decay", mean_kernel="mean", windows="basis")
CROSS_ENTROPY = Names(CrossEntropy, "confident smoothing")
PLACES, SPACE = (
    Names(Places, "space centres width pull settle widening"),
    Names(Space, "origins scales periods"),
)
CUMULANTS = "weights alpha bias orders lags centre"


def describe(model: BaseEstimator, estimator: str) -> Section:
    """All that a fitted model of the class called ``estimator`` holds."""
    return {
        "estimator": estimator,
        "settings": model.get_params(deep=False),
        "labels": getattr(model, "classes_", None),
        "file_layout": getattr(model, "file_layout_", None),
        **_PARTS[estimator][0](model),
    }


def restore(model: BaseEstimator, content: Section) -> None:
    """Fit a new estimator, of the right class and settings, from what ``describe`` gave."""
    _set(model, classes_=content["labels"], file_layout_=content["file_layout"])
    _PARTS[content["estimator"]][1](model, content)


def _set(model: BaseEstimator, **attributes: Any) -> None:
    """None stands for an attribute that the model does not have."""
    vars(model).update((name, value) for name, value in attributes.items() if value is not None)


def _by_layer(values: dict[tuple[int, str], Any], network: Network) -> list[Section]:
    layers = range(len(network.layers))
    return [{name: own for (at, name), own in values.items() if at == position} for position in layers]


def _by_key(layers: list[Section]) -> dict[tuple[int, str], Any]:
    return {(position, name): own for position, layer in enumerate(layers) for name, own in layer.items()}


def _write_spiking(model: SpikingEstimator, own: Section) -> Section:
    network, learner, plastic = model.network_, model.learner_, model.learner_.plastic
    return {
        "columns": {
            "count": model.n_features_in_,
            "names": getattr(model, "feature_names_in_", None),
            "kinds": model.column_kinds_,
            "categories": [{"column": n, "values": values} for n, values in model.categories_.items()],
        },
        "spikes": SPIKES.write(model.spike_profile_),
        "encoder": model.encoder_,
        "network": NETWORK.write(network) | {"layers": list(map(LAYER.write, network.layers))},
        "training": own
        | {
            "input_shape": model.input_shape_,
            "census": CENSUS.write(getattr(model, "census_", None)),
            "latest": learner.averaged and _by_layer(plastic.network.parameters, network),
            "means": _by_layer(plastic.means, network),
            "squares": _by_layer(plastic.squares, network),
            "updates": plastic.updates,
            "rates": plastic.rates,
            "norm": plastic.norm,
            "trials": learner.trials_seen,
            "generator": learner.generator,
            "history": learner.history,
        },
    }


def _read_spiking(
    model: SpikingEstimator, content: Section, rule_of: Callable[[Section, Network], LearningRule]
) -> Section:
    columns, described, training = content["columns"], content["network"], content["training"]
    model.n_features_in_, model.column_kinds_ = columns["count"], columns["kinds"]
    model.categories_ = {own["column"]: list(own["values"]) for own in columns["categories"]}
    model.encoder_, model.spike_profile_ = content["encoder"], SPIKES.read(content["spikes"])
    _set(
        model,
        feature_names_in_=columns["names"],
        input_shape_=training["input_shape"],
        census_=CENSUS.read(training["census"]),
    )
    network = NETWORK.read(described, layers=tuple(map(LAYER.read, described["layers"])))
    averaged = training["latest"] and network.parameters
    latest = _by_key(training["latest"]) if averaged else network.parameters
    learning = with_parameters(network, {key: np.ascontiguousarray(own) for key, own in latest.items()})
    for own in (network, learning):
        check_network(own)
    plastic = Plastic(
        learning,
        _by_key(training["means"]),
        _by_key(training["squares"]),
        *(training[name] for name in ("updates", "rates", "norm")),
    )
    rule, history = rule_of(training["rule"], network), list(training["history"])
    model.learner_ = Learner(plastic, rule, training["generator"], averaged, training["trials"], history)
    return training


def _write_classifier(model: CaputronClassifier) -> Section:
    rule = PAPER_RULE.write(model.learner_.rule)
    return _write_spiking(model, {"epochs": model.epochs_, "scale": SCALE.write(model.scale_), "rule": rule})


def _read_classifier(model: CaputronClassifier, content: Section) -> None:
    training = _read_spiking(model, content, lambda rule, _: PAPER_RULE.read(rule))
    model.epochs_, model.scale_ = training["epochs"], SCALE.read(training["scale"])
    model.neurons_per_class_ = model.learner_.rule.neurons_per_class


def _write_layered(model: LayeredEstimator) -> Section:
    rule = model.learner_.rule
    if isinstance(rule.objective, Places):
        objective = PLACES.write(rule.objective) | {
            "space": SPACE.write(rule.objective.space),
            "shape": model.target_shape_,
        }
    else:
        objective = CROSS_ENTROPY.write(rule.objective)
    written = {
        "alpha": rule.alpha,
        "steps": _by_layer(rule.steps, model.network_),
        "objective": objective,
    }
    if isinstance(rule, CentredRule):
        written |= {"centred": rule.centred, "decay": rule.decay}
    else:
        written |= {"metric": METRIC.write(rule.metric)}
    return _write_spiking(
        model, {"summary": model.summary_, "recipe": RECIPE.write(model.recipe_), "rule": written}
    )


def _read_layered(model: LayeredEstimator, content: Section) -> None:
    def rule_of(rule: Section, _: Network) -> LearningRule:
        own = rule["objective"]
        if isinstance(model, CaputronRegressor):
            objective, model.target_shape_ = PLACES.read(own, space=SPACE.read(own["space"])), own["shape"]
        else:
            objective = CROSS_ENTROPY.read(own)
        common = rule["alpha"], _by_key(rule["steps"]), objective
        if "centred" in rule:
            return CentredRule(*common, rule["centred"], rule["decay"])
        return NetworkRule(*common, METRIC.read(rule["metric"]))

    training = _read_spiking(model, content, rule_of)
    model.summary_, model.recipe_ = training["summary"], RECIPE.read(training["recipe"])


def _write_counter(model: CaputronCounter) -> Section:
    rule = {"alpha": model.learner_.rule.alpha, "activity": model.learner_.rule.activity}
    return _write_spiking(model, {"epochs": model.epochs_, "count_shape": model.count_shape_, "rule": rule})


def _read_counter(model: CaputronCounter, content: Section) -> None:
    training = _read_spiking(model, content, lambda rule, network: CountingRule.of(network, **rule))
    model.epochs_, model.count_shape_ = training["epochs"], training["count_shape"]


def _write_perceptron(model: CumulantPerceptron) -> Section:
    return {
        "cumulants": {name: getattr(model, f"{name}_") for name in CUMULANTS.split()},
        "spikes": SPIKES.write(getattr(model, "spike_profile_", None)),
        "training": {"iterations": getattr(model, "n_iter_", None)},
    }


def _read_perceptron(model: CumulantPerceptron, content: Section) -> None:
    learned = {f"{name}_": content["cumulants"][name] for name in CUMULANTS.split()}
    _set(model, **learned, n_iter_=content["training"]["iterations"])
    _set(model, spike_profile_=SPIKES.read(content.get("spikes")))


_PARTS: dict[str, tuple[Callable[[Any], Section], Callable[[Any, Section], None]]] = {
    "CaputronClassifier": (_write_classifier, _read_classifier),
    "CaputronNetwork": (_write_layered, _read_layered),
    "CaputronRegressor": (_write_layered, _read_layered),
    "CaputronCounter": (_write_counter, _read_counter),
    "CumulantPerceptron": (_write_perceptron, _read_perceptron),
}

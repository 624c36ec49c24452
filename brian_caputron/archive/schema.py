"""Version 3 of the model file: the name under which each part of a model stands. See ``docs/models.md``.

Nothing is stored under the name of a private class or field. If the code renames one, only this file changes.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from brian_caputron.core.backend import Plastic
from brian_caputron.core.dynamics import as_one_layer
from brian_caputron.core.network import Layer, Network
from brian_caputron.core.network_checks import check_network
from brian_caputron.core.network_rule import Metric, NetworkRule, PlasticNetwork
from brian_caputron.fitting.layered.recipe import Recipe
from brian_caputron.fitting.layered.training import NetworkLearner
from brian_caputron.fitting.learner import Learner, history_table
from brian_caputron.fitting.scale import Scale
from brian_caputron.fitting.spike_checks import SpikeProfile

Section = dict[str, Any]


class Names:
    """The file's name for each attribute of a class: ``same`` for both, or ``in_file="in_code"``."""

    def __init__(self, kind: type, same: str, **renamed: str) -> None:
        self.kind, self.in_code = kind, {name: name for name in same.split()} | renamed

    def write(self, value: Any) -> Any:
        return value and {name: getattr(value, own) for name, own in self.in_code.items()}

    def read(self, section: Any, **others: Any) -> Any:
        return section and self.kind(**{own: section[name] for name, own in self.in_code.items()} | others)


NETWORK = Names(Network, "grid layers readout winner_take_all")
LAYER = Names(Layer, "weights delays bias kernel reset shunting input_shape stride")
SPIKES = Names(
    SpikeProfile, "names recording start length least_length bin_width earliest_end paces may_be_silent"
)
SCALE = Names(Scale, "", kernel_sum="potential", squared_kernel_sum="squared_kernel")
RECIPE = Names(
    Recipe,
    "hidden kernel grid epochs batch_size learning_rate",
    delay_spacing="spacing",
    spikes_lost="lost",
    image_shift="shift",
    prior_variance="freedom",
)
RULE = Names(NetworkRule, "alpha confident metric", weight_steps="scales", bias_step="bias_scale")
METRIC = Names(Metric, "gains decay", mean_kernel="mean", windows="basis")
MOMENTS = Names(PlasticNetwork, "means squares updates")
CUMULANTS = "weights alpha bias orders lags centre"


def describe(model: Any, estimator: str) -> Section:
    """All that a fitted model of the class called ``estimator`` holds."""
    return {
        "estimator": estimator,
        "settings": model.get_params(deep=False),
        "labels": getattr(model, "classes_", None),
        "file_layout": getattr(model, "file_layout_", None),
        **_PARTS[estimator][0](model),
    }


def restore(model: Any, content: Section) -> None:
    """Fit a new estimator, of the right class and settings, from what ``describe`` gave."""
    _set(model, classes_=content["labels"], file_layout_=content["file_layout"])
    _PARTS[content["estimator"]][1](model, content)


def _set(model: Any, **attributes: Any) -> None:
    """None stands for an attribute that the model does not have."""
    vars(model).update((name, value) for name, value in attributes.items() if value is not None)


def _write_spiking(model: Any, training: Section) -> Section:
    network = model.network_
    return {
        "columns": {
            "count": model.n_features_in_,
            "names": getattr(model, "feature_names_in_", None),
            "kinds": model.column_kinds_,
            "categories": [{"column": n, "values": values} for n, values in model.categories_.items()],
        },
        "spikes": SPIKES.write(getattr(model, "spike_profile_", None)),
        "encoder": model.encoder_,
        "network": NETWORK.write(network) | {"layers": list(map(LAYER.write, network.layers))},
        "training": training,
    }


def _read_spiking(model: Any, content: Section) -> tuple[Network, Section]:
    columns, described = content["columns"], content["network"]
    model.n_features_in_, model.column_kinds_ = columns["count"], columns["kinds"]
    model.categories_ = {own["column"]: list(own["values"]) for own in columns["categories"]}
    model.encoder_ = content["encoder"]
    _set(model, feature_names_in_=columns["names"], spike_profile_=SPIKES.read(content["spikes"]))
    network = NETWORK.read(described, layers=tuple(map(LAYER.read, described["layers"])))
    check_network(network)
    return network, content["training"]


def _write_classifier(model: Any) -> Section:
    learner = model.learner_
    training = {
        "epochs": model.epochs_,
        "neurons_per_class": model.neurons_per_class_,
        "scale": SCALE.write(learner.scale),
        "latest_weights": None if learner.averaged is None else learner.plastic.weights,
        "last_update": learner.plastic.last_update,
        "trials": learner.trials_seen,
        "generator": learner.generator,
        "history": learner.history,
    }
    return _write_spiking(model, training)


def _read_classifier(model: Any, content: Section) -> None:
    network, training = _read_spiking(model, content)
    (dynamics, weights), latest = as_one_layer(network), training["latest_weights"]
    model.kernel_, model.grid_ = dynamics.kernel, dynamics.grid
    model.epochs_, model.neurons_per_class_ = training["epochs"], training["neurons_per_class"]
    model.learner_ = Learner(
        Plastic(np.ascontiguousarray(weights if latest is None else latest), training["last_update"]),
        training["generator"],
        SCALE.read(training["scale"]),
        None if latest is None else weights,
        training["trials"],
        list(training["history"]),
    )


def _write_network(model: Any) -> Section:
    learner = model.learner_
    training = {
        "input_shape": model.input_shape_,
        "summary": model.summary_,
        "recipe": RECIPE.write(learner.recipe),
        "rule": RULE.write(learner.rule) | {"metric": METRIC.write(learner.rule.metric)},
        "moments": MOMENTS.write(learner.plastic),
        "generator": learner.generator,
        "history": learner.history,
    }
    return _write_spiking(model, training)


def _read_network(model: Any, content: Section) -> None:
    network, training = _read_spiking(model, content)
    model.input_shape_, model.summary_ = training["input_shape"], training["summary"]
    model.learner_ = NetworkLearner(
        RECIPE.read(training["recipe"]),
        RULE.read(training["rule"], metric=METRIC.read(training["rule"]["metric"])),
        MOMENTS.read(training["moments"], network=network),
        training["generator"],
        list(training["history"]),
    )


def _write_counter(model: Any) -> Section:
    history = [dict(zip(model.history_.dtype.names, epoch, strict=True)) for epoch in model.history_.tolist()]
    return _write_spiking(
        model, {"epochs": model.epochs_, "count_shape": model.count_shape_, "history": history}
    )


def _read_counter(model: Any, content: Section) -> None:
    model.network_, training = _read_spiking(model, content)
    model.epochs_, model.count_shape_ = training["epochs"], training["count_shape"]
    model.history_ = history_table(training["history"])


def _write_perceptron(model: Any) -> Section:
    return {
        "cumulants": {name: getattr(model, f"{name}_") for name in CUMULANTS.split()},
        "spikes": SPIKES.write(getattr(model, "spike_profile_", None)),
        "training": {"iterations": getattr(model, "n_iter_", None)},
    }


def _read_perceptron(model: Any, content: Section) -> None:
    learned = {f"{name}_": content["cumulants"][name] for name in CUMULANTS.split()}
    _set(model, **learned, n_iter_=content["training"]["iterations"])
    _set(model, spike_profile_=SPIKES.read(content.get("spikes")))


_PARTS: dict[str, tuple[Callable[[Any], Section], Callable[[Any, Section], None]]] = {
    "CaputronClassifier": (_write_classifier, _read_classifier),
    "CaputronNetwork": (_write_network, _read_network),
    "CaputronCounter": (_write_counter, _read_counter),
    "CumulantPerceptron": (_write_perceptron, _read_perceptron),
}

"""Loading a saved model. The compiled code checks no index, so the sizes that it needs are checked here."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from brian_caputron.archive.model_file import read_model
from brian_caputron.cumulants import CumulantPerceptron
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.estimators.classifier import CaputronClassifier
from brian_caputron.estimators.counter import CaputronCounter
from brian_caputron.estimators.layered.estimator import LayeredEstimator
from brian_caputron.estimators.network import CaputronNetwork
from brian_caputron.estimators.regressor import CaputronRegressor
from brian_caputron.intake.columns import MAX_COLUMNS
from brian_caputron.io.layout import Layout
from brian_caputron.learning.centred_rule import CentredRule
from brian_caputron.spikes.quantile_fields import QuantileFields


def load(path: str | Path) -> Any:
    """The model that ``save`` wrote, in this release or an earlier one. The file runs no code."""
    path = Path(path).expanduser()
    try:
        return read_model(path, {kind.__name__: kind for kind in _CHECKS}, _is_whole)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _is_whole(model: BaseEstimator) -> bool:
    Layout.of(model)
    if is_classifier(model) and model.classes_.ndim != 1:
        return False
    return (isinstance(model, CumulantPerceptron) or _inputs_fit(model)) and _CHECKS[type(model)](model)


def _inputs_fit(model: SpikingEstimator) -> bool:
    columns, encoder = model.n_features_in_, model.encoder_
    if encoder is not None and not 0 < columns <= MAX_COLUMNS:
        return False
    if isinstance(encoder, QuantileFields) and not (
        encoder.columns_.shape == encoder.centres_.shape == encoder.widths_.shape
        and np.isin(encoder.columns_, np.arange(columns)).all()
        and encoder.columns_.dtype.kind == "i"
        and encoder.knots_.shape == encoder.places_.shape == (columns, max(encoder.knots_.shape[1], 1))
    ):
        return False
    inputs = columns if encoder is None else encoder.drives(np.zeros((1, columns))).shape[1]
    plastic, shapes = (
        model.learner_.plastic,
        {key: own.shape for key, own in model.network_.parameters.items()},
    )
    kept = model.network_.parameters, plastic.network.parameters, plastic.means, plastic.squares
    classes = {np.shape(own) for own in vars(model.census_).values()} if hasattr(model, "census_") else set()
    return (
        inputs == model.network_.n_inputs
        and all(
            own.shape == shapes[key] and own.dtype == np.float64 for each in kept for key, own in each.items()
        )
        and all(shape == model.classes_.shape for shape in classes)
    )


def _classifier_fits(model: CaputronClassifier) -> bool:
    network, classes = model.network_, len(model.classes_)
    outputs = (classes - (model.readout == "single")) * model.neurons_per_class_
    return network.is_one_layer and network.n_outputs == outputs and network.resting_class in range(classes)


def _layers_fit(model: LayeredEstimator) -> bool:
    network, rule = model.network_, model.learner_.rule
    if isinstance(rule, CentredRule):
        sizes = [(network.n_inputs,), *((layer.n_neurons,) for layer in network.layers[:-1])]
        if [own.shape for own in model.learner_.plastic.rates] != sizes:
            return False
    elif rule.metric is not None:
        (line,), metric = network.layers, rule.metric
        (inputs, delays), windows = line.weights.shape[1:], metric.basis.shape[1]
        stored = metric.mean.shape, metric.basis.shape, metric.gains.shape
        if stored != ((inputs, delays), (delays, windows), (inputs, windows)):
            return False
    return (
        all(
            np.broadcast(step, network.parameters[key]).shape == network.parameters[key].shape
            for key, step in rule.steps.items()
        )
        and network.readout in ("peak", "end", "mean")
        and network.n_inputs == math.prod(model.input_shape_)
        and network.grid == model.recipe_.grid
    )


def _network_fits(model: CaputronNetwork) -> bool:
    return _layers_fit(model) and model.network_.n_outputs == len(model.classes_)


def _regressor_fits(model: CaputronRegressor) -> bool:
    shape = model.network_.n_outputs, math.prod(model.target_shape_)
    return _layers_fit(model) and model.places_.shape == shape and bool(np.isfinite(model.places_).all())


def _counter_fits(model: CaputronCounter) -> bool:
    network = model.network_
    is_counter = len(network.layers) == 1 and network.readout == "count" and model.encoder_ is None
    is_counter &= model.learner_.rule.activity.shape == (network.n_inputs,)
    return is_counter and network.n_outputs == math.prod(model.count_shape_)


def _perceptron_fits(model: CumulantPerceptron) -> bool:
    probe = np.broadcast_to(np.arange(8.0), (1, len(model.centre_), 8))
    return model.outputs(probe).shape == (1, len(model.classes_)) and bool(np.isfinite(model.weights_).all())


_CHECKS: dict[type, Any] = {
    CaputronClassifier: _classifier_fits,
    CaputronNetwork: _network_fits,
    CaputronRegressor: _regressor_fits,
    CaputronCounter: _counter_fits,
    CumulantPerceptron: _perceptron_fits,
}

"""Loading a saved model. The compiled code checks no index, so the sizes that it needs are checked here."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from brian_caputron.archive.model_file import read_model
from brian_caputron.classifier import CaputronClassifier
from brian_caputron.core.quantile_fields import QuantileFields
from brian_caputron.counter import CaputronCounter
from brian_caputron.cumulants import CumulantPerceptron
from brian_caputron.errors import InputError
from brian_caputron.fitting.columns import MAX_COLUMNS
from brian_caputron.fitting.one_layer import readout_of
from brian_caputron.io.layout import Layout
from brian_caputron.network import CaputronNetwork


def load(path: str | Path) -> Any:
    """The model that ``save`` wrote, in this release or an earlier one. The file runs no code."""
    path = Path(path).expanduser()
    try:
        return read_model(path, {kind.__name__: kind for kind in _CHECKS}, _is_whole)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _is_whole(model: Any) -> bool:
    Layout.of(model)
    if not isinstance(model, CaputronCounter) and model.classes_.ndim != 1:
        return False
    return (isinstance(model, CumulantPerceptron) or _inputs_fit(model)) and _CHECKS[type(model)](model)


def _inputs_fit(model: Any) -> bool:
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
    return inputs == model.network_.n_inputs and all(
        own.weights.dtype == own.bias.dtype == np.float64 for own in model.network_.layers
    )


def _classifier_fits(model: CaputronClassifier) -> bool:
    plastic, shape = model.learner_.plastic, model.weights_.shape
    return (
        shape == plastic.weights.shape
        and shape[0] == readout_of(model).groups * model.neurons_per_class_
        and plastic.last_update.shape in (shape, (shape[0], 0))
        and plastic.weights.dtype == plastic.last_update.dtype == np.float64
    )


def _network_fits(model: CaputronNetwork) -> bool:
    network, plastic, rule = model.network_, model.learner_.plastic, model.learner_.rule
    shapes = [[own.shape for own in each] for each in (plastic.parameters, plastic.means, plastic.squares)]
    if rule.metric is not None:
        (line,), metric = network.layers, rule.metric
        (inputs, delays), windows = line.weights.shape[1:], metric.basis.shape[1]
        stored = metric.mean.shape, metric.basis.shape, metric.gains.shape
        if stored != ((inputs, delays), (delays, windows), (inputs, windows)):
            return False
    return (
        shapes[0] == shapes[1] == shapes[2]
        and len(rule.scales) == len(network.layers)
        and network.readout in ("peak", "end")
        and network.n_outputs == len(model.classes_)
        and network.n_inputs == math.prod(model.input_shape_)
        and network.grid == model.learner_.recipe.grid
    )


def _counter_fits(model: CaputronCounter) -> bool:
    network = model.network_
    is_counter = len(network.layers) == 1 and network.readout == "count" and model.encoder_ is None
    return is_counter and network.n_outputs == math.prod(model.count_shape_)


def _perceptron_fits(model: CumulantPerceptron) -> bool:
    probe = np.broadcast_to(np.arange(8.0), (1, len(model.centre_), 8))
    return model.outputs(probe).shape == (1, len(model.classes_)) and bool(np.isfinite(model.weights_).all())


_CHECKS: dict[type, Any] = {
    CaputronClassifier: _classifier_fits,
    CaputronNetwork: _network_fits,
    CaputronCounter: _counter_fits,
    CumulantPerceptron: _perceptron_fits,
}

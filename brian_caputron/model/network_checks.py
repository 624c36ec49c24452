"""Whether a ``Network`` from outside fits together. The compiled loops trust it, and check no bounds."""

from typing import Any

import numpy as np

from brian_caputron.core.checks import check_choice, check_count
from brian_caputron.core.grid import TimeGrid
from brian_caputron.errors import InputError
from brian_caputron.model.depression import Depression
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import READOUTS, RESETS, Layer, Network


def check_network(network: Any) -> None:
    if not (isinstance(network, Network) and isinstance(network.grid, TimeGrid) and network.layers):
        raise InputError(f"Expected a Network with a grid and layers, as network_ is, not {network!r:.60}.")
    for position, layer in enumerate(network.layers):
        problem = _problem(layer)
        if not problem and position and layer.n_inputs != (below := network.layers[position - 1].n_neurons):
            problem = f"it takes {layer.n_inputs} inputs, but the layer below has {below} neurons"
        if problem:
            raise InputError(f"In {network.name_of(position)}, {problem}.")
    if network.layers[-1].recurrent is not None:
        raise InputError("The output layer can have no loop.")
    if not isinstance(network.depression, Depression | None):
        raise InputError(f"depression must be None or a Depression, not {network.depression!r:.60}.")
    check_choice("readout", network.readout, READOUTS)
    if network.layers[-1].is_convolution:
        raise InputError("The output layer must be dense, not a convolution.")


def _problem(layer: Any) -> str | None:
    if not (isinstance(layer, Layer) and isinstance(layer.kernel, Kernel) and layer.reset in RESETS):
        return f"there must be a Layer with a Kernel and a reset among {RESETS}"
    weights, delays, bias = layer.weights, layer.delays, layer.bias
    if not all(isinstance(own, np.ndarray) and own.dtype.kind in "iuf" for own in (weights, delays, bias)):
        return "weights, delays and bias must be arrays of numbers"
    if weights.ndim != 3 + layer.is_convolution or not weights.size or bias.shape != weights.shape[:1]:
        return f"weights of shape {weights.shape} and a bias of shape {bias.shape} make no layer"
    if (
        np.shape(layer.time_scales) != bias.shape
        or np.shape(layer.drive) != bias.shape
        or layer.time_scales.min() <= 0
    ):
        return "drive and time_scales must have the shape of the bias, and a time scale must be above 0"
    if layer.recurrent is not None and (layer.is_convolution or np.shape(layer.recurrent) != 2 * bias.shape):
        return "recurrent must be None or, in a dense layer, of shape (neurons, neurons)"
    if not all(np.isfinite(values).all() for values in layer.parameters.values()):
        return "a parameter is NaN or infinite"
    if layer.limits is not None and [np.shape(end) for end in layer.limits] != [weights.shape] * 2:
        return "limits must be None, or two arrays in the shape of the weights"
    if layer.input_shape is None:
        fits = delays.shape == weights.shape[2:] and delays.dtype.kind in "iu"
        if not (fits and delays[0] >= 0 and (delays[1:] > delays[:-1]).all()):
            return f"delays must be {weights.shape[2]} whole steps that rise from 0 or more"
        return None
    for value in (layer.stride, *layer.input_shape):
        check_count("A convolution's stride, and each side of its input,", value)
    if len(layer.input_shape) != 3 or layer.input_shape[0] != weights.shape[1] or min(layer.shape) < 1:
        return f"filters of shape {weights.shape[1:]} do not fit an input of shape {layer.input_shape}"
    return None if delays.tolist() == [0] else "a convolution has one delay, of 0"

"""From a recipe to a network of the right shapes, or to the reason why there is none."""

import math
from typing import Any

import numpy as np

from brian_caputron.engines.fast.layered.layout import padded
from brian_caputron.errors import InputError
from brian_caputron.estimators.layered.recipe import Recipe, delays_of
from brian_caputron.model.hidden import Conv, Dense, Recurrent
from brian_caputron.model.network import Layer, Network

# Together they hold training to about 4 GB, beside the data.
MAX_WEIGHTS = 30_000_000
MAX_CELLS = 50_000_000  # neurons × steps
COARSEST_STEP = 5  # times τm


def blank_network(recipe: Recipe, input_shape: tuple[int, ...], classes: int) -> Network:
    """Its weights are zeros that take no memory, and cannot be written to."""
    if recipe.grid.dt > COARSEST_STEP * recipe.kernel.tau_m:
        raise InputError(
            f"A kernel with τm = {recipe.kernel.tau_m:g} ms fades within one step of "
            f"{recipe.grid.dt:g} ms. Use a longer kernel or a finer grid."
        )
    layers: list[Layer] = []
    shape, last = input_shape, recipe.hidden[-1] if recipe.hidden else None
    # The outputs hear the last hidden layer through as many delays as it has itself.
    outputs = Dense(classes, recipe.line_delays if last is None else getattr(last, "delays", 1))
    for position, wanted in enumerate((*recipe.hidden, outputs)):
        name = "The output layer" if wanted is outputs else f"Hidden layer {position}, {wanted!r:.60},"
        if isinstance(wanted, Conv):
            layers.append(_convolution(wanted, shape, recipe, name, position))
        else:
            layers.append(_dense(wanted, math.prod(shape), recipe, name, fires=wanted is not outputs))
        _check_size(layers, recipe.grid.steps, name)
        shape = layers[-1].shape
    readout = "end" if recipe.follows or not recipe.hidden else "mean" if recipe.has_loop else "peak"
    return Network(recipe.grid, tuple(layers), readout, depression=recipe.depression)


def _dense(wanted: Dense, inputs: int, recipe: Recipe, name: str, fires: bool) -> Layer:
    delays = delays_of(wanted, recipe.spacing)
    if delays[-1] >= recipe.grid.steps - 1:
        raise InputError(
            f"{name} has a delay of {delays[-1]:,} steps, so its spikes would arrive after the grid of "
            f"{recipe.grid.steps:,} steps has ended. Use fewer or shorter delays, or a longer grid."
        )
    weights, bias = _zeros(wanted.neurons, inputs, len(delays)), _zeros(wanted.neurons)
    recurrent = _zeros(wanted.neurons, wanted.neurons) if isinstance(wanted, Recurrent) else None
    return Layer(
        weights, np.array(delays), bias, recipe.kernel, wanted.reset if fires else None, recurrent=recurrent
    )


def _convolution(wanted: Conv, shape: tuple[int, ...], recipe: Recipe, name: str, position: int) -> Layer:
    if len(shape) != 3:
        remedy = (
            "Put the convolutions before the dense layers."
            if position
            else "Give input_shape=(channels, height, width), or X of shape (samples, height, width)."
        )
        raise InputError(f"{name} needs an image, but its {shape[0]:,} inputs have no shape. {remedy}")
    depth, height, width = shape
    if wanted.size > min(height, width):
        raise InputError(
            f"{name} has a filter of {wanted.size} × {wanted.size}, larger than its input of {height} × "
            f"{width}. Use a smaller size, or smaller strides before it."
        )
    weights, bias = _zeros(wanted.channels, depth, wanted.size, wanted.size), _zeros(wanted.channels)
    slides = {"input_shape": (depth, height, width), "stride": wanted.stride}
    return Layer(weights, np.array([0]), bias, recipe.kernel, wanted.reset, **slides)  # type: ignore[arg-type]


def _zeros(*shape: int) -> Any:
    return np.broadcast_to(0.0, tuple(min(side, MAX_WEIGHTS + 1) for side in shape))


def _check_size(layers: list[Layer], steps: int, name: str) -> None:
    weights = cells = 0
    for layer in layers:
        width, places = padded(len(layer.weights)), layer.n_neurons // len(layer.weights)
        weights += layer.weights[0].size * max(width, places)  # a filter is listed once for each place
        weights += width**2 * (layer.recurrent is not None)
        cells += steps * width * places
    if weights > MAX_WEIGHTS:
        raise InputError(
            f"{name} takes the network past the memory limit of {MAX_WEIGHTS:,} weights. Use fewer neurons, "
            "delays or inputs, or a larger stride."
        )
    if cells > MAX_CELLS:
        raise InputError(
            f"{name} takes the network past the memory limit of {MAX_CELLS:,} neurons × steps. Use fewer "
            "neurons, a larger stride or a coarser grid."
        )

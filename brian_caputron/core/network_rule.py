"""A batch's update of a layered network, in plain NumPy: a step downhill, times Caputo's factor."""

import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.activity import Activity
from brian_caputron.core.backpropagation import Array, gradients, output_errors
from brian_caputron.core.inputs import Raster
from brian_caputron.core.network import Network

MEAN_MEMORY, SQUARE_MEMORY, EPSILON = 0.9, 0.999, 1e-8  # Adam's


@dataclass(frozen=True, eq=False)
class NetworkRule:
    """``scales`` is, for each layer, the size of its weights' step at a rate of 1."""

    alpha: float
    scales: tuple[float, ...]
    bias_scale: float = 0.1
    confident: float = 0.995


@dataclass(eq=False)
class PlasticNetwork:
    """What training changes in place.

    ``means`` and ``squares`` are running averages of the gradient and of its square, for each of
    ``parameters``.
    """

    network: Network
    means: list[Array]
    squares: list[Array]
    updates: int = 0

    @classmethod
    def at_rest(cls, network: Network) -> "PlasticNetwork":
        plastic = cls(network, [], [])
        plastic.means = [np.zeros_like(values) for values in plastic.parameters]
        plastic.squares = [np.zeros_like(values) for values in plastic.parameters]
        return plastic

    @property
    def parameters(self) -> list[Array]:
        """The weights and then the bias of each layer in turn."""
        return [values for layer in self.network.layers for values in (layer.weights, layer.bias)]

    def copy(self) -> "PlasticNetwork":
        return copy.deepcopy(self)


def caputo_factor(weights: Array, alpha: float) -> Array:
    """(w − c)^(1 − α) of Equation 13, with c the neuron's lowest weight, in units of the mean w − c."""
    by_neuron = weights.reshape(len(weights), -1)
    height = by_neuron - by_neuron.min(axis=1, keepdims=True)
    mean = height.mean(axis=1, keepdims=True)
    relative = np.divide(height, mean, out=np.ones_like(height), where=mean > 0)
    return (relative ** (1 - alpha)).reshape(weights.shape)


def learn(
    plastic: PlasticNetwork,
    rule: NetworkRule,
    inputs: Raster,
    activity: Activity,
    targets: NDArray[np.int64],
    importance: Array,
    rate: float,
) -> None:
    """Update ``plastic`` from one batch. ``activity`` holds its scores and its hidden spikes and traces."""
    errors = importance[:, None] * output_errors(activity.scores, targets, rule.confident)
    slopes = gradients(plastic.network, inputs, activity, errors)
    plastic.updates += 1
    for position, (layer, (in_weights, in_bias)) in enumerate(
        zip(plastic.network.layers, slopes, strict=True)
    ):
        # Inside the gradient, Adam would divide the factor out again.
        step = _adam(plastic, 2 * position, in_weights) * caputo_factor(layer.weights, rule.alpha)
        layer.weights[...] -= rate * rule.scales[position] * step
        layer.bias[...] -= rate * rule.bias_scale * _adam(plastic, 2 * position + 1, in_bias)


def _adam(plastic: PlasticNetwork, parameter: int, gradient: Array) -> Array:
    mean, square = plastic.means[parameter], plastic.squares[parameter]
    mean += (1 - MEAN_MEMORY) * (gradient - mean)
    square += (1 - SQUARE_MEMORY) * (gradient**2 - square)
    correction = np.sqrt(1 - SQUARE_MEMORY**plastic.updates) / (1 - MEAN_MEMORY**plastic.updates)
    return correction * mean / (np.sqrt(square) + EPSILON)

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
class Metric:
    """What a delay line expects of its weights. It turns their gradient into the direction of their step.

    Attributes
    ----------
    mean
        Of shape (inputs, delays): each synapse's K in the average sample, around which the line learns.
    basis
        Of shape (delays, windows): windows of time, from one delay wide to the whole trial.
    gains
        Of shape (inputs, windows): how readily each input's weights move in each window.
    decay
        The share of a weight that each trial takes away, at a rate of 1.
    """

    mean: Array
    basis: Array
    gains: Array
    decay: float


@dataclass(frozen=True, eq=False)
class NetworkRule:
    """The settings of the update: Adam's step, or for a delay line the step of its ``metric``.

    At a rate of 1, ``scales`` is the size of that step in each layer's weights, and ``bias_scale`` in a bias.
    A trial in which the right class has a probability above ``confident`` teaches nothing.
    """

    alpha: float
    scales: tuple[float, ...]
    bias_scale: float = 0.1
    confident: float = 0.995
    metric: Metric | None = None


@dataclass(eq=False)
class PlasticNetwork:
    """What training changes in place.

    ``means`` and ``squares`` are running averages of the gradient and of its square, for each of
    ``parameters``. Under a ``Metric``, ``means`` averages the direction and ``squares`` stays 0.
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
        return parameters_of(self.network)

    def copy(self) -> "PlasticNetwork":
        return copy.deepcopy(self)


def parameters_of(network: Network) -> list[Array]:
    """The weights and then the bias of each layer in turn."""
    return [values for layer in network.layers for values in (layer.weights, layer.bias)]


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
    for position, layer in enumerate(plastic.network.layers):
        (in_weights, in_bias), metric = slopes[position], rule.metric
        if metric is None:
            step, bias_step = (
                _adam(plastic, 2 * position, in_weights),
                _adam(plastic, 2 * position + 1, in_bias),
            )
        else:
            centred = in_weights - in_bias[:, None, None] * metric.mean
            direction = (centred @ metric.basis * metric.gains) @ metric.basis.T
            step = _averaged(plastic.means[0], direction + len(targets) * metric.decay * layer.weights)
            bias_step = _averaged(plastic.means[1], in_bias)
        # The factor scales the step. Inside the gradient, Adam would divide it out again.
        change = -rate * rule.scales[position] * step * caputo_factor(layer.weights, rule.alpha)
        layer.weights[...] += change
        layer.bias[...] -= rate * rule.bias_scale * bias_step
        if metric is not None:  # so that the weights leave the average sample's scores as they are
            layer.bias[...] -= (change * metric.mean).sum(axis=(1, 2))


def _averaged(average: Array, latest: Array, memory: float = MEAN_MEMORY) -> Array:
    average += (1 - memory) * (latest - average)
    return average


def _adam(plastic: PlasticNetwork, parameter: int, gradient: Array) -> Array:
    mean = _averaged(plastic.means[parameter], gradient)
    square = _averaged(plastic.squares[parameter], gradient**2, SQUARE_MEMORY)
    correction = np.sqrt(1 - SQUARE_MEMORY**plastic.updates) / (1 - MEAN_MEMORY**plastic.updates)
    return correction * mean / (np.sqrt(square) + EPSILON)

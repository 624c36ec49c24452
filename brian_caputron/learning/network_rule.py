"""A batch's update of a layered network, in plain NumPy: a step downhill, times Caputo's factor."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.learning.backpropagation import gradients
from brian_caputron.learning.cross_entropy import CrossEntropy
from brian_caputron.learning.lessons import Lessons, Objective, Plastic
from brian_caputron.model.network import Array, Network, Parameters
from brian_caputron.model.record import Record

MEAN_MEMORY, SQUARE_MEMORY, EPSILON = 0.9, 0.999, 1e-8  # Adam's

Spikes = tuple[NDArray[np.int64], ...]
"""For each hidden layer, each neuron's number of spikes in a batch."""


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


class GradientRule:
    """A rule that needs of a batch only its gradient, which an engine may work out in its own way."""

    objective: Objective

    def apply(self, plastic: Plastic, batch: Lessons, record: Record) -> None:
        slopes = self.slopes(plastic.network, record, batch.targets, batch.importance)
        gradient = gradients(plastic.network, batch.shown, record, slopes)
        self.descend(plastic, gradient, record.hidden_spikes, len(batch), batch.rates[0])

    def slopes(self, network: Network, record: Record, targets: NDArray[Any], importance: Array) -> Array:
        slopes = self.objective.slopes(network, record, targets)
        return slopes if (importance == 1).all() else importance[:, None, None] * slopes

    def descend(
        self, plastic: Plastic, gradient: Parameters, spikes: Spikes, trials: int, rate: float
    ) -> None:
        """Take one step for so many ``trials``. It may change ``gradient``."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class NetworkRule(GradientRule):
    """Adam's step, or for a delay line the step of its ``metric``. The weights' steps get Caputo's factor.

    ``steps`` holds, for each parameter that learns, the size of that step at a rate of 1. Under a ``metric``,
    the ``means`` of ``Plastic`` average the direction.
    """

    alpha: float
    steps: dict[tuple[int, str], float]
    objective: Objective = CrossEntropy()  # noqa: RUF009
    metric: Metric | None = None

    def descend(
        self, plastic: Plastic, gradient: Parameters, spikes: Spikes, trials: int, rate: float
    ) -> None:
        network = plastic.network
        if self.metric is None:
            downhill = {key: adam(plastic, key, gradient[key]) for key in self.steps}
        else:
            downhill = _in_metric(plastic, self.metric, gradient, trials)
        for key, direction in downhill.items():
            values, change = network.parameters[key], -rate * self.steps[key] * direction
            if key[1] == "weights":  # inside the gradient, Adam would divide the factor out again
                change *= caputo_factor(values, self.alpha)
                if self.metric is not None:  # so that the average sample's scores stay as they are
                    network.layers[0].bias[...] -= (change * self.metric.mean).sum(axis=(1, 2))
            values += change


def caputo_factor(weights: Array, alpha: float) -> Array:
    """(w − c)^(1 − α) of Equation 13, with c the neuron's lowest weight, in units of the mean w − c."""
    if alpha == 1:
        return np.ones_like(weights)
    by_neuron = weights.reshape(len(weights), -1)
    height = by_neuron - by_neuron.min(axis=1, keepdims=True)
    height[~height.any(axis=1)] = 1
    height /= height.mean(axis=1, keepdims=True)
    with np.errstate(divide="ignore"):  # NumPy has vector code for these two, and none for a power
        return np.exp((1 - alpha) * np.log(height)).reshape(weights.shape)


def adam(plastic: Plastic, key: tuple[int, str], gradient: Array, size: float = 1.0) -> Array:
    """Adam's step, of about this ``size``, in the direction of the gradient."""
    mean = _averaged(plastic.memory(plastic.means, key), gradient)
    root = np.sqrt(_averaged(plastic.memory(plastic.squares, key), gradient**2, SQUARE_MEMORY))
    root += EPSILON
    step = np.divide(mean, root, out=root)
    step *= size * adam_correction(plastic.updates)
    return step


def adam_correction(updates: int) -> float:
    """For averages that began at 0."""
    return math.sqrt(1 - SQUARE_MEMORY**updates) / (1 - MEAN_MEMORY**updates)


def _averaged(average: Array, latest: Array, memory: float = MEAN_MEMORY) -> Array:
    average *= memory
    average += (1 - memory) * latest
    return average


def _in_metric(plastic: Plastic, metric: Metric, gradient: Parameters, trials: int) -> Parameters:
    weights, bias = (0, "weights"), (0, "bias")
    centred = gradient[weights] - gradient[bias][:, None, None] * metric.mean
    direction = (centred @ metric.basis * metric.gains) @ metric.basis.T
    direction += trials * metric.decay * plastic.network.parameters[weights]
    latest = {weights: direction, bias: gradient[bias]}
    return {key: _averaged(plastic.memory(plastic.means, key), own) for key, own in latest.items()}

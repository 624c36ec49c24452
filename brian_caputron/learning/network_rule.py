"""A batch's update of a layered network, in plain NumPy: a step downhill, times Caputo's factor."""

from dataclasses import dataclass

import numpy as np

from brian_caputron.learning.backpropagation import gradients
from brian_caputron.learning.cross_entropy import CrossEntropy
from brian_caputron.learning.lessons import Lessons, Objective, Plastic
from brian_caputron.model.network import Array, Parameters
from brian_caputron.model.record import Record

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
    """Adam's step, or for a delay line the step of its ``metric``. The weights' steps get Caputo's factor.

    ``steps`` holds, for each parameter that learns, the size of that step at a rate of 1. Under a ``metric``,
    the ``means`` of ``Plastic`` average the direction.
    """

    alpha: float
    steps: dict[tuple[int, str], float]
    objective: Objective = CrossEntropy()  # noqa: RUF009
    metric: Metric | None = None

    def apply(self, plastic: Plastic, batch: Lessons, record: Record) -> None:
        network = plastic.network
        slopes = batch.importance[:, None, None] * self.objective.slopes(network, record, batch.targets)
        gradient = gradients(network, batch.shown, record, slopes)
        if self.metric is None:
            downhill = {key: _adam(plastic, key, gradient[key]) for key in self.steps}
        else:
            downhill = _in_metric(plastic, self.metric, gradient, len(batch))
        for key, direction in downhill.items():
            values, change = network.parameters[key], -batch.rates[0] * self.steps[key] * direction
            if key[1] == "weights":  # inside the gradient, Adam would divide the factor out again
                change *= caputo_factor(values, self.alpha)
                if self.metric is not None:  # so that the average sample's scores stay as they are
                    network.layers[0].bias[...] -= (change * self.metric.mean).sum(axis=(1, 2))
            values += change


def caputo_factor(weights: Array, alpha: float) -> Array:
    """(w − c)^(1 − α) of Equation 13, with c the neuron's lowest weight, in units of the mean w − c."""
    by_neuron = weights.reshape(len(weights), -1)
    height = by_neuron - by_neuron.min(axis=1, keepdims=True)
    mean = height.mean(axis=1, keepdims=True)
    relative = np.divide(height, mean, out=np.ones_like(height), where=mean > 0)
    return (relative ** (1 - alpha)).reshape(weights.shape)


def _averaged(average: Array, latest: Array, memory: float = MEAN_MEMORY) -> Array:
    average += (1 - memory) * (latest - average)
    return average


def _adam(plastic: Plastic, key: tuple[int, str], gradient: Array) -> Array:
    mean = _averaged(plastic.memory(plastic.means, key), gradient)
    square = _averaged(plastic.memory(plastic.squares, key), gradient**2, SQUARE_MEMORY)
    correction = np.sqrt(1 - SQUARE_MEMORY**plastic.updates) / (1 - MEAN_MEMORY**plastic.updates)
    return correction * mean / (np.sqrt(square) + EPSILON)


def _in_metric(plastic: Plastic, metric: Metric, gradient: Parameters, trials: int) -> Parameters:
    weights, bias = (0, "weights"), (0, "bias")
    centred = gradient[weights] - gradient[bias][:, None, None] * metric.mean
    direction = (centred @ metric.basis * metric.gains) @ metric.basis.T
    direction += trials * metric.decay * plastic.network.parameters[weights]
    latest = {weights: direction, bias: gradient[bias]}
    return {key: _averaged(plastic.memory(plastic.means, key), own) for key, own in latest.items()}

"""The paper's Ψ·K, carried down through the layers: the gradient of a batch's loss, in plain NumPy.

It simulates nothing. It works from the spikes and potentials that a simulator has recorded.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax

from brian_caputron.core.activity import Activity
from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.inputs import Raster
from brian_caputron.core.network import Network, Wiring
from brian_caputron.core.patterns import rasterize

Array = NDArray[np.float64]

REACH = 0.8
"""The surrogate slope is a triangle of area 1 that reaches this far from the threshold."""


def output_errors(scores: Array, targets: NDArray[np.int64], confident: float) -> Array:
    """Ψ: the cross-entropy's slope in each score, or 0 once the right class has more than ``confident``."""
    errors = softmax(scores, axis=1)
    is_learned = errors[np.arange(len(targets)), targets] > confident
    errors[np.arange(len(targets)), targets] -= 1
    errors[is_learned] = 0
    return errors


def surrogate_slope(potentials: Array) -> Array:
    """What stands in for the slope of a spike in the potential, which is 0 or infinite."""
    return np.maximum(1 - abs(potentials - THRESHOLD) / REACH, 0) / REACH


def gradients(
    network: Network, inputs: Raster, activity: Activity, errors: Array
) -> list[tuple[Array, Array]]:
    """For each layer, the slope of the loss in its weights and in its bias, summed over the trials.

    ``errors`` is Ψ, and ``activity`` holds the hidden spikes and potentials. A reset passes no gradient.
    Arrays here are of shape (neurons, trials, steps).
    """
    grid, found = network.grid, []
    spikes = [inputs, *(rasterize(patterns, grid) for patterns in activity.hidden)]
    in_potential = errors.T[:, :, None] * (activity.score_steps.T[:, :, None] == np.arange(grid.steps))
    for position, layer in reversed(list(enumerate(network.layers))):
        in_arrival = back_through_kernel(in_potential, layer.kernel(grid.times))
        wiring, sent = layer.wiring(), _counts(spikes[position], grid)
        in_weights = slope_in_weights(in_arrival, wiring, sent, layer.weights.size).reshape(
            layer.weights.shape
        )
        found.append((in_weights, in_potential.reshape(len(layer.bias), -1).sum(axis=1)))
        if position > 0:
            in_spikes = slope_in_spikes(in_arrival, wiring, layer.weights, layer.n_inputs)
            in_potential = in_spikes * surrogate_slope(activity.hidden_traces[position - 1].swapaxes(0, 1))
    return found[::-1]


def back_through_kernel(in_potential: Array, kernel: Array) -> Array:
    """A weight that arrives at step k moves each later potential by K of the time between (Equation 4)."""
    in_arrival = np.zeros_like(in_potential)
    for step in np.flatnonzero(in_potential.any(axis=(0, 1))):
        in_arrival[:, :, : step + 1] += in_potential[:, :, step, None] * kernel[step::-1]
    return in_arrival


def slope_in_weights(in_arrival: Array, wiring: Wiring, spikes: Array, weights: int) -> Array:
    """Each weight sums the slopes at the steps at which the ``spikes`` of its synapses arrive."""
    (inputs, trials, steps), fired = spikes.shape, np.nonzero(spikes)
    by_moment, in_weights = in_arrival.reshape(len(in_arrival), -1).T.copy(), np.zeros(weights)
    for delay, (source, target, _, weight) in _by_delay(wiring, steps):
        neuron, trial, step = sent = tuple(column[fired[2] + delay < steps] for column in fired)
        arriving = csr_array((spikes[sent], (neuron, trial * steps + step + delay)), (inputs, trials * steps))
        in_weights += np.bincount(weight, (arriving @ by_moment)[source, target], weights)
    return in_weights


def slope_in_spikes(in_arrival: Array, wiring: Wiring, weights: Array, inputs: int) -> Array:
    """Each spike of the layer below sums the slopes where it arrives, times the weights on the way."""
    neurons, trials, steps = in_arrival.shape
    in_spikes = np.zeros((inputs, trials, steps))
    for delay, (source, target, _, weight) in _by_delay(wiring, steps):
        matrix = csr_array((weights.ravel()[weight], (source, target)), (inputs, neurons))
        arrived = in_arrival[:, :, delay:].reshape(neurons, -1)
        in_spikes[:, :, : steps - delay] += (matrix @ arrived).reshape(inputs, trials, -1)
    return in_spikes


def _by_delay(wiring: Wiring, steps: int) -> Iterator[tuple[int, Wiring]]:
    for delay in np.flatnonzero(np.bincount(wiring.delay)[:steps]).tolist():
        own = np.flatnonzero(wiring.delay == delay)
        yield delay, Wiring(*(column[own] for column in wiring))


def _counts(raster: Raster, grid: TimeGrid) -> Array:
    counts = np.zeros((raster.n_inputs, len(raster), grid.steps))
    for trial in range(len(raster)):
        np.add.at(counts[:, trial], raster.spikes(trial), 1)
    return counts

"""The paper's Ψ·K, carried down through the layers: the gradient of a batch's loss, in plain NumPy.

It simulates nothing. It works from the spikes and potentials that a simulator has recorded, of a ``Network``
or of the groups in a user's script. Arrays here are of shape (neurons, trials, steps).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import coo_array, csr_array

from brian_caputron.core.grid import NO_STEP
from brian_caputron.model.network import THRESHOLD, Array, Network, Parameters, Wiring
from brian_caputron.model.record import Record
from brian_caputron.spikes.inputs import Raster

REACH = 0.8
"""The surrogate slope is a triangle of area 1 that reaches this far from the threshold."""


@dataclass(eq=False)
class Projection:
    """Synapses that carry ``spikes`` from a ``source``, or from an input. ``backward`` sets ``slopes``."""

    wiring: Wiring
    weights: Array
    spikes: Raster
    source: "Population | None"
    slopes: Array = field(init=False)


@dataclass(eq=False)
class Population:
    """Tempotrons and the synapses onto them. ``kernel`` is K at each age in steps.

    ``hears`` is False where a neuron is shunted. ``backward`` sets ``slopes``, those in the ``potentials``.
    """

    kernel: Array
    potentials: Array
    incoming: list[Projection] = field(default_factory=list)
    hears: Array | float = 1.0
    slopes: Array = field(init=False)


def surrogate_slope(potentials: Array) -> Array:
    """What stands in for the slope of a spike in the potential, which is 0 or infinite."""
    return np.maximum(1 - abs(potentials - THRESHOLD) / REACH, 0) / REACH


def backward(
    populations: list[Population], slopes: Array, rescale: Callable[[Array], Array] = np.asarray
) -> None:
    """From the ``slopes`` of the loss in the potentials of the first population, the outputs, to all others.

    Each population stands after those that it feeds. A reset passes no gradient.
    """
    in_spikes = {own: np.zeros(own.potentials.shape) for own in populations[1:]}
    for own in populations:
        own.slopes = (
            rescale(in_spikes.pop(own) * surrogate_slope(own.potentials)) if own in in_spikes else slopes
        )
        in_arrival = _back_through_kernel(own.slopes, own.kernel) * own.hears
        for synapses in own.incoming:
            synapses.slopes = _slope_in_weights(in_arrival, synapses)
            if synapses.source in in_spikes:
                _add_slope_in_spikes(in_arrival, synapses, in_spikes[synapses.source])


def gradients(network: Network, inputs: Raster, record: Record, slopes: Array) -> Parameters:
    """The slope of the loss in each parameter, summed over the trials. ``slopes`` are an objective's."""
    ages, chain = np.arange(slopes.shape[2]), list[Population]()
    for layer, spikes, potentials in zip(
        network.layers, (inputs, *record.spikes), record.potentials, strict=False
    ):
        synapses = Projection(layer.wiring(), layer.weights.ravel(), spikes, chain[-1] if chain else None)
        chain.append(Population(layer.kernel(ages * network.grid.dt), potentials.swapaxes(0, 1), [synapses]))
    if network.layers[-1].shunting and record.first_spikes is not None:
        fired = record.first_spikes.T[:, :, None]
        chain[-1].hears = 1.0 * ((ages <= fired) | (fired == NO_STEP))
    backward(chain[::-1], slopes.swapaxes(0, 1))
    found: Parameters = {}
    for position, (layer, own) in enumerate(zip(network.layers, chain, strict=True)):
        found[position, "weights"] = own.incoming[0].slopes.reshape(layer.weights.shape)
        found[position, "bias"] = own.slopes.reshape(len(layer.bias), -1).sum(axis=1)
    return found


def _back_through_kernel(in_potential: Array, kernel: Array) -> Array:
    """A weight that arrives at step k moves each later potential by K of the time between (Equation 4)."""
    in_arrival = np.zeros(in_potential.shape)
    for step in np.flatnonzero(in_potential.any(axis=(0, 1))):
        in_arrival[:, :, : step + 1] += in_potential[:, :, step, None] * kernel[step::-1]
    return in_arrival


def _slope_in_weights(in_arrival: Array, synapses: Projection) -> Array:
    """Each weight sums the slopes at the steps at which the spikes of its synapses arrive."""
    (neurons, _, steps), (trials, senders, sent) = in_arrival.shape, synapses.spikes.listed()
    by_moment, in_weights = in_arrival.reshape(neurons, -1).T.copy(), np.zeros(len(synapses.weights))
    for delay, (source, target, _, weight) in _by_delay(synapses.wiring, steps):
        arrive = sent + delay < steps
        cells = senders[arrive], (trials * steps + sent + delay)[arrive]
        arriving = coo_array((np.ones(len(cells[0])), cells), (synapses.spikes.n_inputs, len(by_moment)))
        in_weights += np.bincount(weight, (arriving @ by_moment)[source, target], len(in_weights))
    return in_weights


def _add_slope_in_spikes(in_arrival: Array, synapses: Projection, in_spikes: Array) -> None:
    """Each spike of the source sums the slopes where it arrives, times the weights on the way."""
    neurons, trials, steps = in_arrival.shape
    for delay, (source, target, _, weight) in _by_delay(synapses.wiring, steps):
        matrix = csr_array((synapses.weights[weight], (source, target)), (len(in_spikes), neurons))
        arrived = in_arrival[:, :, delay:].reshape(neurons, -1)
        in_spikes[:, :, : steps - delay] += (matrix @ arrived).reshape(len(in_spikes), trials, -1)


def _by_delay(wiring: Wiring, steps: int) -> Iterator[tuple[int, Wiring]]:
    for delay in np.flatnonzero(np.bincount(wiring.delay)[:steps]).tolist():
        own = np.flatnonzero(wiring.delay == delay)
        yield delay, Wiring(*(column[own] for column in wiring))

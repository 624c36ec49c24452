"""The paper's Ψ·K, carried down through the layers: the gradient of a batch's loss, in plain NumPy.

It simulates nothing. It works from the spikes and potentials that a simulator has recorded, of a ``Network``
or of the groups in a user's script. Arrays here are of shape (neurons, trials, steps).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from brian_caputron.core.grid import NO_STEP
from brian_caputron.model.network import THRESHOLD, Array, Layer, Network, Parameters, Wiring
from brian_caputron.model.record import Record
from brian_caputron.spikes.inputs import Raster

REACH = 0.8
"""The surrogate slope is a triangle of area 1 that reaches this far from the threshold."""


@dataclass(eq=False)
class Projection:
    """Synapses that carry ``spikes`` from a ``source``, or from an input. ``backward`` sets ``slopes``.

    ``strengths`` holds what each spike counts, unless it is empty.
    """

    wiring: Wiring
    weights: Array
    spikes: Raster
    source: "Population | None"
    strengths: Array = field(default_factory=lambda: np.empty(0))
    slopes: Array = field(init=False)


@dataclass(eq=False)
class Population:
    """Tempotrons and the synapses onto them. ``decays`` are those of a and b in a step, for each neuron.

    ``hears`` is 0 where a neuron is shunted. ``loop`` holds the slope of each neuron's a in each one's spike,
    and then that of b. ``backward`` sets the loss's slopes in each potential, a, b and arrival.
    """

    decays: tuple[Array, Array]
    v0: float
    potentials: Array
    incoming: list[Projection] = field(default_factory=list)
    hears: Array | float = 1.0
    loop: tuple[Array, Array] | None = None
    in_potential: Array = field(init=False)
    in_parts: Array = field(init=False)
    in_arrival: Array = field(init=False)


def through_readout(network: Network, record: Record, in_scores: Array) -> Array:
    """From the slope in each score to that in each potential, of shape (trials, outputs, steps)."""
    steps = network.grid.steps
    if network.readout == "mean":
        return np.broadcast_to(in_scores[:, :, None] / steps, (*in_scores.shape, steps))
    return in_scores[:, :, None] * (record.score_steps[:, :, None] == np.arange(steps))


def surrogate_slope(potentials: Array) -> Array:
    """What stands in for the slope of a spike in the potential, which is 0 or infinite."""
    return np.maximum(1 - abs(potentials - THRESHOLD) / REACH, 0) / REACH


def backward(
    populations: list[Population], slopes: Array, rescale: Callable[[Array], Array] = np.asarray
) -> None:
    """From the ``slopes`` of the loss in the potentials of the first population, the outputs, to all others.

    Each population stands after those that it feeds. A reset passes gradient only as part of a ``loop``.
    """
    in_spikes = {own: np.zeros(own.potentials.shape) for own in populations[1:]}
    for own in populations:
        _back_through_time(
            own, rescale(in_spikes.pop(own) * surrogate_slope(own.potentials)) if own in in_spikes else slopes
        )
        for synapses in own.incoming:
            synapses.slopes = _slope_in_weights(own.in_arrival, synapses)
            if synapses.source in in_spikes:
                _add_slope_in_spikes(own.in_arrival, synapses, in_spikes[synapses.source])


def gradients(network: Network, inputs: Raster, record: Record, slopes: Array) -> Parameters:
    """The slope of the loss in each parameter, summed over the trials. ``slopes`` are an objective's.

    That in the time scales is left out where every layer ``is_plain``, as it needs b at every step.
    """
    chain, dt = list[Population](), network.grid.dt
    for layer, spikes, potentials in zip(
        network.layers, (inputs, *record.spikes), record.potentials, strict=False
    ):
        source, strengths = (chain[-1], np.empty(0)) if chain else (None, network.strengths(inputs))
        chain.append(_population(layer, dt, potentials.swapaxes(0, 1)))
        chain[-1].incoming.append(
            Projection(layer.wiring(), layer.weights.ravel(), spikes, source, strengths)
        )
    if network.layers[-1].shunting and record.first_spikes is not None:
        fired = record.first_spikes.T[:, :, None]
        chain[-1].hears = 1.0 * ((np.arange(slopes.shape[2]) <= fired) | (fired == NO_STEP))
    backward(chain[::-1], slopes.swapaxes(0, 1))
    found: Parameters = {}
    is_plain = all(layer.is_plain for layer in network.layers)
    for position, (layer, own) in enumerate(zip(network.layers, chain, strict=True)):
        found[position, "weights"] = own.incoming[0].slopes.reshape(layer.weights.shape)
        found[position, "bias"], found[position, "drive"] = (
            _by_channel(layer, each) for each in (own.in_potential, own.in_arrival)
        )
        if is_plain:
            continue
        arrived = _arrived(own.incoming[0], own.potentials.shape) + layer.of_neurons("drive")[:, None, None]
        if layer.recurrent is not None:
            counts = _counts(record.spikes[position], slopes.shape[2])
            found[position, "recurrent"] = np.einsum("jnk,ink->ji", own.in_arrival, counts, optimize=True)
            arrived += np.tensordot(layer.recurrent, counts, 1)
        b = np.zeros_like(arrived)  # no reset changes it
        for step in range(1, b.shape[2]):
            b[:, :, step] = (b[:, :, step - 1] + own.v0 * arrived[:, :, step - 1]) * own.decays[1][:, None]
        a = own.potentials - layer.neuron_bias[:, None, None] + b
        in_a, in_b = _by_channel(layer, own.in_parts[0] * a), _by_channel(layer, own.in_parts[1] * b)
        found[position, "time_scales"] = layer.slope_in_time_scales(in_a, in_b, dt)
    return found


def _population(layer: Layer, dt: float, potentials: Array) -> Population:
    slow, fast = (np.repeat(own, layer.n_neurons // len(own)) for own in layer.decays(dt))
    population = Population((slow, fast), layer.kernel.v0, potentials)
    if layer.recurrent is not None:
        onto_both = layer.kernel.v0 * layer.recurrent
        population.loop = (
            onto_both - THRESHOLD * np.eye(layer.n_neurons) * (layer.reset == "subtract"),
            onto_both,
        )
    return population


def _back_through_time(own: Population, in_potential: Array) -> None:
    """Without a loop this is Equation 4: what arrives moves each later potential by K of the time between."""
    by_step = np.array(in_potential.transpose(2, 0, 1), np.float64)
    in_parts, later = (
        np.zeros((len(by_step), 2, *by_step.shape[1:])),
        np.zeros((len(by_step) + 1, 2, *by_step.shape[1:])),
    )
    decays, signs = np.array(own.decays)[:, :, None], np.array([1.0, -1.0])[:, None, None]
    surrogate = None if own.loop is None else surrogate_slope(own.potentials)
    for step in reversed(range(np.flatnonzero(by_step.any(axis=(1, 2))).max(initial=-1) + 1)):
        if own.loop is not None and surrogate is not None:
            by_step[step] += surrogate[:, :, step] * (
                own.loop[0].T @ later[step + 1, 0] + own.loop[1].T @ later[step + 1, 1]
            )
        in_parts[step] = later[step + 1] + signs * by_step[step]
        later[step] = in_parts[step] * decays
    own.in_potential, own.in_parts = by_step.transpose(1, 2, 0), in_parts.transpose(1, 2, 3, 0)
    own.in_arrival = own.v0 * later[1:].sum(axis=1).transpose(1, 2, 0) * own.hears


def _by_channel(layer: Layer, values: Array) -> Array:
    return values.reshape(len(layer.bias), -1).sum(axis=1)


def _counts(raster: Raster, steps: int) -> Array:
    return np.stack([raster.counts(trial, steps) for trial in range(len(raster))], axis=1, dtype=np.float64)


def by_moment(raster: Raster, strengths: Array, steps: int) -> csr_array:
    """What each source's spikes count: (sources, steps × trials). So a delay is a shift of the columns."""
    trials, senders, sent = raster.listed()
    counts = strengths[raster.offsets[0] :][: len(sent)] if len(strengths) else np.ones(len(sent))
    own = sent < steps
    cells = senders[own], (sent.astype(np.int64) * len(raster) + trials)[own]
    return csr_array((counts[own], cells), (raster.n_inputs, steps * len(raster)))


def _arrived(synapses: Projection, shape: tuple[int, ...]) -> Array:
    """The sum of the weights that reach each neuron in each step."""
    (neurons, trials, steps), arrived = shape, np.zeros(shape)
    spikes = by_moment(synapses.spikes, synapses.strengths, steps)
    for delay, (source, target, _, weight) in _by_delay(synapses.wiring, steps):
        matrix = csr_array((synapses.weights[weight], (target, source)), (neurons, spikes.shape[0]))
        sent = (matrix @ spikes).toarray().reshape(neurons, steps, trials)
        arrived[:, :, delay:] += sent[:, : steps - delay].swapaxes(1, 2)
    return arrived


def _slope_in_weights(in_arrival: Array, synapses: Projection) -> Array:
    """Each weight sums the slopes at the steps at which the spikes of its synapses arrive."""
    (neurons, trials, steps), in_weights = in_arrival.shape, np.zeros(len(synapses.weights))
    spikes, slopes = (
        by_moment(synapses.spikes, synapses.strengths, steps),
        np.zeros((2 * steps, trials, neurons)),
    )
    slopes[:steps] = in_arrival.T
    for delay, (source, target, _, weight) in _by_delay(synapses.wiring, steps):
        sums = spikes @ slopes[delay : delay + steps].reshape(-1, neurons)
        np.add.at(in_weights, weight, sums[source, target])
    return in_weights


def _add_slope_in_spikes(in_arrival: Array, synapses: Projection, in_spikes: Array) -> None:
    """Each spike of the source sums the slopes where it arrives, times the weights on the way."""
    neurons, trials, steps = in_arrival.shape
    for delay, (source, target, _, weight) in _by_delay(synapses.wiring, steps):
        matrix = csr_array((synapses.weights[weight], (source, target)), (len(in_spikes), neurons))
        arrived = in_arrival[:, :, delay:].reshape(neurons, -1)
        in_spikes[:, :, : steps - delay] += (matrix @ arrived).reshape(len(in_spikes), trials, -1)


def _by_delay(wiring: Wiring, steps: int) -> Iterator[tuple[int, Wiring]]:
    order, counts = np.argsort(wiring.delay, kind="stable"), np.bincount(wiring.delay)
    for delay, end in enumerate(np.cumsum(counts[:steps]).tolist()):
        if counts[delay]:
            yield delay, Wiring(*(column[order[end - counts[delay] : end]] for column in wiring))

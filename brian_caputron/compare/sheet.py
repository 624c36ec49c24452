"""One layer of one trial in plain arrays, driven by the spikes that an answer gives for the layer below."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from scipy.sparse import csr_array

from brian_caputron.compare.trials import Answer, Case, Floats, Integers
from brian_caputron.model.network import Layer, Wiring


@dataclass(frozen=True)
class Sheet:
    """``inflow`` is the sum of the weights that reach each neuron in each step, with its drive and its loop.

    ``rates`` is dt/τ. It and ``decays`` have a row for a and one for b, with a value for each neuron.
    """

    layer: Layer
    neurons: slice
    sent: csr_array
    inflow: Floats
    rates: Floats
    decays: Floats
    v0: float
    lag: int = 0

    @classmethod
    def of(cls, case: Case, answer: Answer, position: int) -> "Sheet":
        layer, firsts, steps = case.network.layers[position], case.first_neurons, case.grid.steps
        neurons, raster = slice(firsts[position], firsts[position + 1]), case.raster

        def by_step(
            size: int, sources: Integers, times: Integers, strengths: Floats | None = None
        ) -> csr_array:
            counts = np.ones(len(times)) if strengths is None else strengths
            return csr_array((counts, (sources, times)), (size, steps + 1))

        if position:
            sent = by_step(layer.n_inputs, *answer.spikes_in(slice(firsts[position - 1], firsts[position])))
        else:
            strengths = case.network.strengths(raster) if case.network.depression else None
            sent = by_step(
                layer.n_inputs, raster.indices.astype(np.int64), raster.steps.astype(np.int64), strengths
            )
        inflow = np.zeros((layer.n_neurons, steps + 1)) + layer.of_neurons("drive")[:, None]
        for delay, _, matrix in synapses(layer):
            inflow += delayed((matrix @ sent).toarray(), delay)
        if layer.recurrent is not None:
            inflow += layer.recurrent @ by_step(layer.n_neurons, *answer.spikes_in(neurons))
        rates = case.grid.dt / np.outer(
            [layer.kernel.tau_m, layer.kernel.tau_s], layer.of_neurons("time_scales")
        )
        return cls(layer, neurons, sent, inflow, rates, np.exp(-rates), layer.kernel.v0)

    def filtered(self, inflow: Floats) -> Floats:
        found = np.empty(inflow.shape)
        for rate in np.unique(self.rates[0]):
            own = self.rates[0] == rate
            slow, fast = (
                lfilter([self.v0], [1, -decay], inflow[own]) for decay in self.decays[:, own.argmax()]
            )
            found[own] = slow - fast
        return delayed(found, self.lag)

    def potentials(self) -> Floats:
        """Up to each neuron's first spike, and for one step past the grid."""
        return self.filtered(self.inflow) + self.layer.neuron_bias[:, None]

    def first_spikes(self, answer: Answer) -> Integers:
        """The step of each neuron's first spike, or one past all those of ``potentials``."""
        firsts = np.full(len(self.inflow), self.inflow.shape[1])
        np.minimum.at(firsts, *answer.spikes_in(self.neurons))
        return firsts


def synapses(layer: Layer) -> Iterator[tuple[int, Wiring, csr_array]]:
    """For each delay its synapses, and their weights as a matrix of shape (neurons, inputs)."""
    wiring, shape = layer.wiring(), (layer.n_neurons, layer.n_inputs)
    for delay in layer.delays.tolist():
        own = Wiring(*(column[wiring.delay == delay] for column in wiring))
        yield delay, own, csr_array((layer.weights.ravel()[own.weight], (own.target, own.source)), shape)


def delayed(values: Floats, lag: int) -> Floats:
    """Each row, moved by ``lag`` steps. What comes in at either end is 0."""
    origins = np.arange(values.shape[1]) - lag
    return np.where((origins >= 0) & (origins < len(origins)), values.take(origins, axis=1, mode="clip"), 0)

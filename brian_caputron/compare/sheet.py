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
    """``inflow`` is the sum of the weights that reach each neuron in each step, and ``rates`` is dt/τ."""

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
        sources, times = case.input_indices, case.input_steps
        if position:
            sources, times = answer.spikes_in(slice(firsts[position - 1], firsts[position]))
        sent = csr_array((np.ones(len(times)), (sources, times)), (layer.n_inputs, steps + 1))
        inflow = np.zeros((layer.n_neurons, steps + 1))
        for delay, _, matrix in synapses(layer):
            inflow += delayed((matrix @ sent).toarray(), delay)
        rates = case.grid.dt / np.array([layer.kernel.tau_m, layer.kernel.tau_s])
        neurons = slice(firsts[position], firsts[position + 1])
        return cls(layer, neurons, sent, inflow, rates, np.exp(-rates), layer.kernel.v0)

    def filtered(self, inflow: Floats) -> Floats:
        slow, fast = (lfilter([self.v0], [1, -decay], inflow) for decay in self.decays)
        return delayed(slow - fast, self.lag)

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

"""Runs any network on one sample after another, or on one stretch after another, and keeps what it did."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from brian_caputron.engines.fast.layered import forward
from brian_caputron.engines.fast.layered.layout import Layout
from brian_caputron.model.network import Array, Network
from brian_caputron.model.record import Keep, LayerState, Record, Recorder, State
from brian_caputron.spikes.inputs import Raster


class Runner:
    """For runs of up to ``steps`` steps, with the parameters that ``network`` has now.

    Given a ``state``, it goes on from there, and each stretch begins after a ``lead`` of steps in which the
    spikes in flight were sent.
    """

    def __init__(self, network: Network, steps: int, state: State | None = None) -> None:
        self.network, self.steps = network, steps
        self.lead = 0 if state is None else max(int(layer.delays[-1]) for layer in network.layers)
        self.layout = layout = Layout(network, np.float64, self.lead + steps)
        self.weights, self.scratch = layout.pack_network(), layout.scratch()
        self._scores = np.empty((1, network.n_outputs)), np.empty((1, network.n_outputs), np.int32)
        self._outputs, self._decays = layout.neurons(-1), network.layers[-1].decays(network.grid.dt)
        if state is not None:
            self._fatigue, self._in_flight = state.fatigue, [own.in_flight for own in state.layers]
            for position, own in enumerate(state.layers):
                neurons = layout.neurons(position)
                self.scratch.slow[neurons], self.scratch.fast[neurons] = own.a, own.b
                self.scratch.spent[neurons] = np.where(own.spent, np.inf, 0)

    def from_rest(self, raster: Raster, recorder: Recorder) -> Record:
        offsets, *spikes = self.layout.arrays(raster)
        for sample, length in enumerate(recorder.lengths):
            self.scratch.span[:] = 0, length, True
            forward.simulate(
                self.layout.plan, self.weights, self.scratch, (offsets[sample:], *spikes), *self._scores
            )
            self._note(recorder, sample)
        return recorder.finish()

    def advance(self, spikes: NDArray[np.int32], steps: int) -> None:
        """Run on for so many steps. ``spikes`` holds inputs and, in order, their steps from now."""
        network, layout, scratch, lead = self.network, self.layout, self.scratch, self.lead
        scratch.span[:], scratch.spike_counts[:] = (lead, lead + steps, False), 0
        if lead:
            for position, (neurons, sent) in enumerate(self._in_flight[1:]):
                layout.put_spikes(scratch, position, neurons, sent + lead)
            spikes = np.concatenate([self._in_flight[0], spikes], axis=1)
        strengths, self._fatigue = network.tire(spikes, steps, self._fatigue)
        raster = np.array([0, spikes.shape[1]]), spikes[0], spikes[1] + lead, strengths
        forward.simulate(layout.plan, self.weights, scratch, raster, *self._scores)
        if lead:
            fired = (
                np.array(layout.spikes(scratch, below, lead), np.int32)
                for below in range(len(network.layers) - 1)
            )
            self._in_flight = [
                layer.in_flight(own, steps)
                for layer, own in zip(network.layers, (spikes, *fired), strict=True)
            ]

    def next_potentials(self) -> Array:
        """The outputs' at the next step, which no spike of that step can change."""
        (keep_a, keep_b), scratch = self._decays, self.scratch
        return (
            scratch.slow[self._outputs] * keep_a
            - scratch.fast[self._outputs] * keep_b
            + self.network.layers[-1].bias
        )

    def record_of(self, raster: Raster, keep: Keep, start: int) -> Record:
        """``advance`` by the one sample of ``raster``, which begins at the step ``start``."""
        recorder, scratch, layers = Recorder(self.network, np.array([self.steps]), keep), self.scratch, []
        self.advance(np.array(raster.spikes(0)), self.steps)
        self._note(recorder, 0)
        for position, in_flight in enumerate(self._in_flight):
            own = self.layout.neurons(position)
            layers.append(LayerState(scratch.slow[own], scratch.fast[own], scratch.spent[own] > 0, in_flight))
        return replace(recorder.finish(), state=State(start + self.steps, tuple(layers), self._fatigue))

    def _note(self, recorder: Recorder, sample: int) -> None:
        layout, scratch, steps = self.layout, self.scratch, recorder.lengths[sample]
        recorder.scores[sample], recorder.score_steps[sample] = self._scores
        for position in range(len(self.network.layers) * recorder.keeps_spikes):
            neurons, at = layout.spikes(scratch, position, self.lead)
            recorder.add_spikes(position, sample, neurons[at >= 0], at[at >= 0])
        for position, kept in zip(recorder.traced, recorder.potentials, strict=True):
            kept[sample, :, :steps] = layout.potentials(scratch, position, self.lead, self.lead + steps)

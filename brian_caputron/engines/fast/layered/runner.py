"""Runs any network on one sample after another, or on one stretch after another, and keeps what it did."""

from dataclasses import replace

import numpy as np

from brian_caputron.engines.fast.layered import forward
from brian_caputron.engines.fast.layered.layout import Layout
from brian_caputron.model.network import Network
from brian_caputron.model.record import Keep, LayerState, Record, Recorder, State
from brian_caputron.spikes.inputs import Raster


class Runner:
    """For runs of up to ``steps`` steps, with the weights that ``network`` has now.

    From a state, a run begins after a ``lead`` of steps, in which the spikes in flight were sent.
    """

    def __init__(self, network: Network, steps: int, from_state: bool = False) -> None:
        self.network = network
        self.lead = max(int(layer.delays[-1]) for layer in network.layers) if from_state else 0
        self.layout = Layout(network, np.float64, self.lead + steps)
        self.weights, self.scratch = self.layout.packed(network.parameters), self.layout.scratch()

    def from_rest(self, raster: Raster, recorder: Recorder) -> Record:
        for sample, length in enumerate(recorder.lengths):
            self.scratch.span[:] = 0, length, True
            self._run(raster[sample : sample + 1], recorder, sample)
        return recorder.finish()

    def from_state(self, raster: Raster, steps: int, keep: Keep, state: State) -> Record:
        recorder, layout, scratch = (
            Recorder(self.network, np.array([steps]), keep | Keep.SPIKES),
            self.layout,
            self.scratch,
        )
        scratch.span[:], scratch.spike_counts[:] = (self.lead, self.lead + steps, False), 0
        for position, own in enumerate(state.layers):
            neurons = layout.neurons(position)
            scratch.slow[neurons], scratch.fast[neurons] = own.a, own.b
            scratch.spent[neurons] = np.where(own.spent, np.inf, 0)
            if position > 0:
                layout.put_spikes(scratch, position - 1, own.in_flight[0], own.in_flight[1] + self.lead)
        indices, sent = np.concatenate([state.layers[0].in_flight, raster.spikes(0)], axis=1)
        self._run(Raster(np.array([0, len(sent)]), indices, sent + self.lead, raster.n_inputs), recorder, 0)
        record, layers = recorder.finish(), []
        for position, in_flight in enumerate(
            state.in_flight_after(self.network, [raster, *record.spikes], steps)
        ):
            neurons = layout.neurons(position)
            layers.append(
                LayerState(
                    scratch.slow[neurons], scratch.fast[neurons], scratch.spent[neurons] > 0, in_flight
                )
            )
        return replace(record, state=State(state.step + steps, tuple(layers)))

    def _run(self, raster: Raster, recorder: Recorder, sample: int) -> None:
        layout, scratch, own, steps = (
            self.layout,
            self.scratch,
            slice(sample, sample + 1),
            recorder.lengths[sample],
        )
        forward.simulate(
            layout.plan, self.weights, scratch, raster.arrays, recorder.scores[own], recorder.score_steps[own]
        )
        for position in range(len(self.network.layers) * recorder.keeps_spikes):
            neurons, at = layout.spikes(scratch, position)
            recorder.add_spikes(position, sample, neurons[at >= self.lead], at[at >= self.lead] - self.lead)
        for position, kept in zip(recorder.traced, recorder.potentials, strict=True):
            kept[sample, :, :steps] = layout.potentials(scratch, position, self.lead, self.lead + steps)

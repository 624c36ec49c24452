"""Copies of a network that each take one trial at a time: a step of all costs little more than of one."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import NO_STEP
from brian_caputron.engines.brian.blocks.network import build_network, count_synapses
from brian_caputron.engines.brian.blocks.synapses import send_earlier
from brian_caputron.engines.brian.blocks.tempotron import score_steps
from brian_caputron.engines.brian.support import state
from brian_caputron.model.network import Network
from brian_caputron.model.record import Keep, LayerState, Record, Recorder, State
from brian_caputron.spikes.inputs import Inputs, Raster, lengths_of

SYNAPSES_SIDE_BY_SIDE = 500_000
NO_PEAK = -1e300  # below any potential, and finite, as Brian2's code multiplies it by 0


class Copies:
    """Its generators are scripts for ``run_script``: Brian2 takes one step for each ``yield``."""

    def __init__(self, inputs: Inputs, network: Network, trials: int, suffix: str) -> None:
        most = max(1, SYNAPSES_SIDE_BY_SIDE // sum(map(count_synapses, network.layers)))
        rounds = -(-trials // most)
        self.count, self.network = -(-trials // rounds), network
        self.layers = build_network(inputs, network, copies=self.count, plastic=False, suffix=suffix)
        self.groups = (*self.layers.hidden, self.layers.outputs)

    def trials(
        self, lengths: NDArray[np.int64], keep: Keep, may_end: bool = False
    ) -> Generator[None, None, Record]:
        """The next trials, each from rest. With ``may_end``, one that is decided is cut short."""
        recorder = Recorder(self.network, lengths, keep)
        first_spikes = np.empty_like(recorder.score_steps)
        for start in range(0, len(lengths), self.count):
            yield from self._round(recorder, start, may_end and self.network.winner_take_all)
            own = first_spikes[start : start + self.count]
            own[:] = state(self.layers.outputs, "spike_step").reshape(self.count, -1)[: len(own)]
            self.layers.reset_trial()
        return replace(
            recorder.finish(), first_spikes=np.where(first_spikes < lengths[:, None], first_spikes, NO_STEP)
        )

    def stretch(self, raster: Raster, keep: Keep, start: State) -> Generator[None, None, Record]:
        """The one sample on show, from a state."""
        yield  # Brian2 makes its queues only as the run begins
        self.layers.reset_trial()
        for synapses, own in zip(self.layers.synapses, start.layers, strict=True):
            group = synapses.target
            state(group, "slow")[:], state(group, "fast")[:], state(group, "peak")[:] = own.a, own.b, NO_PEAK
            state(group, "spike_step")[own.spent] = 0
            send_earlier(synapses, *own.in_flight)
        self._tire(start)
        state(self.layers.outputs, "live")[:] = not (
            self.network.winner_take_all and start.layers[-1].spent.any()
        )
        recorder = Recorder(self.network, lengths_of(raster, self.network.grid), keep | Keep.SPIKES)
        yield from self._round(recorder, 0, may_end=False)
        record, layers, steps = recorder.finish(), [], int(recorder.lengths[0])
        sent = [
            np.concatenate([own.in_flight, new.spikes(0)], axis=1)
            for own, new in zip(start.layers, (raster, *record.spikes), strict=False)
        ]
        for layer, group, spikes in zip(self.network.layers, self.groups, sent, strict=True):
            spent = (state(group, "spike_step") != NO_STEP) & (group.reset == "once")
            layers.append(
                LayerState(
                    state(group, "slow").copy(),
                    state(group, "fast").copy(),
                    spent,
                    layer.in_flight(spikes, steps),
                )
            )
        return replace(
            record,
            state=State(
                start.step + steps, tuple(layers), self.network.tire(sent[0], steps, start.fatigue)[1]
            ),
        )

    def _tire(self, start: State) -> None:
        """Give each synapse from the inputs the fatigue that its input had one delay ago."""
        network, synapses, layer = self.network, self.layers.synapses[0], self.network.layers[0]
        if network.depression is None:
            return
        wiring, longest = layer.wiring(), int(layer.delays[-1])
        spikes = start.layers[0].in_flight + np.array([[0], [longest]], np.int32)
        for delay in layer.delays.tolist():
            fatigue = network.depression.fatigue_at(longest - delay, start.fatigue, spikes, network.grid.dt)
            state(synapses, "fatigue")[wiring.delay == delay] = fatigue[wiring.source[wiring.delay == delay]]
        state(synapses, "fatigue_step")[:] = 0
        state(synapses, "fatigue_trial")[:] = state(synapses.target, "trial_count")[0] + 1

    def _round(self, recorder: Recorder, start: int, may_end: bool) -> Generator[None, None, None]:
        lengths, outputs = recorder.lengths[start : start + self.count], self.layers.outputs
        used, ends, live = len(lengths), set(lengths.tolist()), state(outputs, "live")
        traced = [
            (
                kept[start : start + used],
                state(self.groups[position], "v_seen").reshape(self.count, -1)[:used],
            )
            for position, kept in zip(recorder.traced, recorder.potentials, strict=True)
        ]
        spaces = [state(group, "_spikespace") for group in self.groups if recorder.keeps_spikes]
        for step in range(max(ends)):
            yield
            for kept, v in traced:
                kept[:, :, step] = v
            for position, space in enumerate(spaces):
                if space[-1]:
                    copy, neuron = np.divmod(space[: space[-1]], self.network.layers[position].n_neurons)
                    recorder.add_spikes(position, start + copy[copy < used], neuron[copy < used], step)
            if is_over := may_end and not live.any():
                np.minimum(lengths, step + 1, out=lengths)
            if is_over or step + 1 in ends:
                ended = np.flatnonzero(lengths == step + 1)
                recorder.scores[start + ended] = outputs.scores.reshape(self.count, -1)[ended]
                recorder.score_steps[start + ended] = score_steps(outputs).reshape(self.count, -1)[ended]
            if is_over:
                return

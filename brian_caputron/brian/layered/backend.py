"""Brian2 behind the ``NetworkBackend`` interface: all of a training, or of a prediction, in one ``run()``."""

from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain

import numpy as np
from brian2 import ms
from numpy.typing import NDArray

from brian_caputron.brian.director import run_script
from brian_caputron.brian.inputs import InputGroup, input_group, replace_samples
from brian_caputron.brian.layered.blocks import build_network, count_synapses
from brian_caputron.brian.support import runtime_target, state
from brian_caputron.brian.tempotron import score_steps
from brian_caputron.core.activity import Activity, check_trace_size
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.inputs import EncodedRows, Inputs
from brian_caputron.core.network import Network
from brian_caputron.core.network_backend import Batches, OnBatches
from brian_caputron.core.network_rule import NetworkRule, PlasticNetwork, learn
from brian_caputron.core.patterns import SpikePatterns

SYNAPSES_SIDE_BY_SIDE = 500_000


class Brian2LayeredBackend:
    """``observer`` is shown the activity from which each batch learns."""

    def __init__(self, observer: Callable[[Activity], None] | None = None) -> None:
        self._observer = observer

    def simulate(
        self, inputs: Inputs, network: Network, hidden: bool = False, traces: bool = False
    ) -> Activity:
        if traces:
            check_trace_size(network, len(inputs))
        found: list[Activity] = []
        with runtime_target():
            copies = _Copies(inputs, network, len(inputs), suffix="_copies")

            def script() -> Iterator[None]:
                found.append((yield from copies.trials(len(inputs), hidden, traces)))

            run_script(script(), copies.layers.clock, copies.layers)
        return found[0]

    def encode(self, inputs: EncodedRows, grid: TimeGrid) -> SpikePatterns:
        """The spikes of Brian2's own encoder neurons."""
        copies = min(len(inputs), max(1, SYNAPSES_SIDE_BY_SIDE // inputs.n_inputs))
        spikes = _Spikes(inputs.n_inputs)

        def script(group: InputGroup) -> Iterator[None]:
            for start in range(0, len(inputs), copies):
                for step in range(grid.steps):
                    yield
                    spikes.add(group.spikes, start, min(copies, len(inputs) - start), step)
                group.reset_trial()

        with runtime_target():
            group = input_group(inputs, copies=copies, dt=grid.dt * ms, name="inputs_alone", namespace={})
            run_script(script(group), group.clock, group)
        return spikes.patterns(len(inputs), grid)

    def train(
        self, plastic: PlasticNetwork, rule: NetworkRule, schedule: Iterable[Batches], on_batches: OnBatches
    ) -> None:
        remaining = iter(schedule)
        first = next(remaining, None)
        if first is None:
            return
        size, has_hidden = min(first.size, len(first.inputs)), len(plastic.network.layers) > 1
        if has_hidden:
            check_trace_size(plastic.network, size)

        def script(copies: _Copies) -> Iterator[None]:
            for batches in chain([first], remaining):
                scores, spikes = [], np.zeros(len(plastic.network.layers) - 1, dtype=np.int64)
                for batch in batches:
                    copies.load(plastic.network)
                    replace_samples(copies.layers.inputs, batch.inputs)
                    activity = yield from copies.trials(len(batch.inputs), has_hidden, has_hidden)
                    if self._observer is not None:
                        self._observer(activity)
                    with np.errstate(over="ignore", invalid="ignore"):  # the caller reports a divergence
                        rate = float(batch.rates[0])
                        learn(plastic, rule, batch.inputs, activity, batch.targets, batch.importance, rate)
                    scores.append(activity.scores)
                    spikes += np.array([len(layer.times) for layer in activity.hidden], dtype=np.int64)
                on_batches(batches, np.concatenate(scores), spikes)

        with runtime_target():
            copies = _Copies(first.inputs, plastic.network, size, suffix="")
            run_script(script(copies), copies.layers.clock, copies.layers)


class _Copies:
    """Copies of a network that each take one trial at a time: a step costs little more than for one."""

    def __init__(self, inputs: Inputs, network: Network, trials: int, suffix: str) -> None:
        most = max(1, SYNAPSES_SIDE_BY_SIDE // sum(map(count_synapses, network.layers)))
        rounds = -(-trials // most)
        self.count, self.network = -(-trials // rounds), network
        self.layers = build_network(inputs, network, copies=self.count, plastic=False, suffix=suffix)
        self.groups = (*self.layers.hidden, self.layers.outputs)
        self._weight_of_synapse = [layer.wiring().weight for layer in network.layers]

    def load(self, network: Network) -> None:
        for layer, synapses, weight in zip(
            network.layers, self.layers.synapses, self._weight_of_synapse, strict=True
        ):
            state(synapses, "w").reshape(self.count, -1)[:] = layer.weights.ravel()[weight]
            state(synapses.target, "bias").reshape(self.count, -1)[:] = layer.neuron_bias

    def trials(self, samples: int, hidden: bool, traces: bool) -> Generator[None, None, Activity]:
        """Let Brian2 run the next ``samples`` trials, and note what it does."""
        network, outputs, steps = self.network, self.layers.outputs, self.network.grid.steps
        scores, at = np.empty((samples, network.n_outputs)), np.empty((samples, network.n_outputs), np.int32)
        potentials = [np.empty((samples, layer.n_neurons, steps)) for layer in network.layers if traces]
        spikes = [_Spikes(layer.n_neurons) for layer in network.layers[:-1] if hidden]
        for start in range(0, samples, self.count):
            own, used = slice(start, start + self.count), min(self.count, samples - start)
            for step in range(steps):
                yield
                for kept, group in zip(potentials, self.groups, strict=False):
                    kept[own, :, step] = state(group, "v_seen").reshape(self.count, -1)[:used]
                for fired, group in zip(spikes, self.groups, strict=False):
                    fired.add(group.spikes, start, used, step)
            scores[own] = outputs.scores.reshape(self.count, -1)[:used]
            at[own] = score_steps(outputs).reshape(self.count, -1)[:used]
            self.layers.reset_trial()
        patterns = tuple(fired.patterns(samples, network.grid) for fired in spikes)
        return Activity(scores, at, patterns, potentials[-1] if traces else None, tuple(potentials[:-1]))


class _Spikes:
    """One layer's spikes, as they come: step by step, from all copies at once."""

    def __init__(self, neurons: int) -> None:
        self._neurons = neurons
        self._parts = [np.empty((3, 0), np.int32)]

    def add(self, fired: NDArray[np.int32], first_sample: int, copies: int, step: int) -> None:
        if len(fired):
            copy, neuron = np.divmod(fired[fired < copies * self._neurons], self._neurons)
            self._parts.append(np.stack([first_sample + copy, neuron, np.full_like(copy, step)]))

    def patterns(self, samples: int, grid: TimeGrid) -> SpikePatterns:
        spikes = np.hstack(self._parts)
        sample, neuron, step = spikes[:, np.argsort(spikes[0], kind="stable")]
        offsets = np.searchsorted(sample, np.arange(samples + 1))
        return SpikePatterns(offsets, neuron, grid.times[step], self._neurons, grid.steps * grid.dt)

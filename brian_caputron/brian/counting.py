"""Brian2 behind the ``CountingBackend`` interface: a whole training, or prediction, in one ``run()``."""

from collections.abc import Callable, Generator, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from brian_caputron.brian.backend import SYNAPSES_SIDE_BY_SIDE
from brian_caputron.brian.director import run_script
from brian_caputron.brian.layered import NetworkLayers, build_network
from brian_caputron.brian.support import runtime_target, state
from brian_caputron.core.backend import Batch
from brian_caputron.core.counting import VALUES_IN_STRETCH, OnBatch, Streams, Stretch
from brian_caputron.core.counting_rule import CountingRule, learn
from brian_caputron.core.network import Network


class Brian2CountingBackend:
    """``observer`` is shown the trial from which each update is made."""

    def __init__(self, observer: Callable[[Stretch], None] | None = None) -> None:
        self._observer = observer

    def batch_size(self, streams: Streams, network: Network) -> int:
        return 1

    def simulate(self, streams: Streams, network: Network, on_stretch: Callable[[Stretch], None]) -> None:
        """Show many samples at once, to copies of the network: a step costs little more than for one."""
        outputs = network.n_outputs
        copies = min(len(streams), max(1, SYNAPSES_SIDE_BY_SIDE // network.layers[0].weights.size))
        size = max(VALUES_IN_STRETCH // (copies * outputs), 64)

        def script(layers: NetworkLayers) -> Iterator[None]:
            for start in range(0, len(streams), copies):
                lengths = streams.lengths[start : start + copies]
                for first in range(0, lengths.max(), size):
                    potentials, fired = yield from _watch(layers, min(size, lengths.max() - first))
                    for copy in np.flatnonzero(lengths > first).tolist():
                        own = slice(copy * outputs, (copy + 1) * outputs), slice(lengths[copy] - first)
                        on_stretch(Stretch(start + copy, first, potentials[own], fired[own]))
                layers.reset_trial()

        _run(script, streams, network, copies, suffix="_copies")

    def train(
        self,
        streams: Streams,
        network: Network,
        rule: CountingRule,
        batches: Iterable[Batch],
        on_batch: OnBatch,
    ) -> None:
        def script(layers: NetworkLayers) -> Iterator[None]:
            for batch in batches:
                counts = np.empty_like(batch.targets)
                for n, sample in enumerate(batch.samples.tolist()):
                    layers.reset_trial()
                    layers.inputs.show(sample)
                    state(layers.synapses[0], "w")[:] = network.layers[0].weights.ravel()
                    potentials, fired = yield from _watch(layers, streams.lengths[sample])
                    if self._observer is not None:
                        self._observer(Stretch(sample, 0, potentials, fired))
                    spikes, counts[n] = streams.raster.spikes(sample), fired.sum(axis=1)
                    with np.errstate(over="ignore", invalid="ignore"):  # the caller reports a divergence
                        learn(network, rule, spikes, potentials, fired, batch.targets[n], batch.rates[n])
                on_batch(batch, counts)

        _run(script, streams, network, copies=1, suffix="")


def _run(
    script: Callable[[NetworkLayers], Iterator[None]],
    streams: Streams,
    network: Network,
    copies: int,
    suffix: str,
) -> None:
    """Brian2 takes one step for each ``yield`` of the script."""
    with runtime_target():
        layers = build_network(streams.raster, network, copies=copies, plastic=False, suffix=suffix)
        run_script(script(layers), layers.clock, layers)


def _watch(
    layers: NetworkLayers, steps: int
) -> Generator[None, None, tuple[NDArray[np.float64], NDArray[np.bool_]]]:
    """Let Brian2 run so many steps, and note the outputs' potentials and spikes."""
    outputs = layers.outputs
    potentials, fired = np.empty((len(outputs), steps)), np.zeros((len(outputs), steps), np.bool_)
    for step in range(steps):
        yield
        potentials[:, step], fired[outputs.spikes, step] = state(outputs, "v_seen"), True
    return potentials, fired

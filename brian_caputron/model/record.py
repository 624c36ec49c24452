"""What an engine tells of a run, and the state from which a run goes on."""

from dataclasses import dataclass, replace
from enum import Flag
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import NO_STEP
from brian_caputron.errors import InputError
from brian_caputron.model.network import Array, Network
from brian_caputron.spikes.inputs import Raster

MAX_TRACE_VALUES = 250_000_000
MAX_SPIKES_KEPT = 200_000_000


class Keep(Flag):
    """What a record holds besides the scores."""

    NOTHING = 0
    SPIKES = 1
    OUTPUT_POTENTIALS = 2
    POTENTIALS = 6
    ALL = 7


class LayerState(NamedTuple):
    """Each neuron's a and b, whether it is spent after its one spike, and the spikes on their way to it.

    ``in_flight`` has two rows: the inputs that fired within the longest delay, and their steps, up to −1.
    """

    a: Array
    b: Array
    spent: NDArray[np.bool_]
    in_flight: NDArray[np.int32]


@dataclass(frozen=True)
class State:
    """All that the future of one sample depends on, after so many steps.

    ``fatigue`` is that of each input, as long ago as the first layer's longest delay.
    """

    step: int
    layers: tuple[LayerState, ...]
    fatigue: Array

    @classmethod
    def at_rest(cls, network: Network) -> "State":
        sizes = (layer.n_neurons for layer in network.layers)
        none = np.empty((2, 0), np.int32)
        layers = tuple(LayerState(np.zeros(n), np.zeros(n), np.zeros(n, bool), none) for n in sizes)
        return cls(0, layers, np.zeros(network.n_inputs))


@dataclass(frozen=True)
class Record:
    """What a network did with some samples. Steps count from the beginning of the run.

    Attributes
    ----------
    scores, score_steps
        Of shape (samples, outputs). Each output's highest potential and the first step with it; or what else
        the network's ``readout`` names, and the last step. Training need not tell the steps.
    first_spikes
        The step of each output's first spike, or −1. It may be None unless the network ``is_one_layer``.
    hidden_spikes
        Of training: each hidden layer's spikes, counted neuron by neuron or in all.
    lengths
        The number of steps that each sample ran, if anything was kept.
    spikes
        If kept, each layer's spikes.
    potentials
        If kept, arrays of shape (samples, neurons, steps), with the outputs' last. They are taken before the
        reset of their step, and are 0 after a sample's end.
    state
        Where the run ended, if it began from a state.
    """

    scores: Array
    score_steps: NDArray[np.int32]
    first_spikes: NDArray[np.int32] | None = None
    hidden_spikes: tuple[Any, ...] = ()
    lengths: NDArray[np.int64] | None = None
    spikes: tuple[Raster, ...] = ()
    potentials: tuple[Array, ...] = ()
    state: State | None = None

    def __len__(self) -> int:
        return len(self.scores)


def check_traces(samples: int, neurons: int, steps: int) -> None:
    if samples * neurons * steps > MAX_TRACE_VALUES:
        raise InputError(
            f"Traces of {samples:,} samples × {neurons:,} neurons × {steps:,} steps are past the "
            f"limit of {MAX_TRACE_VALUES:,} values. Ask for fewer or shorter samples."
        )


class Recorder:
    """Gathers a ``Record`` from the pieces that an engine comes by. It fills the arrays in place."""

    def __init__(self, network: Network, lengths: NDArray[np.int64], keep: Keep) -> None:
        self.network, self.lengths, shape = network, lengths, (len(lengths), network.n_outputs)
        self.scores, self.score_steps = np.zeros(shape), np.zeros(shape, np.int32)
        self.keeps_spikes = Keep.SPIKES in keep or network.readout == "count"
        self.traced = range(len(network.layers))[0 if Keep.POTENTIALS in keep else -1 :]
        self.traced = self.traced if Keep.OUTPUT_POTENTIALS in keep else range(0)
        sizes, steps = [network.layers[position].n_neurons for position in self.traced], int(lengths.max())
        check_traces(len(lengths), sum(sizes), steps)
        self.potentials = [np.zeros((len(lengths), size, steps)) for size in sizes]
        self._spikes = [[np.empty((3, 0), np.int32)] for _ in network.layers]
        self._count = 0

    def add_spikes(self, position: int, samples: Any, neurons: NDArray[Any], steps: Any) -> None:
        """``samples`` and ``steps`` are each one number, or one for each of the ``neurons``."""
        if len(neurons):
            spikes = np.empty((3, len(neurons)), np.int32)
            spikes[0], spikes[1], spikes[2] = samples, neurons, steps
            self._spikes[position].append(spikes)
            self._count += len(neurons)
        if self._count > MAX_SPIKES_KEPT:
            raise InputError(f"More than {MAX_SPIKES_KEPT:,} spikes is past the limit. Run fewer samples.")

    def finish(self) -> Record:
        for potentials in self.potentials:
            for sample in np.flatnonzero(self.lengths < potentials.shape[2]):
                potentials[sample, :, self.lengths[sample] :] = 0
        record = Record(
            self.scores, self.score_steps, lengths=self.lengths, potentials=tuple(self.potentials)
        )
        if not self.keeps_spikes:
            return record
        spikes = tuple(map(self._raster, range(len(self._spikes))))
        (samples, outputs, steps), first = spikes[-1].listed(), np.full_like(self.score_steps, NO_STEP)
        first[samples[::-1], outputs[::-1]] = steps[::-1]
        if self.network.readout == "count":
            self.scores[:], self.score_steps[:] = 0, self.lengths[:, None] - 1
            np.add.at(self.scores, (samples, outputs), 1)
        hidden = tuple(np.bincount(raster.indices, minlength=raster.n_inputs) for raster in spikes[:-1])
        return replace(record, first_spikes=first, hidden_spikes=hidden, spikes=spikes)

    def _raster(self, position: int) -> Raster:
        spikes = np.hstack(self._spikes[position])
        samples, neurons, steps = spikes[:, spikes[2] < self.lengths[spikes[0]]]
        return Raster.of(
            samples, neurons, steps, (len(self.lengths), self.network.layers[position].n_neurons)
        )

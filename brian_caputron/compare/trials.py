"""What a record is about: a case to run, and a simulator's answer to it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import NO_STEP, TimeGrid
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import THRESHOLD, Network, one_layer_network
from brian_caputron.spikes.inputs import Raster

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# In floating point its two decays are exactly 1 and 0, so V is a plain sum of weights and can equal 1.
ONLY_ADDS = Kernel(tau_m=1e20, tau_s=1e-3)


@dataclass(frozen=True)
class Lesson:
    """What decides the update after a trial."""

    rule: Rule
    target: int
    rate: float


@dataclass(frozen=True)
class Case:
    """A trial to run. Its neurons are numbered through all the layers, from the input's side.

    If it has ``drives``, the input spikes are the encoder's answer to them.
    """

    note: str
    network: Network
    input_indices: Integers
    input_steps: Integers
    lesson: Lesson | None = None
    drives: Floats | None = None

    @property
    def is_layered(self) -> bool:
        """Otherwise it is a trial of the classifier."""
        return self.network.readout != "spike"

    @property
    def grid(self) -> TimeGrid:
        return self.network.grid

    @property
    def raster(self) -> Raster:
        order = np.argsort(self.input_steps, kind="stable")
        indices, steps = (values[order].astype(np.int32) for values in (self.input_indices, self.input_steps))
        return Raster(np.array([0, len(order)]), indices, steps, self.network.n_inputs)

    @property
    def first_neurons(self) -> Integers:
        """The number of each layer's first neuron, and then the number of neurons."""
        return np.cumsum([0, *(layer.n_neurons for layer in self.network.layers)])

    @property
    def size(self) -> int:
        """The number of values in its weights and traces."""
        weights = sum(values.size for values in self.network.parameters.values() if values.ndim > 1)
        return weights + int(self.first_neurons[-1]) * self.grid.steps

    def layer_of(self, neuron: int) -> int:
        return int(np.searchsorted(self.first_neurons, neuron, side="right")) - 1

    def rows(self, by_layer: list[Floats]) -> list[Floats]:
        """A row of values like its weights for each neuron. Those of one channel share theirs."""
        return [
            row
            for layer, values in zip(self.network.layers, by_layer, strict=True)
            for row in values.reshape(len(layer.weights), -1)
            for _ in range(layer.n_neurons // len(layer.weights))
        ]


def classifier(
    weights: Floats, grid: TimeGrid, kernel: Kernel, winner_take_all: bool, shunting: bool
) -> Network:
    return replace(one_layer_network(weights, kernel, grid, winner_take_all, shunting), readout="spike")


@dataclass(frozen=True)
class Answer:
    """What a simulator made of a case.

    ``spike_steps`` has an entry for each output or, in a layered case, for each of ``spike_indices``.
    """

    spike_steps: Integers
    traces: Floats | None
    update: Floats | list[Floats] | None = None  # a row for each neuron
    spike_indices: Integers | None = None

    def spikes_in(self, neurons: slice) -> tuple[Integers, Integers]:
        """The neuron, counted from the first of these, and the step of each of their spikes."""
        indices = np.arange(len(self.spike_steps)) if self.spike_indices is None else self.spike_indices
        own = (indices >= neurons.start) & (indices < neurons.stop) & (self.spike_steps != NO_STEP)
        return indices[own] - neurons.start, self.spike_steps[own]

    def events(self) -> list[tuple[int, int]]:
        """The step and the neuron of each spike."""
        if self.spike_indices is None:
            return [
                (step, neuron) for neuron, step in enumerate(self.spike_steps.tolist()) if step != NO_STEP
            ]
        return list(zip(self.spike_steps.tolist(), self.spike_indices.tolist(), strict=True))

    def spikes_of(self, neuron: int) -> Integers:
        return self.spikes_in(slice(neuron, neuron + 1))[1]


@dataclass(frozen=True, kw_only=True)
class Expected(Answer):
    """A trial that ended at ``last_step``. The ``traces`` go on to the end of the grid."""

    traces: Floats
    peak_steps: Integers
    last_step: int


def encoded(drives: Floats, steps: int) -> tuple[Integers, Integers]:
    """The inputs that these drives make fire, and the step of each, in order of time."""
    reached = np.cumsum(np.tile(drives, (steps, 1)), axis=0) >= THRESHOLD
    return np.nonzero(np.diff(reached, axis=0, prepend=False))[::-1]  # type: ignore[return-value]

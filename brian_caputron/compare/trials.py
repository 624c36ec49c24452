"""What a record is about: a case to run, and a simulator's answer to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.dynamics import THRESHOLD, Dynamics
from brian_caputron.core.grid import NO_STEP, TimeGrid
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.network import Network
from brian_caputron.core.rule import Rule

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
    """A trial of the classifier. If it has ``drives``, the input spikes are the encoder's answer to them."""

    note: str
    dynamics: Dynamics
    weights: Floats
    input_indices: Integers
    input_steps: Integers
    lesson: Lesson | None = None
    drives: Floats | None = None

    @property
    def grid(self) -> TimeGrid:
        return self.dynamics.grid

    @property
    def size(self) -> int:
        """The number of values in its weights and traces."""
        return self.weights.size + len(self.weights) * self.grid.steps


@dataclass(frozen=True)
class LayeredCase:
    """A trial of any network. Its neurons are numbered through all the layers, from the input's side."""

    note: str
    network: Network
    input_indices: Integers
    input_steps: Integers

    @property
    def grid(self) -> TimeGrid:
        return self.network.grid

    @property
    def first_neurons(self) -> Integers:
        """The number of each layer's first neuron, and then the number of neurons."""
        return np.cumsum([0, *(layer.n_neurons for layer in self.network.layers)])

    @property
    def size(self) -> int:
        """The number of values in its weights and traces."""
        return sum(layer.weights.size + layer.n_neurons * self.grid.steps for layer in self.network.layers)

    def layer_of(self, neuron: int) -> int:
        return int(np.searchsorted(self.first_neurons, neuron, side="right")) - 1


AnyCase = Case | LayeredCase


@dataclass(frozen=True)
class Answer:
    """What a simulator made of a case.

    ``spike_steps`` has an entry for each output or, in a layered case, for each of ``spike_indices``.
    """

    spike_steps: Integers
    traces: Floats | None
    update: Floats | None = None
    spike_indices: Integers | None = None

    def spikes_of(self, neuron: int) -> Integers:
        steps = self.spike_steps[[neuron] if self.spike_indices is None else self.spike_indices == neuron]
        return steps[steps != NO_STEP]


@dataclass(frozen=True, kw_only=True)
class Expected(Answer):
    """A trial that ended at ``last_step``. The ``traces`` go on to the end of the grid."""

    traces: Floats
    peak_steps: Integers
    last_step: int

    @classmethod
    def of_layers(cls, spike_indices: Any, spike_steps: Any, traces: Floats) -> "Expected":
        return cls(
            spike_indices=spike_indices,
            spike_steps=spike_steps,
            traces=traces,
            peak_steps=traces.argmax(axis=1),
            last_step=traces.shape[1] - 1,
        )


def encoded(drives: Floats, steps: int, reaches: Any = np.greater_equal) -> tuple[Integers, Integers]:
    """The inputs that these drives make fire, and the step of each, in order of time."""
    reached = reaches(np.cumsum(np.tile(drives, (steps, 1)), axis=0), THRESHOLD)
    return np.nonzero(np.diff(reached, axis=0, prepend=False))[::-1]  # type: ignore[return-value]

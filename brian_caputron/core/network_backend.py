"""What a simulator has to offer, so that ``CaputronNetwork`` can use it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.activity import Activity
from brian_caputron.core.inputs import Inputs, Raster
from brian_caputron.core.network import Network
from brian_caputron.core.network_rule import NetworkRule, PlasticNetwork


@dataclass(frozen=True)
class Batches:
    """Consecutive batches of ``size`` trials; the last may be shorter. The weights change after each.

    ``inputs``, ``samples`` (the place in the training set), ``targets`` and ``importance`` (the class's
    weight) have an entry for each trial, and ``rates`` one for each batch.
    """

    inputs: Raster
    samples: NDArray[np.int64]
    targets: NDArray[np.int64]
    importance: NDArray[np.float64]
    rates: NDArray[np.float64]
    size: int

    def __iter__(self) -> Iterator["Batches"]:
        """One batch at a time."""
        for number in range(len(self.rates)):
            own = slice(number * self.size, (number + 1) * self.size)
            trials = self.inputs[own], self.samples[own], self.targets[own], self.importance[own]
            yield Batches(*trials, self.rates[number : number + 1], self.size)


OnBatches = Callable[[Batches, NDArray[np.float64], NDArray[np.int64]], None]
"""Called with the batches, their scores (trials, outputs) and each hidden layer's number of spikes."""


class NetworkBackend(Protocol):
    def simulate(
        self, inputs: Inputs, network: Network, hidden: bool = False, traces: bool = False
    ) -> Activity:
        """One trial for each sample, without learning. ``hidden`` keeps spikes, ``traces`` all potentials."""

    def train(
        self, plastic: PlasticNetwork, rule: NetworkRule, schedule: Iterable[Batches], on_batches: OnBatches
    ) -> None:
        """Learn from ``schedule`` in order. After each item, update ``plastic`` and call ``on_batches``."""

"""What learning is made of: trials with their targets, an objective, a rule, and what the rule changes."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from brian_caputron.model.network import Array, Network, Parameters
from brian_caputron.model.record import Record
from brian_caputron.spikes.inputs import Inputs, Raster


@dataclass(frozen=True)
class Lessons:
    """Consecutive batches of ``size`` trials; the last may be shorter. The weights change after each.

    A trial shows one of the ``rows`` of ``inputs``, and stands for one of the ``samples`` of the training
    set. ``targets`` and ``importance`` also have an entry for each trial, and ``rates`` one for each batch.
    """

    inputs: Inputs
    rows: NDArray[np.int64]
    samples: NDArray[np.int64]
    targets: NDArray[Any]
    importance: Array
    rates: Array
    size: int = 1

    @classmethod
    def of(cls, raster: Raster, targets: NDArray[Any], rate: float) -> "Lessons":
        """All of ``raster`` as one batch."""
        rows = np.arange(len(raster))
        return cls(raster, rows, rows, targets, np.ones(len(rows)), np.array([rate]), len(rows))

    @cached_property
    def shown(self) -> Raster:
        """The spikes of the trials, in order."""
        assert isinstance(self.inputs, Raster)
        is_all = len(self.rows) == len(self.inputs) and (self.rows == np.arange(len(self.rows))).all()
        return self.inputs if is_all else self.inputs.take(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def batches(self) -> Iterator["Lessons"]:
        for number in range(len(self.rates)):
            own = slice(number * self.size, (number + 1) * self.size)
            trials = {name: getattr(self, name)[own] for name in ("rows", "samples", "targets", "importance")}
            yield replace(self, **trials, rates=self.rates[number : number + 1])


@dataclass(eq=False)
class Plastic:
    """What training changes in place: a network's parameters, and what a rule remembers of each.

    ``means`` holds the paper's momentum or Adam's mean gradient, and ``squares`` Adam's mean square.
    ``rates`` and ``norm`` are the usual firing rates and size of the gradient, for a ``CentredRule``.
    """

    network: Network
    means: Parameters = field(default_factory=dict)
    squares: Parameters = field(default_factory=dict)
    updates: int = 0
    rates: list[Array] = field(default_factory=list)
    norm: float = 0.0

    def memory(self, kept: Parameters, key: tuple[int, str]) -> Array:
        """One entry of ``means`` or ``squares``. It starts at 0."""
        if key not in kept:
            kept[key] = np.zeros_like(self.network.parameters[key])
        return kept[key]

    def copy(self) -> "Plastic":
        return copy.deepcopy(self)


class Objective(Protocol):
    """What the outputs should do. Classes, counts and signals differ only here."""

    def slopes(self, network: Network, record: Record, targets: NDArray[Any]) -> Array:
        """The slope of each trial's loss in each output's potential, of shape (trials, outputs, steps)."""

    def figures(self, network: Network, record: Record, targets: NDArray[Any]) -> dict[str, float]:
        """The ``"loss"`` and what else a history shows, each summed over the trials."""


class LearningRule(Protocol):
    """How slopes become new parameters."""

    @property
    def objective(self) -> Objective: ...

    def apply(self, plastic: Plastic, batch: Lessons, record: Record) -> None:
        """Change ``plastic`` by one batch, whose ``record`` holds all spikes and potentials."""


def learn(plastic: Plastic, rule: LearningRule, batch: Lessons, record: Record) -> None:
    """One update in NumPy, from what any simulator did."""
    with updating(plastic):
        rule.apply(plastic, batch, record)


@contextmanager
def updating(plastic: Plastic) -> Iterator[None]:
    """Counts the update, and keeps the weights within their limits. The caller looks for an overflow."""
    plastic.updates += 1
    with np.errstate(over="ignore", invalid="ignore"):
        yield
    for layer in plastic.network.layers:
        if layer.limits is not None:
            layer.weights.clip(*layer.limits, out=layer.weights)

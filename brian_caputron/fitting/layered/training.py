"""A layered network in training: which batches come next, at what rate, and what has been learned so far."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.inputs import Raster
from brian_caputron.core.network import Network
from brian_caputron.core.network_backend import Batches, NetworkBackend
from brian_caputron.core.network_rule import NetworkRule, PlasticNetwork
from brian_caputron.core.progress import Progress
from brian_caputron.core.rule import check_finite
from brian_caputron.fast.layered.backend import WORK_PER_CALL, work_of
from brian_caputron.fast.layered.distort import distorted
from brian_caputron.fitting.layered.recipe import Recipe
from brian_caputron.fitting.samples import Examples

WARM_UP = 0.05  # of a fit
STEADY_RATE = 0.25  # of the highest, where there is no end for the rate to fall towards
SHIFT_FROM = 0.96  # training accuracy; below it, moving the images only slows learning
SPIKES_PER_CALL = 2_000_000


@dataclass
class NetworkLearner:
    """All that carries over from one ``partial_fit`` to the next."""

    recipe: Recipe
    rule: NetworkRule
    plastic: PlasticNetwork
    generator: np.random.Generator
    history: list[dict[str, float]] = field(default_factory=list)


@dataclass
class Training:
    """Feeds a back end with the batches of some epochs, and keeps the learner's books.

    An epoch shows the ``samples`` of ``raster``. ``importance`` holds each class's weight.
    """

    learner: NetworkLearner
    raster: Raster
    targets: NDArray[np.int64]
    samples: NDArray[np.int64]
    importance: NDArray[np.float64]
    epochs: int
    falling: bool = True
    validation: Examples | None = None
    progress: Progress | None = None

    def run(self, backend: NetworkBackend) -> None:
        self._backend, self._done = backend, 0
        self._totals, self._spikes = np.zeros(2), np.zeros(len(self.network.layers) - 1, np.int64)
        backend.train(self.learner.plastic, self.learner.rule, self._schedule(), self._on_batches)

    @property
    def network(self) -> Network:
        return self.learner.plastic.network

    def _schedule(self) -> Iterator[Batches]:
        recipe, generator, history = self.learner.recipe, self.learner.generator, self.learner.history
        size, spikes = recipe.batch_size, max(np.diff(self.raster.offsets).mean(), 1)
        trials_at_once = min(WORK_PER_CALL / work_of(self.network, spikes, size), SPIKES_PER_CALL / spikes)
        at_once = int(trials_at_once / size) + 1
        for rates in map(self._rates, range(self.epochs)):
            order = generator.permutation(self.samples)
            seeds, targets = generator.integers(2**64, size=len(order), dtype=np.uint64), self.targets[order]
            knows_them = any(epoch["accuracy"] >= SHIFT_FROM for epoch in history)
            moves = _moves(self.network, recipe.shift if knows_them else 0)
            for first in range(0, len(rates), at_once):
                own, own_rates = slice(first * size, (first + at_once) * size), rates[first : first + at_once]
                inputs = distorted(self.raster, order[own], seeds[own], recipe.lost, moves)
                yield Batches(
                    inputs, order[own], targets[own], self.importance[targets[own]], own_rates, size
                )

    def _rates(self, epoch: int) -> NDArray[np.float64]:
        recipe = self.learner.recipe
        batches = math.ceil(len(self.samples) / recipe.batch_size)
        if not self.falling:
            return np.full(batches, STEADY_RATE * recipe.learning_rate)
        count = self.epochs * batches
        done = (epoch * batches + np.arange(batches)) / count
        return recipe.learning_rate * np.minimum((done + 1 / count) / WARM_UP, 1 - done)

    def _on_batches(self, batches: Batches, scores: NDArray[np.float64], spikes: NDArray[np.int64]) -> None:
        for values in (*self.learner.plastic.parameters, scores):
            check_finite(values)
        self._totals += _loss_and_hits(scores, batches.targets)
        self._spikes += spikes
        self._done += len(scores)
        if self._done % len(self.samples) == 0:
            self._close_epoch()
        if self.progress is not None:
            self.progress(self._done, self.epochs * len(self.samples))

    def _close_epoch(self) -> None:
        network, trials = self.network, len(self.samples)
        figures = dict(zip(("loss", "accuracy"), (self._totals / trials).tolist(), strict=True))
        seconds = trials * network.grid.steps * network.grid.dt / 1000
        for position, spikes in enumerate(self._spikes.tolist()):
            figures[f"rate_{position}"] = spikes / network.layers[position].n_neurons / seconds
        if self.validation is not None:
            scores = self._backend.simulate(self.validation.inputs, network).scores
            means = _loss_and_hits(scores, self.validation.classes) / len(scores)
            figures.update(zip(("validation_loss", "validation_accuracy"), means.tolist(), strict=True))
        self.learner.history.append(figures)
        self._totals[:], self._spikes[:] = 0, 0


def _loss_and_hits(scores: NDArray[np.float64], targets: NDArray[np.int64]) -> NDArray[np.float64]:
    below_best = scores - scores.max(axis=1, keepdims=True)
    losses = np.log(np.exp(below_best).sum(axis=1)) - below_best[np.arange(len(scores)), targets]
    return np.array([losses.sum(), (scores.argmax(axis=1) == targets).sum()])


def _moves(network: Network, shift: int) -> NDArray[np.int32]:
    """For each way to move an image by up to ``shift`` pixels, each input's new place, or −1."""
    places, shape = np.arange(network.n_inputs, dtype=np.int32), network.layers[0].input_shape
    if shape is None:
        return places[None]
    framed = np.pad(places.reshape(shape), [(0, 0), (shift, shift), (shift, shift)], constant_values=-1)
    return np.array(np.lib.stride_tricks.sliding_window_view(framed, shape), order="C").reshape(
        -1, len(places)
    )

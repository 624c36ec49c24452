"""Which trials come next and at what rate, for every rule and every engine."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.progress import Progress
from brian_caputron.errors import DivergenceError
from brian_caputron.learning.learner import Learner
from brian_caputron.learning.lessons import Lessons
from brian_caputron.model.network import Array, Network
from brian_caputron.model.record import Record
from brian_caputron.spikes.inputs import Inputs, Raster

if TYPE_CHECKING:
    from brian_caputron.engines.contract import Engine

WARM_UP = 0.05  # of a fit
TRIALS_BETWEEN_AVERAGES = 2000
RECENCY = 3  # the average weighs trial t by t^(RECENCY − 1), so that the random start fades from it
LARGEST = math.sqrt(np.finfo(np.float64).max)  # of a parameter, so that no sum of them overflows

Distortion = Callable[[Raster, NDArray[np.int64], NDArray[np.uint64], Learner], Raster]
"""From all samples, those to show and a seed for each, to the trials."""

Validator = Callable[[Network], dict[str, float]]
"""The objective's figures for a network, on samples that it does not learn from."""


@dataclass(frozen=True)
class Examples:
    """``importance`` is each sample's factor on its loss."""

    inputs: Inputs
    targets: NDArray[Any]
    importance: Array


def steady(epoch: int, epochs: int, batches: int) -> Array:
    return np.ones(batches)


def falling(epoch: int, epochs: int, batches: int) -> Array:
    return 1 - (epoch + np.arange(batches) / batches) / epochs


def rising_and_falling(epoch: int, epochs: int, batches: int) -> Array:
    count = epochs * batches
    done = (epoch * batches + np.arange(batches)) / count
    return np.minimum((done + 1 / count) / WARM_UP, 1 - done)


@dataclass(frozen=True)
class Schedule:
    """One call of ``fit`` or ``partial_fit``. ``curve`` gives each batch of an epoch its share of ``rate``.

    An epoch shows the ``samples``, or all; or so many of them as are ``drawn`` at random.
    With ``may_stop``, training ends after an epoch that changes
    nothing, since no later one would.
    """

    epochs: int
    rate: float
    curve: Callable[[int, int, int], Array] = steady
    batch_size: int = 1
    shuffle: bool = True
    average: bool = False
    may_stop: bool = False
    distort: Distortion | None = None
    samples: NDArray[np.int64] | None = None
    drawn: int | None = None


@dataclass
class Training:
    """Feeds an engine with a schedule, and keeps the learner's books. ``validate`` adds to each epoch's."""

    learner: Learner
    examples: Examples
    schedule: Schedule
    progress: Progress | None = None
    validate: Validator | None = None

    def run(self, engine: "Engine") -> None:
        learner, given = self.learner, self.schedule.samples
        self._samples = np.arange(len(self.examples.targets)) if given is None else given
        self._count = self.schedule.drawn or len(self._samples)
        self._done, self._averaged_at, self._totals = 0, learner.trials_seen, Counter[str]()
        if not self.schedule.average:
            learner.averaged = None
        at_once = engine.batches_at_once(
            learner.plastic.network, learner.rule, self.examples.inputs, self.schedule.batch_size
        )
        engine.train(learner.plastic, learner.rule, self._lessons(at_once), self._on_lessons)
        if self.progress is not None and self._done < self.schedule.epochs * self._count:
            self.progress(self._done, self._done)

    def _lessons(self, batches_at_once: int) -> Iterator[Lessons]:
        schedule, examples, generator = self.schedule, self.examples, self.learner.generator
        size, count, parameters = (
            schedule.batch_size,
            self._count,
            self.learner.plastic.network.parameters,
        )
        cuts = {*range(0, count, batches_at_once * size), count}
        if schedule.average:
            cuts.update(range(0, count, size * TRIALS_BETWEEN_AVERAGES))
        for epoch in range(schedule.epochs):
            before = {key: values.copy() for key, values in parameters.items() if schedule.may_stop}
            if schedule.drawn:
                order = generator.choice(self._samples, count)
            else:
                order = generator.permutation(self._samples) if schedule.shuffle else self._samples
            seeds = generator.integers(2**64, size=count if schedule.distort else 0, dtype=np.uint64)
            rates = schedule.rate * schedule.curve(epoch, schedule.epochs, math.ceil(count / size))
            for start, stop in pairwise(sorted(cuts)):
                inputs, rows = examples.inputs, (samples := order[start:stop])
                if schedule.distort:
                    assert isinstance(inputs, Raster)
                    inputs, rows = (
                        schedule.distort(inputs, samples, seeds[start:stop], self.learner),
                        np.arange(len(samples)),
                    )
                own_rates = rates[start // size : math.ceil(stop / size)]
                yield Lessons(
                    inputs,
                    rows,
                    samples,
                    examples.targets[samples],
                    examples.importance[samples],
                    own_rates,
                    size,
                )
            if before and all(np.array_equal(before[key], parameters[key]) for key in before):
                return

    def _on_lessons(self, lessons: Lessons, record: Record) -> None:
        learner, network = self.learner, self.learner.plastic.network
        checked = *network.parameters.values(), record.scores
        if not all(-LARGEST < values.min() <= values.max() < LARGEST for values in checked):
            raise DivergenceError(
                "The weights overflowed during training. Lower learning_rate or any momentum, or raise alpha."
            )
        self._totals.update(learner.rule.objective.figures(network, record, lessons.targets))  # type: ignore[arg-type]
        seconds = network.grid.steps * network.grid.dt / 1000
        for position, spikes in enumerate(record.hidden_spikes):
            self._totals[f"rate_{position}"] += np.sum(spikes) / network.layers[position].n_neurons / seconds  # type: ignore[assignment]
        self._done, learner.trials_seen = self._done + len(lessons), learner.trials_seen + len(lessons)
        position = self._done % self._count
        if self.schedule.average and position % (self.schedule.batch_size * TRIALS_BETWEEN_AVERAGES) == 0:
            self._update_average()
        if position == 0:
            figures = {name: float(total / self._count) for name, total in self._totals.items()}
            validated = self.validate(learner.network) if self.validate else {}
            learner.history.append(
                figures | {f"validation_{name}": float(own) for name, own in validated.items()}
            )
            self._totals.clear()
        if self.progress is not None:
            self.progress(self._done, self.schedule.epochs * self._count)

    def _update_average(self) -> None:
        learner = self.learner
        kept, average = (self._averaged_at / learner.trials_seen) ** RECENCY, learner.network.parameters
        latest = learner.plastic.network.parameters
        learner.averaged = {key: kept * average[key] + (1 - kept) * latest[key] for key in latest}
        self._averaged_at = learner.trials_seen

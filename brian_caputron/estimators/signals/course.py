"""One training of a regressor, on a stream or on trials: its start, its schedule and its answers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from brian_caputron.core.progress import Tally
from brian_caputron.core.threads import in_threads
from brian_caputron.engines.contract import Engine
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.estimators.layered.centred_start import TIME_SCALES, centred_learner
from brian_caputron.estimators.layered.recipe import Recipe
from brian_caputron.estimators.layered.shapes import blank_network
from brian_caputron.estimators.layered.start import SAMPLES_MEASURED, new_learner
from brian_caputron.estimators.signals.following import follow
from brian_caputron.estimators.signals.places import clusters, find_places, widening_of
from brian_caputron.estimators.signals.stretches import Cutting, as_stretches, cut
from brian_caputron.estimators.signals.timing import SETTLING
from brian_caputron.learning.learner import Learner
from brian_caputron.learning.places import Places, Space
from brian_caputron.learning.schedule import Examples, Schedule, Training, Validator
from brian_caputron.model.network import Array, Network
from brian_caputron.spikes.inputs import Inputs, Raster
from brian_caputron.spikes.stream import StreamRaster

ROUGH_CLASSES = 4  # into which trials are sorted, for what was made to tell classes apart
PULL = 20.0
HELD_OUT, FEWEST_TO_REHEARSE = 0.2, 20  # the share of the samples; their number


class Member(NamedTuple):
    """A network in training, alone or as one of a team."""

    recipe: Recipe
    learner: Learner[Any]


class Rehearsed(NamedTuple):
    """What a trial run showed, on so many samples that were ``held_out`` from it."""

    widening: Array
    held_out: int
    error: float


@dataclass(frozen=True)
class Course:
    """All that a training needs beside its recipe and its examples."""

    space: Space
    input_shape: tuple[int, ...]
    alpha: float
    generator: np.random.Generator
    tally: Tally

    def places(self, recipe: Recipe, values: Array) -> Places:
        # A delay line's step suits the cross-entropy alone.
        pull = PULL * (recipe.follows or bool(recipe.hidden))
        return find_places(self.space, values, pull, self.generator)

    def begin(
        self,
        recipe: Recipe,
        examples: Examples,
        places: Places | None = None,
        slowest: float = TIME_SCALES[1],
    ) -> Learner[Any]:
        length, generator = recipe.grid.steps, self.generator
        places = replace(places or self.places(recipe, examples.targets), settle=round(SETTLING * length))
        blank = blank_network(recipe, self.input_shape, len(places.centres))
        if recipe.follows:
            examples, starts = as_stretches(examples, places, length)
        raster = examples.inputs
        assert isinstance(raster, Raster)
        if recipe.follows:
            shown = cut(raster, generator.choice(starts, SAMPLES_MEASURED), length)
            return centred_learner(blank, self.alpha, places, shown, raster, generator, slowest)
        classes = clusters(self.space.points(examples.targets), ROUGH_CLASSES, generator)[1]
        return new_learner(blank, recipe, self.alpha, raster, classes, generator, places)

    def apart(self) -> "Course":
        """With random numbers of its own, for another thread."""
        return replace(self, generator=self.generator.spawn(1)[0])

    def train(
        self, member: Member, examples: Examples, engine: Engine, validate: Validator | None = None
    ) -> None:
        shown, schedule = plan(member.recipe, member.learner.rule.objective, examples)
        Training(member.learner, shown, schedule, self.tally.of_a_trial_run(), validate).run(engine)

    def run(
        self,
        members: Sequence[Member],
        examples: Examples,
        engine: Engine,
        threads: int,
        validate: Validator | None,
    ) -> Rehearsed | None:
        """Train the ``members``, and rehearse the first. On the fast engine, they run side by side."""
        threads, recipe = threads if type(engine) is FastEngine else 1, members[0].recipe
        engine = FastEngine(max(threads // (len(members) + 1), 1)) if threads > 1 else engine
        jobs: list[Callable[[], Any]] = [
            partial(self.train, own, examples, engine, validate) for own in members
        ]
        jobs.append(partial(self.apart().rehearse, recipe, examples))
        self.tally.expect((len(jobs) + 1) * recipe.epochs * _most_trials(recipe, examples))
        *_, rehearsed = in_threads(lambda n: jobs[n](), range(len(jobs)), threads, self.tally.stop)
        self.tally.of_training(0, 0)
        return rehearsed

    def rehearse(self, recipe: Recipe, examples: Examples) -> Rehearsed | None:
        """Train without the last part of a stream, or without some of the trials, and try on those."""
        count, inputs, engine = len(examples.targets), examples.inputs, FastEngine()
        if count < FEWEST_TO_REHEARSE:
            return None
        order = (
            np.argsort(inputs.reads)
            if isinstance(inputs, StreamRaster)
            else self.generator.permutation(count)
        )
        taught, tried = (part_of(examples, rows) for rows in np.split(order, [round((1 - HELD_OUT) * count)]))
        self.train(Member(recipe, learner := self.begin(recipe, taught)), taught, engine)
        places, potentials = learner.rule.objective, potentials_of(engine, learner.network, tried.inputs)
        error = places.mean_figures(potentials, tried.targets)["error"]
        return Rehearsed(widening_of(places, potentials, tried.targets), len(tried.targets), error)


def plan(
    recipe: Recipe, places: Places, examples: Examples, is_steady: bool = False
) -> tuple[Examples, Schedule]:
    """An epoch of a stream draws as many stretches as would cover it, or twice as many if units are muted."""
    schedule, length = recipe.schedule(is_steady), recipe.grid.steps
    if not isinstance(examples.inputs, StreamRaster):
        return examples, schedule
    examples, starts = as_stretches(examples, places, length)
    drawn = recipe.batch_size * math.ceil(len(starts) / (length - places.settle) / recipe.batch_size)
    drawn *= 2 if recipe.muted else 1
    return examples, replace(
        schedule, distort=Cutting(recipe.muted, recipe.distortion), samples=starts, drawn=drawn
    )


def summary_of(recipe: Recipe, is_team: bool, rehearsed: Rehearsed | None) -> str:
    words, joins = str(recipe), ", joined from three layers" * is_team
    words = f"{words[0].upper()}{words[1:]}{joins}, in steps of {recipe.grid.dt:.4g} ms."
    if rehearsed is None:
        return words
    missed = f"missed {rehearsed.held_out:,} held-out training samples by {rehearsed.error:.3g}"
    return f"{words} A trial run{' of one layer' * is_team} {missed}."


def _most_trials(recipe: Recipe, examples: Examples) -> int:
    """In an epoch."""
    if not isinstance(examples.inputs, StreamRaster):
        return len(examples.targets)
    stretches = np.ptp(examples.inputs.reads) / ((1 - SETTLING) * recipe.grid.steps)
    return min(int(stretches), 2 * len(examples.targets)) + 2 * recipe.batch_size


def potentials_of(engine: Engine, network: Network, inputs: Inputs) -> Array:
    """Of shape (samples, places)."""
    if isinstance(inputs, StreamRaster):
        return follow(engine, network, inputs)
    return engine.run(network, inputs).scores


def part_of(examples: Examples, rows: Any) -> Examples:
    inputs = examples.inputs
    own = replace(inputs, reads=inputs.reads[rows]) if isinstance(inputs, StreamRaster) else inputs.take(rows)
    return Examples(own, examples.targets[rows], examples.importance[rows])

"""One training of a regressor, on a stream or on trials: its start, its schedule and its answers."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from brian_caputron.core.progress import Tally
from brian_caputron.engines.contract import Engine
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.estimators.layered.centred_start import centred_learner
from brian_caputron.estimators.layered.recipe import Recipe
from brian_caputron.estimators.layered.shapes import blank_network
from brian_caputron.estimators.layered.start import SAMPLES_MEASURED, new_learner
from brian_caputron.estimators.signals.following import follow
from brian_caputron.estimators.signals.places import clusters, find_places, widening_of
from brian_caputron.estimators.signals.stretches import Cutting, as_stretches, cut
from brian_caputron.estimators.signals.timing import NEURONS, SETTLING
from brian_caputron.learning.learner import Learner
from brian_caputron.learning.places import Places, Space
from brian_caputron.learning.schedule import Examples, Schedule, Training
from brian_caputron.model.hidden import Recurrent
from brian_caputron.model.network import Array, Network
from brian_caputron.spikes.inputs import Inputs, Raster
from brian_caputron.spikes.stream import StreamRaster

ROUGH_CLASSES = 4  # into which trials are sorted, for what was made to tell classes apart
PULL = 20.0
HELD_OUT, FEWEST_TO_REHEARSE = 0.2, 20  # the share of the samples; their number
MUTED = 0.15
FEW_EPOCHS = 32  # of a recording so long that more neurons gain more than more epochs


@dataclass(frozen=True)
class Rehearsed:
    """What a trial run showed, on so many samples that were ``held_out`` from it."""

    recipe: Recipe
    widening: Array | None = None
    held_out: int = 0
    error: float = math.nan

    def __str__(self) -> str:
        shape = (
            f"{str(self.recipe)[0].upper()}{str(self.recipe)[1:]}, in steps of {self.recipe.grid.dt:.4g} ms."
        )
        shape += f" Each stretch of training mutes {self.recipe.muted:.0%} of the units." * bool(
            self.recipe.muted
        )
        tried = f" A trial run missed {self.held_out:,} held-out training samples by {self.error:.3g}."
        return shape + tried * bool(self.held_out)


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
        return find_places(self.space, values, pull, round(SETTLING * recipe.grid.steps), self.generator)

    def begin(
        self, recipe: Recipe, examples: Examples, widening: Array | None = None, places: Places | None = None
    ) -> Learner[Any]:
        length, generator = recipe.grid.steps, self.generator
        places = places or self.places(recipe, examples.targets)
        places = places if widening is None else replace(places, widening=widening)
        blank = blank_network(recipe, self.input_shape, len(places.centres))
        if recipe.follows:
            examples, starts = as_stretches(examples, places, length)
        raster = examples.inputs
        assert isinstance(raster, Raster)
        if recipe.follows:
            shown = cut(raster, generator.choice(starts, SAMPLES_MEASURED), length)
            return centred_learner(blank, self.alpha, places, shown, raster, generator)
        classes = clusters(self.space.points(examples.targets), ROUGH_CLASSES, generator)[1]
        return new_learner(blank, recipe, self.alpha, raster, classes, generator, places)

    def rehearse(self, recipe: Recipe, examples: Examples, left_open: set[str]) -> Rehearsed:
        """Train without the last part of a stream, or without some of the trials, and try on those.

        A stream is also tried with muted units, and in stretches twice as long, which teach a longer memory.
        Unless muting wins, the network has room to learn more, and gets twice the epochs or the neurons.
        """
        count, inputs = len(examples.targets), examples.inputs
        if count < FEWEST_TO_REHEARSE:
            return Rehearsed(recipe)
        order = (
            np.argsort(inputs.reads)
            if isinstance(inputs, StreamRaster)
            else self.generator.permutation(count)
        )
        taught, tried = (part_of(examples, rows) for rows in np.split(order, [round((1 - HELD_OUT) * count)]))
        if not (recipe.follows and "epochs" in left_open):
            return self._try(recipe, taught, tried)
        recipes = [recipe, replace(recipe, muted=MUTED)]
        if left_open >= {"grid", "batch_size"}:
            longer = replace(recipe.grid, steps=2 * recipe.grid.steps)
            recipes.append(replace(recipe, grid=longer, batch_size=recipe.batch_size // 2))
        best = min((self._try(own, taught, tried) for own in recipes), key=lambda own: own.error)
        if best.recipe.muted:
            return best
        if "hidden" in left_open and recipe.epochs <= FEW_EPOCHS:
            return replace(best, recipe=replace(best.recipe, hidden=(Recurrent(2 * NEURONS),)))
        return replace(best, recipe=replace(best.recipe, epochs=2 * recipe.epochs))

    def _try(self, recipe: Recipe, taught: Examples, tried: Examples) -> Rehearsed:
        learner, engine = self.begin(recipe, taught), FastEngine()
        places = learner.rule.objective
        shown, schedule = plan(recipe, places, taught)
        self.tally.expect((schedule.drawn or len(shown.targets)) * 9 * recipe.epochs)
        Training(learner, shown, schedule, self.tally.of_a_trial_run()).run(engine)
        potentials = potentials_of(engine, learner.network, tried.inputs)
        error = places.mean_figures(potentials, tried.targets)["error"]
        return Rehearsed(recipe, widening_of(places, potentials, tried.targets), len(tried.targets), error)


def plan(
    recipe: Recipe, places: Places, examples: Examples, is_steady: bool = False
) -> tuple[Examples, Schedule]:
    """An epoch of a stream draws as many stretches as would cover it."""
    schedule, length = recipe.schedule(is_steady), recipe.grid.steps
    if not isinstance(examples.inputs, StreamRaster):
        return examples, schedule
    examples, starts = as_stretches(examples, places, length)
    drawn = recipe.batch_size * math.ceil(len(starts) / (length - places.settle) / recipe.batch_size)
    return examples, replace(
        schedule, distort=Cutting(recipe.muted, recipe.distortion), samples=starts, drawn=drawn
    )


def potentials_of(engine: Engine, network: Network, inputs: Inputs) -> Array:
    """Of shape (samples, places)."""
    if isinstance(inputs, StreamRaster):
        return follow(engine, network, inputs)
    return engine.run(network, inputs).scores


def part_of(examples: Examples, rows: Any) -> Examples:
    inputs = examples.inputs
    own = replace(inputs, reads=inputs.reads[rows]) if isinstance(inputs, StreamRaster) else inputs.take(rows)
    return Examples(own, examples.targets[rows], examples.importance[rows])

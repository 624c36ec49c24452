"""Which recipe suits the data, by validation within the training samples.

First the delay line's time scale and freedom are settled. Then that line and a few hidden layers are trained
on the same folds. Budgets count operations rather than seconds, so that a seed gives one result everywhere.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.hidden import Dense, Hidden
from brian_caputron.core.inputs import Raster
from brian_caputron.core.network import Network
from brian_caputron.errors import InputError
from brian_caputron.fast.layered.backend import LayeredBackend, work_of
from brian_caputron.fast.layered.layout import padded
from brian_caputron.fast.threads import in_threads
from brian_caputron.fitting.layered.line_scales import FREEDOMS, Fold, validation_losses
from brian_caputron.fitting.layered.recipe import Recipe, Task, hidden_recipe, line_recipe
from brian_caputron.fitting.layered.shapes import blank_network
from brian_caputron.fitting.layered.start import new_learner
from brian_caputron.fitting.layered.training import Training

# How many times τm fits into the input's duration. The first is taken where nothing can be validated.
LINE_MOMENTS, HIDDEN_MOMENTS = (32, 8, 128), (6, 2.5, 24)
ENCODED_LINE_MOMENTS, ENCODED_HIDDEN_MOMENTS = (4,), (1.25,)

FOLDS, FEWEST_TO_VALIDATE, ENOUGH_VALIDATED = 5, 20, 600
MOST_FOR_SCALES, MOST_TO_COMPARE = 1500, 6000  # samples
MOST_KERNELS = 60_000_000  # samples × inputs × delays, held at once
LARGEST_LINE = 3_000_000  # weights
MANY_INPUTS = 1000  # past which a hidden layer does without delays
# In units of ``work_of``, of which a core does about 10¹⁰ in a second.
WORK_TO_COMPARE, WORK_TO_TRAIN = 40e9, 120e9
FEWEST_EPOCHS = 4


@dataclass(frozen=True)
class Choice:
    """``accuracies`` holds, for each recipe that was tried, its accuracy on ``validated`` samples."""

    recipe: Recipe
    accuracies: dict[str, float] = field(default_factory=dict)
    validated: int = 0

    def __str__(self) -> str:
        chosen = str(self.recipe)
        if not self.accuracies:
            return f"{chosen[0].upper()}{chosen[1:]}."
        others = "; ".join(
            f"{name}: {share:.1%}" for name, share in self.accuracies.items() if name != chosen
        )
        return (
            f"Chose {chosen}. It got {self.accuracies[chosen]:.1%} of {self.validated:,} held-out training "
            f"samples right ({others})."
        )


@dataclass
class Chooser:
    """``spikes_of(samples, grid)`` gives those samples. ``on_trials`` hears of the trials run and due."""

    task: Task
    spikes_of: Callable[[NDArray[np.int64], TimeGrid], Raster]
    targets: NDArray[np.int64]
    importance: NDArray[np.float64]
    generator: np.random.Generator
    threads: int
    on_trials: Callable[[int, int], None]

    def choose(self, hidden: Hidden | None) -> Choice:
        recipes = [] if hidden == () else self._hidden_recipes(hidden)
        if not hidden:
            recipes.insert(0, self._best_line())
        if len(recipes) == 1 or not self._can_validate():
            return Choice(recipes[0])
        return self._compare(recipes)

    def _can_validate(self) -> bool:
        return self.task.samples >= FEWEST_TO_VALIDATE and int((np.bincount(self.targets) > 1).sum()) > 1

    def _blank(self, recipe: Recipe) -> Network:
        return blank_network(recipe, self.task.input_shape, self.task.classes)

    def _epochs_within(self, work: float, recipe: Recipe, samples: int) -> int:
        return int(work / (samples * work_of(self._blank(recipe), self.task.spikes, recipe.batch_size)))

    def _hidden_recipes(self, hidden: Hidden | None) -> list[Recipe]:
        """Those that can be built. The user's own layers must be, at one time scale at least."""
        task, recipes, refusals = self.task, {}, []
        if task.input_steps:
            usual = Dense(256 if task.samples >= 10_000 else 128)
        else:
            usual = Dense(128, delays=1 if math.prod(task.input_shape) > MANY_INPUTS else 4)
        for moments in ENCODED_HIDDEN_MOMENTS if task.input_steps else HIDDEN_MOMENTS:
            recipe = hidden_recipe(task, hidden or (usual,), moments)
            try:
                affordable = max(self._epochs_within(WORK_TO_TRAIN, recipe, task.samples), FEWEST_EPOCHS)
            except InputError as refusal:
                refusals.append(refusal)
                continue
            if hidden is None and task.epochs is None:
                recipe = replace(recipe, epochs=min(recipe.epochs, affordable))
            recipes[str(recipe)] = recipe
        if hidden and not recipes:
            raise refusals[0]
        return list(recipes.values())

    def _best_line(self) -> Recipe:
        task, inputs = self.task, math.prod(self.task.input_shape)
        most = max(LARGEST_LINE // (inputs * padded(task.classes)), 4)
        scales = (min(each, most) for each in (ENCODED_LINE_MOMENTS if task.input_steps else LINE_MOMENTS))
        lines = {str(line := line_recipe(task, moments, FREEDOMS[1])): (moments, line) for moments in scales}
        tried, usual = list(lines.values()), next(iter(lines.values()))[1]
        blanks = [self._blank(line) for _, line in tried]
        count = min(MOST_FOR_SCALES, MOST_KERNELS // max(blank.layers[0].weights[0].size for blank in blanks))
        if count < FEWEST_TO_VALIDATE or not self._can_validate():
            return usual
        samples, folds = self._draw_folds(count)
        losses = [
            validation_losses(self.spikes_of(samples, blank.grid), self.targets[samples], blank, folds)
            for blank in blanks
        ]
        scale, freedom = divmod(int(np.argmin(losses)), len(FREEDOMS))
        return line_recipe(task, tried[scale][0], FREEDOMS[freedom])

    def _draw_folds(self, most: int) -> tuple[NDArray[np.int64], list[Fold]]:
        """At most so many samples, and enough folds of them, each with its share of every class."""
        samples = self.generator.permutation(self.task.samples)[:most]
        samples = samples[np.argsort(self.targets[samples], kind="stable")]
        fold_of = np.arange(len(samples)) % FOLDS
        needed = min(math.ceil(ENOUGH_VALIDATED * FOLDS / len(samples)), FOLDS)
        return samples, [(np.flatnonzero(fold_of != n), np.flatnonzero(fold_of == n)) for n in range(needed)]

    def _compare(self, recipes: list[Recipe]) -> Choice:
        """Another recipe must beat the first by more than chance. Folds stop once that is decided."""
        affordable = min(self._epochs_within(WORK_TO_COMPARE, each, FEWEST_EPOCHS) for each in recipes)
        samples, folds = self._draw_folds(min(max(affordable, FEWEST_TO_VALIDATE), MOST_TO_COMPARE))
        rasters = [self.spikes_of(samples, recipe.grid) for recipe in recipes]
        trained, held_out = len(folds) * len(folds[0][0]), np.concatenate([test for _, test in folds])
        epochs = [
            min(-(-each.epochs // 2), self._epochs_within(WORK_TO_COMPARE, each, trained) + 1)
            for each in recipes
        ]
        epochs[0] = epochs[0] if recipes[0].hidden else recipes[0].epochs  # a line's rate suits its epochs
        weights, hits = self.importance[self.targets[samples[held_out]]], np.empty((len(recipes), 0))
        final = max(recipe.epochs for recipe in recipes) * self.task.samples
        for number, fold in enumerate(folds):
            generators, found = self.generator.spawn(len(recipes)), []

            def run(
                n: int, fold: Fold = fold, generators: list[np.random.Generator] = generators
            ) -> NDArray[np.bool_]:
                return self._hits(
                    recipes[n], epochs[n], rasters[n], self.targets[samples], fold, generators[n]
                )

            for n, own in enumerate(in_threads(run, range(len(recipes)), self.threads)):
                found.append(own)
                due = sum(epochs[n + 1 :]) + sum(epochs) * (len(folds) - number - 1)
                self.on_trials(epochs[n] * len(fold[0]), due * len(fold[0]) + final)
            hits = np.hstack([hits, found])
            leads = (hits - hits[0]) * weights[: hits.shape[1]]
            lead, by_chance = leads.sum(axis=1), np.sqrt((leads**2).sum(axis=1))
            if (lead <= -1.5 * by_chance).all() and (lead.any() or hits.shape[1] >= 50):
                break
        best = int(np.argmax(lead * (lead > by_chance) if not recipes[0].hidden else lead))
        accuracies = {str(recipe): float(own.mean()) for recipe, own in zip(recipes, hits, strict=True)}
        return Choice(recipes[best], accuracies, hits.shape[1])

    def _hits(
        self,
        recipe: Recipe,
        epochs: int,
        raster: Raster,
        targets: NDArray[np.int64],
        fold: Fold,
        generator: np.random.Generator,
    ) -> NDArray[np.bool_]:
        (train, test), backend = fold, LayeredBackend()
        learner = new_learner(
            self._blank(recipe), recipe, self.task.alpha, raster.take(train), targets[train], generator
        )
        # As one long epoch, since nobody reads the history.
        Training(learner, raster, targets, np.tile(train, epochs), self.importance, 1).run(backend)
        return (
            backend.simulate(raster.take(test), learner.plastic.network).scores.argmax(axis=1)
            == targets[test]
        )

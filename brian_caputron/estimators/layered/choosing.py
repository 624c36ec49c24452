"""Which recipe suits the data, by validation within the training samples.

First the delay line's depression, time scale and freedom are settled. Then that line and a hidden layer are
trained on the same folds. Budgets count operations rather than seconds, so that a seed gives one result
everywhere.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.progress import Tally
from brian_caputron.core.threads import in_threads
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.engines.fast.layered.driver import work_of
from brian_caputron.engines.fast.layered.layout import padded
from brian_caputron.errors import InputError
from brian_caputron.estimators.layered.line_scales import FREEDOMS, Fold, Validated, validate_line
from brian_caputron.estimators.layered.recipe import FEW_SPIKES, Recipe, Task, hidden_recipe, line_recipe
from brian_caputron.estimators.layered.shapes import MAX_WEIGHTS, blank_network
from brian_caputron.estimators.layered.start import new_learner
from brian_caputron.learning.schedule import Examples, Training
from brian_caputron.model.hidden import Conv, Dense, Hidden, Recurrent
from brian_caputron.model.network import Network
from brian_caputron.spikes.inputs import Raster

# How many times τm fits into the input's duration. The first is taken where nothing can be validated.
LINE_MOMENTS, HIDDEN_MOMENTS = (32, 128), (6, 2.5, 24)
LOOP_MOMENTS = (16,)
USUAL_USE, OTHER_USES = 1.0, (4.0, 0.0)
HARDLY_TIRED = 0.98  # the mean strength of a spike, above which depression changes too little to try
ENCODED_LINE_MOMENTS, ENCODED_HIDDEN_MOMENTS = (4,), (1.25,)

FOLDS, FEWEST_TO_VALIDATE, ENOUGH_VALIDATED = 5, 20, 500
CLEAR_LEAD, OVERTAKEN = 1.5, 2.0  # in standard errors: of the first recipe, and of its one rival
ENOUGH_TO_STAY, ENOUGH_TO_CHANGE = 100, 300  # held-out samples, if every rival is behind and if not
LOOP_TRIAL_UPDATES, MOST_LOOP_TRIAL_EPOCHS = 300, 20
FLAWLESS = 50  # held-out samples without an error, after which the first recipe stands
MOST_FOR_SCALES, MOST_TO_COMPARE = 1500, 6000  # samples
MOST_KERNELS = 25_000_000  # samples × inputs × delays, held at once
LARGEST_LINE = 3_000_000  # weights
MANY_INPUTS = 1000  # past which a hidden layer does without delays
LARGE_SENSOR = 50_000  # inputs, past which the hidden layer is a convolution with about MANY_INPUTS places
# In units of ``work_of``, of which a core does about 10¹⁰ in a second.
WORK_TO_COMPARE, WORK_FOR_LINE, WORK_TO_TRAIN = 15e9, 40e9, 120e9
FEWEST_EPOCHS, FEWEST_LINE_EPOCHS = 4, 24
MOST_EPOCHS_SHOWN = 1000  # a bound for the progress bar, until the recipes are known


@dataclass(frozen=True)
class Choice:
    """``accuracies`` holds, for each recipe that was tried, its accuracy on ``validated`` samples."""

    recipe: Recipe
    accuracies: dict[str, float] = field(default_factory=dict)
    validated: int = 0
    is_weighted: bool = False

    def __str__(self) -> str:
        chosen = str(self.recipe)
        if not self.accuracies:
            return f"{chosen[0].upper()}{chosen[1:]}."
        others = "; ".join(
            f"{name}: {share:.1%}" for name, share in self.accuracies.items() if name != chosen
        )
        return (
            f"Chose {chosen}. It got {self.accuracies[chosen]:.1%} of {self.validated:,} held-out training "
            f"samples right{', by their weights' * self.is_weighted} ({others})."
        )


@dataclass
class Chooser:
    """``spikes_of(samples, grid)`` gives those samples."""

    task: Task
    spikes_of: Callable[[NDArray[np.int64], TimeGrid], Raster]
    targets: NDArray[np.int64]
    importance: NDArray[np.float64]
    generator: np.random.Generator
    threads: int
    tally: Tally
    _line_trial: tuple[NDArray[np.int64], list[Fold], NDArray[np.bool_]] | None = None

    def choose(self, hidden: Hidden | None) -> Choice:
        recipes = [] if hidden == () else self._hidden_recipes(hidden)
        self.tally.expect(MOST_EPOCHS_SHOWN * self.task.samples)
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
        usual: Dense | Conv
        if task.input_steps:
            usual = Dense(256 if task.samples >= 10_000 else 128)
        elif len(task.input_shape) == 3 and (inputs := math.prod(task.input_shape)) > LARGE_SENSOR:
            side = min(
                math.ceil(math.sqrt(inputs / task.input_shape[0] / MANY_INPUTS)), *task.input_shape[1:]
            )
            usual = Conv(16, side, stride=side)
        elif task.spikes >= FEW_SPIKES:
            usual = Recurrent(128)
        else:
            usual = Dense(128, delays=1 if math.prod(task.input_shape) > MANY_INPUTS else 4)
        has_loop = any(isinstance(layer, Recurrent) for layer in hidden or (usual,))
        for moments in (
            ENCODED_HIDDEN_MOMENTS if task.input_steps else LOOP_MOMENTS if has_loop else HIDDEN_MOMENTS
        ):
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
        rows = inputs * padded(task.classes)
        most = max(LARGEST_LINE // rows, min(MAX_WEIGHTS // rows - 1, 4), 1)
        scales = (min(each, most) for each in (ENCODED_LINE_MOMENTS if task.input_steps else LINE_MOMENTS))
        lines = {str(line := line_recipe(task, moments, FREEDOMS[1])): (moments, line) for moments in scales}
        (usual_moments, usual), *others = lines.values()
        synapses = max(self._blank(line).layers[0].weights[0].size for _, line in lines.values())
        if (
            count := min(MOST_FOR_SCALES, MOST_KERNELS // synapses)
        ) < FEWEST_TO_VALIDATE or not self._can_validate():
            return usual
        samples, folds = self._draw_folds(count)
        spikes_on = cache(lambda grid: self.spikes_of(samples, grid))

        def validated(moments: float, use: float, like: Validated | None = None) -> Validated:
            blank = self._blank(line_recipe(task, moments, FREEDOMS[1], use))
            self.tally.expect(MOST_EPOCHS_SHOWN * task.samples)
            shown = Examples(spikes_on(blank.grid), self.targets[samples], self.importance[samples])
            return validate_line(shown, blank, folds, self.threads, like)

        tiring, moments = task.tiring(USUAL_USE) if task.depression is None else None, usual_moments
        tires = tiring and tiring.strengths(spikes_on(usual.grid), usual.grid.dt).mean() < HARDLY_TIRED
        best = validated(moments, use := USUAL_USE if tires else 0)
        for other in OTHER_USES if tires else ():  # one on each side, of which only one can be better
            if (rival := validated(moments, other, best)).losses.sum() < best.losses.sum():
                best, use = rival, other
                break
        for finer, _ in others:  # which takes longer to train
            if (rival := validated(finer, use, best)).beats(best):
                best, moments = rival, finer
        if len(samples) == task.samples:
            self._line_trial = samples, folds, best.hits
        line = line_recipe(task, moments, best.freedom, use)
        affordable = max(self._epochs_within(WORK_FOR_LINE, line, task.samples), FEWEST_LINE_EPOCHS)
        if task.epochs is None and affordable < line.epochs:
            return line_recipe(replace(task, epochs=affordable), moments, best.freedom, use)
        return line

    def _draw_folds(self, most: int) -> tuple[NDArray[np.int64], list[Fold]]:
        """At most so many samples, and enough folds of them, each with its share of every class."""
        samples = self.generator.permutation(self.task.samples)[:most]
        samples = samples[np.argsort(self.targets[samples], kind="stable")]
        fold_of = np.arange(len(samples)) % FOLDS
        needed = min(math.ceil(ENOUGH_VALIDATED * FOLDS / len(samples)), FOLDS)
        return samples, [(np.flatnonzero(fold_of != n), np.flatnonzero(fold_of == n)) for n in range(needed)]

    def _compare(self, recipes: list[Recipe]) -> Choice:
        """The best recipe, except that hidden layers must usually beat a delay line by more than chance."""
        affordable = min(self._epochs_within(WORK_TO_COMPARE, each, FEWEST_EPOCHS) for each in recipes)
        samples, folds = self._draw_folds(min(max(affordable, FEWEST_TO_VALIDATE), MOST_TO_COMPARE))
        has_line, line_hits = not recipes[0].hidden, None
        if self._line_trial and recipes[-1].has_loop:  # the line's regression has already run on these folds
            samples, folds, line_hits = self._line_trial
        if not has_line:  # the user's own layers differ only in their time scale, so less is at stake
            folds = folds[: -(-len(folds) // 2)]
        entrants = [self._enter(recipe, samples, len(folds[0][0])) for recipe in recipes]
        weights = self.importance[np.concatenate([samples[test] for _, test in folds])]
        due = sum(own.epochs for own in entrants) * sum(len(train) for train, _ in folds)
        self.tally.expect(due + max(recipe.epochs for recipe in recipes) * self.task.samples)
        enough = min(ENOUGH_TO_STAY, len(samples) / 2)
        # Where the usual hidden layer is far behind the line, its other time scales need no trial.
        for fold, heat in product(folds, [entrants[:2], entrants[2:]] if has_line else [entrants]):
            if line_hits is not None and heat:
                line, *heat = heat
                line.hits = list(line_hits[: len(line.hits) + len(fold[1])])
            validate = partial(self._validate, heat, samples, fold)
            list(in_threads(validate, range(len(heat)), self.threads, self.tally.stop))
            ranked = [own for own in entrants if len(own.hits) == len(entrants[0].hits)]
            hits = np.array([own.hits for own in ranked], dtype=np.float64)
            leads = (hits - hits[0]) * weights[: hits.shape[1]]
            lead, by_chance = leads.sum(axis=1), np.sqrt((leads**2).sum(axis=1))
            # On a table the two are often close, and trials are cheap.
            may_end = len(ranked) == len(entrants) and not self.task.input_steps
            is_settled = (
                (lead[1:] < -CLEAR_LEAD * by_chance[1:]).all()
                or (len(entrants) == 2 and lead[-1] > OVERTAKEN * by_chance[-1])
                or (hits[0].all() and hits.shape[1] >= FLAWLESS)
                or (may_end and hits.shape[1] >= (ENOUGH_TO_CHANGE if lead[1:].max() >= 0 else enough))
            )
            if is_settled:
                break
        # A loop gains most from its longer last training, so on enough samples any lead will do.
        is_trusted = not has_line or (recipes[-1].has_loop and hits.shape[1] >= ENOUGH_TO_CHANGE)
        best, weights = np.argmax(lead * (is_trusted | (lead > by_chance))), weights[: hits.shape[1]]
        accuracies = {str(own.recipe): float(np.average(own.hits, weights=weights)) for own in ranked}
        return Choice(ranked[best].recipe, accuracies, len(weights), is_weighted=bool(np.ptp(weights)))

    def _enter(self, recipe: Recipe, samples: NDArray[np.int64], trials_per_epoch: int) -> "_Entrant":
        """Hidden layers get a shorter training than their last one. A line's rate suits its own epochs."""
        shorter = -(-recipe.epochs // (2 if self.task.input_steps else 3))
        if recipe.has_loop:
            enough = min(LOOP_TRIAL_UPDATES * recipe.batch_size / trials_per_epoch, MOST_LOOP_TRIAL_EPOCHS)
            shorter = math.ceil(np.clip(enough, recipe.epochs / 4, recipe.epochs / 2))
        shorter = min(shorter, self._epochs_within(WORK_TO_COMPARE, recipe, trials_per_epoch) + 1)
        raster, (generator,) = self.spikes_of(samples, recipe.grid), self.generator.spawn(1)
        return _Entrant(recipe, shorter if recipe.hidden else recipe.epochs, raster, generator)

    def _validate(self, heat: list["_Entrant"], samples: NDArray[np.int64], fold: Fold, n: int) -> None:
        (train, test), own, targets = fold, heat[n], self.targets[samples]
        shown, engine = (
            (own.raster.take(train), targets[train]),
            FastEngine(max(self.threads // len(heat), 1)),
        )
        learner = new_learner(self._blank(own.recipe), own.recipe, self.task.alpha, *shown, own.generator)
        # As one long epoch, since nobody reads the history.
        schedule = replace(own.recipe.schedule(), epochs=1, samples=np.tile(train, own.epochs))
        examples = Examples(own.raster, targets, self.importance[samples])
        Training(learner, examples, schedule, self.tally.of_a_trial_run()).run(engine)
        scores = engine.run(learner.network, own.raster.take(test)).scores
        own.hits.extend(scores.argmax(axis=1) == targets[test])


@dataclass
class _Entrant:
    recipe: Recipe
    epochs: int
    raster: Raster
    generator: np.random.Generator
    hits: list[bool] = field(default_factory=list)

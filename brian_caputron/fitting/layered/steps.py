"""The steps of ``CaputronNetwork``'s training, on whichever back end is handed in."""

import copy
import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_count, check_positive, check_type, make_generator
from brian_caputron.core.dynamics import Dynamics
from brian_caputron.core.encoders import LATEST_STEP, LinearLatency
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.hidden import Conv, check_hidden
from brian_caputron.core.inputs import Raster
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.network_backend import NetworkBackend
from brian_caputron.core.patterns import SpikePatterns, covered_duration
from brian_caputron.core.progress import Progress
from brian_caputron.core.quantile_fields import QuantileFields
from brian_caputron.core.rule import Rule
from brian_caputron.errors import DataWarning
from brian_caputron.fast.encode import as_raster
from brian_caputron.fitting.backends import count_threads
from brian_caputron.fitting.choices import look_like_images
from brian_caputron.fitting.layered.choosing import Chooser
from brian_caputron.fitting.layered.idle import warn_of_idle_layers
from brian_caputron.fitting.layered.images import (
    as_rows,
    check_same_shape,
    pixel_encoder,
    settle_shape,
    warn_if_raster,
)
from brian_caputron.fitting.layered.recipe import Task
from brian_caputron.fitting.layered.shapes import blank_network
from brian_caputron.fitting.layered.start import new_learner
from brian_caputron.fitting.layered.training import Training
from brian_caputron.fitting.samples import (
    Samples,
    as_inputs,
    drafting,
    examples_of,
    learn_classes,
    learn_encoder,
    learn_samples,
    validation_of,
)
from brian_caputron.fitting.scale import warn_if_no_input_fires
from brian_caputron.fitting.streams import check_batch
from brian_caputron.fitting.weights import class_factors

ENOUGH_TO_JUDGE = 50  # trials, in which a layer that is alive would fire


def fit_on(
    model: Any,
    backend: NetworkBackend,
    X: Any,
    y: Any,
    validation: Any = None,
    progress: Progress | None = None,
) -> None:
    """The network's ``fit``. Its recipe is always chosen on the fast path; ``backend`` trains that one."""
    tally = _Tally(progress)
    with drafting(model) as draft:
        raster, targets = _start(draft, X, y, None, tally)
        if isinstance(validation, tuple | list) and len(validation) == 2:
            validation = rows_of(draft, validation[0]), validation[1]
        learner, held_out = draft.learner_, validation_of(draft, validation)
        has_input = not warn_if_no_input_fires(raster, Dynamics(learner.recipe.grid, learner.recipe.kernel))
        lessons = raster, targets, np.arange(len(targets)), _importance(draft, targets)
        Training(learner, *lessons, learner.recipe.epochs, True, held_out, tally.of_training).run(backend)
        if has_input:
            warn_of_idle_layers(learner, raster)


def partial_fit_on(model: Any, backend: NetworkBackend, X: Any, y: Any, classes: Any) -> None:
    with drafting(model) as draft:
        if hasattr(model, "learner_"):
            _check_settings(draft)
            learner = draft.learner_ = copy.deepcopy(model.learner_)
            examples = examples_of(draft, rows_of(draft, X), y, classes)
            check_batch(draft, getattr(examples.inputs, "rows", None), examples.classes, is_first=False)
            raster, targets = _as_raster(draft, examples.inputs, learner.recipe.grid), examples.classes
            given = {name: getattr(draft, name) for name in ("learning_rate", "batch_size")}
            learner.recipe = replace(learner.recipe, **{name: own for name, own in given.items() if own})
            learner.rule = replace(learner.rule, alpha=draft.alpha)
        else:
            raster, targets = _start(draft, X, y, classes, _Tally(None), begins_stream=True)
            learner = draft.learner_
            if learner.rule.metric is not None:  # the decay follows the number of samples, which is not known
                learner.rule = replace(learner.rule, metric=replace(learner.rule.metric, decay=0.0))
        lessons = raster, targets, np.arange(len(targets)), _importance(draft, targets)
        Training(learner, *lessons, epochs=1, falling=False).run(backend)
        if len(targets) >= ENOUGH_TO_JUDGE and len(raster.steps):
            warn_of_idle_layers(learner, raster)


def rows_of(model: Any, X: Any) -> Any:
    """New samples as ``fitting.samples`` takes them: images become rows."""
    rows, shape = as_rows(X)
    check_same_shape(shape, getattr(model, "input_shape_", ()))
    return rows


def _check_settings(model: Any) -> None:
    Rule(model.alpha)
    check_type("kernel", model.kernel, Kernel)
    check_type("grid", model.grid, TimeGrid)
    for name, check in (
        ("epochs", check_count),
        ("batch_size", check_count),
        ("learning_rate", check_positive),
    ):
        if getattr(model, name) is not None:
            check(name, getattr(model, name))


def _start(
    model: Any, X: Any, y: Any, classes: Any, tally: "_Tally", begins_stream: bool = False
) -> tuple[Raster, NDArray[np.int64]]:
    """Settle all that the training data decides, and draw the starting weights."""
    _check_settings(model)
    hidden, generator = check_hidden(model.hidden), make_generator(model.random_state)
    rows, of_images = as_rows(X)
    samples = learn_samples(model, rows)
    targets = learn_classes(model, y, len(samples), classes)
    if of_images and model.input_shape is None and not isinstance(samples, SpikePatterns):
        warn_if_raster(samples, of_images)
    encoder = model.encoder
    if encoder is None and not isinstance(samples, SpikePatterns) and not model.categories_:
        are_images = of_images or model.input_shape is not None or look_like_images(samples)
        encoder = pixel_encoder(samples) if are_images else None
    learn_encoder(model, samples, encoder)
    if begins_stream:
        check_batch(model, samples, targets, is_first=True)
    task = _task(model, samples, of_images, convolves=any(isinstance(own, Conv) for own in hidden or ()))

    def spikes_of(chosen: NDArray[np.int64], grid: TimeGrid) -> Raster:
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # said once, of the chosen grid
            return _as_raster(model, as_inputs(samples[chosen], model.encoder_, grid), grid)

    threads, importance = count_threads(model.n_jobs), _importance(model, targets)
    choice = Chooser(
        task, spikes_of, targets, importance, generator.spawn(1)[0], threads, tally.of_choosing
    ).choose(hidden)
    recipe, model.summary_, model.input_shape_ = choice.recipe, str(choice), task.input_shape
    blank = blank_network(recipe, task.input_shape, task.classes)
    raster = _as_raster(model, as_inputs(samples, model.encoder_, recipe.grid), recipe.grid)
    model.learner_ = new_learner(blank, recipe, task.alpha, raster, targets, generator)
    return raster, targets


def _task(model: Any, samples: Samples, of_images: tuple[int, ...] | None, convolves: bool) -> Task:
    grid, encoder = model.grid, model.encoder_
    if isinstance(samples, SpikePatterns):
        inputs, spikes, steps, duration = (
            samples.n_inputs,
            len(samples.times) / len(samples),
            None,
            covered_duration(samples),
        )
        duration = duration if grid is None else min(duration, grid.steps * grid.dt)
    else:
        is_latency = isinstance(encoder, LinearLatency | QuantileFields)
        steps = getattr(encoder, "latest", LATEST_STEP) + 1 if is_latency else TimeGrid().steps
        steps = steps if grid is None else min(steps, grid.steps)
        some = as_raster(as_inputs(samples[:: math.ceil(len(samples) / 200)], encoder, grid), steps)
        inputs, spikes, duration = (
            some.n_inputs,
            len(some.steps) / len(some),
            steps * (grid.dt if grid else 1.0),
        )
    shape = settle_shape(model.input_shape, of_images, inputs, convolves)
    given = {
        name: getattr(model, name) for name in ("kernel", "grid", "epochs", "batch_size", "learning_rate")
    }
    return Task(
        len(samples), len(model.classes_), shape, spikes, duration, steps, float(model.alpha), **given
    )


def _as_raster(model: Any, inputs: Any, grid: TimeGrid) -> Raster:
    return as_raster(inputs, grid.steps, count_threads(model.n_jobs))


def _importance(model: Any, targets: NDArray[np.int64]) -> NDArray[np.float64]:
    factors = class_factors(model.class_weight, model.classes_, targets)
    # Balanced weights would otherwise shrink every step, as the common classes' are far below 1.
    return factors / factors[targets].mean() if isinstance(model.class_weight, str) else factors


class _Tally:
    """One count of trials, through choosing and training. The total is an upper bound until the choice."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._before = progress or (lambda done, total: None), 0

    def of_choosing(self, trials: int, due: int) -> None:
        self._before += trials
        self._progress(self._before, self._before + due)

    def of_training(self, done: int, total: int) -> None:
        self._progress(self._before + done, self._before + total)

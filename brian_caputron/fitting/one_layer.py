"""The steps of ``CaputronClassifier``'s training, on whichever back end is handed in."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from brian_caputron.core.backend import Backend, Plastic
from brian_caputron.core.checks import check_count, check_flag, check_type, make_generator
from brian_caputron.core.dynamics import Dynamics
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.core.progress import Progress
from brian_caputron.core.readout import Readout
from brian_caputron.core.rule import Rule, warn_if_stuck
from brian_caputron.errors import TrainingWarning, warn
from brian_caputron.fitting import choices
from brian_caputron.fitting.learner import Learner, Plan, Training
from brian_caputron.fitting.samples import (
    Examples,
    as_inputs,
    drafting,
    examples_of,
    learn_classes,
    learn_encoder,
    learn_samples,
    validation_of,
)
from brian_caputron.fitting.scale import measure_scale, warn_if_no_input_fires
from brian_caputron.fitting.start import draw_start
from brian_caputron.fitting.streams import check_batch
from brian_caputron.fitting.weights import check_size, checked_weights, class_factors


def fit_on(
    model: Any, backend: Backend, X: Any, y: Any, validation: Any = None, progress: Progress | None = None
) -> None:
    """The classifier's ``fit``. The cross-check and the trial record bring back ends of their own."""
    with drafting(model) as draft:
        examples = start(draft, backend, X, y)
        held_out = validation_of(draft, validation)
        held_out = held_out and _prepared(draft, backend, held_out)
        plan = _plan(draft, examples, draft.epochs_, check_flag("decay", draft.decay))
        has_input = not warn_if_no_input_fires(examples.inputs, plan.dynamics)
        Training(draft.learner_, plan, backend, examples, held_out, progress).run()
        if has_input and draft.learner_.history[-1]["silence"] == 1:
            warn(
                "The outputs stayed silent in every trial of the last epoch. Unless X says nothing about y, "
                "raise learning_rate or epochs, or start from larger, positive weights: an output that never "
                "rises above rest cannot learn.",
                TrainingWarning,
            )


def partial_fit_on(model: Any, backend: Backend, X: Any, y: Any, classes: Any) -> None:
    with drafting(model) as draft:
        if hasattr(model, "learner_"):
            draft.learner_ = copy.deepcopy(model.learner_)
            examples = examples_of(draft, X, y, classes)
            check_batch(draft, getattr(examples.inputs, "rows", None), examples.classes, is_first=False)
            examples = _prepared(draft, backend, examples)
        else:
            examples = _settle(draft, X, y, classes)
            check_batch(draft, getattr(examples.inputs, "rows", None), examples.classes, is_first=True)
            examples = _draw_weights(draft, backend, examples)
        Training(draft.learner_, _plan(draft, examples, epochs=1, decay=False), backend, examples).run()


def start(model: Any, backend: Backend, X: Any, y: Any) -> Examples:
    """Settle all that the training data decides, and draw the starting weights."""
    return _draw_weights(model, backend, _settle(model, X, y, None))


def _settle(model: Any, X: Any, y: Any, classes: Any) -> Examples:
    Rule(model.alpha, model.gamma, model.margin, 1, model.momentum)  # a bad setting fails before any work
    samples = learn_samples(model, X)
    numbers = learn_classes(model, y, len(samples), classes)
    kernel, grid = check_type("kernel", model.kernel, Kernel), check_type("grid", model.grid, TimeGrid)
    learn_encoder(model, samples, model.encoder)
    if isinstance(samples, SpikePatterns):
        model.kernel_, model.grid_ = choices.timing_for_patterns(samples, kernel, grid)
    else:
        model.kernel_, model.grid_ = choices.timing_for_rows(model.encoder_, kernel, grid)
    _settle_sizes(model, len(samples))
    return Examples(as_inputs(samples, model.encoder_, model.grid_), numbers)


def _draw_weights(model: Any, backend: Backend, examples: Examples) -> Examples:
    dynamics, readout, rule = dynamics_of(model), readout_of(model), rule_of(model)
    shape = (readout.groups * model.neurons_per_class_, examples.inputs.n_inputs)
    check_size(shape)
    examples = _prepared(model, backend, examples)
    scale = measure_scale(examples.inputs, dynamics) if check_flag("scaled", model.scaled) else None
    generator = make_generator(model.random_state)
    if model.initial_weights is None:
        weights = draw_start(shape, scale, examples, readout, dynamics, generator)
    else:
        weights = checked_weights("initial_weights", model.initial_weights, shape)
        warn_if_stuck(weights, rule)
    model.learner_ = Learner(Plastic.at_rest(weights, rule), generator, scale)
    return examples


def dynamics_of(model: Any) -> Dynamics:
    winner_take_all = check_flag("winner_take_all", model.winner_take_all)
    return Dynamics(model.grid_, model.kernel_, winner_take_all, check_flag("shunting", model.shunting))


def rule_of(model: Any) -> Rule:
    return Rule(model.alpha, model.gamma, model.margin, model.neurons_per_class_, model.momentum)


def readout_of(model: Any) -> Readout:
    return Readout(model.readout, len(model.classes_))


def _settle_sizes(model: Any, samples: int) -> None:
    neurons, groups = model.neurons_per_class, readout_of(model).groups
    if neurons is None and np.ndim(model.initial_weights) == 2:
        neurons = max(1, len(np.asarray(model.initial_weights)) // groups)
    if neurons is None:
        several = model.backend != "standalone"  # which trains one neuron for each class
        neurons = choices.choose_neurons_per_class(samples, len(model.classes_)) if several else 1
    model.neurons_per_class_ = check_count("neurons_per_class", neurons)
    model.epochs_ = (
        choices.choose_epochs(samples) if model.epochs is None else check_count("epochs", model.epochs)
    )


def _prepared(model: Any, backend: Backend, examples: Examples) -> Examples:
    return replace(examples, inputs=backend.prepare(examples.inputs, dynamics_of(model)))


def _plan(model: Any, examples: Examples, epochs: int, decay: bool) -> Plan:
    rates = model.learning_rate_ * class_factors(model.class_weight, model.classes_, examples.classes)
    shuffle, average = check_flag("shuffle", model.shuffle), check_flag("average", model.average)
    return Plan(dynamics_of(model), rule_of(model), readout_of(model), epochs, rates, shuffle, decay, average)

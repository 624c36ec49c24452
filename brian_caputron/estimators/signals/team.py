"""The default network for a stream: three layers that learn apart, and then answer as one.

Each errs in its own way, so their mean is better than any of them. Choosing one on held-out samples is worse,
since a slow signal gives too few independent samples to choose by.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from brian_caputron.estimators.signals.course import Course, Member
from brian_caputron.estimators.signals.timing import count_changes
from brian_caputron.learning.centred_rule import centre
from brian_caputron.learning.learner import Learner
from brian_caputron.learning.lessons import Plastic
from brian_caputron.learning.schedule import Examples
from brian_caputron.model.hidden import Recurrent
from brian_caputron.spikes.stream import StreamRaster

MUTED, FEW_CHANGES = 0.15, 1000
SLOWEST = 12.0  # the longest time scale at the start


def companions_of(first: Member, course: Course, examples: Examples, may_lengthen: bool) -> list[Member]:
    """Where the signal seldom changes, one learns to miss any unit. The other learns a longer memory."""
    recipe, places = first.recipe, first.learner.rule.objective
    assert isinstance(examples.inputs, StreamRaster)
    changes = count_changes(examples.inputs.reads.astype(float), course.space.points(examples.targets))
    hardy, patient = replace(recipe, muted=MUTED * (changes < FEW_CHANGES)), recipe
    if may_lengthen:
        longer = replace(recipe.grid, steps=2 * recipe.grid.steps)
        patient = replace(recipe, grid=longer, batch_size=-(-recipe.batch_size // 2))
    return [
        Member(hardy, course.apart().begin(hardy, examples, places)),
        Member(patient, course.apart().begin(patient, examples, places, SLOWEST)),
    ]


def joined(team: Sequence[Member]) -> Member:
    """Their hidden layers side by side, under outputs that take the mean of theirs."""
    members = [own.learner for own in team]
    first, count = members[0], len(members)
    hidden, outputs = zip(*(own.network.layers for own in members), strict=True)
    stacked = {
        name: np.concatenate([own.parameters[name] for own in hidden])
        for name in ("weights", "bias", "time_scales", "drive")
    }
    # An output has one time scale. Its weights make up for the change in the area of its kernel.
    scales = np.exp(np.mean([np.log(own.time_scales) for own in outputs], axis=0))
    weights = [own.weights * (own.time_scales / scales / count)[:, None, None] for own in outputs]
    bias = np.mean([own.bias for own in outputs], axis=0)
    layers = (
        replace(hidden[0], **stacked, recurrent=block_diag(*(own.recurrent for own in hidden))),
        replace(outputs[0], weights=np.hstack(weights), bias=bias, time_scales=scales, drive=0 * bias),
    )
    network = replace(first.network, layers=layers)
    rates = [first.plastic.rates[0], np.concatenate([own.plastic.rates[1] for own in members])]
    centre(network, rates, 1)
    steps = first.rule.steps | {
        (0, "weights"): np.concatenate([own.rule.steps[0, "weights"] for own in members]),
        (0, "recurrent"): np.concatenate([own.rule.steps[0, "recurrent"] for own in members]) / count**0.5,
        (1, "weights"): np.hstack([own.rule.steps[1, "weights"] for own in members]) / count,
    }
    history = [
        {name: float(np.mean([own[name] for own in epochs])) for name in epochs[0]}
        for epochs in zip(*(own.history for own in members), strict=True)
    ]
    plastic, rule = Plastic(network, rates=rates), replace(first.rule, steps=steps)
    learner = Learner(plastic, rule, first.generator, None, sum(own.trials_seen for own in members), history)
    return Member(replace(team[0].recipe, hidden=(Recurrent(layers[0].n_neurons),)), learner)

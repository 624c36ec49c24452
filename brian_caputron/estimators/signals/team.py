"""The default network for a stream: three layers that learn apart, and then answer as one.

Each errs in its own way, so their mean is better than any of them. Choosing one on held-out samples is worse,
since a slow signal gives too few independent samples to choose by.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from brian_caputron.estimators.layered.recipe import Recipe
from brian_caputron.estimators.signals.course import Course
from brian_caputron.estimators.signals.timing import NEURONS, count_changes
from brian_caputron.learning.centred_rule import CentredRule, centre
from brian_caputron.learning.learner import Learner
from brian_caputron.learning.lessons import Plastic
from brian_caputron.learning.schedule import Examples
from brian_caputron.model.hidden import Recurrent
from brian_caputron.spikes.stream import StreamRaster

MUTED, FEW_CHANGES = 0.15, 1000
SLOWEST = 12.0  # the longest time scale at the start


class Team:
    """The ``first`` member follows the recipe. One more learns a longer memory.

    Where the signal has few changes to learn from, the third learns to miss any unit.
    """

    def __init__(
        self,
        course: Course,
        recipe: Recipe,
        first: Learner[Any],
        examples: Examples,
        may_lengthen: bool,
        keeps_epochs: bool,
    ) -> None:
        longer, places = replace(recipe.grid, steps=2 * recipe.grid.steps), first.rule.objective
        patient = (
            replace(recipe, grid=longer, batch_size=-(-recipe.batch_size // 2)) if may_lengthen else recipe
        )
        assert isinstance(examples.inputs, StreamRaster)
        changes = count_changes(examples.inputs.reads.astype(float), course.space.points(examples.targets))
        recipes = recipe, replace(recipe, muted=MUTED * (changes < FEW_CHANGES)), patient
        self._members = [
            first,
            course.apart().begin(recipe, examples, places),
            course.apart().begin(patient, examples, places, SLOWEST),
        ]
        self._epochs: list[list[Learner[Any]]] = [[] for _ in recipes]
        self._validated: list[dict[str, float]] = []
        self.recipe = replace(recipe, hidden=(Recurrent(len(recipes) * NEURONS),))
        self.trainings = [
            partial(
                course.train, own, member, examples, on_epoch=partial(self._keep, n) if keeps_epochs else None
            )
            for n, (own, member) in enumerate(zip(recipes, self._members, strict=True))
        ]

    def after_each_epoch(self) -> Iterator[Learner[Any]]:
        return (_joined(members) for members in zip(*self._epochs, strict=True))

    def note(self, figures: dict[str, float]) -> None:
        """The validation of the next epoch."""
        self._validated.append({f"validation_{name}": float(own) for name, own in figures.items()})

    def as_one(self) -> Learner[Any]:
        """Its history holds the mean of the members' figures."""
        history = [
            {name: float(np.mean([own[name] for own in epochs])) for name in epochs[0]}
            for epochs in zip(*(own.history for own in self._members), strict=True)
        ]
        for figures, validated in zip(history, self._validated, strict=False):
            figures |= validated
        seen = sum(own.trials_seen for own in self._members)
        return replace(_joined(self._members), trials_seen=seen, history=history)

    def _keep(self, n: int) -> dict[str, float]:
        member = self._members[n]
        self._epochs[n].append(replace(member, plastic=replace(member.plastic, means={}, squares={}).copy()))
        return {}


def _joined(members: Sequence[Learner[CentredRule]]) -> Learner[CentredRule]:
    """Their hidden layers side by side, under outputs that take the mean of theirs."""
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
    return Learner(Plastic(network, rates=rates), replace(first.rule, steps=steps), first.generator)

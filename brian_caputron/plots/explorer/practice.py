"""A classifier that learns one trial at a time, under settings that may change between any two."""

from copy import copy, deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from brian_caputron.core.labels import as_labels
from brian_caputron.errors import InputTypeError
from brian_caputron.estimators.base import start
from brian_caputron.estimators.classifier import CaputronClassifier
from brian_caputron.model.kernel import Kernel

MOST_TRIALS_SKIPPED = 300
MOST_ROWS_SCORED = 2000  # after every click


class Practice:
    """``model`` stands just before the trial of ``sample``; ``preview`` gives it just after.

    ``accuracy`` maps the number of trials done to the share of held-out rows that were then right.
    """

    def __init__(
        self, model: CaputronClassifier, training: tuple[Any, Any], held_out: tuple[Any, Any]
    ) -> None:
        if not isinstance(model, CaputronClassifier):
            raise InputTypeError(
                f"The explorer shows a CaputronClassifier, whose weights change after each trial, and not a "
                f"{type(model).__name__}. For a network, use plot_raster, plot_trial and plot_weights."
            )
        self.X, self.y = training[0], as_labels(training[1])
        scored = np.random.default_rng(0).permutation(len(held_out[1]))[:MOST_ROWS_SCORED]
        self._held_out = _safe_indexing(held_out[0], scored), as_labels(held_out[1])[scored]
        # An average of the weights would hide the single update, which is what there is to see.
        self._start = clone(model).set_params(average=False, shuffle=False)
        start(self._start, self.X, self.y)
        self.model = self._start
        self.restart()

    @property
    def sample(self) -> int:
        """The position in ``X`` of the next trial."""
        return int(self._order[self.trials % len(self.y)])

    def restart(self) -> None:
        """Go back to the same starting weights and order of samples, with the present settings."""
        settings, self.model = self.model, copy(self._start)
        self._generator = np.random.default_rng(self.model.random_state)
        self._order = self._generator.permutation(len(self.y))
        self.trials = 0
        self.accuracy: dict[int, float] = {}
        self.adjust(settings.alpha, settings.learning_rate, settings.kernel_.tau_m, settings.kernel_.tau_s)

    def adjust(self, alpha: float, learning_rate: float, tau_m: float, tau_s: float) -> None:
        """Keep the weights. A kernel that peaked at 1 at the start still does; any other keeps its V₀."""
        first = self._start.kernel_
        is_normalized = np.isclose(first(first.peak_time), 1)
        kernel = Kernel.normalized(tau_m, tau_s) if is_normalized else Kernel(tau_m, tau_s, first.v0)
        self.model.learner_ = deepcopy(self.model.learner_)
        plastic = self.model.learner_.plastic
        plastic.network = replace(
            plastic.network, layers=(replace(plastic.network.layers[0], kernel=kernel),)
        )
        self.model.set_params(alpha=alpha, learning_rate=learning_rate)
        self._score()

    def preview(self) -> CaputronClassifier:
        return copy(self.model).partial_fit(_safe_indexing(self.X, [self.sample]), self.y[[self.sample]])

    def step_trial(self) -> None:
        self._learn(1)
        self._score()

    def step_to_update(self) -> None:
        """Learn this trial, then pass over those that change nothing, for at most an epoch."""
        for _ in range(min(len(self.y), MOST_TRIALS_SKIPPED)):
            self._learn(1)
            if not np.array_equal(self.preview().weights_, self.model.weights_):
                break
        self._score()

    def step_epoch(self) -> None:
        """Learn up to the end of the present epoch."""
        self._learn(len(self.y) - self.trials % len(self.y))
        self._score()

    def _learn(self, trials: int) -> None:
        samples = self._order[self.trials % len(self.y) :][:trials]
        self.model.partial_fit(_safe_indexing(self.X, samples), self.y[samples])
        self.trials += trials
        if self.trials % len(self.y) == 0:
            self._order = self._generator.permutation(len(self.y))

    def _score(self) -> None:
        self.accuracy[self.trials] = self.model.score(*self._held_out)

"""A network in training: which trial comes next, at what rate, and what has been learned so far."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.backend import Backend, Batch, Plastic
from brian_caputron.core.dynamics import Dynamics, Trials
from brian_caputron.core.progress import Progress
from brian_caputron.core.readout import FIGURES, Readout
from brian_caputron.core.rule import Rule, check_finite
from brian_caputron.fitting.samples import Examples
from brian_caputron.fitting.scale import Scale

TRIALS_BETWEEN_AVERAGES = 2000
RECENCY = 3  # the average weighs trial t by t^(RECENCY − 1), so that the random start fades from it


@dataclass(frozen=True)
class Plan:
    """One call of ``fit`` or ``partial_fit``. ``rates`` holds λ for each class."""

    dynamics: Dynamics
    rule: Rule
    readout: Readout
    epochs: int
    rates: NDArray[np.float64]
    shuffle: bool
    decay: bool
    average: bool

    @property
    def training_dynamics(self) -> Dynamics:
        """A margin is measured on whole peaks, which winner-take-all would cut short."""
        return replace(self.dynamics, winner_take_all=False) if self.rule.margin else self.dynamics


@dataclass
class Learner:
    """All that carries over from one ``partial_fit`` to the next."""

    plastic: Plastic
    generator: np.random.Generator
    scale: Scale | None = None
    averaged: NDArray[np.float64] | None = None
    trials_seen: int = 0
    history: list[dict[str, float]] = field(default_factory=list)

    @property
    def weights(self) -> NDArray[np.float64]:
        """The weights that predict."""
        return self.plastic.weights if self.averaged is None else self.averaged


class Training:
    """Feeds a back end with the batches of a plan, and keeps the learner's books."""

    def __init__(
        self,
        learner: Learner,
        plan: Plan,
        backend: Backend,
        examples: Examples,
        validation: Examples | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.learner, self.plan, self.backend = learner, plan, backend
        self.examples, self.validation, self.progress = examples, validation, progress
        self._samples = len(examples.classes)
        self._done = 0
        self._averaged_at = learner.trials_seen
        self._totals = np.zeros(len(FIGURES))

    def run(self) -> None:
        plan = self.plan
        if not plan.average:
            self.learner.averaged = None
        if bool(plan.rule.momentum) != bool(self.learner.plastic.last_update.size):  # set anew between calls
            self.learner.plastic = Plastic.at_rest(self.learner.plastic.weights, plan.rule)
        inputs, plastic = self.examples.inputs, self.learner.plastic
        self.backend.train(
            inputs, plan.training_dynamics, plan.rule, plastic, self._batches(), self._on_batch
        )

    def _batches(self) -> Iterator[Batch]:
        plan, samples = self.plan, self._samples
        size = self.backend.batch_size(self.examples.inputs, plan.dynamics, len(self.learner.weights))
        cuts = {*range(0, samples, size), samples}
        if plan.average:
            cuts.update(range(0, samples, TRIALS_BETWEEN_AVERAGES))
        targets, rates = plan.readout.targets(self.examples.classes), plan.rates[self.examples.classes]
        for epoch in range(plan.epochs):
            order = self.learner.generator.permutation(samples) if plan.shuffle else np.arange(samples)
            for start, stop in pairwise(sorted(cuts)):
                chosen = order[start:stop]
                batch = Batch(chosen, targets[chosen], rates[chosen])
                if plan.decay:
                    batch.rates[:] *= 1 - (epoch + np.arange(start, stop) / samples) / plan.epochs
                yield batch

    def _on_batch(self, batch: Batch, trials: Trials) -> None:
        check_finite(self.learner.plastic.weights)
        self.plan.readout.tally(trials, batch.targets, self.plan.rule, self._totals)
        self._done += len(trials)
        self.learner.trials_seen += len(trials)
        position = self._done % self._samples
        if self.plan.average and position % TRIALS_BETWEEN_AVERAGES == 0:
            self._update_average()
        if position == 0:
            self._close_epoch()
        if self.progress is not None:
            self.progress(self._done, self.plan.epochs * self._samples)

    def _update_average(self) -> None:
        learner = self.learner
        kept = (self._averaged_at / learner.trials_seen) ** RECENCY
        learner.averaged = kept * learner.weights + (1 - kept) * learner.plastic.weights
        self._averaged_at = learner.trials_seen

    def _close_epoch(self) -> None:
        figures = dict(zip(FIGURES, (self._totals / self._samples).tolist(), strict=True))
        self._totals[:] = 0
        if self.validation is not None:
            plan, totals = self.plan, np.zeros(len(FIGURES))
            trials = self.backend.simulate(self.validation.inputs, plan.dynamics, self.learner.weights)
            plan.readout.tally(trials, plan.readout.targets(self.validation.classes), plan.rule, totals)
            means = (totals / len(trials)).tolist()
            figures.update({f"validation_{name}": mean for name, mean in zip(FIGURES, means, strict=True)})
        self.learner.history.append(figures)


def history_table(history: list[dict[str, float]]) -> NDArray[np.void]:
    """One record for each epoch; NaN where an epoch had no validation."""
    names = list(max(history, key=len, default=FIGURES))
    records = [tuple(epoch.get(name, np.nan) for name in names) for epoch in history]
    return np.array(records, dtype=[(name, np.float64) for name in names])

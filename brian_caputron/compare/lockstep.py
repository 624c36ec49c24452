"""Trains one model on two engines, which start every batch from the same weights.

With α < 1, training amplifies rounding errors until two correct simulators have unrelated weights. So the
leader trains freely, and the follower repeats each of its batches from the weights that the leader had.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import clone

from brian_caputron.compare.differences import (
    Parting,
    parting_in_encoder,
    parting_in_trial,
    parting_in_update,
    parting_in_values,
)
from brian_caputron.compare.report import CrosscheckReport
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.progress import Progress
from brian_caputron.engines.contract import Engine, OnLessons
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.errors import InputTypeError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.learning.lessons import LearningRule, Lessons, Plastic, learn
from brian_caputron.learning.network_rule import GradientRule
from brian_caputron.model.network import Network
from brian_caputron.model.record import Keep, Record, State
from brian_caputron.spikes.inputs import Inputs, Raster


def crosscheck(
    model: SpikingEstimator, X: Any, y: Any, *, progress: Progress | None = None
) -> CrosscheckReport:
    """Train a copy of ``model`` in Brian2 and on the fast simulator in lockstep, and compare every trial.

    Each side encodes the samples, simulates and updates on its own, in float64. In every layer the spikes
    must be equal, and the potentials and the updated weights equal up to rounding. What a model chooses for
    itself, it first chooses on the fast simulator.
    """
    if not isinstance(model, SpikingEstimator):
        raise InputTypeError(
            f"crosscheck takes a spiking model, such as a CaputronNetwork, not a {type(model).__name__}."
        )
    return run_in_lockstep(model, X, y, FastEngine(precision=np.float64), progress)


def run_in_lockstep(
    model: SpikingEstimator, X: Any, y: Any, follower: Engine, progress: Progress | None = None
) -> CrosscheckReport:
    report = CrosscheckReport(clone(model))
    report.model.set_params(backend=Lockstep(report, follower)).fit(X, y, progress=progress)
    report.model.set_params(backend=model.backend)
    return report


class Lockstep(Engine):
    """An engine that is two, and writes down how they compare. Brian2 leads."""

    def __init__(self, report: CrosscheckReport, follower: Engine) -> None:
        from brian_caputron.engines.brian.engine import Brian2Engine

        self._report, self._leader, self._follower = report, Brian2Engine(every_synapse=True), follower
        self._in_encoder: dict[int, Parting | None] = {}

    def encode(self, inputs: Inputs, grid: TimeGrid) -> Inputs:
        """Both train on the leader's spikes. A trial disagrees if the follower encodes it otherwise."""
        led, followed = (side.encode(inputs, grid) for side in (self._leader, self._follower))
        assert isinstance(led, Raster)
        assert isinstance(followed, Raster)
        self._in_encoder = {n: parting_in_encoder(led, followed, n, grid.steps) for n in range(len(led))}
        return led

    def run(
        self, network: Network, inputs: Inputs, keep: Keep = Keep.NOTHING, state: State | None = None
    ) -> Record:
        return self._leader.run(network, inputs, keep, state)

    def train(
        self, plastic: Plastic, rule: LearningRule, schedule: Iterable[Lessons], on_lessons: OnLessons
    ) -> None:
        before = plastic.copy()

        def compare(batch: Lessons, led: Record) -> None:
            nonlocal before
            on_lessons(batch, led)  # a training that diverges ends here
            self._compare(rule, batch, led, before, plastic)
            before = plastic.copy()

        self._leader.train(plastic, rule, schedule, compare)

    def _compare(
        self, rule: LearningRule, batch: Lessons, led: Record, before: Plastic, after: Plastic
    ) -> None:
        network, own, trained = before.network, before.copy(), list[Record]()
        followed = self._follower.run(network, batch.shown, Keep.ALL)
        self._follower.train(own, rule, [batch], lambda _, record: trained.append(record))
        partings = [
            self._in_encoder.get(sample)
            or parting_in_trial(network, led, followed, n)
            # Training may take a shorter way to the scores than a run that keeps everything.
            or parting_in_values(network.name_of(-1), "score", led.scores[n], trained[0].scores[n])
            for n, sample in enumerate(batch.samples.tolist())
        ]
        if not any(partings) and (in_update := parting_in_update(before, after, own)):
            # Potentials that are equal up to rounding can still rank two peaks otherwise, or fall on either
            # side of a margin. That is the cause if one rule makes each update from that side's record.
            is_close = _follows_rule(rule, batch, led, before, after) and _follows_rule(
                rule, batch, followed, before, own
            )
            partings = [in_update._replace(hangs_on_rounding=is_close)] * len(led)
        self._count(batch, partings)
        report, old, new = self._report, network.parameters, after.network.parameters
        report.spikes += sum(len(layer.steps) for layer in led.spikes)
        if not any(parting and parting.hangs_on_rounding for parting in partings):
            changed = (new[0, "weights"] != old[0, "weights"]).reshape(len(old[0, "weights"]), -1).any(axis=1)
            report.updates += 1 if isinstance(rule, GradientRule) else int(changed.sum())
            errors = (abs(new[key] - values).max() for key, values in own.network.parameters.items())
            report.max_weight_error = float(max(report.max_weight_error, *errors))
            steps = int(np.min(led.lengths))  # type: ignore[arg-type]
            in_potential = abs(led.potentials[-1][..., :steps] - followed.potentials[-1][..., :steps]).max()
            report.max_peak_error = float(
                max(report.max_peak_error, in_potential, abs(led.scores - trained[0].scores).max())
            )

    def _count(self, batch: Lessons, partings: list[Parting | None]) -> None:
        report = self._report
        for sample, parting in zip(batch.samples.tolist(), partings, strict=True):
            if parting and parting.hangs_on_rounding:
                report.borderline += 1
            elif parting:
                report.disagreements += 1
                report.first_difference = report.first_difference or parting.at(report.trials, sample)
            report.trials += 1


def _follows_rule(
    rule: LearningRule, batch: Lessons, record: Record, before: Plastic, after: Plastic
) -> bool:
    learn(retold := before.copy(), rule, batch, record)
    return parting_in_update(before, retold, after) is None

"""Trains one model on two back ends, which start every trial from the same weights.

With α < 1, training amplifies rounding errors until two correct simulators have unrelated weights. So the
leader trains freely, and the follower repeats each of its trials from the weights that the leader had.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from brian_caputron.classifier import CaputronClassifier
from brian_caputron.compare.differences import Difference, TrialResult, first_difference, hangs_on_rounding
from brian_caputron.compare.report import CrosscheckReport
from brian_caputron.core.backend import Backend, Batch, Plastic
from brian_caputron.core.dynamics import Dynamics, Trials
from brian_caputron.core.grid import NO_STEP
from brian_caputron.core.inputs import Inputs
from brian_caputron.core.progress import Progress
from brian_caputron.core.rule import Rule
from brian_caputron.counter import CaputronCounter
from brian_caputron.errors import InputTypeError
from brian_caputron.fitting.backends import backend_named
from brian_caputron.fitting.one_layer import fit_on
from brian_caputron.network import CaputronNetwork


def crosscheck(model: Any, X: Any, y: Any, *, progress: Progress | None = None) -> CrosscheckReport:
    """Train a copy of ``model`` in Brian2 and on the fast simulator in lockstep, and compare every trial.

    Each side encodes the samples, simulates and updates on its own, in float64. The steps of spikes and peaks
    must be equal, and potentials and updated weights equal up to rounding. Of a ``CaputronNetwork``, that is
    every layer and each batch's update, and of a ``CaputronCounter`` the potential at every step. What these
    two choose for themselves, they first choose on the fast path.
    """
    if isinstance(model, CaputronClassifier):
        return run_in_lockstep(model, X, y, backend_named("brian2"), backend_named("fast"), progress)
    if isinstance(model, CaputronNetwork):
        from brian_caputron.compare.network_lockstep import crosscheck_network

        return crosscheck_network(model, X, y, progress)
    if isinstance(model, CaputronCounter):
        from brian_caputron.compare.counter_lockstep import crosscheck_counter

        return crosscheck_counter(model, X, y, progress)
    raise InputTypeError(
        "crosscheck takes a CaputronClassifier, a CaputronNetwork or a CaputronCounter, "
        f"not a {type(model).__name__}."
    )


def run_in_lockstep(
    model: CaputronClassifier,
    X: Any,
    y: Any,
    leader: Backend,
    follower: Backend,
    progress: Progress | None = None,
) -> CrosscheckReport:
    report = CrosscheckReport(clone(model))
    fit_on(report.model, _Lockstep(leader, follower, report), X, y, progress=progress)
    return report


@dataclass
class _Lockstep:
    """A back end that is two, and writes down how they compare."""

    leader: Backend
    follower: Backend
    report: CrosscheckReport

    def prepare(self, inputs: Inputs, dynamics: Dynamics) -> Inputs:
        return inputs

    def batch_size(self, inputs: Inputs, dynamics: Dynamics, outputs: int) -> int:
        return 1

    def simulate(
        self, inputs: Inputs, dynamics: Dynamics, weights: NDArray[np.float64], traces: bool = False
    ) -> Trials:
        return self.leader.simulate(inputs, dynamics, weights, traces)

    def train(
        self,
        inputs: Inputs,
        dynamics: Dynamics,
        rule: Rule,
        plastic: Plastic,
        batches: Iterable[Batch],
        on_batch: Callable[[Batch, Trials], None],
    ) -> None:
        own_inputs = self.follower.prepare(inputs, dynamics)
        before = plastic.copy()

        def compare(batch: Batch, led: Trials) -> None:
            nonlocal before
            sample, after = int(batch.samples[0]), before.copy()
            followed: list[Trials] = []
            self.follower.train(
                own_inputs, dynamics, rule, after, [batch], lambda _, trials: followed.append(trials)
            )
            first, second = TrialResult.of(led, plastic.weights), TrialResult.of(followed[0], after.weights)
            difference = first_difference(first, second, self.report.trials, sample)
            borderline = False
            if difference is not None:
                traces = self.follower.simulate(
                    own_inputs[sample : sample + 1], dynamics, before.weights, True
                ).traces
                assert traces is not None
                borderline = hangs_on_rounding(first, second, traces[0], rule, int(batch.targets[0]))
            self._count(first, second, before.weights, difference, borderline)
            before = plastic.copy()
            on_batch(batch, led)

        self.leader.train(self.leader.prepare(inputs, dynamics), dynamics, rule, plastic, batches, compare)

    def _count(
        self,
        first: TrialResult,
        second: TrialResult,
        start: NDArray[np.float64],
        difference: Difference | None,
        borderline: bool,
    ) -> None:
        report = self.report
        report.trials += 1
        report.spikes += int((first.spike_steps != NO_STEP).sum())
        report.updates += int((first.weights != start).any(axis=1).sum())
        if borderline:
            report.borderline += 1
            return
        report.max_peak_error = max(report.max_peak_error, float(abs(first.peaks - second.peaks).max()))
        report.max_weight_error = max(
            report.max_weight_error, float(abs(first.weights - second.weights).max())
        )
        if difference is not None:
            report.disagreements += 1
            report.first_difference = report.first_difference or difference

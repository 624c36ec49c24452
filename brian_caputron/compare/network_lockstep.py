"""The lockstep of a layered network: the follower repeats each batch from the weights that Brian2 had."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from brian_caputron.brian.layered import Brian2LayeredBackend
from brian_caputron.compare.network_differences import (
    Parting,
    barely_confident,
    parting_in_encoder,
    parting_in_trial,
    parting_in_update,
    parting_in_values,
)
from brian_caputron.compare.report import CrosscheckReport
from brian_caputron.core.activity import Activity
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.inputs import EncodedRows, Inputs
from brian_caputron.core.network import Network
from brian_caputron.core.network_backend import Batches, NetworkBackend, OnBatches
from brian_caputron.core.network_rule import NetworkRule, PlasticNetwork
from brian_caputron.core.progress import Progress
from brian_caputron.fast.encode import as_patterns
from brian_caputron.fast.layered import LayeredBackend
from brian_caputron.fitting.layered.steps import fit_on, rows_of
from brian_caputron.fitting.samples import inputs_of


def crosscheck_network(
    model: Any, X: Any, y: Any, progress: Progress | None = None, follower: NetworkBackend | None = None
) -> CrosscheckReport:
    report = CrosscheckReport(clone(model))
    lockstep = NetworkLockstep(report, follower)
    fit_on(report.model, lockstep, X, y, progress=progress)
    if report.model.encoder_ is not None:
        inputs = inputs_of(report.model, rows_of(report.model, X))
        assert isinstance(inputs, EncodedRows)
        lockstep.compare_encoders(inputs, report.model.grid_)
    return report


class NetworkLockstep:
    """A back end that is two, and writes down how they compare."""

    def __init__(self, report: CrosscheckReport, follower: NetworkBackend | None = None) -> None:
        self._report, self._seen = report, list[Activity]()
        self._leader = Brian2LayeredBackend(observer=self._seen.append)
        self._follower = follower or LayeredBackend(precision=np.float64)
        self._samples: list[int] = []  # of each trial
        self._disagreed: set[int] = set()

    def simulate(
        self, inputs: Inputs, network: Network, hidden: bool = False, traces: bool = False
    ) -> Activity:
        return self._leader.simulate(inputs, network, hidden, traces)

    def train(
        self, plastic: PlasticNetwork, rule: NetworkRule, schedule: Iterable[Batches], on_batches: OnBatches
    ) -> None:
        before = plastic.copy()

        def compare(batch: Batches, scores: NDArray[np.float64], spikes: NDArray[np.int64]) -> None:
            nonlocal before
            on_batches(batch, scores, spikes)  # a training that diverges ends here
            self._compare(batch, rule, self._seen.pop(), before, plastic)
            before = plastic.copy()

        self._leader.train(plastic, rule, (batch for batches in schedule for batch in batches), compare)

    def compare_encoders(self, inputs: EncodedRows, grid: TimeGrid) -> None:
        """Both sides trained on the fast path's spikes. A trial disagrees if Brian2 encodes it otherwise."""
        led, followed = self._leader.encode(inputs, grid), as_patterns(inputs, grid, 1)
        partings = [parting_in_encoder(led, followed, sample, grid) for sample in range(len(inputs))]
        for trial, sample in reversed(list(enumerate(self._samples))):
            if parting := partings[sample]:
                self._disagreed.add(trial)
                self._report.first_difference = parting.at(trial, sample)
        self._report.disagreements = len(self._disagreed)

    def _compare(
        self, batch: Batches, rule: NetworkRule, led: Activity, before: PlasticNetwork, after: PlasticNetwork
    ) -> None:
        report, network, own, trained = self._report, before.network, before.copy(), list[Any]()
        followed = self._follower.simulate(batch.inputs, network, hidden=True, traces=True)
        self._follower.train(own, rule, [batch], lambda _, scores, spikes: trained.append(scores))
        # Training may take a shorter way to the scores than a simulation with traces does.
        partings = [
            parting_in_trial(network, led, followed, n)
            or parting_in_values(network.name_of(-1), "score", led.scores[n], trained[0][n])
            for n in range(len(led))
        ]
        is_close = np.array([parting is not None and parting.hangs_on_rounding for parting in partings])
        if not any(partings) and (in_update := parting_in_update(before, after, own)):
            is_close = barely_confident(led.scores, batch.targets, rule.confident)
            partings = [None if is_close.any() else in_update] * len(led)
        if not is_close.any():
            report.updates += 1
            errors = (
                abs(one - other).max() for one, other in zip(after.parameters, own.parameters, strict=True)
            )
            report.max_weight_error = float(max(report.max_weight_error, *errors))
        score_errors = abs(led.scores - trained[0])[~is_close]
        report.max_peak_error = float(score_errors.max(initial=report.max_peak_error))
        report.spikes += sum(len(layer.times) for layer in led.hidden)
        self._count(batch, partings, is_close)

    def _count(self, batch: Batches, partings: list[Parting | None], is_close: NDArray[np.bool_]) -> None:
        report = self._report
        for sample, parting, close in zip(batch.samples.tolist(), partings, is_close, strict=True):
            if parting is not None and not close:
                self._disagreed.add(report.trials)
                report.first_difference = report.first_difference or parting.at(report.trials, sample)
            self._samples.append(sample)
            report.trials += 1
        report.borderline += int(is_close.sum())
        report.disagreements = len(self._disagreed)

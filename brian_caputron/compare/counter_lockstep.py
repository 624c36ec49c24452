"""The lockstep of a counter: the follower repeats each trial from the weights that Brian2 had."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from brian_caputron.brian.counting import Brian2CountingBackend
from brian_caputron.compare.differences import ROUNDING, Difference, differ
from brian_caputron.compare.report import CrosscheckReport
from brian_caputron.core.backend import Batch
from brian_caputron.core.counting import CountingBackend, OnBatch, Streams, Stretch, whole_sample
from brian_caputron.core.counting_rule import CountingRule, learn
from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.core.network import Network
from brian_caputron.core.progress import Progress
from brian_caputron.fast.counting import FastCountingBackend
from brian_caputron.fitting.counting.fit import fit_counter


def crosscheck_counter(
    model: Any, X: Any, y: Any, progress: Progress | None = None, follower: CountingBackend | None = None
) -> CrosscheckReport:
    report = CrosscheckReport(clone(model))
    fit_counter(report.model, _Lockstep(report, follower or FastCountingBackend()), X, y, progress)
    return report


class _Lockstep:
    """A back end that is two, and writes down how they compare."""

    def __init__(self, report: CrosscheckReport, follower: CountingBackend) -> None:
        self._report, self._follower, self._seen = report, follower, list[Stretch]()
        self._leader = Brian2CountingBackend(observer=self._seen.append)

    def batch_size(self, streams: Streams, network: Network) -> int:
        return 1

    def simulate(self, streams: Streams, network: Network, on_stretch: Callable[[Stretch], None]) -> None:
        self._leader.simulate(streams, network, on_stretch)

    def train(
        self,
        streams: Streams,
        network: Network,
        rule: CountingRule,
        batches: Iterable[Batch],
        on_batch: OnBatch,
    ) -> None:
        before = copy.deepcopy(network)

        def compare(batch: Batch, counts: NDArray[np.int64]) -> None:
            on_batch(batch, counts)  # a training that diverges ends here
            self._compare(streams, rule, batch, before, _weights(network))
            _weights(before)[:] = _weights(network)

        self._leader.train(streams, network, rule, batches, compare)

    def _compare(
        self, streams: Streams, rule: CountingRule, batch: Batch, before: Network, after: NDArray[np.float64]
    ) -> None:
        report, led, own = self._report, self._seen.pop(), copy.deepcopy(before)
        followed = whole_sample(self._follower, streams, before, led.sample)
        self._follower.train(streams, own, rule, [batch], lambda *_: None)
        difference, is_close = _in_trial(led, followed)
        if difference is None and (difference := _in_weights(after, _weights(own))):
            # Potentials that are equal up to rounding can still rank two peaks otherwise. That is the
            # cause if Brian2's rule, given the follower's potentials, makes the follower's update.
            retold, spikes = copy.deepcopy(before), streams.raster.spikes(led.sample)
            learn(retold, rule, spikes, followed.potentials, followed.fired, batch.targets[0], batch.rates[0])
            is_close = _in_weights(_weights(retold), _weights(own)) is None
        if is_close:
            report.borderline += 1
        else:
            errors = abs(led.potentials - followed.potentials), abs(after - _weights(own))
            report.max_peak_error = float(errors[0].max(initial=report.max_peak_error))
            report.max_weight_error = float(errors[1].max(initial=report.max_weight_error))
        if difference is not None and not is_close:
            report.disagreements += 1
            placed = replace(difference, trial=report.trials, sample=led.sample)
            report.first_difference = report.first_difference or placed
        report.trials += 1
        report.spikes += int(led.fired.sum())
        report.updates += int((after != _weights(before)).any(axis=(1, 2)).sum())


def _weights(network: Network) -> NDArray[np.float64]:
    return network.layers[0].weights


def _in_trial(led: Stretch, followed: Stretch) -> tuple[Difference | None, bool]:
    """Where the two part, and whether every output that parts does so at the very threshold."""
    apart = differ(led.potentials, followed.potentials, THRESHOLD)
    parted = apart | (led.fired != followed.fired)
    close = None
    for output in np.flatnonzero(parted.any(axis=1)).tolist():
        at = output, int(parted[output].argmax())
        values = float(led.potentials[at]), float(followed.potentials[at])
        if apart[at]:
            return Difference(0, 0, output, "potential", values, step=at[1]), False
        spikes = Difference(0, 0, output, "spikes", (int(led.fired[at]), int(followed.fired[at])), step=at[1])
        if abs(values[0] - THRESHOLD) > ROUNDING * max(1.0, abs(led.potentials[output]).max()):
            return spikes, False
        close = spikes
    return close, close is not None


def _in_weights(one: NDArray[np.float64], other: NDArray[np.float64]) -> Difference | None:
    apart = np.argwhere(differ(one, other, 0.0))
    if not len(apart):
        return None
    at = tuple(apart[0])
    return Difference(0, 0, int(at[0]), "weight", (float(one[at]), float(other[at])))

"""The compiled simulator behind the ``Backend`` interface."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.backend import Batch, Plastic
from brian_caputron.core.dynamics import Dynamics, Trials
from brian_caputron.core.inputs import Inputs, Raster
from brian_caputron.core.rule import Rule
from brian_caputron.fast import learn, trial
from brian_caputron.fast.encode import as_raster, rows_at_once
from brian_caputron.fast.threads import in_threads

# Python sees Ctrl-C only between compiled calls. This many operations take a fraction of a second.
WORK_PER_CALL = 200_000_000
RECORDS_PER_CALL = 100_000


class FastBackend:
    def __init__(self, threads: int = 1) -> None:
        self.threads = threads

    def prepare(self, inputs: Inputs, dynamics: Dynamics) -> Raster:
        return as_raster(inputs, dynamics.grid.steps, self.threads)

    def batch_size(self, inputs: Inputs, dynamics: Dynamics, outputs: int) -> int:
        spikes = np.diff(inputs.offsets).mean() if isinstance(inputs, Raster) else 0
        work = max(outputs, 4) * (dynamics.grid.steps + spikes + inputs.n_inputs / 2)
        return max(1, min(int(WORK_PER_CALL / work), RECORDS_PER_CALL))

    def simulate(
        self, inputs: Inputs, dynamics: Dynamics, weights: NDArray[np.float64], traces: bool = False
    ) -> Trials:
        trials = Trials.blank(len(inputs), len(weights), dynamics.grid.steps if traces else 0)
        width, constants = trial.width_for(len(weights)), trial.constants_of(dynamics)
        weights = np.array(weights, dtype=np.float64, order="C")
        padded = trial.by_input(weights, width)
        size = min(self.batch_size(inputs, dynamics, len(weights)), -(-len(inputs) // self.threads))
        if not isinstance(inputs, Raster):  # simulate the spikes while they are still in the cache
            size = min(size, rows_at_once(weights.shape[1]))

        def run(start: int) -> None:
            raster = _arrays(as_raster(inputs[start : start + size], dynamics.grid.steps))
            part = trials[start : start + size]
            trial.simulate(width, padded, trial.blank_state(padded), raster, constants, _records(part))
            if part.traces is not None:
                trial.trace(weights, raster, constants, part.spike_steps, part.traces)

        for _ in in_threads(run, range(0, len(inputs), size), self.threads):
            pass
        return trials

    def train(
        self,
        inputs: Inputs,
        dynamics: Dynamics,
        rule: Rule,
        plastic: Plastic,
        batches: Iterable[Batch],
        on_batch: Callable[[Batch, Trials], None],
    ) -> None:
        raster = _arrays(self.prepare(inputs, dynamics))
        outputs = len(plastic.weights)
        width, constants = trial.width_for(outputs), trial.constants_of(dynamics)
        kernel, rule_constants = dynamics.kernel(dynamics.grid.times), learn.rule_constants_of(rule)
        padded = trial.by_input(plastic.weights, width)
        layer = (padded, trial.blank_state(padded), plastic.weights.min(axis=1), plastic.last_update)
        factors = np.empty(np.diff(raster[0]).max(initial=0))
        for batch in batches:
            shape = (len(batch.samples), outputs)
            trials = Trials(np.empty(shape, np.int32), np.empty(shape), np.empty(shape, np.int32))
            schedule, records = (batch.samples, batch.targets, batch.rates), _records(trials)
            learn.train(width, layer, raster, schedule, constants, kernel, rule_constants, factors, records)
            plastic.weights[:] = padded[:, :outputs].T
            on_batch(batch, trials)


def _arrays(raster: Raster) -> tuple[NDArray[Any], ...]:
    return raster.offsets, raster.indices, raster.steps


def _records(trials: Trials) -> tuple[NDArray[Any], ...]:
    return trials.spike_steps, trials.peaks, trials.peak_steps

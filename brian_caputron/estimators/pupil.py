"""An estimator that learns from one trial after another, and from what another simulator did in them."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_classifier

from brian_caputron.core.checks import check_type
from brian_caputron.core.grid import TimeGrid
from brian_caputron.engines.contract import Engine
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.intake.samples import learn_samples
from brian_caputron.learning.schedule import Examples, Schedule, Training, steady
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import Array, Network
from brian_caputron.model.record import Keep, Record, State
from brian_caputron.spikes.inputs import Inputs, Raster
from brian_caputron.spikes.patterns import SpikePatterns

TRIALS_TO_CALIBRATE = 10  # too few to validate on, so that they change no choice that Brian2 has built

Heard = NDArray[np.int64]
"""The input spikes of a trial, in two rows: the neurons and the steps."""


class Pupil:
    """A copy of a model, and its ``targets`` by the numbers of the trials that teach, in order."""

    def __init__(self, model: SpikingEstimator, targets: Iterable[Any]) -> None:
        if isinstance(targets, str | bytes) or not np.iterable(targets):
            raise InputTypeError(f"targets must hold a target, or None, for each trial, not {targets!r:.60}.")
        given = list(targets.to_numpy() if isinstance(targets, pd.DataFrame) else targets)
        self.model, self.given, self.is_calibrated = copy.deepcopy(model), len(given), True
        self.taught = np.flatnonzero([not _is_missing(target) for target in given])
        y = [given[trial] for trial in self.taught]
        if hasattr(model, "learner_"):
            self.targets = self.model._targets(y, len(y)) if y else np.empty(0, np.int64)
        elif y:
            self.targets, self.is_calibrated = self.model._learn_targets(y, len(y), None), False
        else:
            raise InputError("The model has not been fitted, and no trial has a target to learn from.")
        self.position = 0  # among the targets: the next to come
        self._heard: list[Heard] = []
        self._rows: list[int] = []

    @property
    def network(self) -> Network:
        """The one that is trained."""
        return self.model.learner_.plastic.network

    def prepare(self, inputs: int, length: float, tick: float) -> None:
        """Settle the neurons and synapses, for trials of ``length`` ms from a source whose dt is ``tick``.

        Monitors need them before the first spike. So an unfitted model takes its shape from even firing, and
        has weights of 0 until it is calibrated.
        """
        model = self.model
        if not self.is_calibrated:
            check_type("kernel", model.kernel, Kernel)
            if (grid := check_type("grid", model.grid, TimeGrid)) and is_classifier(model):
                length = min(length, grid.steps * grid.dt)
            steps, rows = np.arange(int(length / tick + 1e-3)), list(range(self._enough))
            # Drawn as Brian2 draws, so that its seed() holds.
            self._fixed = {"random_state": np.random.randint(2**31)} if model.random_state is None else {}  # noqa: NPY002
            self._duration = len(steps) * tick
            self._start(model, [np.stack([steps % inputs, steps])] * len(rows), rows, inputs, tick)
            self._fixed |= model._shape()
            for layer in self.network.layers:
                layer.weights[...] = 0
        self._plan(_raster([], inputs), [])

    def batch(self) -> NDArray[np.int64]:
        """The trials of the next update."""
        return self.taught[self.position - len(self._rows) :][: self._batch_size]

    def loss(self, record: Record) -> float:
        """Of the trial that ``hear`` takes next."""
        target = self.targets[self.position : self.position + 1]
        return float(self.model.learner_.rule.objective.figures(self.network, record, target)["loss"])

    def hear(self, spikes: Heard) -> bool:
        """Take a trial that teaches. True if ``calibrate``, or else ``learn``, is now due."""
        if self.is_calibrated or spikes.size:
            self._heard.append(spikes)
            self._rows.append(self.position)
        self.position += 1
        if self.position == len(self.targets) and not self._rows:
            raise InputError("The source fired in none of the trials that teach. Check it, and the onsets.")
        is_full = len(self._rows) == (self._batch_size if self.is_calibrated else self._enough)
        return is_full or self.position == len(self.targets)

    def calibrate(self) -> None:
        self.model, self.is_calibrated, self._heard, self._rows = self.estimator(), True, [], []
        self._plan(_raster([], self.network.n_inputs), [])

    def learn(self, record: Record) -> None:
        """One update, as ``partial_fit`` makes it. ``record`` holds all that happened in the ``batch``."""
        raster = replace(_raster(self._heard, self.network.n_inputs), lengths=record.lengths)
        Training(self.model.learner_, *self._plan(raster, self._rows)).run(_Played(record))
        self._heard, self._rows = [], []

    def estimator(self) -> SpikingEstimator:
        """A copy. One that has yet to be calibrated starts from the trials so far."""
        model = copy.deepcopy(self.model)
        if self._rows and not self.is_calibrated:
            self._start(model, self._heard, self._rows, self.network.n_inputs, self.network.grid.dt)
        return model

    @property
    def _enough(self) -> int:
        return int(np.clip(len(self.targets) // 4, 1, TRIALS_TO_CALIBRATE))

    def _start(
        self, model: SpikingEstimator, heard: list[Heard], rows: list[int], inputs: int, dt: float
    ) -> None:
        raster = _raster(heard, inputs)
        times = raster.steps * dt
        duration = max(self._duration, times.max(initial=0))
        patterns = SpikePatterns(raster.offsets, raster.indices, times, inputs, duration, dt=dt)
        given = {name: getattr(model, name) for name in self._fixed}
        model.set_params(**self._fixed)
        model._start_for_one_pass(learn_samples(model, patterns), self.targets[rows])
        model.set_params(**given)

    def _plan(self, raster: Raster, rows: list[int]) -> tuple[Examples, Schedule]:
        targets: NDArray[Any] = self.targets[rows]
        importance: Array = self.model._importance(targets, np.ones(len(rows))) if rows else np.ones(0)
        examples, schedule = self.model._plan(Examples(raster, targets, importance), is_partial=True)
        self._batch_size = schedule.batch_size
        return examples, replace(
            schedule, epochs=1, curve=steady, shuffle=False, may_stop=False, distort=None
        )


class _Played(Engine):
    """Answers with what has already been simulated."""

    def __init__(self, record: Record) -> None:
        self._record = record

    def encode(self, inputs: Inputs, grid: TimeGrid) -> Inputs:
        return inputs

    def run(
        self, network: Network, inputs: Inputs, keep: Keep = Keep.NOTHING, state: State | None = None
    ) -> Record:
        return self._record


def _is_missing(target: Any) -> bool:
    return bool(np.all(pd.isna(target)) or (np.ma.is_masked(target) and target.mask.all()))


def _raster(heard: list[Heard], inputs: int) -> Raster:
    samples = np.repeat(np.arange(len(heard)), [spikes.shape[1] for spikes in heard])
    neurons, steps = np.hstack([np.empty((2, 0), np.int64), *heard])
    return Raster.of(samples, neurons, steps, (len(heard), inputs))

"""An estimator that learns from one trial after another, and from what another simulator did in them."""

import copy
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_regressor

from brian_caputron.core.checks import check_type
from brian_caputron.core.grid import TimeGrid
from brian_caputron.engines.contract import Engine
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.estimators.layered.estimator import LayeredEstimator
from brian_caputron.estimators.signals.places import widening_of
from brian_caputron.intake.samples import learn_samples
from brian_caputron.learning.places import Places
from brian_caputron.learning.schedule import Examples, Schedule, Training, steady
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import Array, Network
from brian_caputron.model.record import Keep, Record, State
from brian_caputron.spikes.inputs import Inputs, Raster
from brian_caputron.spikes.patterns import SpikePatterns

TRIALS_TO_CALIBRATE = 10  # too few to validate on, so that they change no choice that Brian2 has built
RECENT, FEWEST_TO_WIDEN = 100, 10  # updates; a regressor's spreads are measured on the later half

Heard = NDArray[np.int64]
"""The input spikes of a trial, in two rows: the neurons and the steps."""


class Beginner:
    """A copy of a model that sees everything once. An unfitted one must first be calibrated on some spikes.

    Monitors need its neurons and synapses before the first spike. So it takes its shape from even firing, and
    is silent until then.
    """

    def __init__(self, model: SpikingEstimator) -> None:
        self.model, self.is_calibrated = copy.deepcopy(model), hasattr(model, "learner_")
        self._fixed: dict[str, Any] = {}
        self._recent = deque[tuple[Array, NDArray[Any]]](maxlen=RECENT)

    @property
    def network(self) -> Network:
        """The one that is trained."""
        return self.model.learner_.plastic.network

    def estimator(self) -> SpikingEstimator:
        """A copy. One that has yet to be calibrated starts from the spikes so far."""
        model, recent = copy.deepcopy(self.model), list(self._recent)[len(self._recent) // 2 :]
        if not self.is_calibrated:
            self._start_on_heard(model)
        elif isinstance(places := model.learner_.rule.objective, Places) and len(recent) >= FEWEST_TO_WIDEN:
            # Each of these was estimated before it was learned.
            potentials, truth = (np.concatenate(own) for own in zip(*recent, strict=True))
            places.widening[:] = widening_of(places, potentials, truth)
        return model

    def _start_on_heard(self, model: SpikingEstimator) -> None:
        raise NotImplementedError

    def _take_shape(self, even: Any, targets: NDArray[Any], rows: list[int]) -> None:
        if self.model.random_state is None:  # drawn as Brian2 draws, so that its seed() holds
            self._fixed["random_state"] = np.random.randint(2**31)  # noqa: NPY002
        self._start(self.model, even, targets, rows)
        self._fixed |= self.model._shape()
        for (_, name), values in self.network.parameters.items():
            if name in ("weights", "drive"):
                values[...] = 0

    def _start(self, model: SpikingEstimator, X: Any, targets: NDArray[Any], rows: list[int]) -> None:
        built = self.network if hasattr(self.model, "learner_") else None
        given = {name: getattr(model, name) for name in self._fixed}
        model.set_params(**self._fixed)
        model._start_for_one_pass(learn_samples(model, X), targets, rows)
        model.set_params(**given)
        if built and isinstance(model, LayeredEstimator):  # the recovery follows the data's duration
            model.recipe_ = replace(model.recipe_, depression=built.depression)
            model.learner_.plastic.network = replace(model.network_, depression=built.depression)

    def _plan(self, raster: Raster, targets: NDArray[Any]) -> tuple[Examples, Schedule]:
        ones = np.ones(len(targets))
        importance: Array = self.model._importance(targets, ones) if len(targets) else ones
        examples, schedule = self.model._plan(Examples(raster, targets, importance), is_partial=True)
        self._batch_size = schedule.batch_size
        return examples, replace(
            schedule, epochs=1, curve=steady, shuffle=False, may_stop=False, distort=None
        )

    def _update(self, heard: list[Heard], targets: NDArray[Any], record: Record) -> None:
        """One, as ``partial_fit`` makes it."""
        raster = replace(raster_of(heard, self.network.n_inputs), lengths=record.lengths)
        Training(self.model.learner_, *self._plan(raster, targets)).run(_Played(record))


class Pupil(Beginner):
    """A copy of a model, and its ``targets`` by the numbers of the trials that teach, in order."""

    def __init__(self, model: SpikingEstimator, targets: Iterable[Any]) -> None:
        if isinstance(targets, str | bytes) or not np.iterable(targets):
            raise InputTypeError(f"targets must hold a target, or None, for each trial, not {targets!r:.60}.")
        given = list(targets.to_numpy() if isinstance(targets, pd.DataFrame) else targets)
        super().__init__(model)
        self.given, columns = len(given), np.any if is_regressor(model) else np.all
        self.taught = np.flatnonzero([not columns(_missing(target)) for target in given])
        y = [given[trial] for trial in self.taught]
        if self.is_calibrated:
            self.targets = self.model._targets(y, len(y)) if y else np.empty(0, np.int64)
        elif y:
            self.targets = self.model._learn_targets(y, len(y), None)
        else:
            raise InputError("The model has not been fitted, and no trial has a target to learn from.")
        self.position = 0  # among the targets: the next to come
        self._heard: list[Heard] = []
        self._rows: list[int] = []

    def prepare(self, inputs: int, length: float, tick: float) -> None:
        """Settle the neurons and synapses, for trials of ``length`` ms from a source whose dt is ``tick``."""
        model = self.model
        if not self.is_calibrated:
            check_type("kernel", model.kernel, Kernel)
            if (grid := check_type("grid", model.grid, TimeGrid)) and model.has_trials:
                length = min(length, grid.steps * grid.dt)
            steps, rows = np.arange(int(length / tick + 1e-3)), list(range(self._enough))
            self._duration = len(steps) * tick
            even = self._patterns([np.stack([steps % inputs, steps])] * len(rows), inputs, tick)
            self._take_shape(even, self.targets, rows)
        self._plan(raster_of([], inputs), self.targets[:0])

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
        self._plan(raster_of([], self.network.n_inputs), self.targets[:0])

    def learn(self, record: Record) -> None:
        """``record`` holds all that happened in the ``batch``."""
        self._recent.append((record.scores, targets := self.targets[self._rows]))
        self._update(self._heard, targets, record)
        self._heard, self._rows = [], []

    @property
    def _enough(self) -> int:
        return int(np.clip(len(self.targets) // 4, 1, TRIALS_TO_CALIBRATE))

    def _start_on_heard(self, model: SpikingEstimator) -> None:
        if self._rows:
            patterns = self._patterns(self._heard, self.network.n_inputs, self.network.grid.dt)
            self._start(model, patterns, self.targets, self._rows)

    def _patterns(self, heard: list[Heard], inputs: int, dt: float) -> SpikePatterns:
        raster = raster_of(heard, inputs)
        times = raster.steps * dt
        duration = max(self._duration, times.max(initial=0))
        return SpikePatterns(raster.offsets, raster.indices, times, inputs, duration, dt=dt)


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


def _missing(target: Any) -> NDArray[np.bool_]:
    """For each of its columns."""
    return np.asarray(pd.isna(np.ma.getdata(target)) | np.ma.getmask(target))


def raster_of(heard: list[Heard], inputs: int) -> Raster:
    samples = np.repeat(np.arange(len(heard)), [spikes.shape[1] for spikes in heard])
    neurons, steps = np.hstack([np.empty((2, 0), np.int64), *heard])
    return Raster.of(samples, neurons, steps, (len(heard), inputs))

"""A regressor that learns a signal from what another simulator does, while that runs on without a reset."""

from collections import deque
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_type
from brian_caputron.core.grid import TimeGrid
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.estimators.pupil import Beginner, Heard, raster_of
from brian_caputron.estimators.regressor import CaputronRegressor
from brian_caputron.intake.values import are_known
from brian_caputron.learning.places import Places
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import Array
from brian_caputron.model.record import Keep, Recorder
from brian_caputron.spikes.stream import SpikeStream, steps_since

LESSONS_IN_A_STRETCH = 2
LESSONS_TO_CALIBRATE = 8
EVEN_SPIKES = 1000

Neurons = NDArray[np.int32]


class Moment(NamedTuple):
    """One step: the target, each layer's potentials and spikes, and the inputs that have fired so far."""

    target: Array
    potentials: list[Array]
    fired: list[Neurons]
    heard: list[Neurons]


class StreamPupil(Beginner):
    """A lesson ends every few steps. It is learned with the steps before it that make up a stretch."""

    def __init__(self, model: CaputronRegressor, inputs: int, tick: float, times: Array, y: Array) -> None:
        """``y`` is the signal as far as it is known, at these ``times``. They and ``tick`` are in ms."""
        super().__init__(model)
        if self.is_calibrated:
            self.model._targets(y, len(y))
        else:
            check_type("kernel", model.kernel, Kernel)
            check_type("grid", model.grid, TimeGrid)
            targets = self.model._learn_targets(y, len(y), None)
            if (known := are_known(targets)).sum() < 2:
                raise InputError("The model has not been fitted, and targets has no signal to learn from.")
            times, units = times[known], np.arange(EVEN_SPIKES) % inputs
            even = _stream(units, np.linspace(times[0], times[-1], EVEN_SPIKES), inputs, times, tick)
            self._take_shape(even, targets[known], list(range(len(times))))
        self._plan(raster_of([], inputs), np.empty(0))
        grid = self.network.grid
        assert isinstance(self.model, CaputronRegressor)
        self._lesson = max(grid.steps // LESSONS_IN_A_STRETCH, 1)
        self._lessons = len(np.unique(steps_since(0, times, grid.dt) // self._lesson))
        lag = int(steps_since(0, self.model.recipe_.lookahead, grid.dt))
        self._waiting = deque([np.full(y[0].size, np.nan)] * lag)
        self._moments, self._steps = deque[Moment](maxlen=grid.steps), 0
        self._batch: list[list[Moment]] = []
        self.losses: list[float] = []

    def hear(self, neurons: Neurons) -> None:
        """Inputs that fired within the step that was last watched."""
        if self._moments:
            self._moments[-1].heard.append(neurons)

    def watch(self, target: Array, potentials: list[Array], fired: list[Neurons]) -> bool:
        """Take the next step. True if that has changed the network."""
        self._waiting.append(target)
        self._moments.append(Moment(self._waiting.popleft(), potentials, fired, []))
        self._steps += 1
        if self._steps % self._lesson:
            return False
        lesson = list(islice(self._moments, len(self._moments) - self._lesson, None))
        teaches = self._judge(lesson)
        if not self.is_calibrated:
            if teaches and any(moment.heard for moment in lesson):
                self._batch.append(lesson)
            is_last = teaches and np.isfinite(self.losses).sum() >= self._lessons
            if is_last and not self._batch:
                raise InputError("The source never fired while the signal was known. Check it, and targets.")
            if len(self._batch) < np.clip(self._lessons // 4, 1, LESSONS_TO_CALIBRATE) and not is_last:
                return False
            self.model, self.is_calibrated, self._batch = self.estimator(), True, []
            self._moments.clear()
            self._recent.clear()
            return True
        if teaches and len(self._moments) == self._moments.maxlen:
            self._batch.append(list(self._moments))
        if not self._batch or (teaches and len(self._batch) < self._batch_size):
            return False
        self._learn()
        return True

    def _judge(self, lesson: list[Moment]) -> bool:
        """Note its loss. False if no target is known in it."""
        places, known = places_followed(self.model), [own for own in lesson if not np.isnan(own.target).any()]
        if places is None or not known:
            self.losses.append(np.nan)
            return False
        judged = np.array([own.potentials[-1] for own in known]), np.array([own.target for own in known])
        self.losses.append(places.mean_figures(*judged)["loss"])
        self._recent.append(judged)
        return True

    def _learn(self) -> None:
        batch, self._batch, network = self._batch, [], self.network
        recorder = Recorder(network, np.full(len(batch), network.grid.steps), Keep.ALL)
        for row, stretch in enumerate(batch):
            for position, potentials in enumerate(recorder.potentials):
                potentials[row] = np.transpose([own.potentials[position] for own in stretch])
                recorder.add_spikes(position, row, *_listed([[own.fired[position]] for own in stretch]))
        values = np.array([[own.target for own in stretch] for stretch in batch]).swapaxes(1, 2)
        known = ~np.isnan(values).any(axis=1, keepdims=True)
        heard = [_listed([own.heard for own in stretch]) for stretch in batch]
        self._update(heard, np.concatenate([np.where(known, values, 0), known], axis=1), recorder.finish())

    def _start_on_heard(self, model: SpikingEstimator) -> None:
        if moments := [moment for lesson in self._batch for moment in lesson]:
            (units, steps), dt = _listed([own.heard for own in moments]), self.network.grid.dt
            stream = _stream(units, steps * dt, self.network.n_inputs, dt * np.arange(len(moments) + 1), dt)
            # Only the spikes matter now, since the places are settled.
            self._start(model, stream, self._recent[-1][1], [0] * len(stream))


def places_followed(model: SpikingEstimator) -> Places | None:
    """None, unless the model was fitted on a stream."""
    follows = isinstance(model, CaputronRegressor) and hasattr(model, "learner_") and model.recipe_.follows
    places: Places | None = model.learner_.rule.objective if follows else None
    return places


def _listed(steps: list[list[Neurons]]) -> Heard:
    counts = [sum(map(len, own)) for own in steps]
    neurons = np.concatenate([np.empty(0, np.int64), *(some for own in steps for some in own)])
    return np.stack([neurons, np.repeat(np.arange(len(steps)), counts)])


def _stream(units: NDArray[np.int64], spikes: Array, inputs: int, times: Array, dt: float) -> SpikeStream:
    """Spikes that share a step are spread over its first half, since a train's times must differ."""
    order = np.argsort(units, kind="stable")
    spread = spikes + dt / 2 * np.arange(1, len(spikes) + 1) / len(spikes)
    trains = np.split(spread[order], np.searchsorted(units[order], np.arange(1, inputs)))
    stream = SpikeStream(trains, times, unit="ms", start=0)
    stream.source_dt = dt
    return stream

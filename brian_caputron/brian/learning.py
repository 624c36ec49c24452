"""Any of the spiking estimators, learning from a user's own neurons while they run."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from brian2 import Clock, Group, NetworkOperation, Quantity, TimedArray, check_units, ms, second
from numpy.typing import NDArray

from brian_caputron.brian.signal import Signal, is_signal
from brian_caputron.brian.slots import usual_trial
from brian_caputron.brian.trained import Listener, check_model
from brian_caputron.brian.training.timetable import spans
from brian_caputron.engines.brian.blocks.inputs import InputGroup
from brian_caputron.engines.brian.blocks.synapses import check_source
from brian_caputron.engines.brian.order import firing_of, require_order
from brian_caputron.engines.brian.parameters import load, places_of
from brian_caputron.engines.brian.support import fired, parent_of, require_runtime, state
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.estimators.base import SpikingEstimator, answers_of, scores_in
from brian_caputron.estimators.pupil import Heard, Pupil
from brian_caputron.estimators.regressor import CaputronRegressor
from brian_caputron.estimators.signals.pupil import StreamPupil, places_followed
from brian_caputron.model.network import Array
from brian_caputron.model.record import Keep, Recorder


@dataclass
class _Course:
    """All that ``store`` keeps of trials, beside Brian2's own variables."""

    pupil: Pupil
    scores: list[Array] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    teaches: bool = False  # the present trial
    heard: list[Heard] = field(default_factory=list)
    recorder: Recorder | None = None  # of the present batch
    row: int = 0  # of the present trial in that batch


class LearningNetwork(Listener):
    """A copy of ``model`` that answers the spikes of ``source`` in each trial, and then learns from them.

    Brian2 computes every potential and spike. Between trials, the model's own rule changes the weights, as in
    its ``partial_fit``. It has ``hidden``, ``outputs`` and ``synapses``, for monitors.

    Parameters
    ----------
    model
        A spiking estimator. An unfitted one only listens to the first ten trials, to scale its start.
    source
        Any group that spikes.
    targets
        For each trial a label, or whatever else ``fit`` takes for a sample. None marks a trial that only
        tests, as do trials past the last target. Or, for a ``CaputronRegressor``, a signal to follow without
        trials: a ``TimedArray``, or one or more variables of your groups, with NaN where it is unknown.
        The network then has an ``estimate``, and ``losses`` for each half of a stretch.
    trial
        The length of every trial, or one for each. By default, that of a fitted model's training.
    onsets
        The time at which each trial begins. Without them, each follows straight on the last.
    """

    @check_units(trial=second, onsets=second)
    def __init__(
        self,
        model: SpikingEstimator,
        source: Group,
        targets: Iterable[Any] | TimedArray,
        trial: Quantity | None = None,
        onsets: Quantity | None = None,
    ) -> None:
        require_runtime("LearningNetwork")
        check_source(source)
        self._follower: StreamPupil | None = None
        if isinstance(check_model(model), CaputronRegressor) and is_signal(targets):
            self._set_up_signal(model, source, Signal(targets), trial, onsets)
        elif places_followed(model) is not None:
            raise InputTypeError(
                "The model was fitted on a stream, so targets must be a TimedArray or a variable of a group, "
                f"not {targets!r:.60}."
            )
        else:
            self._set_up_trials(Pupil(model, targets), source, trial, onsets)
        self._groups = (*self.hidden, self.outputs)
        self.contained_objects.extend(self._operations)

    def _set_up_signal(
        self, model: SpikingEstimator, source: Group, signal: Signal, *trials: Quantity | None
    ) -> None:
        if hasattr(model, "learner_") and places_followed(model) is None:
            raise InputTypeError(
                "The model was not fitted on a stream, so targets needs a value for each trial."
            )
        if not (hasattr(model, "learner_") or signal.is_table):
            raise InputError(
                "An unfitted model takes its range and time scale from the signal, and a variable does not "
                "tell them beforehand. Give a TimedArray, or first fit the model on a short recorded run."
            )
        pupil = StreamPupil(model, len(source), float(source.clock.dt / ms), signal.times, signal.values)
        super().__init__(pupil.model, pupil.network, source, *trials)
        self._follower, self._signal = pupil, signal
        self._operations = [
            self._operation(self._read_signal, self.clock, "before_groups", 0),
            self._operation(self._watch_stream, self.clock, "end", 0),
            self._operation(self._listen_to_stream, source.clock, "end", 1),
        ]

    def _set_up_trials(
        self, pupil: Pupil, source: Group, trial: Quantity | None, onsets: Quantity | None
    ) -> None:
        if trial is None and not pupil.is_calibrated:
            raise InputError(
                "The model has not been fitted, so give the length of a trial, as in trial=50*ms."
            )
        trial = usual_trial(pupil.network, pupil.model.spike_profile_) if trial is None else trial
        begins, lengths = spans(trial, onsets)
        if begins is not None and len(begins) != pupil.given:
            raise InputError(
                f"There are {len(begins)} trials but {pupil.given} targets. Give None for a test trial."
            )
        pupil.prepare(len(source), 1000 * lengths.min(), float(source.clock.dt / ms))
        super().__init__(pupil.model, pupil.network, source, trial, onsets)
        self._course = _Course(pupil)
        self._step, self._last = (state(self._keeper, name) for name in ("trial_step", "trial_last"))
        self._operations = [
            self._operation(self._begin, self.clock, "before_groups", 0),
            self._operation(self._listen, source.clock, "end", 0),
            self._operation(self._watch, self.clock, "end", 1),
        ]

    def _operation(self, code: Callable[[], None], clock: Clock, when: str, order: int) -> NetworkOperation:
        return NetworkOperation(code, clock=clock, when=when, order=order, name=f"{self.name}{code.__name__}")

    @property
    def _pupil(self) -> Pupil | StreamPupil:
        return self._follower or self._course.pupil

    @property
    def scores(self) -> Array:
        """Of each finished trial, before it was learned: (trials, classes or outputs)."""
        ended = self._finished(len(self.losses))
        return np.concatenate([scores_in(self._pupil.model, ended), *self._course.scores])

    @property
    def predictions(self) -> NDArray[Any]:
        """What the model predicted for each finished trial, before it was learned."""
        return answers_of(self._pupil.model, self.scores)

    @property
    def losses(self) -> Array:
        """The loss of each finished trial, before it was learned. It is NaN for a trial that only tests."""
        return np.array((self._follower or self._course).losses)

    @property
    def model(self) -> SpikingEstimator:
        """A fitted estimator with the weights so far. It is a copy, which further trials leave as it is."""
        return self._pupil.estimator()

    def before_run(self, run_namespace: dict[str, Any]) -> None:
        require_runtime("LearningNetwork")
        super().before_run(run_namespace)
        first, *later = self._operations
        require_order(first, firing_of(self.inputs), *later)
        require_order(firing_of(self.outputs) if self._follower else self._ends, later[-1])
        self._namespace = run_namespace
        for group, name, values in places_of(self, self._pupil.network):
            if not np.allclose(state(group, name), values):
                raise InputError(
                    f"{group.name}.{name} was changed, but an update would put the model's values back. "
                    "Change a model's network_, and make a LearningNetwork of that."
                )

    def _read_signal(self) -> None:
        self._target = self._signal.at(1000 * state(self.clock, "t")[0], self._namespace)

    def _watch_stream(self) -> None:
        pupil = self._follower
        assert pupil is not None
        potentials = [state(group, "v_seen").astype(np.float64) for group in self._groups]
        if pupil.watch(self._target, potentials, list(map(fired, self._groups))):
            load(self, pupil.network)

    def _listen_to_stream(self) -> None:
        if self._follower and len(neurons := fired(self.inputs)):
            self._follower.hear(neurons)

    def _begin(self) -> None:
        if self._step[0] != 0:
            return
        course, pupil = self._course, self._course.pupil
        trial, batch = len(course.losses), pupil.batch()
        if isinstance(samples := parent_of(self._source), InputGroup):
            samples.show(trial)
        course.heard, course.teaches = [], trial in pupil.taught[pupil.position : pupil.position + 1]
        if course.teaches and pupil.is_calibrated:
            course.row = int(np.searchsorted(batch, trial))
            course.recorder = course.recorder or Recorder(
                pupil.network, self._slots.steps_of(batch), Keep.ALL
            )

    def _listen(self) -> None:
        if self._course.teaches and self._step[0] >= 0 and len(neurons := fired(self.inputs)):
            self._course.heard.append(np.stack([neurons, np.full(len(neurons), self._step[0])]))

    def _watch(self) -> None:
        course, step = self._course, self._step[0]
        if course.teaches and course.recorder is not None:
            for position, group in enumerate(self._groups):
                course.recorder.potentials[position][course.row, :, step] = state(group, "v_seen")
                course.recorder.add_spikes(position, course.row, fired(group), step)
        if step == self._last[0]:
            self._answer_and_learn()

    def _answer_and_learn(self) -> None:
        course, pupil, recorder = self._course, self._course.pupil, self._course.recorder
        ended, teaches, course.teaches = self._finished(len(course.losses)), course.teaches, False
        course.scores.append(scores_in(pupil.model, ended))
        course.losses.append(pupil.loss(ended) if teaches else np.nan)
        if not teaches:
            return
        if recorder is not None:
            recorder.scores[course.row], recorder.score_steps[course.row] = ended.scores, ended.score_steps
        if pupil.hear(np.hstack([np.empty((2, 0), np.int64), *course.heard])):
            if recorder is None:
                pupil.calibrate()
            else:
                pupil.learn(recorder.finish())
            course.recorder = None
            load(self, pupil.network)

    # Network.store and Network.restore look for these two names.
    def _full_state(self) -> _Course | StreamPupil:
        return copy.deepcopy(self._follower or self._course)

    def _restore_from_full_state(self, stored: _Course | StreamPupil) -> None:
        if isinstance(stored, StreamPupil):
            self._follower = copy.deepcopy(stored)
        else:
            self._course = copy.deepcopy(stored)

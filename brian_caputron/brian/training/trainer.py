"""The hook that cuts a run into trials, and applies Equation 13 between them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from brian2 import NetworkOperation, check_units, second
from numpy.typing import ArrayLike, NDArray

from brian_caputron.brian.training.advice import Adviser
from brian_caputron.brian.training.labels import checked_labels
from brian_caputron.brian.training.rest import Rest
from brian_caputron.brian.training.stack import Moment, Stack
from brian_caputron.brian.training.teacher import Teacher, checked_bounds
from brian_caputron.brian.training.timetable import Timetable
from brian_caputron.core.checks import check_positive
from brian_caputron.engines.brian.blocks.synapses import TempotronSynapses
from brian_caputron.engines.brian.circuit import Circuit, as_list, outputs_of
from brian_caputron.engines.brian.order import require_order
from brian_caputron.engines.brian.support import on_clock_of, require_runtime, state
from brian_caputron.errors import InputError, InputTypeError, TrainingWarning, warn
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.model.network import THRESHOLD


class _Run(NamedTuple):
    """What a trainer works with during one ``run()``. Between two, the user may change the network."""

    circuit: Circuit
    rest: Rest
    teacher: Teacher
    stack: Stack | None


class CaputronTrainer(NetworkOperation):
    """Cuts a run into trials, and teaches the ``synapses`` one label after each.

    After a trial it records the network's answer, updates the weights, returns to rest every block of this
    package that leads to the outputs, and then calls ``between_trials``. It leaves your own groups as they
    are. Several trainers may share the outputs or the input layer, each with synapses of its own.

    Parameters
    ----------
    synapses
        The ``TempotronSynapses`` that learn, or a list of them: from several populations, or the layers of a
        stack. c is each neuron's lowest weight among them.
    labels
        For each trial, the number of the class whose output should fire. A single output neuron should fire
        for the label 1 and stay silent for 0. A trial whose label is None or NaN only tests, as do trials
        past the last label.
    trial
        The length of every trial, a whole number of time steps; or one length for each trial.
    onsets
        The time at which each trial begins. Without them, each follows straight on the last.
    alpha, learning_rate, gamma, margin, neurons_per_class, momentum
        As in ``CaputronClassifier``, with ``learning_rate`` the paper's λ. Use a margin without
        ``WinnerTakeAll``, which cuts peaks short.
    bounds
        ``(low, high)`` for the weights; each a number, None, or an array with a value for each synapse.
    between_trials
        A function of no arguments.
    **options
        As for ``NetworkOperation``. The clock is that of the outputs.

    Attributes
    ----------
    learning
        Set it to False to freeze the weights.
    """

    @check_units(trial=second, onsets=second)
    def __init__(
        self,
        synapses: TempotronSynapses | Sequence[TempotronSynapses],
        labels: ArrayLike,
        trial: Any,
        alpha: float = 0.8,
        learning_rate: float = 0.05,
        *,
        onsets: Any = None,
        gamma: str = "equation",
        margin: float = 0.0,
        neurons_per_class: int = 1,
        momentum: float = 0.0,
        bounds: tuple[Any, Any] | None = None,
        between_trials: Callable[[], Any] | None = None,
        **options: Any,
    ) -> None:
        require_runtime("CaputronTrainer")
        self._synapses = as_list(synapses, "CaputronTrainer")
        if not all(one.plastic for one in self._synapses):
            raise InputTypeError("CaputronTrainer needs TempotronSynapses that are plastic.")
        self._outputs = outputs_of(self._synapses)
        if self._outputs.readout == "mean":
            raise InputError(
                'Equation 13 moves one moment of a trial. For readout="mean", use a LearningNetwork.'
            )
        self._rule = Rule(alpha, gamma, margin, neurons_per_class, momentum)
        self._groups, spare = divmod(len(self._outputs), neurons_per_class)
        if spare:
            raise InputError(
                f"neurons_per_class={neurons_per_class} must divide the {len(self._outputs)} outputs."
            )
        self._times = trial, onsets
        self._timetable = Timetable(trial, onsets, self._outputs.clock.dt)
        self.labels = labels
        self.learning_rate = learning_rate
        self.learning = True
        self._bounds = None if bounds is None else checked_bounds(bounds)
        if between_trials is not None and not callable(between_trials):
            raise InputTypeError(f"between_trials must be a function, not {between_trials!r:.60}.")
        self._between_trials, self._adviser = between_trials, Adviser()
        self._predictions: list[int] = []
        self._history: list[Moment] = []
        self._steps_done = self._trial_steps = 0  # both stay 0 outside a trial
        self._in_gap = False
        schedule = {"when": "end", "order": 1}  # after monitors at "end"
        options = on_clock_of(self._outputs, {"name": "caputrontrainer*", **schedule, **options})
        super().__init__(self._on_step, **options)
        # A later slot, so that every trainer has read the trial before any of them wipes it.
        later = {"clock": self.clock, "when": self.when, "order": self.order + 1}
        self.contained_objects.extend(
            [
                NetworkOperation(
                    self._before_step, clock=self.clock, when="before_groups", name=f"{self.name}_begin"
                ),
                NetworkOperation(self._after_step, name=f"{self.name}_rest", **later),
            ]
        )
        for one in self._synapses:
            self.add_dependency(one)
        self._check_clock()
        self._this_run: _Run | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        """As Brian2's groups do, refuse an assignment that would have no effect."""
        if not name.startswith("_") and hasattr(self, "_this_run") and not hasattr(self, name):
            raise AttributeError(
                f"A trainer's {name!r} cannot be set. Only learning, learning_rate and labels can change."
            )
        super().__setattr__(name, value)

    @property
    def learning_rate(self) -> float:
        """The paper's λ. It can be changed at any time."""
        return self._learning_rate

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        self._learning_rate = check_positive("learning_rate", rate)

    @property
    def labels(self) -> NDArray[Any]:
        """Each trial's label, or NaN, counted from the first trial of the first run. It can be replaced."""
        return self._labels

    @labels.setter
    def labels(self, labels: Any) -> None:
        self._labels = checked_labels(labels, max(self._groups, 2), self._timetable.count)

    @property
    def predictions(self) -> NDArray[np.int64]:
        """For each finished trial, the class with the highest score; for a single neuron, 1 if it fired."""
        return np.array(self._predictions, dtype=np.int64)

    def before_run(self, run_namespace: Any) -> None:
        require_runtime("CaputronTrainer")
        self._check_clock()
        self._timetable, self._this_run = Timetable(*self._times, self.clock.dt), None
        if self._trial_steps and self._timetable.steps(len(self._predictions)) != self._trial_steps:
            raise InputError("dt was changed inside a trial. Run to the end of the trial first.")
        begin, rest = self.contained_objects
        require_order(begin, self._outputs.state_updater)
        for last in (self._outputs.resetter.get("spike"), *(one.pre for one in self._synapses)):
            require_order(last, self, rest)
        count = sum(map(len, self._synapses))
        if any(end.shape not in ((), (count,)) for end in self._bounds or ()):
            raise InputError(
                f"Each of the bounds must be a number, None, or {count} numbers: one for each synapse, in "
                "the order of synapses.w."
            )
        super().before_run(run_namespace)

    def after_run(self) -> None:
        self._this_run = None  # it would keep alive what the user deletes
        super().after_run()

    def _check_clock(self) -> None:
        if self.clock.dt_ != self._outputs.clock.dt_:
            raise InputError(
                f"The trainer's dt ({self.clock.dt}) must be the outputs' ({self._outputs.clock.dt})."
            )

    @property
    def _run(self) -> _Run:
        """Found in the first step: only then does Brian2 say which objects are in the network."""
        if self._this_run is None:
            circuit = Circuit(self._outputs)
            is_deep = any(one.target.id != self._outputs.id for one in self._synapses)
            stack = Stack(circuit, self._history) if is_deep else None
            teacher = Teacher(self._synapses, self._outputs, self._rule, self._bounds, stack)
            rest = Rest(circuit, self._synapses, self._timetable.longest)
            self._this_run = _Run(circuit, rest, teacher, stack)
        return self._this_run

    def _before_step(self) -> None:
        if self._trial_steps:
            return
        rest, trial = self._run.rest, len(self._predictions)
        rest.leave_trial()
        wait = self._timetable.wait(trial, int(state(self.clock, "timestep")[0]))
        if wait < 0:
            raise InputError(
                f"The trial of sample {trial} began {-wait * self.clock.dt} before the trainer ran. "
                "Onsets count from the start of the simulation, as t does."
            )
        if wait and not self._in_gap:
            rest.begin_gap()
        elif self._in_gap and not wait:
            rest.end_gap()
        self._in_gap = wait > 0
        self._trial_steps = 0 if wait else self._timetable.steps(trial)

    def _on_step(self) -> None:
        if not self._trial_steps:
            return
        self._steps_done += 1
        if self._run.stack is not None:
            self._run.stack.record()
        if self._steps_done == self._trial_steps:
            self._answer_and_learn()
            self._run.rest.mark_inputs()

    def _after_step(self) -> None:
        if not self._trial_steps or self._steps_done < self._trial_steps:
            return
        self._steps_done = self._trial_steps = 0
        self._history.clear()
        self._run.rest.end_trial()
        if self._between_trials is not None:
            self._between_trials()

    def _answer_and_learn(self) -> None:
        scores, trial, size = self._outputs.scores, len(self._predictions), self._rule.neurons_per_class
        self._predictions.append(
            int(scores.argmax() // size if self._groups > 1 else scores.max() >= THRESHOLD)
        )
        if self.learning and trial < len(self._labels) and not np.isnan(self._labels[trial]):
            self._adviser.look(self._run.circuit, self._run.teacher, self._rule)
            self._run.teacher.teach(int(self._labels[trial]) - (self._groups == 1), self.learning_rate)
        elif self.learning and trial == len(self._labels):
            warn(
                f"The {trial} labels are used up, so further trials teach nothing. "
                "Give a label for each trial, or set trainer.learning = False.",
                TrainingWarning,
            )

    # Network.store and Network.restore look for these two names.
    def _full_state(self) -> dict[str, Any]:
        return {
            "predictions": list(self._predictions),
            "steps": (self._steps_done, self._trial_steps),
            "in_gap": self._in_gap,
            "history": list(self._history),
        }

    def _restore_from_full_state(self, stored: dict[str, Any]) -> None:
        self._predictions, self._history = list(stored["predictions"]), list(stored["history"])
        (self._steps_done, self._trial_steps), self._in_gap = stored["steps"], stored["in_gap"]

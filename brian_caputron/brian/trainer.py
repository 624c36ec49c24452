"""The hook that applies Equation 13 between trials."""

from collections.abc import Callable
from typing import Any

import numpy as np
from brian2 import NetworkOperation, check_units, is_dimensionless, second
from numpy.typing import ArrayLike, NDArray

from brian_caputron.brian.inputs import InputGroup
from brian_caputron.brian.support import on_clock_of, parent_of, require_runtime, state
from brian_caputron.brian.synapses import TempotronSynapses, kernel_at_peak
from brian_caputron.core.checks import check_positive
from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.core.rule import Rule, check_finite, warn_if_stuck
from brian_caputron.errors import InputError, InputTypeError, TrainingWarning, warn


class CaputronTrainer(NetworkOperation):
    """Cuts a run into trials of equal length, and teaches the ``synapses`` one label after each.

    Between trials it records the network's answer, updates the weights, returns the blocks of this
    package to rest, and then calls ``between_trials``. It leaves your own groups as they are.
    Several trainers may share the outputs or the input layer, each with synapses of its own.

    Parameters
    ----------
    synapses
        The ``TempotronSynapses`` that learn. c is each output's lowest existing weight.
    labels
        For each trial, the number of the class whose output should fire. A single output neuron should fire
        for the label 1 and stay silent for 0. Trials past the last label teach nothing.
    trial
        The length of a trial, a whole number of time steps.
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

    @check_units(trial=second)
    def __init__(
        self,
        synapses: TempotronSynapses,
        labels: ArrayLike,
        trial: Any,
        alpha: float = 0.8,
        learning_rate: float = 0.05,
        *,
        gamma: str = "equation",
        margin: float = 0.0,
        neurons_per_class: int = 1,
        momentum: float = 0.0,
        bounds: tuple[Any, Any] | None = None,
        between_trials: Callable[[], Any] | None = None,
        **options: Any,
    ) -> None:
        require_runtime("CaputronTrainer")
        if not (isinstance(synapses, TempotronSynapses) and synapses.plastic):
            raise InputTypeError("CaputronTrainer needs TempotronSynapses that are plastic.")
        self._synapses, self._outputs = synapses, synapses.target
        self._rule = Rule(alpha, gamma, margin, neurons_per_class, momentum)
        self._groups, spare = divmod(len(self._outputs), neurons_per_class)
        if spare:
            raise InputError(
                f"neurons_per_class={neurons_per_class} must divide the {len(self._outputs)} outputs."
            )
        self.labels = labels
        self.learning_rate = learning_rate
        self.learning = True
        self._bounds = None if bounds is None else _checked_bounds(bounds)
        if between_trials is not None and not callable(between_trials):
            raise InputTypeError(f"between_trials must be a function, not {between_trials!r:.60}.")
        self._between_trials = between_trials
        if np.ndim(trial):
            raise InputError(f"trial must be one length of time, the same for all trials, not {trial!r:.60}.")
        self._trial = trial
        self._predictions: list[int] = []
        self._steps_done = 0
        self._next_sample: int | None = None
        schedule = {"when": "end", "order": 1}  # after monitors at "end"
        options = on_clock_of(self._outputs, {"name": "caputrontrainer*", **schedule, **options})
        super().__init__(self._on_step, **options)
        # A later slot, so that every trainer has read the trial before any of them wipes it.
        later = {"clock": self.clock, "when": self.when, "order": self.order + 1}
        self._resting = NetworkOperation(self._after_step, name=f"{self.name}_rest", **later)
        self.contained_objects.append(self._resting)
        self.add_dependency(synapses)
        self._trial_steps = self._count_steps()

    def __setattr__(self, name: str, value: Any) -> None:
        """As Brian2's groups do, refuse an assignment that would have no effect."""
        if not name.startswith("_") and hasattr(self, "_trial_steps") and not hasattr(self, name):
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
    def labels(self) -> NDArray[np.int64]:
        """The label of each trial, counted from the first trial of the first run. It can be replaced."""
        return self._labels

    @labels.setter
    def labels(self, labels: Any) -> None:
        values, classes = np.asarray(labels), max(self._groups, 2)
        if values.ndim != 1 or values.dtype.kind not in "biuf" or not np.isin(values, range(classes)).all():
            raise InputError(
                f"labels must be a list of class numbers from 0 to {classes - 1}, one for each trial, not "
                f"{labels!r:.60}. numpy.unique(labels, return_inverse=True) numbers other labels."
            )
        self._labels = values.astype(np.int64)

    @property
    def predictions(self) -> NDArray[np.int64]:
        """For each finished trial, the class with the highest peak; for a single neuron, 1 if it fired."""
        return np.array(self._predictions, dtype=np.int64)

    def before_run(self, run_namespace: Any) -> None:
        require_runtime("CaputronTrainer")
        if self._steps_done and self._count_steps() != self._trial_steps:
            raise InputError("dt was changed inside a trial. Run to the end of the trial first.")
        self._trial_steps = self._count_steps()
        if any(end.shape not in ((), (len(self._synapses),)) for end in self._bounds or ()):
            raise InputError(
                f"Each of the bounds must be a number, None, or {len(self._synapses)} numbers: one for each "
                "synapse, in the order of synapses.w."
            )
        super().before_run(run_namespace)

    def _count_steps(self) -> int:
        if self.clock.dt_ != self._outputs.clock.dt_:
            raise InputError(
                f"The trainer's dt ({self.clock.dt}) must be the outputs' ({self._outputs.clock.dt})."
            )
        steps = float(self._trial / self.clock.dt)
        if not (1 - 1e-3 < steps < np.inf and abs(steps - np.round(steps)) < 1e-3):
            raise InputError(
                f"trial ({self._trial}) must be a whole number of steps of dt ({self.clock.dt})."
            )
        return round(steps)

    def _on_step(self) -> None:
        self._steps_done += 1
        if self._steps_done >= self._trial_steps:
            self._end_trial()

    def _after_step(self) -> None:
        if self._steps_done < self._trial_steps:
            return
        self._return_to_rest()
        if self._next_sample is not None:
            parent_of(self._synapses.source).show(self._next_sample)
        if self._between_trials is not None:
            self._between_trials()

    def _end_trial(self) -> None:
        peaks, trial = state(self._outputs, "peak"), len(self._predictions)
        best = (
            peaks.argmax() // self._rule.neurons_per_class if self._groups > 1 else peaks.max() >= THRESHOLD
        )
        self._predictions.append(int(best))
        if self.learning and trial < len(self._labels):
            if trial == 0:
                warn_if_stuck(state(self._synapses, "w")[None], self._rule)
            self._learn(int(self._labels[trial]) - (self._groups == 1), self.learning_rate)
        elif self.learning and trial == len(self._labels):
            warn(
                f"The {trial} labels are used up, so further trials teach nothing. "
                "Give a label for each trial, or set trainer.learning = False.",
                TrainingWarning,
            )
        source = parent_of(self._synapses.source)
        if isinstance(source, InputGroup):
            self._next_sample = source._next_sample()

    def _learn(self, target: int, rate: float) -> None:
        signs = self._rule.signs(state(self._outputs, "peak"), target)
        if not signs.any():
            return
        w, last_update = state(self._synapses, "w"), state(self._synapses, "last_update")
        posts = state(self._synapses, "_synaptic_post")
        for output in np.flatnonzero(signs):  # row by row, since the rows of sparse synapses differ in length
            row = np.flatnonzero(posts == output)
            if len(row):
                k_max = kernel_at_peak(self._synapses, row)
                with np.errstate(over="ignore", invalid="ignore"):
                    change = self._rule.update(w[row][None], k_max[None], signs[[output]], rate)[0]
                    last_update[row] = change + self._rule.momentum * last_update[row]
                    w[row] += last_update[row]
        if self._bounds is not None:
            np.clip(w, *self._bounds, out=w)
        check_finite(w)

    def _return_to_rest(self) -> None:
        self._steps_done = 0
        self._outputs.reset_trial()
        self._synapses.reset_trial()

    # Network.store and Network.restore look for these two names.
    def _full_state(self) -> dict[str, Any]:
        return {"predictions": list(self._predictions), "steps": (self._steps_done, self._trial_steps)}

    def _restore_from_full_state(self, stored: dict[str, Any]) -> None:
        self._predictions = list(stored["predictions"])
        self._steps_done, self._trial_steps = stored["steps"]


def _checked_bounds(bounds: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    try:
        low, high = bounds
        has_units = not all(is_dimensionless(end) for end in bounds if end is not None)
        low = np.asarray(-np.inf if low is None else low, dtype=np.float64)
        high = np.asarray(np.inf if high is None else high, dtype=np.float64)
        if (low <= high).all() and not has_units:
            return low, high
    except (TypeError, ValueError):
        pass
    raise InputError(f"bounds must be (low, high) with low ≤ high and no unit, not {bounds!r:.60}.")

"""A fitted model that listens to a user's own neurons, all in Brian2's code, so on any device."""

import copy
import logging
import re
from typing import Any

import numpy as np
from brian2 import EventMonitor, Group, Quantity, SpikeMonitor, check_units, ms, second
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from brian_caputron.brian.slots import Keeper, Slots, clock_for, is_whole, relay_of, usual_trial
from brian_caputron.engines.brian.blocks.estimate import EstimateGroup
from brian_caputron.engines.brian.blocks.inputs import InputGroup
from brian_caputron.engines.brian.blocks.network import NetworkLayers, check_synapses
from brian_caputron.engines.brian.blocks.synapses import TempotronSynapses, check_source
from brian_caputron.engines.brian.blocks.tempotron import RETURN_TO_REST, SCORES, TempotronGroup
from brian_caputron.engines.brian.order import firing_of, require_order, running_network
from brian_caputron.engines.brian.support import parent_of, state
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.estimators.base import SpikingEstimator, answers_of, scores_in
from brian_caputron.estimators.signals.pupil import places_followed
from brian_caputron.model.network import Array, Network
from brian_caputron.model.record import Record

# Brian2 warns that a source has another dt than its synapses. For those onto a model, that is checked here.
logging.getLogger("brian2.synapses.synapses.synapses_dt_mismatch").addFilter(
    lambda record: not re.search(r"pathway 'onto_(outputs|hidden0)", record.getMessage())
)


class Listener(NetworkLayers):
    """The layers of ``network`` on a ``source``. Each trial starts from rest, and its end is recorded.

    A model that follows a stream has no trials. It runs on, and has an ``estimate``.
    """

    def __init__(
        self,
        model: SpikingEstimator,
        network: Network,
        source: Group,
        trial: Quantity | None,
        onsets: Quantity | None,
    ) -> None:
        if len(source) != network.n_inputs:
            raise InputError(
                f"The source has {len(source)} neurons, but the model has {network.n_inputs} inputs."
            )
        check_synapses(network)
        self._source, self._has_run = source, False
        self._description, self._fitted = network, model.spike_profile_
        self._places, clock = places_followed(model), clock_for(network)
        self._check_delays()
        if self._places is not None:
            if trial is not None or onsets is not None:
                raise InputError("A model that follows a signal has no trials. Leave out trial and onsets.")
            super().__init__(source, network, clock=clock, plastic=False, scaled=True)
            self._estimate = EstimateGroup(self.outputs, self._places)
            self.contained_objects[:1] = [self._estimate, self._estimate.synapses]
            return
        trial = usual_trial(network, self._fitted) if trial is None else trial
        self._trial, self._onsets = copy.copy(trial), copy.copy(onsets)
        self._slots = slots = self._lay_out()
        # The samples of an input group begin when they are told to.
        has_relay = slots.needs_relay(network.grid.dt) and not isinstance(parent_of(source), InputGroup)
        self._keeper = Keeper(slots, clock, has_relay, name="trial_keeper*")
        self._relay = [*relay_of(source, slots, self._keeper)] if has_relay else []
        super().__init__(self._relay[0] if has_relay else source, network, clock=clock, plastic=False)
        self.trial = trial
        readout = self.outputs.readout
        self._recorded = ("spike_step", SCORES[readout], "peak_step" if readout == "peak" else "step")
        self._ends = EventMonitor(self.outputs, "over", self._recorded, when="end", name=f"{self.name}_ends")
        self.contained_objects.remove(self.inputs)
        self.contained_objects.extend([self._keeper, *self._relay, self._ends])
        if network.readout == "count":
            self._fired = SpikeMonitor(self.outputs, name=f"{self.name}_fired")
            self.contained_objects.append(self._fired)

    @property
    def estimate(self) -> EstimateGroup:
        """A group with a neuron for each column of y. Its ``value`` is that for the present time."""
        if self._places is None:
            raise InputError(
                "Only a CaputronRegressor that follows a signal has an estimate. This model answers once in "
                "each trial: read its predictions."
            )
        return self._estimate

    def before_run(self, run_namespace: dict[str, Any]) -> None:
        super().before_run(run_namespace)
        self._check_delays()
        if self._places is not None:
            return
        if not np.allclose(self._lay_out().shifts, self._slots.shifts):
            raise InputError(f"The source's dt has moved the onsets. Set it before you make {self.name!r}.")
        if self._relay:
            require_order(firing_of(self._source), self._relay[1].pre, firing_of(self._relay[0]))
        require_order(self.outputs.resetter.get("spike"), self.outputs.thresholder["over"], self._ends)
        now = running_network().t
        if not (self._has_run or self._slots.has_onsets or is_whole(float(now / self.clock.dt))):
            raise InputError(
                f"The first trial would begin at {now}, between two of the model's steps ({self.clock.dt}). "
                "Give the time of each trial as onsets."
            )
        if (
            not self._has_run
            and self._onsets is not None
            and np.min(self._onsets) < now - self.clock.dt / 1000
        ):
            raise _missed(0)
        self._has_run = True

    def _check_delays(self) -> None:
        tick, network = self._source.clock.dt, self._description
        if not is_whole(network.layers[0].delays * float(network.grid.dt * ms / tick)):
            raise InputError(
                f"Brian2 rounds delays to the source's dt ({tick}), which would move the model's. Give the "
                f"source the model's dt ({network.grid.dt * ms}) or a whole fraction of it, or fit the model "
                "on spikes from a monitor."
            )

    def _lay_out(self) -> Slots:
        tick = float(self._source.clock.dt / ms)
        return Slots.of(self._trial, self._onsets, self._description, self._fitted, tick)

    def _finished(self, first: int = 0) -> Record:
        """The scores of the trials that have ended, from the ``first`` on."""
        if self._places is not None:
            raise InputError(
                "A model that follows a signal has no predictions or scores of trials. Record its estimate, "
                'as in StateMonitor(network.estimate, "value", record=True).'
            )
        outputs, slots = len(self.outputs), self._slots
        ends = state(self._ends, "t")[first * outputs :: outputs]
        trials = first + np.arange(len(ends))
        if slots.has_onsets:
            is_late = np.round(ends / self.clock.dt_) >= slots.starts[trials] + slots.steps[trials]
            if is_late.any():
                raise _missed(trials[is_late][0])
        first_spikes, scores, steps = (
            state(self._ends, name)[first * outputs :].reshape(-1, outputs) for name in self._recorded
        )
        scores = self._counts(first, ends) if self._description.readout == "count" else scores
        return Record(scores.astype(np.float64), np.maximum(steps, 0), first_spikes.copy())

    def _counts(self, first: int, ends: Array) -> Array:
        times, neurons = state(self._fired, "t"), state(self._fired, "i")
        before = state(self._ends, "t")[first * len(self.outputs) - 1] if first else -1.0
        cuts, counts = (
            np.searchsorted(times, [before, *ends], "right"),
            np.zeros((len(ends), len(self.outputs))),
        )
        np.add.at(counts, (np.repeat(np.arange(len(ends)), np.diff(cuts)), neurons[cuts[0] : cuts[-1]]), 1)
        return counts

    def _group(self, neurons: int, **options: Any) -> TempotronGroup:
        if self._places is not None:
            return TempotronGroup(neurons, **options)
        events = {"rest": "trial_step <= 0"}
        if options["name"].startswith("outputs"):
            events["over"] = "trial_step == trial_last"
        group = TempotronGroup(neurons, events=events, **options)
        self._keeper.tell(group)
        group.set_event_schedule("rest", when="before_groups", order=-2)
        group.run_on_event(
            "rest", f"{RETURN_TO_REST}\nlive = trial_step == 0", when="before_groups", order=-1
        )
        if "over" in events:
            group.set_event_schedule("over", when="after_resets")
        return group

    def _synapses(self, source: Group, target: TempotronGroup, **options: Any) -> TempotronSynapses:
        return _WithinTrial(source, target, **options)


class TrainedNetwork(Listener):
    """A fitted ``model`` that answers the spikes of ``source``, in one trial after another, or all along.

    It does not learn, and needs no ``NetworkOperation``, so it also runs under ``cpp_standalone``. Like
    ``to_brian``'s result it has ``hidden``, ``outputs``, ``synapses`` and ``trial``. A regressor that was
    fitted on a stream never returns to rest, and has an ``estimate`` in place of trials and predictions.

    Parameters
    ----------
    model
        A fitted spiking estimator.
    source
        Any group that spikes, with one neuron for each of the model's inputs.
    trial
        The length of every trial, or one for each. It is that of the model's training, unless given.
    onsets
        The time at which each trial begins. Without them, each follows straight on the last.
    """

    @check_units(trial=second, onsets=second)
    def __init__(
        self,
        model: SpikingEstimator,
        source: Group,
        trial: Quantity | None = None,
        onsets: Quantity | None = None,
    ) -> None:
        check_is_fitted(check_model(model))
        check_source(source)
        if isinstance(parent_of(source), InputGroup):
            raise InputTypeError(
                "To show samples to a model, use model.to_brian(X). source is a group of your own."
            )
        self._model = copy.deepcopy(model)
        super().__init__(self._model, self._model.network_, source, trial, onsets)

    @property
    def scores(self) -> Array:
        """Of shape (finished trials, classes or outputs)."""
        return scores_in(self._model, self._finished())

    @property
    def predictions(self) -> NDArray[Any]:
        """What the model predicts for each finished trial."""
        return answers_of(self._model, self.scores)


class _WithinTrial(TempotronSynapses):
    """Brian2's code cannot empty a queue, so a delayed spike of an earlier trial counts for nothing."""

    def _arriving(self, source: Group, target: TempotronGroup) -> str:
        return f"{super()._arriving(source, target)}*int(delay < (step_post + 0.5)*dt_post)"


def check_model(model: SpikingEstimator) -> SpikingEstimator:
    if not isinstance(model, SpikingEstimator):
        raise InputTypeError(
            f"model must be a spiking estimator, such as CaputronNetwork(), not {model!r:.60}."
        )
    return model


def _missed(trial: int) -> InputError:
    return InputError(
        f"The network did not run through all of trial {trial}. Onsets count from the start of the "
        "simulation, as t does, and it must be active from each onset to that trial's end."
    )

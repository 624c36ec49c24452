"""A fitted model that listens to a user's own neurons, all in Brian2's code, so on any device."""

from typing import Any

import numpy as np
from brian2 import Clock, EventMonitor, ms
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from brian_caputron.engines.brian.blocks.inputs import InputGroup
from brian_caputron.engines.brian.blocks.network import NetworkLayers
from brian_caputron.engines.brian.blocks.synapses import TempotronSynapses, check_source
from brian_caputron.engines.brian.blocks.tempotron import RETURN_TO_REST, TempotronGroup
from brian_caputron.engines.brian.support import parent_of
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.learning.peak_loss import PeakLoss
from brian_caputron.model.network import Network
from brian_caputron.model.record import Record

RECORDED = ("spike_step", "peak", "peak_step", "v_seen")


class TrainedNetwork(NetworkLayers):
    """A fitted ``model`` that classifies the spikes of ``source``, in one trial after another.

    It does not learn, and needs no ``NetworkOperation``, so it also runs under ``cpp_standalone``. Like
    ``to_brian``'s result it has ``hidden``, ``outputs``, ``synapses`` and ``trial``.

    Parameters
    ----------
    model
        A fitted ``CaputronClassifier`` or ``CaputronNetwork``.
    source
        Any group that spikes, with one neuron for each of the model's inputs.
    """

    def __init__(self, model: Any, source: Any) -> None:
        if not (hasattr(type(model), "to_brian") and hasattr(type(model), "decision_function")):
            raise InputTypeError(
                f"model must be a CaputronClassifier or a CaputronNetwork, not {model!r:.60}."
            )
        check_is_fitted(model)
        self._model, self._classes = model.network_, model.classes_
        super().__init__(source, self._model, clock=_clock_for(source, self._model), plastic=False)
        self._recorded = (*RECORDED[:3], "v_mean" if self._model.readout == "mean" else "v_seen")
        self._ends = EventMonitor(self.outputs, "over", self._recorded, when="end", name=f"{self.name}_ends")
        self.contained_objects.remove(source)
        self.contained_objects.append(self._ends)

    @property
    def scores(self) -> NDArray[np.float64]:
        """Of shape (finished trials, classes)."""
        network, classes = self._model, len(self._classes)
        first_spikes, peaks, peak_steps, last = (
            np.array(getattr(self._ends, name)).reshape(-1, network.n_outputs) for name in self._recorded
        )
        if network.is_one_layer:
            size = network.n_outputs // (classes - (network.readout == "single"))
            return PeakLoss(0, size).scores(network, Record(peaks, peak_steps, first_spikes))
        return last if network.readout != "peak" else peaks

    @property
    def predictions(self) -> NDArray[Any]:
        """The label with the highest score, for each finished trial."""
        return self._classes[self.scores.argmax(axis=1)]

    def _group(self, neurons: int, **options: Any) -> TempotronGroup:
        group = TempotronGroup(neurons, events={"over": f"step == {self._model.grid.steps - 1}"}, **options)
        group.set_event_schedule("over", when="after_resets")
        group.run_on_event("over", RETURN_TO_REST, when="after_end")
        return group

    def _synapses(self, source: Any, target: TempotronGroup, **options: Any) -> TempotronSynapses:
        return _WithinTrial(source, target, **options)


class _WithinTrial(TempotronSynapses):
    """Brian2's code cannot empty a queue, so a delayed spike of an earlier trial counts for nothing."""

    def _arriving(self, source: Any, target: TempotronGroup) -> str:
        return f"{super()._arriving(source, target)}*int(delay < (step_post + 0.5)*dt_post)"


def _clock_for(source: Any, network: Network) -> Any:
    """The clock of the model's grid, if ``source`` can be its input."""
    check_source(source)
    if isinstance(parent_of(source), InputGroup):
        raise InputTypeError(
            "To show samples to a model, use model.to_brian(X). source is a group of your own."
        )
    if len(source) != network.n_inputs:
        raise InputError(
            f"The source has {len(source)} neurons, but the model has {network.n_inputs} inputs."
        )
    dt = network.grid.dt * ms
    ticks = float(dt / source.clock.dt)
    delays = network.layers[0].delays * ticks
    if not np.allclose(delays, np.round(delays), rtol=0, atol=1e-6):
        raise InputError(
            f"Brian2 rounds delays to the source's dt ({source.clock.dt}), which would move the model's. "
            f"Give the source the model's dt ({dt}), or a whole fraction of it."
        )
    return source.clock if abs(ticks - 1) < 1e-12 else Clock(dt, name="trial_clock*")

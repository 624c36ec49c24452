"""Several spikes of one input in one step, carried across a delay."""

from typing import Any

import numpy as np
from brian2 import NetworkOperation, get_device

from brian_caputron.engines.brian.support import parent_of, state


class RepeatedSpikes(NetworkOperation):
    """Sets ``extra_spikes`` of each synapse from a ``PatternGroup``, in the step in which they arrive.

    Brian2's queue carries one spike of a neuron in a step, and by the end of a delay the neuron's
    ``spikes_in_step`` is that of another step. So the spikes after the first travel in a queue of their own.
    """

    def __init__(self, synapses: Any) -> None:
        source = synapses.source
        super().__init__(
            self._deliver, clock=source.clock, when="before_synapses", name=f"{synapses.name}_repeats"
        )
        self.group = synapses  # Brian2 does not warn of an unused object that belongs to a group
        self.queue = get_device().spike_queue(source.start, source.stop)
        self._counts = state(parent_of(source), "spikes_in_step")

    def before_run(self, run_namespace: Any) -> None:
        synapses = self.group
        self.queue.prepare(state(synapses.pre, "delay"), self.clock.dt_, state(synapses, "_synaptic_pre"))
        self._extra, self._arrived = state(synapses, "extra_spikes"), np.empty(0, np.intp)
        self._extra[:] = 0
        super().before_run(run_namespace)

    def _deliver(self) -> None:
        repeating = np.flatnonzero(self._counts > 1)
        if len(repeating):
            self.queue.push(np.repeat(repeating, self._counts[repeating] - 1).astype(np.int32))
        self._extra[self._arrived] = 0
        self._arrived = self.queue.peek().astype(np.intp)
        if len(self._arrived):
            np.add.at(self._extra, self._arrived, self._extra.dtype.type(1))
        self.queue.advance()

    # Network.store and Network.restore look for these two names.
    def _full_state(self) -> Any:
        return self.queue._full_state()

    def _restore_from_full_state(self, stored: Any) -> None:
        self.queue._restore_from_full_state(stored)

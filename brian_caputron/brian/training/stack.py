"""Carries the outputs' Ψ down a user's own stack of Tempotrons, from what Brian2 did in the trial."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.units import duration_ms
from brian_caputron.engines.brian.blocks.synapses import TempotronSynapses, wiring_of
from brian_caputron.engines.brian.blocks.tempotron import score_steps
from brian_caputron.engines.brian.circuit import Circuit, names
from brian_caputron.engines.brian.support import fired, parent_of, state
from brian_caputron.errors import InputError
from brian_caputron.learning.backpropagation import Population, Projection, backward
from brian_caputron.spikes.inputs import Raster

Array = NDArray[np.float64]
Moment = tuple[dict[str, NDArray[np.int32]], dict[str, Array]]
"""One step, by the groups' names: the neuron of each spike, and the hidden potentials."""


class Stack:
    """The Tempotrons of ``circuit`` that a gradient reaches. ``record`` adds a step to ``history``."""

    def __init__(self, circuit: Circuit, history: list[Moment]) -> None:
        self._groups, self._history = circuit.stack, history
        self._onto = {
            group.name: [one for one in circuit.onto(group) if isinstance(one, TempotronSynapses)]
            for group in self._groups
        }
        sources = (parent_of(one.source) for onto in self._onto.values() for one in onto)
        self._sources = {source.name: source for source in sources}
        dt = circuit.outputs.clock.dt
        apart = [source for source in self._sources.values() if source.clock.dt_ != float(dt)]
        if apart:
            raise InputError(
                f"A stack learns on one time grid, but the dt of {names(apart)} is not the outputs' ({dt}). "
                "Give them that dt, or teach only the synapses onto the outputs."
            )
        self._dt = duration_ms(dt, "dt")

    def record(self) -> None:
        spikes = {name: fired(source) for name, source in self._sources.items()}
        self._history.append(
            (spikes, {group.name: state(group, "v_seen").copy() for group in self._groups[1:]})
        )

    def gradients(self, signs: Array) -> dict[Any, Array]:
        """By the id of the synapses onto each hidden group: the slope of the loss in each weight."""
        outputs, steps, found = self._groups[0], len(self._history), {}
        populations = {group.name: self._population(group) for group in self._groups}
        for group in self._groups:
            for synapses in self._onto[group.name]:
                source = parent_of(synapses.source)
                own = Projection(
                    wiring_of(synapses),
                    state(synapses, "w"),
                    self._raster(source),
                    populations.get(source.name),
                )
                if synapses.depression is not None:
                    own.strengths = synapses.depression.strengths(own.spikes, self._dt)
                populations[group.name].incoming.append(own)
                if group is not outputs:
                    found[synapses.id] = own
        at = score_steps(outputs) + steps - 1 - state(outputs, "step")
        slopes = (signs[:, None] * (at[:, None] == np.arange(steps)))[:, None]
        backward(list(populations.values()), slopes, _as_large_as_psi)
        return {key: own.slopes for key, own in found.items()}

    def _population(self, group: Any) -> Population:
        seen = [potentials.get(group.name, np.zeros(len(group))) for _, potentials in self._history]
        kernel, scales = group.kernel, group.time_scales
        slow, fast = (np.exp(-self._dt / (tau * scales)) for tau in (kernel.tau_m, kernel.tau_s))
        return Population((slow, fast), kernel.v0, np.stack(seen, axis=1)[:, None])

    def _raster(self, source: Any) -> Raster:
        neurons = [spikes[source.name] for spikes, _ in self._history]
        steps = np.repeat(np.arange(len(neurons), dtype=np.int32), list(map(len, neurons)))
        return Raster(np.array([0, len(steps)]), np.concatenate(neurons), steps, len(source))


def _as_large_as_psi(in_potential: Array) -> Array:
    """Scale a group's errors so that the largest neuron's add up to 1, as an output's Ψ does.

    Then one learning rate serves every layer, at any depth and dt.
    """
    largest = abs(in_potential).sum(axis=(1, 2)).max()
    return in_potential / largest if largest else in_potential

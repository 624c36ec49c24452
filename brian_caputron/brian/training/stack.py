"""Carries the outputs' Ψ down a user's own stack of Tempotrons, from what Brian2 did in the trial."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.brian.circuit import Circuit, names
from brian_caputron.brian.inputs import PatternGroup
from brian_caputron.brian.support import parent_of, state
from brian_caputron.brian.synapses import TempotronSynapses, wiring_of
from brian_caputron.brian.tempotron import score_steps
from brian_caputron.core.backpropagation import (
    back_through_kernel,
    slope_in_spikes,
    slope_in_weights,
    surrogate_slope,
)
from brian_caputron.core.units import duration_ms
from brian_caputron.errors import InputError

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
        spikes = {name: _spikes(source) for name, source in self._sources.items()}
        self._history.append(
            (spikes, {group.name: state(group, "v_seen").copy() for group in self._groups[1:]})
        )

    def gradients(self, signs: Array) -> dict[Any, Array]:
        """By the id of the synapses onto each hidden group: the slope of the loss in each weight."""
        outputs, steps, found = self._groups[0], len(self._history), {}
        in_spikes = {group.name: np.zeros((len(group), 1, steps)) for group in self._groups}
        for group in self._groups:
            if group is outputs:
                at = score_steps(outputs) + steps - 1 - state(outputs, "step")
                in_potential = (signs[:, None] * (at[:, None] == np.arange(steps)))[:, None]
            else:
                potentials = np.stack([moment[group.name] for _, moment in self._history], axis=1)
                in_potential = _as_large_as_psi(in_spikes[group.name] * surrogate_slope(potentials)[:, None])
            in_arrival = back_through_kernel(in_potential, group.kernel(np.arange(steps) * self._dt))
            for synapses in self._onto[group.name]:
                source, wiring, w = parent_of(synapses.source), wiring_of(synapses), state(synapses, "w")
                if group is not outputs:
                    found[synapses.id] = slope_in_weights(in_arrival, wiring, self._counts(source), len(w))
                if source.name in in_spikes:
                    in_spikes[source.name] += slope_in_spikes(in_arrival, wiring, w, len(source))
        return found

    def _counts(self, source: Any) -> Array:
        by_step = [np.bincount(spikes[source.name], minlength=len(source)) for spikes, _ in self._history]
        return np.stack(by_step, axis=1, dtype=np.float64)[:, None]


def _spikes(source: Any) -> NDArray[np.int32]:
    space = state(source, "_spikespace")
    fired = space[: space[-1]]
    return np.repeat(fired, state(source, "spikes_in_step")[fired] if isinstance(source, PatternGroup) else 1)


def _as_large_as_psi(in_potential: Array) -> Array:
    """Scale a group's errors so that the largest neuron's add up to 1, as an output's Ψ does.

    Then one learning rate serves every layer, at any depth and dt.
    """
    largest = abs(in_potential).sum(axis=(1, 2)).max()
    return in_potential / largest if largest else in_potential

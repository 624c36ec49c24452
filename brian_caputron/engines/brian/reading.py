"""From the blocks of a user's script to a ``Network``. What a ``Network`` cannot hold is refused."""

import gc
from collections.abc import Iterator
from typing import Any

import numpy as np
from brian2 import Subgroup
from numpy.typing import NDArray

from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.units import duration_ms
from brian_caputron.engines.brian.blocks.synapses import TempotronSynapses, wiring_of
from brian_caputron.engines.brian.blocks.tempotron import TempotronGroup
from brian_caputron.engines.brian.circuit import Circuit, as_list, names, outputs_of
from brian_caputron.engines.brian.support import parent_of, state
from brian_caputron.errors import InputError
from brian_caputron.model.network import RESETS, Layer, Network

MAX_WEIGHTS = 50_000_000
_BY_HAND = "To take the weights alone, give a CaputronClassifier initial_weights=synapses.weight_matrix()."


def read_network(synapses: Any, trial: Any) -> Network:
    """The layers that ``synapses`` form. Several source populations become one input, in the order given."""
    given = as_list(synapses, "from_brian")
    outputs = outputs_of(given)
    grid, circuit = grid_of(outputs, trial), circuit_of(outputs)
    layers = []
    for group, onto, is_first in _chain(outputs, given):
        _check_group(group, circuit)
        _check_complete(group, onto, circuit)
        weights, delays, exists = _dense(onto, grid, is_first)
        drive = np.array(state(group, "drive"), np.float64) if group.is_driven else np.zeros(len(group))
        tiring = {one.depression for one in onto}
        if len(tiring) > 1 or not (is_first or tiring == {None}):
            raise InputError("In a model, only the synapses from the inputs tire, and all of those alike.")
        limits = None if exists.all() else (np.where(exists, -np.inf, 0), np.where(exists, np.inf, 0))
        layers.append(
            Layer(
                weights,
                delays,
                bias_of(group),
                group.kernel,
                group.reset,
                group.shunting,
                limits=limits,
                time_scales=group.time_scales,
                drive=drive,
            )
        )
    return Network(
        grid,
        tuple(layers[::-1]),
        outputs.readout,
        bool(circuit.winner_take_all(outputs)),
        depression=tiring.pop(),
    )


def circuit_of(outputs: TempotronGroup) -> Circuit:
    gc.collect()  # synapses that a script has replaced linger until then
    return Circuit(outputs)


def grid_of(outputs: TempotronGroup, trial: Any) -> TimeGrid:
    if np.ndim(trial):
        raise InputError("A model has one length of trial. Give from_brian the longest, such as max(trial).")
    dt = duration_ms(outputs.clock.dt, "dt")
    return TimeGrid(round(duration_ms(trial, "trial") / dt), dt)


def bias_of(group: TempotronGroup) -> NDArray[np.float64]:
    return np.array(state(group, "bias"), np.float64) if group.has_bias else np.zeros(len(group))


def _chain(
    group: Any, given: list[TempotronSynapses]
) -> Iterator[tuple[TempotronGroup, list[TempotronSynapses], bool]]:
    """From the outputs down: each group, the synapses onto it, and whether they come from the input."""
    targets, seen = {one.target.id: one.target for one in given}, set()
    while group is not None:
        seen.add(group.id)
        onto = [one for one in given if one.target.id == group.id]
        sources = {parent_of(one.source).id for one in onto}
        hidden = sources & targets.keys()
        if hidden and (len(sources) > 1 or hidden & seen):
            raise InputError(
                "from_brian takes a chain, in which each group hears only the one before it. But "
                f"{group.name!r} hears {names(parent_of(one.source) for one in onto)}. A model has no loops, "
                "no layers side by side, and no synapses that skip a layer."
            )
        yield group, onto, not hidden
        group = targets[hidden.pop()] if hidden else None


def _check_group(group: TempotronGroup, circuit: Circuit) -> None:
    pools = circuit.winner_take_all(group)
    is_whole = group.id == circuit.outputs.id and all(len(pool) == len(group) ** 2 for pool in pools)
    lacking = {
        "a reset of your own": group.reset not in RESETS,
        "a refractory period": "lastspike" in group.variables and group.reset not in ("once", None),
        "winner-take-all other than among all outputs": pools and not is_whole,
        "a dt other than the outputs'": group.clock.dt_ != circuit.outputs.clock.dt_,
    }
    for name in filter(lacking.get, lacking):
        raise InputError(f"from_brian cannot take {group.name!r}: it has {name}, which no model has.")


def _check_complete(group: TempotronGroup, taken: list[TempotronSynapses], circuit: Circuit) -> None:
    for other in circuit.onto(group):
        if other.id not in {one.id for one in taken}:
            remedy = "Pass a list of all the synapses." if isinstance(other, TempotronSynapses) else _BY_HAND
            raise InputError(
                f"The synapses {other.name!r} also reach {group.name!r}, so a model without them would "
                f"answer differently. {remedy}"
            )
    for synapses in taken:
        if synapses.has_own_code:
            raise InputError(
                f"from_brian cannot take {synapses.name!r}: it has code of your own, which no model has. "
                + _BY_HAND
            )
    if group.term:
        raise InputError(
            f"from_brian cannot take {group.name!r}: it has a term, which no model has. {_BY_HAND}"
        )


def _dense(
    onto: list[TempotronSynapses], grid: TimeGrid, is_first: bool
) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.bool_]]:
    """Weights of shape (neurons, inputs, delays), those delays, and where a synapse exists."""
    starts: dict[Any, int] = {}
    inputs, parts = 0, []
    for synapses in onto:
        source = synapses.source if is_first else parent_of(synapses.source)
        first = source.start if isinstance(source, Subgroup) else 0
        population = (parent_of(source).id, first, len(source))
        if population not in starts:
            starts[population], inputs = inputs, inputs + len(source)
        wiring = wiring_of(synapses)
        parts.append(
            [wiring.target, wiring.source - first + starts[population], _steps(synapses, wiring.delay)]
        )
    (target, column, delay), w = np.hstack(parts), np.concatenate([state(one, "w") for one in onto])
    arrives = delay < grid.steps
    delays, tap = np.unique(delay[arrives], return_inverse=True)
    shape = (len(onto[0].target), inputs, max(len(delays), 1))
    if np.prod(shape, dtype=float) > MAX_WEIGHTS:
        raise InputError(
            f"{names(onto)} have {len(delays):,} different delays, and a model holds a weight for each "
            f"delay of each pair of neurons: more than the limit of {MAX_WEIGHTS:,}. Round the delays to "
            "fewer values."
        )
    weights, exists, places = np.zeros(shape), np.zeros(shape, bool), (target[arrives], column[arrives], tap)
    np.add.at(weights, places, w[arrives])
    exists[places] = True
    return weights, delays if len(delays) else np.zeros(1, np.int64), exists


def _steps(synapses: TempotronSynapses, ticks: NDArray[np.int64]) -> NDArray[np.int64]:
    """Delays in steps of the target, from those in steps of the source."""
    steps = ticks * (synapses.source.clock.dt_ / synapses.target.clock.dt_)
    if not np.allclose(steps, steps.round(), rtol=0, atol=1e-6):
        raise InputError(
            f"from_brian cannot take {synapses.name!r}: a model's delays are whole steps of the outputs' dt "
            f"({synapses.target.clock.dt}). Round them to that."
        )
    return steps.round().astype(np.int64)

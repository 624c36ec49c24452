"""The blocks, put together into a whole classifier, and read back from a script."""

from typing import Any, NamedTuple

import numpy as np
from brian2 import Clock, ms
from numpy.typing import NDArray

from brian_caputron.brian.circuit import as_list
from brian_caputron.brian.inputs import InputGroup, input_group
from brian_caputron.brian.reading import bias_of, circuit_of, grid_of, warn_left_out, warn_of_strays
from brian_caputron.brian.support import state
from brian_caputron.brian.synapses import TempotronSynapses
from brian_caputron.brian.tempotron import TempotronGroup, WinnerTakeAll
from brian_caputron.core.dynamics import Dynamics, as_network
from brian_caputron.core.inputs import Inputs
from brian_caputron.core.network import Network


class Layers(NamedTuple):
    """Unpack it for a magic ``run()``, or hand it to a ``Network``.

    ``winner_take_all`` is always there, but active only where the model uses it.
    """

    inputs: InputGroup
    outputs: TempotronGroup
    synapses: TempotronSynapses
    winner_take_all: WinnerTakeAll


def build_layers(
    inputs: Inputs,
    dynamics: Dynamics,
    weights: NDArray[np.float64],
    *,
    copies: int = 1,
    plastic: bool = True,
    suffix: str = "*",
) -> Layers:
    """``copies`` equal networks side by side, on a clock of their own. Synapses run output by output.

    Names end in ``suffix``. Brian2's ``*`` makes them unique; fixed ones let Cython reuse compiled code.
    """
    clock = Clock(dynamics.grid.dt * ms, name=f"trial_clock{suffix}")
    source = input_group(inputs, copies=copies, clock=clock, name=f"inputs{suffix}", namespace={})
    n_outputs, n_inputs = weights.shape
    outputs = TempotronGroup(
        copies * n_outputs,
        kernel=dynamics.kernel,
        shunting=dynamics.shunting,
        clock=clock,
        name=f"outputs{suffix}",
        namespace={},
    )
    synapses = TempotronSynapses(source, outputs, plastic=plastic, name=f"weights{suffix}", namespace={})
    post, column = np.divmod(np.arange(copies * weights.size), n_inputs)
    synapses.connect(i=post // n_outputs * n_inputs + column, j=post)
    synapses.w = np.tile(weights.ravel(), copies)
    pool = n_outputs if dynamics.winner_take_all or copies == 1 else 1
    winner_take_all = WinnerTakeAll(outputs, size=pool, name=f"winner_take_all{suffix}", namespace={})
    winner_take_all.active = dynamics.winner_take_all
    return Layers(source, outputs, synapses, winner_take_all)


def read_layers(synapses: Any, trial: Any, parameters: dict[str, Any]) -> Network:
    """One ``TempotronSynapses`` as a classifier with these ``parameters``, with a warning of all else."""
    (synapses,) = as_list(synapses, "from_brian")
    outputs, circuit = synapses.target, circuit_of(synapses.target)
    extras = {
        "the synapses' delays": state(synapses.pre, "delay").any(),
        "the bias": bias_of(outputs).any(),
        "the reset": outputs.reset not in ("once", None),
        "the read-out at the end": outputs.readout == "end",
        "winner-take-all": circuit.winner_take_all(outputs) and "winner_take_all" not in parameters,
    }
    for name in filter(extras.get, extras):
        warn_left_out(name, " To keep that, pass a list of all the synapses: from_brian([synapses], trial).")
    warn_of_strays(outputs, [synapses], circuit)
    dynamics = Dynamics(grid_of(outputs, trial), outputs.kernel, False, outputs.shunting)
    return as_network(dynamics, synapses.weight_matrix(), "peak")

"""A classifier's network as four blocks."""

from typing import NamedTuple

from brian_caputron.brian.inputs import InputGroup
from brian_caputron.brian.layered.blocks import build_network
from brian_caputron.brian.synapses import TempotronSynapses
from brian_caputron.brian.tempotron import TempotronGroup, WinnerTakeAll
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


def build_layers(inputs: Inputs, network: Network) -> Layers:
    blocks = build_network(inputs, network)
    winner_take_all = blocks.winner_take_all
    if winner_take_all is None:
        winner_take_all = WinnerTakeAll(blocks.outputs, namespace={})
        winner_take_all.active = False
    return Layers(blocks.inputs, blocks.outputs, blocks.synapses[0], winner_take_all)

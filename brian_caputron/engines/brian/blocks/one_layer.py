"""A classifier's network as four blocks."""

from typing import NamedTuple

from brian_caputron.engines.brian.blocks.inputs import InputGroup
from brian_caputron.engines.brian.blocks.network import build_network
from brian_caputron.engines.brian.blocks.synapses import TempotronSynapses
from brian_caputron.engines.brian.blocks.tempotron import TempotronGroup, WinnerTakeAll
from brian_caputron.model.network import Network
from brian_caputron.spikes.inputs import Inputs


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

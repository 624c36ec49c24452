"""Where Brian2 keeps each parameter of a ``Network``."""

from collections.abc import Iterator

import numpy as np
from brian2 import Group

from brian_caputron.engines.brian.blocks.network import NetworkLayers
from brian_caputron.engines.brian.support import state
from brian_caputron.model.network import Array, Network


def places_of(layers: NetworkLayers, network: Network) -> Iterator[tuple[Group, str, Array]]:
    """Each group of ``layers``, the name of its variable, and the values for one copy of the network."""
    for position, (layer, synapses) in enumerate(zip(network.layers, layers.synapses, strict=True)):
        weights = layer.weights.ravel()
        yield synapses, "w", weights[layer.wiring().weight] if layer.is_convolution else weights
        yield synapses.target, "bias", layer.neuron_bias
        if synapses.target.is_scaled:
            yield synapses.target, "time_scale", layer.of_neurons("time_scales")
            yield synapses.target, "drive", layer.of_neurons("drive")
        if layer.recurrent is not None:
            yield layers.loops[position], "w", np.ravel(layer.recurrent)


def load(layers: NetworkLayers, network: Network) -> None:
    """Give every copy in ``layers`` the parameters of ``network``, also within a run."""
    for group, name, values in places_of(layers, network):
        state(group, name).reshape(-1, len(values))[:] = values

"""Any ``Network`` as Brian2 objects, and Brian2 behind the ``NetworkBackend`` interface."""

from brian_caputron.brian.layered.backend import Brian2LayeredBackend
from brian_caputron.brian.layered.blocks import NetworkLayers, build_network

__all__ = ["Brian2LayeredBackend", "NetworkLayers", "build_network"]

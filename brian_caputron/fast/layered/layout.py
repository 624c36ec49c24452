"""A network as the flat arrays that the compiled loops read.

A layer's weights are rows of ``width`` values, one value for each channel; a dense layer's channels are its
neurons. Its bias is one more row. Neurons lie place by place, with a place's channels side by side. So every
spike adds whole rows to runs of neurons, and one list of such links serves every kind of layer.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.core.network import RESETS, Layer, Network
from brian_caputron.fast.lanes import aligned_zeros

LANES = 16
BLOCK = (0,) * LANES
unsigned = np.uint64  # an index that numba need not check for a sign
ONCE, SUBTRACT, ZERO, NEVER = range(len(RESETS))

# Added to whatever decays in float32, which would otherwise sink to the subnormal numbers that slow a CPU.
TINY = 1e-15

_LAYER = np.dtype(
    [
        *((name, np.int64) for name in ("rows", "width", "size", "channels", "reset")),
        *((name, np.int64) for name in ("weights", "bias", "sources", "cells")),  # where its parts begin
        *((name, np.float64) for name in ("keep_slow", "keep_fast", "v0")),
    ]
)


class Plan(NamedTuple):
    """The links ``first[s]:first[s + 1]`` of a source s each add the weights from ``row`` on to the cells
    from ``arrival`` on. A cell is one neuron at one step, and ``arrival`` counts from the step of the spike.
    """

    layers: NDArray[np.void]
    first: NDArray[np.uint32]
    row: NDArray[np.uint32]
    arrival: NDArray[np.uint32]
    steps: int
    reads_end: bool
    below_threshold: float
    tiny: float


class Scratch(NamedTuple):
    """One trial. The first four have an entry for each cell, and the spikes fill theirs from the start."""

    arriving: NDArray[Any]
    potentials: NDArray[Any]
    spike_neurons: NDArray[np.int32]
    spike_steps: NDArray[np.int32]
    spike_counts: NDArray[np.int64]
    score_steps: NDArray[np.int32]
    slow: NDArray[Any]
    fast: NDArray[Any]
    spent: NDArray[Any]
    block_marks: NDArray[np.uint16]
    marks: NDArray[np.uint64]  # the same memory, read 64 neurons at a time


class Layout:
    def __init__(self, network: Network, precision: Any) -> None:
        self.network, self.precision = network, precision
        steps, table = network.grid.steps, np.zeros(len(network.layers), _LAYER)
        self.places = [_places(layer) for layer in network.layers]
        counts, rows, arrivals = [], [], []
        self.n_parameters = self.n_cells = n_sources = 0
        for position, (layer, entry) in enumerate(zip(network.layers, table, strict=True)):
            _describe(entry, layer, network.grid.dt)
            entry["weights"], entry["sources"], entry["cells"] = self.n_parameters, n_sources, self.n_cells
            entry["bias"] = entry["weights"] + entry["rows"] * entry["width"]
            source, place, delay, row = layer.wiring(channels=1)
            if position > 0:
                source = self.places[position - 1][source]
            arrival = np.minimum(delay, steps) * entry["size"] + place * entry["width"]
            order = np.lexsort((arrival, source))
            counts.append(
                np.bincount(source, minlength=table[position - 1]["size"] if position else layer.n_inputs)
            )
            rows.append(entry["weights"] + row[order] * entry["width"])
            arrivals.append(arrival[order])
            self.n_parameters = entry["bias"] + entry["width"]
            self.n_cells += steps * entry["size"]
            n_sources += len(counts[-1])
        self.plan = Plan(
            table,
            first=np.cumsum(np.concatenate([[0], *counts])).astype(np.uint32),
            row=np.concatenate(rows).astype(np.uint32),
            arrival=np.concatenate(arrivals).astype(np.uint32),
            steps=steps,
            reads_end=network.readout == "end",
            below_threshold=float(np.nextafter(precision(THRESHOLD), precision(0))),
            tiny=TINY if precision is np.float32 else 0.0,
        )

    def zeros(self, size: int) -> NDArray[Any]:
        return aligned_zeros(1, size, self.precision)[0]

    def scratch(self) -> Scratch:
        widest = int(self.plan.layers["size"].max())
        (marks,) = aligned_zeros(1, widest // 64 + 8, np.uint64)  # on no cache line of another thread's
        return Scratch(
            self.zeros(self.n_cells),
            self.zeros(self.n_cells),
            np.empty(self.n_cells, np.int32),
            np.empty(self.n_cells, np.int32),
            np.zeros(len(self.places), np.int64),
            np.zeros(self.network.n_outputs, np.int32),
            self.zeros(widest),
            self.zeros(widest),
            self.zeros(widest),
            marks.view(np.uint16),
            marks,
        )

    def packed(self, parameters: list[NDArray[np.float64]]) -> NDArray[Any]:
        """From the weights and the bias of each layer in turn."""
        flat = self.zeros(self.n_parameters)
        for values, view in zip(parameters, self._views(flat), strict=True):
            view[:] = values.reshape(view.shape)
        return flat

    def unpack(self, flat: NDArray[Any], parameters: list[NDArray[np.float64]]) -> None:
        for values, view in zip(parameters, self._views(flat), strict=True):
            values[...] = view.reshape(values.shape)

    def potentials(self, scratch: Scratch, position: int) -> NDArray[Any]:
        """A layer's potentials in the last trial, of shape (neurons, steps)."""
        entry, steps = self.plan.layers[position], self.plan.steps
        own = scratch.potentials[entry["cells"] :][: steps * entry["size"]]
        return own.reshape(steps, -1).T[self.places[position]]

    def spikes(self, scratch: Scratch, position: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """A layer's spikes in the last trial: their neurons and steps, sorted by step and then by neuron."""
        entry = self.plan.layers[position]
        own = slice(entry["cells"], entry["cells"] + scratch.spike_counts[position])
        place, channel = np.divmod(scratch.spike_neurons[own], entry["width"])
        neurons = (channel * (entry["size"] // entry["width"]) + place).astype(np.int32)
        order = np.lexsort((neurons, scratch.spike_steps[own]))
        return neurons[order], scratch.spike_steps[own][order]

    def _views(self, flat: NDArray[Any]) -> list[NDArray[Any]]:
        """Each layer's weights and bias within ``flat``, of shape (channels, rows)."""
        return [
            flat[start:stop].reshape(-1, entry["width"]).T[: entry["channels"]]
            for entry in self.plan.layers
            for start, stop in (
                (entry["weights"], entry["bias"]),
                (entry["bias"], entry["bias"] + entry["width"]),
            )
        ]


def padded(channels: int) -> int:
    return -(-channels // LANES) * LANES


def _places(layer: Layer) -> NDArray[np.int64]:
    """Where each neuron lies among those of its layer."""
    channel, place = np.divmod(np.arange(layer.n_neurons), layer.n_neurons // len(layer.weights))
    return place * padded(len(layer.weights)) + channel


def _describe(entry: Any, layer: Layer, dt: float) -> None:
    channels, kernel = len(layer.weights), layer.kernel
    entry["channels"], entry["width"], entry["rows"] = channels, padded(channels), layer.weights[0].size
    entry["size"], entry["reset"] = layer.n_neurons // channels * entry["width"], RESETS.index(layer.reset)
    entry["keep_slow"], entry["keep_fast"] = math.exp(-dt / kernel.tau_m), math.exp(-dt / kernel.tau_s)
    entry["v0"] = kernel.v0

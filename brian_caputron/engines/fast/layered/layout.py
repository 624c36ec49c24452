"""A network as the flat arrays that the compiled loops read.

A layer's weights are rows of ``width`` values, one value for each channel; a dense layer's channels are its
neurons. Its bias, drive and two decays are a row each, and a loop
has a row for each neuron. Neurons lie place by place, with a place's channels side by side. So every
spike adds whole rows to runs of neurons, and one list of such links serves every kind of layer.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.engines.fast.lanes import aligned_zeros
from brian_caputron.errors import UnsupportedError
from brian_caputron.model.network import RESETS, THRESHOLD, Layer, Network, Parameters
from brian_caputron.spikes.inputs import Raster

LANES = 16
BLOCK = (0,) * LANES
unsigned = np.uint64  # an index that numba need not check for a sign
ONCE, SUBTRACT, ZERO, NEVER = range(len(RESETS))

# Added to whatever decays in float32, which would otherwise sink to the subnormal numbers that slow a CPU.
TINY = 1e-15

_LAYER = np.dtype(
    [
        *((name, np.int64) for name in ("rows", "width", "size", "channels", "reset", "shunting")),
        *(
            (name, np.int64) for name in ("weights", "bias", "sources", "cells", "state")
        ),  # where its parts begin
        *((name, np.int64) for name in ("drive", "keep_slow", "keep_fast", "recurrent")),  # 0: no loop
        ("is_driven", np.int64),
        ("is_direct", np.int64),  # source s has one link, with no delay, and its row is the s-th
        ("v0", np.float64),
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
    reads_mean: bool
    keeps_parts: bool  # each cell's b takes the place of what arrived
    winner_take_all: bool
    below_threshold: float
    tiny: float


class Scratch(NamedTuple):
    """One trial. The first four have an entry for each cell, and the spikes fill theirs from the start.

    ``span`` holds the first step, the step after the last, and whether the trial begins at rest. If not, it
    begins from ``slow``, ``fast`` and ``spent``, and from the spikes that ``spike_counts`` says are there.
    """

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
    span: NDArray[np.int64]


class Layout:
    def __init__(
        self, network: Network, precision: Any, steps: int | None = None, keeps_parts: bool = False
    ) -> None:
        if network.winner_take_all and network.layers[-1].reset != "once":
            raise UnsupportedError("Winner-take-all is for outputs that fire once.")
        self.network, self.precision = network, precision
        steps, table = steps or network.grid.steps, np.zeros(len(network.layers), _LAYER)
        self.places = [_places(layer) for layer in network.layers]
        counts, rows, arrivals = [], [], []
        self.n_parameters = self.n_cells = n_sources = 0
        for position, (layer, entry) in enumerate(zip(network.layers, table, strict=True)):
            _describe(entry, layer)
            entry["is_driven"] = keeps_parts or layer.drive.any()
            entry["weights"], entry["sources"], entry["cells"] = self.n_parameters, n_sources, self.n_cells
            entry["state"] = table["size"][:position].sum()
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
            entry["is_direct"] = not arrival.any() and np.array_equal(source, row)
            self.n_parameters = entry["bias"] + entry["width"]
            self.n_cells += steps * entry["size"]
            n_sources += len(counts[-1])
        self.n_values = self.n_parameters  # which counts the weights and biases, that Adam's loops go through
        for layer, entry in zip(network.layers, table, strict=True):
            rows_of = {
                "drive": 1,
                "keep_slow": 1,
                "keep_fast": 1,
                "recurrent": entry["width"] * (layer.recurrent is not None),
            }
            for name, count in rows_of.items():
                entry[name], self.n_values = (
                    self.n_values * (count > 0),
                    self.n_values + count * entry["width"],
                )
        self.plan = Plan(
            table,
            first=np.cumsum(np.concatenate([[0], *counts])).astype(np.uint32),
            row=np.concatenate(rows).astype(np.uint32),
            arrival=np.concatenate(arrivals).astype(np.uint32),
            steps=steps,
            reads_end=network.readout in ("end", "mean"),
            reads_mean=network.readout == "mean",
            keeps_parts=keeps_parts,
            winner_take_all=bool(network.winner_take_all),
            below_threshold=float(np.nextafter(precision(THRESHOLD), precision(0))),
            tiny=TINY if precision is np.float32 else 0.0,
        )

    def zeros(self, size: int) -> NDArray[Any]:
        return aligned_zeros(1, size, self.precision)[0]

    def scratch(self, trials: int | None = None) -> Scratch:
        """For one trial, or with a first axis for so many."""
        rows, layers, neurons = trials or 1, len(self.places), int(self.plan.layers["size"].sum())
        marks = aligned_zeros(1, neurons // 64 + 8, np.uint64)  # on no cache line of another thread's
        arrays = (
            *(aligned_zeros(rows, self.n_cells, self.precision) for _ in range(2)),
            *(np.empty((rows, self.n_cells), np.int32) for _ in range(2)),
            np.zeros((rows, layers), np.int64),
            np.zeros((rows, self.network.n_outputs), np.int32),
            *(aligned_zeros(1, neurons, self.precision) for _ in range(3)),
            marks.view(np.uint16),
            marks,
            np.array([[0, self.plan.steps, True]]),
        )
        return Scratch._make(arrays if trials else (own[0] for own in arrays))

    def packed(self, parameters: Parameters, flat: NDArray[Any] | None = None) -> NDArray[Any]:
        flat = self.zeros(self.n_values) if flat is None else flat
        for key, values in parameters.items():
            view = self.view(flat, *key)
            view[:] = values.reshape(view.shape)
        return flat

    def pack_network(self, flat: NDArray[Any] | None = None) -> NDArray[Any]:
        """Its present parameters, with the two decays in place of each time scale."""
        values = self.network.parameters
        for position, layer in enumerate(self.network.layers):
            del values[position, "time_scales"]
            values[position, "keep_slow"], values[position, "keep_fast"] = layer.decays(self.network.grid.dt)
        return self.packed(values, flat)

    def arrays(self, raster: Raster) -> tuple[NDArray[Any], ...]:
        """The spikes as the loops take them, with their strengths."""
        return *raster.arrays, self.network.strengths(raster)

    def unpack(self, flat: NDArray[Any], parameters: Parameters) -> None:
        for key, values in parameters.items():
            values[...] = self.view(flat, *key).reshape(values.shape)

    def neurons(self, position: int) -> NDArray[np.int64]:
        """Where a layer's neurons lie in ``slow``, ``fast`` and ``spent``."""
        return self.plan.layers[position]["state"] + self.places[position]

    def potentials(self, scratch: Scratch, position: int, first: int, stop: int) -> NDArray[Any]:
        """A layer's potentials at these steps of the last trial, of shape (neurons, steps)."""
        entry = self.plan.layers[position]
        own = scratch.potentials[entry["cells"] :][first * entry["size"] : stop * entry["size"]]
        return own.reshape(stop - first, -1).T[self.places[position]]

    def spikes(self, scratch: Scratch, position: int, first: int) -> tuple[NDArray[Any], NDArray[np.int32]]:
        """The neurons and the steps of a layer's spikes in the last trial, counted from step ``first``."""
        entry = self.plan.layers[position]
        own = slice(entry["cells"], entry["cells"] + scratch.spike_counts[position])
        place, channel = np.divmod(scratch.spike_neurons[own], entry["width"])
        return channel * (entry["size"] // entry["width"]) + place, scratch.spike_steps[own] - first

    def put_spikes(self, scratch: Scratch, position: int, neurons: NDArray[Any], steps: NDArray[Any]) -> None:
        """As if the layer had fired these spikes, in the order in which the loops list them."""
        places, first = self.places[position][neurons], self.plan.layers[position]["cells"]
        order, own = np.lexsort((places, steps)), slice(first, first + len(steps))
        scratch.spike_neurons[own], scratch.spike_steps[own] = places[order], steps[order]
        scratch.spike_counts[position] = len(steps)

    def view(self, flat: NDArray[Any], position: int, name: str) -> NDArray[Any]:
        """One part of a layer within ``flat``, of shape (channels, rows)."""
        entry = self.plan.layers[position]
        count = entry["rows"] if name == "weights" else entry["channels"] if name == "recurrent" else 1
        rows = flat[entry[name] :][: count * entry["width"]]
        return rows.reshape(-1, entry["width"]).T[: entry["channels"]]


def padded(channels: int) -> int:
    return -(-channels // LANES) * LANES


def _places(layer: Layer) -> NDArray[np.int64]:
    """Where each neuron lies among those of its layer."""
    channel, place = np.divmod(np.arange(layer.n_neurons), layer.n_neurons // len(layer.weights))
    return place * padded(len(layer.weights)) + channel


def _describe(entry: Any, layer: Layer) -> None:
    channels, kernel = len(layer.weights), layer.kernel
    entry["channels"], entry["width"], entry["rows"] = channels, padded(channels), layer.weights[0].size
    entry["size"], entry["reset"] = layer.n_neurons // channels * entry["width"], RESETS.index(layer.reset)
    entry["v0"], entry["shunting"] = kernel.v0, layer.shunting

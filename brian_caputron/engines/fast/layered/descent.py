"""Trains by any ``GradientRule``. The gradient is compiled; the objective and the step are NumPy's."""

from collections.abc import Callable
from typing import Any

import numpy as np

from brian_caputron.engines.fast.layered import through_time
from brian_caputron.engines.fast.layered.layout import LANES, Layout, Scratch
from brian_caputron.learning.lessons import Lessons, Plastic, updating
from brian_caputron.learning.network_rule import GradientRule
from brian_caputron.model.network import Network, Parameters
from brian_caputron.model.record import Record
from brian_caputron.spikes.inputs import Raster

BATCHES_AT_ONCE = 20  # which share the cost of varying their samples


def batches_at_once(network: Network, raster: Raster, size: int) -> int:
    return BATCHES_AT_ONCE


def teacher(
    plastic: Plastic, rule: GradientRule, first: Lessons, threads: int, precision: Any
) -> Callable[[Lessons], Record]:
    gradients = Gradients(plastic.network, first.size, precision)

    def teach(lessons: Lessons) -> Record:
        records, (offsets, *spikes) = [], gradients.layout.arrays(lessons.shown)
        for number, batch in enumerate(lessons.batches()):
            raster = offsets[number * lessons.size :], *spikes
            records.append(record := gradients.run(raster, len(batch)))
            with updating(plastic):
                rule.descend(
                    plastic, gradients.of(raster, rule.slopes(plastic.network, batch, record)), batch, record
                )
        scores, steps, potentials = map(
            np.concatenate,
            zip(*((own.scores, own.score_steps, own.potentials[0]) for own in records), strict=True),
        )
        hidden = tuple(map(sum, zip(*(own.hidden_spikes for own in records), strict=True)))
        return Record(scores, steps, hidden_spikes=hidden, potentials=(potentials,))

    return teach


class Gradients:
    """``run`` a batch with the network's present parameters, and then ask for the gradient ``of`` it."""

    def __init__(self, network: Network, size: int, precision: Any) -> None:
        self.network, self.layout = network, Layout(network, precision, keeps_parts=True)
        layout, neurons = self.layout, self.layout.plan.layers["size"].sum()
        self._scratches: Scratch = layout.scratch(size)
        self._weights, self._gradient = layout.zeros(layout.n_values), layout.zeros(layout.n_values)
        self._room = np.zeros(layout.n_values // LANES, bool), layout.zeros(neurons), layout.zeros(neurons)
        outputs = layout.plan.layers[-1]
        self._cells = self._scratches.potentials[:, outputs["cells"] :].reshape(size, network.grid.steps, -1)
        self._slopes = np.zeros_like(self._cells, order="C")

    def run(self, raster: tuple[Any, ...], trials: int) -> Record:
        layout, outputs = self.layout, self.network.n_outputs
        layout.pack_network(self._weights)
        scores, counts = np.empty((trials, outputs)), np.zeros(len(self._room[1]), np.int64)
        through_time.forward(layout.plan, self._weights, self._scratches, raster, scores, counts)
        hidden = tuple(counts[layout.neurons(position)] for position in range(len(self.network.layers) - 1))
        potentials = self._cells[:trials, :, :outputs].copy().swapaxes(1, 2)
        return Record(
            scores,
            self._scratches.score_steps[:trials].copy(),
            hidden_spikes=hidden,
            potentials=(potentials,),
        )

    def of(self, raster: tuple[Any, ...], slopes: Any) -> Parameters:
        layout, network, given = self.layout, self.network, self._slopes[: len(slopes)]
        given[:, :, : network.n_outputs], self._gradient[:] = slopes.swapaxes(1, 2), 0
        through_time.backward(
            layout.plan,
            self._weights,
            self._scratches,
            raster,
            given.reshape(len(given), -1),
            self._gradient,
            self._room,
        )
        found = {key: np.empty_like(values) for key, values in network.parameters.items()}
        layout.unpack(self._gradient, {key: own for key, own in found.items() if key[1] != "time_scales"})
        for position, layer in enumerate(network.layers):
            in_a, in_b = (
                layout.view(self._gradient, position, name)[:, 0].astype(np.float64)
                for name in ("keep_slow", "keep_fast")
            )
            found[position, "time_scales"] = layer.slope_in_time_scales(in_a, -in_b, network.grid.dt)
        return found

"""Trains by any ``GradientRule``. The gradient is compiled, and the objective is NumPy's.

A batch is cut into two shares, whatever the number of threads, so that this does not change the result.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.engines.fast.lanes import aligned_zeros
from brian_caputron.engines.fast.layered import through_time
from brian_caputron.engines.fast.layered.centred_step import CentredSteps
from brian_caputron.engines.fast.layered.layout import LANES, Layout
from brian_caputron.learning.centred_rule import CentredRule
from brian_caputron.learning.lessons import Lessons, Plastic, updating
from brian_caputron.learning.network_rule import GradientRule
from brian_caputron.model.network import Network, Parameters
from brian_caputron.model.record import Record
from brian_caputron.spikes.inputs import Raster

BATCHES_AT_ONCE = 20  # which share the cost of varying their samples
SHARES = 2


def batches_at_once(network: Network, raster: Raster, size: int) -> int:
    return BATCHES_AT_ONCE


def teacher(
    plastic: Plastic, rule: GradientRule, first: Lessons, threads: int, precision: Any
) -> Callable[[Lessons], Record]:
    network, layout = plastic.network, Layout(plastic.network, precision, keeps_parts=True)
    values, gradients = layout.pack_network(), aligned_zeros(SHARES, layout.n_values, precision)
    size = -(-first.size // SHARES)
    shares = [_Share(layout, rule, values, gradient, size) for gradient in gradients]
    steps: CentredSteps | _NumPySteps
    if type(rule) is CentredRule and all(own.limits is None for own in network.layers):
        steps = CentredSteps(layout, values, plastic, rule)
    else:
        steps = _NumPySteps(layout, values, plastic, rule)

    def teach(lessons: Lessons) -> Record:
        raster, scores = layout.arrays(lessons.shown), np.empty((len(lessons), network.n_outputs))
        cells = np.empty((len(lessons), network.grid.steps, network.n_outputs), precision)
        record = Record(scores, np.empty(scores.shape, np.int32), potentials=(cells.swapaxes(1, 2),))
        learn = partial(_Share.learn, lessons=lessons, raster=raster, record=record)
        spikes = np.zeros(layout.plan.layers["size"].sum(), np.int64)
        with ThreadPoolExecutor(SHARES) as pool:
            for number, rate in enumerate(lessons.rates):
                start, stop = number * lessons.size, min((number + 1) * lessons.size, len(lessons))
                own, *others = (slice(n, min(n + size, stop)) for n in range(start, stop, size))
                rest = (pool.map if threads > 1 else map)(learn, shares[1:], others)
                counts = learn(shares[0], own) + sum(rest)
                steps.take(gradients, counts, stop - start, rate)
                spikes += counts
        steps.finish()
        return replace(record, hidden_spikes=_of_hidden_layers(layout, spikes))

    return teach


class _Share:
    """Room for some trials, whose ``gradient`` it adds up."""

    def __init__(
        self, layout: Layout, rule: GradientRule, values: NDArray[Any], gradient: NDArray[Any], size: int
    ) -> None:
        self._layout, self._rule, self._values, self._gradient = layout, rule, values, gradient
        self._scratches, self._neurons = layout.scratch(size), layout.plan.layers["size"].sum()
        self._room = np.zeros(layout.n_values // LANES, bool), *aligned_zeros(2, self._neurons, values.dtype)
        cells = self._scratches.potentials[:, layout.plan.layers[-1]["cells"] :]
        self._cells = cells.reshape(size, layout.plan.steps, -1)
        self._slopes = np.zeros_like(self._cells, order="C")

    @np.errstate(over="ignore", invalid="ignore")  # the caller looks for an overflow
    def learn(self, trials: slice, lessons: Lessons, raster: Any, record: Record) -> NDArray[np.int64]:
        """Fill in these trials of the ``record``, and give each neuron's spikes."""
        network, count, counts = (
            self._layout.network,
            trials.stop - trials.start,
            np.zeros(self._neurons, int),
        )
        given = self._layout.plan, self._values, self._scratches, (raster[0][trials.start :], *raster[1:])
        potentials, slopes = record.potentials[0][trials], self._slopes[:count]
        through_time.forward(*given, record.scores[trials], counts)
        record.score_steps[trials] = self._scratches.score_steps[:count]
        potentials[:] = self._cells[:count, :, : network.n_outputs].swapaxes(1, 2)
        own = Record(record.scores[trials], record.score_steps[trials], potentials=(potentials,))
        found = self._rule.slopes(network, own, lessons.targets[trials], lessons.importance[trials])
        slopes[:, :, : network.n_outputs] = found.swapaxes(1, 2)
        through_time.backward(*given, slopes.reshape(count, -1), self._gradient, self._room)
        return counts


class _NumPySteps:
    """For a rule that has no compiled twin."""

    def __init__(self, layout: Layout, values: NDArray[Any], plastic: Plastic, rule: GradientRule) -> None:
        self._layout, self._values, self._plastic, self._rule = layout, values, plastic, rule

    @np.errstate(over="ignore", invalid="ignore")
    def take(self, gradients: NDArray[Any], counts: NDArray[np.int64], trials: int, rate: float) -> None:
        gradient, spikes = (
            _by_name(self._layout, gradients.sum(axis=0)),
            _of_hidden_layers(self._layout, counts),
        )
        with updating(self._plastic):
            self._rule.descend(self._plastic, gradient, spikes, trials, rate)
        self._layout.pack_network(self._values)
        gradients[:] = 0

    def finish(self) -> None:
        pass


def _of_hidden_layers(layout: Layout, counts: Any) -> tuple[NDArray[np.int64], ...]:
    return tuple(counts[layout.neurons(position)] for position in range(len(layout.places) - 1))


def _by_name(layout: Layout, gradient: NDArray[Any]) -> Parameters:
    network = layout.network
    found = {key: np.empty_like(values) for key, values in network.parameters.items()}
    layout.unpack(gradient, {key: own for key, own in found.items() if key[1] != "time_scales"})
    for position, layer in enumerate(network.layers):
        in_a, in_b = (
            layout.view(gradient, position, name)[:, 0].astype(np.float64)
            for name in ("keep_slow", "keep_fast")
        )
        found[position, "time_scales"] = layer.slope_in_time_scales(in_a, -in_b, network.grid.dt)
    return found

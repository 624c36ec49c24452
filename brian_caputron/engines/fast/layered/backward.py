"""One trial's gradient in the weights and biases of plain layers, as in
``learning.backpropagation``.

A layer's potentials are overwritten as it goes: first by the loss's slope in each potential, and then by its
slope in what arrived at each cell. ``last`` is the latest step at which a potential has a slope: the latest
peak in the output layer, and a step earlier for each layer below.
"""

from typing import Any, NamedTuple

import numpy as np

from brian_caputron.core.compiled import inlined, subroutine
from brian_caputron.engines.fast.lanes import (
    greater_bits,
    lane_sum,
    load,
    store,
    trailing_zeros,
    where_greater,
    zeros_for,
)
from brian_caputron.engines.fast.layered.forward import clear, links_of, spikes_into
from brian_caputron.engines.fast.layered.lane_math import magnitude
from brian_caputron.engines.fast.layered.layout import BLOCK, LANES, unsigned
from brian_caputron.engines.fast.layered.rows import add_row, row_products
from brian_caputron.learning.backpropagation import REACH
from brian_caputron.model.network import THRESHOLD


@subroutine
def add_gradient(
    plan: Any, weights: Any, scratch: Any, raster: Any, trial: int, errors: Any, gradient: Any, touched: Any
) -> None:
    outputs, last = plan.layers[len(plan.layers) - 1], 0
    clear(scratch.potentials, outputs.cells, outputs.cells + plan.steps * outputs.size)
    for output in range(outputs.channels):
        cell = outputs.cells + scratch.score_steps[output] * outputs.size + output
        scratch.potentials[cell] = errors[output]
        last = max(last, scratch.score_steps[output])
    for position in range(len(plan.layers) - 1, -1, -1):
        _back_through_kernel(plan, position, last, weights, gradient, scratch)
        spikes = spikes_into(plan, scratch, raster, trial, position)
        touched[plan.layers[position].bias // LANES] = True
        credit_synapses(plan, position, last, gradient, touched, spikes, scratch.potentials)
        if position > 0:
            _pass_down(plan, position, last, weights, scratch)
        last -= 1


@subroutine
def _back_through_kernel(
    plan: Any, position: int, last: int, weights: Any, gradient: Any, scratch: Any
) -> None:
    layer, slopes = plan.layers[position], scratch.potentials
    size, width, bias = layer.size, layer.width, layer.bias
    keep_slow, keep_fast, v0 = weights[layer.keep_slow], weights[layer.keep_fast], layer.v0
    for state in (scratch.slow, scratch.fast):
        clear(state, 0, size)
    for step in range(last, -1, -1):
        now, channel = layer.cells + step * size, 0
        for j in range(0, size, LANES):
            slope = load(BLOCK, slopes, now + j) + plan.tiny
            slow, fast = load(BLOCK, scratch.slow, j), load(BLOCK, scratch.fast, j)
            store(slopes, now + j, (slow - fast) * v0)
            store(scratch.slow, j, (slow + slope) * keep_slow)
            store(scratch.fast, j, (fast + slope) * keep_fast)
            store(gradient, bias + channel, load(BLOCK, gradient, bias + channel) + slope)
            channel = 0 if channel + LANES == width else channel + LANES


@subroutine
def credit_synapses(
    plan: Any, position: int, last: int, gradient: Any, touched: Any, spikes: Any, slopes: Any
) -> None:
    layer, (neurons, steps, strengths) = plan.layers[position], spikes
    cells, size, width, sources = layer.cells, layer.size, layer.width, layer.sources
    is_direct, first = layer.is_direct, layer.weights
    too_late = layer.cells + last * layer.size
    for spike in range(len(neurons)):
        now, strength = cells + steps[spike] * size, strengths[spike] if len(strengths) else 1.0
        if is_direct:
            if now < too_late:
                row = first + neurons[spike] * width
                touched[unsigned(row) // unsigned(LANES)] = True
                add_row(gradient, row, slopes, now, width, strength)
            continue
        for link in links_of(plan, sources + neurons[spike]):
            cell, row = now + plan.arrival[link], plan.row[link]
            if cell >= too_late:
                break
            touched[unsigned(row) // unsigned(LANES)] = True
            add_row(gradient, row, slopes, cell, width, strength)


@subroutine
def _pass_down(plan: Any, position: int, last: int, weights: Any, scratch: Any) -> None:
    """Only the potentials within reach of the threshold cost any work."""
    layer, below, slopes = plan.layers[position], plan.layers[position - 1], scratch.potentials
    size, above, too_late = below.size, synapses_of(layer), layer.cells + last * layer.size
    for step in range(last):
        own, now = below.cells + step * size, layer.cells + step * layer.size
        scratch.marks[(size - 1) // 64] = 0
        for j in range(0, size, LANES):
            slope = 1 / REACH - magnitude(load(BLOCK, slopes, own + j) - THRESHOLD) * (1 / REACH**2)
            store(slopes, own + j, where_greater(slope, 0.0, slope, 0.0))
            scratch.block_marks[unsigned(j) // unsigned(LANES)] = greater_bits(slope, 0.0)
        for word in range((size + 63) // 64):
            marks = scratch.marks[word]
            while marks:
                neuron = 64 * word + np.int64(trailing_zeros(marks))
                marks &= marks - unsigned(1)
                total = through_synapses(plan, above, neuron, now, too_late, weights, slopes)
                slopes[unsigned(own + neuron)] *= lane_sum(total)


class Synapses(NamedTuple):
    """A layer's numbers, as values that can stay in registers."""

    is_direct: int
    weights: int
    width: int
    sources: int


@inlined
def synapses_of(layer: Any) -> Any:
    return Synapses(layer.is_direct, layer.weights, layer.width, layer.sources)


@inlined
def through_synapses(
    plan: Any, above: Any, neuron: int, now: int, too_late: int, weights: Any, slopes: Any
) -> Any:
    """The sum of its lanes is the loss's slope in a spike that ``neuron`` sends to the cells from ``now``."""
    total = zeros_for(BLOCK, weights)
    if above.is_direct:
        return row_products(total, slopes, now, weights, above.weights + neuron * above.width, above.width)
    for link in links_of(plan, above.sources + neuron):
        if now + plan.arrival[link] >= too_late:
            break
        total = row_products(total, slopes, now + plan.arrival[link], weights, plan.row[link], above.width)
    return total

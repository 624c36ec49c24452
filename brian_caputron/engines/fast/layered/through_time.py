"""A batch's gradient for any objective and every parameter, as in ``learning.backpropagation``.

All trials run forward, each in a scratch of its own. The objective then gives its slopes, in NumPy, and the
trials run backward one step at a time, which a loop needs.
"""

from typing import Any

import numpy as np

from brian_caputron.core.compiled import in_place, inlined, subroutine
from brian_caputron.engines.fast.lanes import (
    greater_bits,
    lane_sum,
    load,
    store,
    trailing_zeros,
    where_greater,
)
from brian_caputron.engines.fast.layered.backward import credit_synapses, synapses_of, through_synapses
from brian_caputron.engines.fast.layered.forward import clear, run_trial, spikes_into
from brian_caputron.engines.fast.layered.lane_math import magnitude
from brian_caputron.engines.fast.layered.layout import BLOCK, LANES, SUBTRACT, Scratch, unsigned
from brian_caputron.engines.fast.layered.rows import add_row, row_products
from brian_caputron.learning.backpropagation import REACH
from brian_caputron.model.network import THRESHOLD


@in_place
def forward(plan: Any, weights: Any, scratches: Any, raster: Any, scores: Any, counts: Any) -> None:
    """``counts`` gains each neuron's spikes, at its place in a state."""
    for trial in range(len(scores)):
        scratch = _own(scratches, trial)
        run_trial(plan, weights, scratch, raster, trial, scores[trial])
        for position in range(len(plan.layers) - 1):
            layer = plan.layers[position]
            for spike in range(layer.cells, layer.cells + scratch.spike_counts[position]):
                counts[unsigned(layer.state + scratch.spike_neurons[unsigned(spike)])] += 1


@in_place
def backward(
    plan: Any, weights: Any, scratches: Any, raster: Any, slopes: Any, gradient: Any, room: Any
) -> None:
    """``slopes`` has the outputs' cells for each trial. ``room`` has block flags and two states."""
    touched, parts, in_potential = room
    for trial in range(len(slopes)):
        scratch = _own(scratches, trial)
        for position in range(len(plan.layers) - 1, -1, -1):
            layer = plan.layers[position]
            _back_through_layer(
                plan, position, weights, scratch, slopes[trial], gradient, parts, in_potential
            )
            spikes = spikes_into(plan, scratch, raster, trial, position)
            credit_synapses(plan, position, plan.steps - 1, gradient, touched, spikes, scratch.potentials)
            for spike in range(
                layer.cells, layer.cells + scratch.spike_counts[position] * (layer.recurrent > 0)
            ):
                row = layer.recurrent + scratch.spike_neurons[unsigned(spike)] * layer.width
                cell = layer.cells + scratch.spike_steps[unsigned(spike)] * layer.size
                add_row(gradient, row, scratch.potentials, cell, layer.width, 1.0)


@inlined
def _own(s: Any, n: int) -> Any:
    return Scratch(
        s.arriving[n], s.potentials[n], s.spike_neurons[n], s.spike_steps[n], s.spike_counts[n],
        s.score_steps[n], s.slow[0], s.fast[0], s.spent[0], s.block_marks[0], s.marks[0], s.span[0],
    )  # fmt: skip


@subroutine
def _back_through_layer(
    plan: Any, position: int, weights: Any, scratch: Any, given: Any, gradient: Any, a: Any, in_potential: Any
) -> None:
    """Overwrites the potentials with the slope in what arrived. ``fast`` is minus the slope in b."""
    layer, cells, b, in_a, in_b = (
        plan.layers[position],
        scratch.potentials,
        scratch.arriving,
        scratch.slow,
        scratch.fast,
    )
    size, width, is_hidden = layer.size, layer.width, position < len(plan.layers) - 1
    clear(in_a, 0, size)
    clear(in_b, 0, size)
    for step in range(plan.steps - 1, -1, -1):
        now, channel = layer.cells + step * size, 0
        scratch.marks[(size - 1) // 64] = 0
        for j in range(0, size, LANES):
            v, in_arrival = (
                load(BLOCK, cells, now + j),
                (load(BLOCK, in_a, j) - load(BLOCK, in_b, j)) * layer.v0,
            )
            store(a, j, v - load(BLOCK, weights, layer.bias + channel) + load(BLOCK, b, now + j))
            store(cells, now + j, in_arrival)
            _add(gradient, layer.drive + channel, in_arrival)
            if is_hidden:
                slope = 1 / REACH - magnitude(v - THRESHOLD) * (1 / REACH**2)
                store(in_potential, j, where_greater(slope, 0.0, slope, 0.0))
                scratch.block_marks[unsigned(j) // unsigned(LANES)] = greater_bits(slope, 0.0)
            else:
                store(in_potential, j, load(BLOCK, given, step * size + j))
            channel = 0 if channel + LANES == width else channel + LANES
        if is_hidden:
            _through_spikes(plan, position, step, weights, scratch, in_potential)
        for j in range(0, size, LANES):
            slope = load(BLOCK, in_potential, j) + plan.tiny
            on_a, on_b = load(BLOCK, in_a, j) + slope, load(BLOCK, in_b, j) + slope
            _add(gradient, layer.bias + channel, slope)
            _add(gradient, layer.keep_slow + channel, on_a * load(BLOCK, a, j))
            _add(gradient, layer.keep_fast + channel, on_b * load(BLOCK, b, now + j))
            store(in_a, j, on_a * load(BLOCK, weights, layer.keep_slow + channel))
            store(in_b, j, on_b * load(BLOCK, weights, layer.keep_fast + channel))
            channel = 0 if channel + LANES == width else channel + LANES


@inlined
def _through_spikes(
    plan: Any, position: int, step: int, weights: Any, scratch: Any, in_potential: Any
) -> None:
    """Multiply each surrogate slope by the loss's slope in that neuron's spike."""
    layer, above, cells = plan.layers[position], plan.layers[position + 1], scratch.potentials
    now, too_late = above.cells + step * above.size, above.cells + plan.steps * above.size
    own, loop, width, synapses = (
        layer.cells + step * layer.size,
        layer.recurrent,
        layer.width,
        synapses_of(above),
    )
    through_reset = loop > 0 and layer.reset == SUBTRACT
    for word in range((layer.size + 63) // 64):
        marks = scratch.marks[word]
        while marks:
            neuron = 64 * word + np.int64(trailing_zeros(marks))
            marks &= marks - unsigned(1)
            total = through_synapses(plan, synapses, neuron, now, too_late, weights, cells)
            if loop > 0:
                total = row_products(total, cells, own, weights, loop + neuron * width, width)
            in_spike = lane_sum(total)
            in_potential[unsigned(neuron)] *= (
                in_spike - scratch.slow[unsigned(neuron)] if through_reset else in_spike
            )


@inlined
def _add(array: Any, at: int, values: Any) -> None:
    store(array, at, load(BLOCK, array, at) + values)

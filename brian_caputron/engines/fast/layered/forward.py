"""One trial, layer after layer: nothing feeds back, so each layer can run all its steps at once."""

from typing import Any

import numpy as np

from brian_caputron.core.compiled import entry_point, inlined, subroutine
from brian_caputron.engines.fast.lanes import greater_bits, load, store, trailing_zeros, where_greater
from brian_caputron.engines.fast.layered.layout import BLOCK, LANES, ONCE, SUBTRACT, ZERO, unsigned
from brian_caputron.engines.fast.layered.rows import add_row
from brian_caputron.model.network import THRESHOLD


@entry_point
def simulate(plan: Any, weights: Any, scratch: Any, raster: Any, scores: Any, score_steps: Any) -> None:
    for trial in range(len(scores)):
        run_trial(plan, weights, scratch, raster, trial, scores[trial])
        for output in range(len(scratch.score_steps)):
            score_steps[trial, output] = scratch.score_steps[output] - scratch.span[0]


@subroutine
def run_trial(plan: Any, weights: Any, scratch: Any, raster: Any, trial: int, scores: Any) -> None:
    for position in range(len(plan.layers)):
        neurons, steps = spikes_into(plan, scratch, raster, trial, position)
        _transmit(plan, position, weights, neurons, steps, scratch)
        scratch.spike_counts[position] = _integrate(plan, position, weights, scratch)
    outputs, first, stop = plan.layers[-1], scratch.span[0], scratch.span[1]
    if plan.winner_take_all and scratch.spike_counts[-1] > 0:
        stop = scratch.spike_steps[outputs.cells] + 1
    for output in range(len(scores)):
        cell, best = outputs.cells + output, stop - 1 if plan.reads_end else first
        for step in range(best + 1, stop):
            if (
                scratch.potentials[cell + step * outputs.size]
                > scratch.potentials[cell + best * outputs.size]
            ):
                best = step
        scores[output], scratch.score_steps[output] = scratch.potentials[cell + best * outputs.size], best


@subroutine
def spikes_into(plan: Any, scratch: Any, raster: Any, trial: int, position: int) -> Any:
    """The neurons and steps of the spikes that the layer at ``position`` receives."""
    if position == 0:
        offsets, neurons, steps = raster
        start, stop = offsets[trial], offsets[trial + 1]
    else:
        neurons, steps, start = scratch.spike_neurons, scratch.spike_steps, plan.layers[position - 1].cells
        stop = start + scratch.spike_counts[position - 1]
    return neurons[start:stop], steps[start:stop]


@inlined
def links_of(plan: Any, source: int) -> Any:
    return range(unsigned(plan.first[unsigned(source)]), unsigned(plan.first[unsigned(source + 1)]))


@inlined
def clear(array: Any, start: int, stop: int) -> None:
    for cell in range(start, stop):
        array[unsigned(cell)] = 0


@subroutine
def _transmit(plan: Any, position: int, weights: Any, neurons: Any, steps: Any, scratch: Any) -> None:
    layer, arriving = plan.layers[position], scratch.arriving
    cells, size, width, sources = layer.cells, layer.size, layer.width, layer.sources
    too_late = (
        cells + (scratch.span[1] - scratch.span[2]) * size
    )  # the last step's input only moves the state
    clear(arriving, cells, too_late)
    for spike in range(len(neurons)):
        now = cells + steps[spike] * size
        for link in links_of(plan, sources + neurons[spike]):
            cell, row = now + plan.arrival[link], plan.row[link]
            if cell >= too_late:
                break
            add_row(arriving, cell, weights, row, width)


@subroutine
def _integrate(plan: Any, position: int, weights: Any, scratch: Any) -> int:
    """The steps of ``model.network``, with ``slow`` for a and ``fast`` for b. Returns the number of spikes."""
    layer, below = plan.layers[position], plan.below_threshold
    size, width, bias, reset = layer.size, layer.width, layer.bias, layer.reset
    keep_slow, keep_fast, v0, count = layer.keep_slow, layer.keep_fast, layer.v0, layer.cells
    slows, fasts, spents = (
        scratch.slow[layer.state :],
        scratch.fast[layer.state :],
        scratch.spent[layer.state :],
    )
    if scratch.span[2]:
        for state in (slows, fasts, spents):
            clear(state, 0, size)
    else:
        count += scratch.spike_counts[position]
    competes, shunting = plan.winner_take_all and position == len(plan.layers) - 1, layer.shunting
    for step in range(scratch.span[0], scratch.span[1]):
        if competes and _any_above_zero(spents, size):
            below = np.inf
        now, channel = layer.cells + step * size, 0
        scratch.marks[(size - 1) // 64] = 0
        for j in range(0, size, LANES):
            slow, fast = load(BLOCK, slows, j) * keep_slow, load(BLOCK, fasts, j) * keep_fast
            v = slow - fast + load(BLOCK, weights, bias + channel)
            store(scratch.potentials, now + j, v)
            arrived = load(BLOCK, scratch.arriving, now + j) * v0 + plan.tiny
            if shunting:
                arrived = where_greater(load(BLOCK, spents, j), 0.0, 0.0, arrived)
            slow, fast = slow + arrived, fast + arrived
            if reset == SUBTRACT:
                slow = slow - where_greater(v, below, THRESHOLD, 0.0)
            elif reset == ZERO:
                slow = where_greater(v, below, fast, slow)
            elif reset == ONCE:
                spent = load(BLOCK, spents, j)
                v = v - spent
                store(spents, j, where_greater(v, below, np.inf, spent))
            store(slows, j, slow)
            store(fasts, j, fast)
            scratch.block_marks[unsigned(j) // unsigned(LANES)] = greater_bits(v, below)
            channel = 0 if channel + LANES == width else channel + LANES
        if reset in (SUBTRACT, ZERO, ONCE):
            count = _list_marked(scratch, size, step, count)
    return count - layer.cells


@inlined
def _any_above_zero(values: Any, size: int) -> Any:
    found = unsigned(0)
    for j in range(0, size, LANES):
        found |= greater_bits(load(BLOCK, values, j), 0.0)
    return found > 0


@inlined
def _list_marked(scratch: Any, size: int, step: int, count: int) -> int:
    for word in range((size + 63) // 64):
        marks = scratch.marks[word]
        while marks:
            scratch.spike_neurons[unsigned(count)] = unsigned(64 * word) + trailing_zeros(marks)
            scratch.spike_steps[unsigned(count)] = step
            count += 1
            marks &= marks - unsigned(1)
    return count

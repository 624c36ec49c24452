"""One trial, layer after layer: nothing feeds back, so each layer can run all its steps at once."""

from typing import Any

import numpy as np

from brian_caputron.core.compiled import entry_point, inlined, subroutine
from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.fast.lanes import greater_bits, load, store, trailing_zeros, where_greater
from brian_caputron.fast.layered.layout import BLOCK, LANES, ONCE, SUBTRACT, ZERO, unsigned
from brian_caputron.fast.layered.rows import add_row


@entry_point
def simulate(plan: Any, weights: Any, scratch: Any, raster: Any, scores: Any, score_steps: Any) -> None:
    for trial in range(len(scores)):
        run_trial(plan, weights, scratch, raster, trial, scores[trial])
        for output in range(len(scratch.score_steps)):
            score_steps[trial, output] = scratch.score_steps[output]


@subroutine
def run_trial(plan: Any, weights: Any, scratch: Any, raster: Any, trial: int, scores: Any) -> None:
    for position in range(len(plan.layers)):
        neurons, steps = spikes_into(plan, scratch, raster, trial, position)
        _transmit(plan, position, weights, neurons, steps, scratch.arriving)
        scratch.spike_counts[position] = _integrate(plan, position, weights, scratch)
    outputs = plan.layers[-1]
    for output in range(len(scores)):
        cell, best = outputs.cells + output, plan.steps - 1 if plan.reads_end else 0
        for step in range(best + 1, plan.steps):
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
def _transmit(plan: Any, position: int, weights: Any, neurons: Any, steps: Any, arriving: Any) -> None:
    layer = plan.layers[position]
    cells, size, width, sources = layer.cells, layer.size, layer.width, layer.sources
    too_late = cells + (plan.steps - 1) * size  # what arrives in the last step moves no potential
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
    """The steps of ``core.network``, with ``slow`` for a and ``fast`` for b. Returns the number of spikes."""
    layer, below = plan.layers[position], plan.below_threshold
    size, width, bias, reset = layer.size, layer.width, layer.bias, layer.reset
    keep_slow, keep_fast, v0, count = layer.keep_slow, layer.keep_fast, layer.v0, layer.cells
    for state in (scratch.slow, scratch.fast, scratch.spent):
        clear(state, 0, size)
    for step in range(plan.steps):
        now, channel = layer.cells + step * size, 0
        scratch.marks[(size - 1) // 64] = 0
        for j in range(0, size, LANES):
            slow, fast = load(BLOCK, scratch.slow, j) * keep_slow, load(BLOCK, scratch.fast, j) * keep_fast
            v = slow - fast + load(BLOCK, weights, bias + channel)
            store(scratch.potentials, now + j, v)
            arrived = load(BLOCK, scratch.arriving, now + j) * v0 + plan.tiny
            slow, fast = slow + arrived, fast + arrived
            if reset == SUBTRACT:
                slow = slow - where_greater(v, below, THRESHOLD, 0.0)
            elif reset == ZERO:
                slow = where_greater(v, below, fast, slow)
            elif reset == ONCE:
                spent = load(BLOCK, scratch.spent, j)
                v = v - spent
                store(scratch.spent, j, where_greater(v, below, np.inf, spent))
            store(scratch.slow, j, slow)
            store(scratch.fast, j, fast)
            scratch.block_marks[unsigned(j) // unsigned(LANES)] = greater_bits(v, below)
            channel = 0 if channel + LANES == width else channel + LANES
        if reset in (SUBTRACT, ZERO, ONCE):
            count = _list_marked(scratch, size, step, count)
    return count - layer.cells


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

"""One trial, layer after layer: nothing feeds back from above, so each can run all its steps at once."""

from typing import Any

import numpy as np

from brian_caputron.core.compiled import entry_point, inlined, subroutine
from brian_caputron.engines.fast.lanes import (
    greater_bits,
    load,
    store,
    trailing_zeros,
    where_greater,
    zeros_for,
)
from brian_caputron.engines.fast.layered.layout import BLOCK, LANES, ONCE, SUBTRACT, ZERO, unsigned
from brian_caputron.engines.fast.layered.rows import add_row
from brian_caputron.model.network import THRESHOLD

WIDE = 4 * BLOCK


@entry_point
def simulate(plan: Any, weights: Any, scratch: Any, raster: Any, scores: Any, score_steps: Any) -> None:
    for trial in range(len(scores)):
        run_trial(plan, weights, scratch, raster, trial, scores[trial])
        for output in range(len(scratch.score_steps)):
            score_steps[trial, output] = scratch.score_steps[output] - scratch.span[0]


@subroutine
def run_trial(plan: Any, weights: Any, scratch: Any, raster: Any, trial: int, scores: Any) -> None:
    for position in range(len(plan.layers)):
        _transmit(plan, position, weights, spikes_into(plan, scratch, raster, trial, position), scratch)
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
        if plan.reads_mean:
            for step in range(first, best):
                scores[output] += scratch.potentials[cell + step * outputs.size]
            scores[output] /= stop - first


@subroutine
def spikes_into(plan: Any, scratch: Any, raster: Any, trial: int, position: int) -> Any:
    """The neurons, steps and strengths of the spikes that a layer receives. With none, each counts 1."""
    offsets, neurons, steps, strengths = raster
    if position == 0:
        start, stop = offsets[trial], offsets[trial + 1]
    else:
        neurons, steps, start = scratch.spike_neurons, scratch.spike_steps, plan.layers[position - 1].cells
        stop = start + scratch.spike_counts[position - 1]
    return neurons[start:stop], steps[start:stop], strengths[start : stop * (position == 0)]


@inlined
def links_of(plan: Any, source: int) -> Any:
    return range(unsigned(plan.first[unsigned(source)]), unsigned(plan.first[unsigned(source + 1)]))


@inlined
def clear(array: Any, start: int, stop: int) -> None:
    for cell in range(start, stop):
        array[unsigned(cell)] = 0


@subroutine
def _transmit(plan: Any, position: int, weights: Any, spikes: Any, scratch: Any) -> None:
    layer, arriving, (neurons, steps, strengths) = plan.layers[position], scratch.arriving, spikes
    cells, size, width, sources = layer.cells, layer.size, layer.width, layer.sources
    is_direct, first = layer.is_direct, layer.weights
    too_late = (
        cells + (scratch.span[1] - scratch.span[2]) * size
    )  # the last step's input only moves the state
    if layer.is_driven:
        for place in range(cells, too_late, width):
            for j in range(0, width, LANES):
                store(arriving, place + j, load(BLOCK, weights, layer.drive + j))
    else:
        clear(arriving, cells, too_late)
    for spike in range(len(neurons)):
        now, strength = cells + steps[spike] * size, strengths[spike] if len(strengths) else 1.0
        if is_direct:
            if now < too_late:
                add_row(arriving, now, weights, first + neurons[spike] * width, width, strength)
            continue
        for link in links_of(plan, sources + neurons[spike]):
            cell, row = now + plan.arrival[link], plan.row[link]
            if cell >= too_late:
                break
            add_row(arriving, cell, weights, row, width, strength)


@subroutine
def _integrate(plan: Any, position: int, weights: Any, scratch: Any) -> int:
    """The steps of ``model.network``, with ``slow`` for a and ``fast`` for b. Returns the spike count."""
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
            slow = load(BLOCK, slows, j) * load(BLOCK, weights, keep_slow + channel)
            fast = load(BLOCK, fasts, j) * load(BLOCK, weights, keep_fast + channel)
            v = slow - fast + load(BLOCK, weights, bias + channel)
            store(scratch.potentials, now + j, v)
            arrived = load(BLOCK, scratch.arriving, now + j) * v0 + plan.tiny
            if plan.keeps_parts:
                store(scratch.arriving, now + j, fast)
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
            earlier, count = count, _list_marked(scratch, size, step, count)
            if layer.recurrent > 0 and count > earlier:
                _feed_back(layer, weights, scratch.spike_neurons[earlier:count], slows, fasts)
    return count - layer.cells


@inlined
def _feed_back(layer: Any, weights: Any, fired: Any, slows: Any, fasts: Any) -> None:
    """It adds the same to a and b, so it may follow the reset. Each sum stays in registers."""
    width, first, v0, wide = layer.width, layer.recurrent, layer.v0, layer.width - layer.width % len(WIDE)
    for j in range(0, wide, len(WIDE)):
        _add_rows(WIDE, weights, first + j, width, fired, v0, slows, fasts, j)
    for j in range(wide, width, LANES):
        _add_rows(BLOCK, weights, first + j, width, fired, v0, slows, fasts, j)


@inlined
def _add_rows(
    lanes: Any, weights: Any, first: int, width: int, rows: Any, v0: float, slows: Any, fasts: Any, j: int
) -> None:
    total = zeros_for(lanes, weights)
    for n in range(unsigned(len(rows))):
        total = total + load(lanes, weights, first + rows[n] * width)
    store(slows, j, load(lanes, slows, j) + total * v0)
    store(fasts, j, load(lanes, fasts, j) + total * v0)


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

"""Training by backpropagation: each batch's trials, and then Adam's step, as in ``learning.network_rule``.

A batch is cut into shares, each with a gradient of its own, and the step sums those in order. The number of
shares does not depend on the threads, so neither does the result.
"""

import time
from typing import Any

import numpy as np

from brian_caputron.core.compiled import entry_point, inlined, subroutine
from brian_caputron.core.threads import in_threads
from brian_caputron.engines.fast.lanes import load, store, zeros_for
from brian_caputron.engines.fast.layered.backward import add_gradient
from brian_caputron.engines.fast.layered.board import claim, finish, new_board, tasks_done
from brian_caputron.engines.fast.layered.forward import run_trial
from brian_caputron.engines.fast.layered.lane_math import root
from brian_caputron.engines.fast.layered.layout import BLOCK, LANES, Layout, Plan, Scratch, unsigned
from brian_caputron.engines.fast.layered.steps import (
    BIAS,
    WEIGHTS,
    Learning,
    averaged,
    caputo_factor,
    find_errors,
    measure_heights,
)
from brian_caputron.learning.network_rule import EPSILON, MEAN_MEMORY, SQUARE_MEMORY

# For each share: its trials and a part of the weights' heights; once all those are done, parts of the step.
EARLY_TASKS, STEP_TASKS = 2, 4
PATIENCE = 50_000  # looks at the board, about a millisecond, before a thread with nothing to do takes a nap


def count_shares(layout: Layout, batch_size: int) -> int:
    """2, 4 or 8: as many as leave the sum of their gradients cheap beside the trials."""
    affordable = batch_size * layout.n_cells / (8 * layout.n_parameters)
    return 8 if affordable >= 8 else 4 if affordable >= 4 else 2


def train(plan: Plan, scratches: list[Scratch], learning: Learning, *lessons: Any) -> None:
    """With one thread for each scratch."""
    board, threads = new_board((EARLY_TASKS + STEP_TASKS) * len(learning.gradient)), len(scratches)

    def work(thread: int) -> None:
        while not _take_tasks(board, thread / threads, plan, scratches[thread], learning, *lessons):
            time.sleep(1e-5)  # the thread that we wait for may need this core

    list(in_threads(work, range(threads), threads))


@entry_point
def _take_tasks(
    board: Any, seat: float, plan: Any, scratch: Any, learning: Any, rule: Any, raster: Any, lessons: Any
) -> bool:
    """True once all batches are done. A thread looks first at the tasks by its ``seat``, in [0, 1), so that
    it mostly meets the same weights, which are then in its core's cache.
    """
    shares, idle = len(learning.gradient), 0
    early, late = EARLY_TASKS * shares, STEP_TASKS * shares
    while idle < PATIENCE:
        batch, done = divmod(tasks_done(board), early + late)
        if batch == len(lessons.rates):
            return True
        first, count = (0, early) if done < early else (early, late)
        idle += 1
        for n in range(count):
            task = (int(seat * count) + n) % count
            if not claim(board, first + task, batch):
                continue
            if first == early:
                _step(plan, scratch, learning, rule, _adam_rate(lessons, batch), task, late)
            elif task % EARLY_TASKS == 0:
                _run_share(plan, scratch, learning, rule, raster, lessons, batch, task // EARLY_TASKS)
            elif rule.alpha < 1:
                _measure_part(plan, learning, task // EARLY_TASKS, shares)
            finish(board)
            idle = 0
    return False


@inlined
def _part(total: int, part: int, parts: int) -> Any:
    return total * part // parts, total * (part + 1) // parts


@inlined
def _adam_rate(lessons: Any, batch: int) -> float:
    count = float(lessons.updates + batch + 1)
    return lessons.rates[batch] * np.sqrt(1 - SQUARE_MEMORY**count) / (1 - MEAN_MEMORY**count)


@subroutine
def _run_share(
    plan: Any, scratch: Any, learning: Any, rule: Any, raster: Any, lessons: Any, batch: int, share: int
) -> None:
    start, weights = batch * lessons.size, learning.weights
    gradient, touched, errors = learning.gradient[share], learning.touched[share], learning.errors[share]
    first, stop = _part(min(lessons.size, len(lessons.targets) - start), share, len(learning.gradient))
    for trial in range(start + first, start + stop):
        scores = lessons.scores[trial]
        run_trial(plan, weights, scratch, raster, trial, scores)
        for position in range(len(plan.layers) - 1):
            lessons.spike_counts[trial, position] = scratch.spike_counts[position]
        if find_errors(scores, lessons.targets[trial], lessons.importance[trial], rule.confident, errors):
            add_gradient(plan, weights, scratch, raster, trial, errors, gradient, touched)


@subroutine
def _measure_part(plan: Any, learning: Any, part: int, parts: int) -> None:
    for position in range(len(plan.layers)):
        first, stop = _part(plan.layers[position].width // LANES, part, parts)
        measure_heights(plan, learning, position, first * LANES, stop * LANES)


@subroutine
def _step(plan: Any, scratch: Any, learning: Any, rule: Any, rate: float, part: int, parts: int) -> None:
    """Adam's step for a part of each layer's rows. The last row is the bias."""
    weights, means, squares, total = learning.weights, learning.means, learning.squares, scratch.slow
    for position in range(len(plan.layers)):
        layer, lowest, per_height = (
            plan.layers[position],
            learning.lowest[position],
            learning.per_height[position],
        )
        (first, stop), width, bias = _part(layer.rows + 1, part, parts), layer.width, layer.bias
        for row in range(layer.weights + first * width, layer.weights + stop * width, width):
            size, alpha = (
                (rate * rule.steps[position, WEIGHTS], rule.alpha)
                if row < bias
                else (rate * rule.steps[position, BIAS], 1.0)
            )
            _collect(learning, row, width, plan.tiny, total)
            for j in range(0, width, LANES):
                gradient, w = load(BLOCK, total, j), load(BLOCK, weights, row + j)
                mean = averaged(means, row + j, gradient, MEAN_MEMORY)
                square = averaged(squares, row + j, gradient * gradient, SQUARE_MEMORY)
                step = mean * size / (root(square) + EPSILON)
                if alpha < 1:
                    step = step * caputo_factor(w, load(BLOCK, lowest, j), load(BLOCK, per_height, j), alpha)
                store(weights, row + j, w - step)


@inlined
def _collect(learning: Any, row: int, width: int, tiny: float, total: Any) -> None:
    """Move one row of all shares' gradients into ``total``. Most rows got no spike, and are not fetched."""
    gradient, touched, zero = learning.gradient, learning.touched, zeros_for(BLOCK, total)
    for j in range(0, width, LANES):
        store(total, j, zero + tiny)
    for share in range(unsigned(len(gradient))):
        if touched[share, unsigned(row // LANES)]:
            touched[share, unsigned(row // LANES)], own = False, np.int64(share) * gradient.shape[1] + row
            for j in range(0, width, LANES):
                store(total, j, load(BLOCK, total, j) + load(BLOCK, gradient, own + j))
                store(gradient, own + j, zero)

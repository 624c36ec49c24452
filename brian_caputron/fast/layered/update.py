"""Training: each batch's trials, and then its step, as in ``core.network_rule``."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.compiled import entry_point, inlined, subroutine
from brian_caputron.core.network_rule import EPSILON, MEAN_MEMORY, SQUARE_MEMORY
from brian_caputron.fast.lanes import load, store, where_greater, zeros_for
from brian_caputron.fast.layered.backward import add_gradient, mark_errors
from brian_caputron.fast.layered.forward import clear, run_trial
from brian_caputron.fast.layered.lane_math import power, root
from brian_caputron.fast.layered.layout import BLOCK, LANES


class Learning(NamedTuple):
    """The first four are laid out alike. The rest hold one value for each channel of the layer in hand."""

    weights: NDArray[Any]
    gradient: NDArray[Any]
    means: NDArray[Any]
    squares: NDArray[Any]
    lowest: NDArray[Any]
    per_height: NDArray[Any]  # 1 / the mean of w − c, or 0 if all weights are equal


class Settings(NamedTuple):
    """A ``NetworkRule``. Without a metric, its arrays are empty."""

    alpha: float
    scales: NDArray[np.float64]
    bias_scale: float
    confident: float
    mean: NDArray[Any]
    windows: NDArray[Any]  # the basis, window by window
    spans: NDArray[np.int64]  # the delays from and before which each window is not 0
    gains: NDArray[Any]
    decay: float
    direction: NDArray[Any]  # room for one input's rows


@entry_point
def train(
    plan: Any, learning: Any, scratch: Any, rule: Any, raster: Any, batches: Any, updates: int, outcome: Any
) -> None:
    targets, importance, rates, size = batches
    scores, score_steps, spike_counts = outcome
    for batch, rate in enumerate(rates):
        start, stop = batch * size, min((batch + 1) * size, len(targets))
        for trial in range(start, stop):
            run_trial(plan, learning.weights, scratch, raster, trial, scores[trial], score_steps)
            for position in range(len(spike_counts)):
                spike_counts[position] += scratch.spike_counts[position]
            if mark_errors(
                plan, scratch, scores[trial], score_steps, targets[trial], importance[trial], rule.confident
            ):
                add_gradient(plan, learning.weights, learning.gradient, scratch, raster, trial)
        for position, layer in enumerate(plan.layers):
            if rule.alpha < 1:
                _measure_heights(layer, learning)
            if len(rule.gains):
                _metric_step(layer, learning, rule, rate, stop - start, plan.tiny)
            else:
                _adam_step(layer, learning, rule, rate, rule.scales[position], updates + batch + 1, plan.tiny)


@subroutine
def _measure_heights(layer: Any, learning: Any) -> None:
    weights, lowest, per_height = learning.weights, learning.lowest, learning.per_height
    first, stop, width = layer.weights, layer.bias, layer.width
    for j in range(0, width, LANES):
        store(lowest, j, load(BLOCK, weights, first + j))
    clear(per_height, 0, width)
    for row in range(first, stop, width):  # heights above the first row sum to exactly 0 if all are equal
        for j in range(0, width, LANES):
            w, low = load(BLOCK, weights, row + j), load(BLOCK, lowest, j)
            store(lowest, j, where_greater(low, w, w, low))
            store(per_height, j, load(BLOCK, per_height, j) + (w - load(BLOCK, weights, first + j)))
    for j in range(0, width, LANES):
        height = load(BLOCK, per_height, j) / layer.rows + (
            load(BLOCK, weights, first + j) - load(BLOCK, lowest, j)
        )
        store(per_height, j, where_greater(height, 0.0, 1.0 / height, 0.0))


@inlined
def _caputo_factor(w: Any, learning: Any, channel: int, alpha: float) -> Any:
    per_height = load(BLOCK, learning.per_height, channel)
    factor = power((w - load(BLOCK, learning.lowest, channel)) * per_height, 1 - alpha)
    return where_greater(per_height, 0.0, factor, 1.0)


@inlined
def _averaged(averages: Any, at: int, latest: Any, memory: float) -> Any:
    average = load(BLOCK, averages, at)
    average = average + (latest - average) * (1 - memory)
    store(averages, at, average)
    return average


@inlined
def _take_gradient(gradient: Any, at: int, tiny: float) -> Any:
    taken = load(BLOCK, gradient, at) + tiny
    store(gradient, at, zeros_for(BLOCK, gradient))
    return taken


@subroutine
def _adam_step(
    layer: Any, learning: Any, rule: Any, rate: float, scale: float, updates: int, tiny: float
) -> None:
    rate *= np.sqrt(1 - SQUARE_MEMORY**updates) / (1 - MEAN_MEMORY**updates)
    width, bias = layer.width, layer.bias
    for row in range(layer.weights, bias + width, width):
        size, alpha = (rate * scale, rule.alpha) if row < bias else (rate * rule.bias_scale, 1.0)
        for j in range(0, width, LANES):
            gradient, w = (
                _take_gradient(learning.gradient, row + j, tiny),
                load(BLOCK, learning.weights, row + j),
            )
            mean = _averaged(learning.means, row + j, gradient, MEAN_MEMORY)
            square = _averaged(learning.squares, row + j, gradient * gradient, SQUARE_MEMORY)
            step = mean * size / (root(square) + EPSILON)
            if alpha < 1:
                step = step * _caputo_factor(w, learning, j, alpha)
            store(learning.weights, row + j, w - step)


@subroutine
def _metric_step(layer: Any, learning: Any, rule: Any, rate: float, trials: int, tiny: float) -> None:
    """A delay line has one layer, so its rows begin at 0."""
    weights, gradient, direction = learning.weights, learning.gradient, rule.direction
    (inputs, delays), width = rule.mean.shape, layer.width
    for j in range(0, width, LANES):
        in_bias = _take_gradient(gradient, layer.bias + j, tiny)
        moved = _averaged(learning.means, layer.bias + j, in_bias, MEAN_MEMORY) * (rate * rule.bias_scale)
        for source in range(inputs):
            rows, mean = source * delays * width + j, rule.mean[source]
            for delay in range(delays):
                at = rows + delay * width
                store(gradient, at, load(BLOCK, gradient, at) - in_bias * mean[delay])
                store(direction, delay * LANES, load(BLOCK, weights, at) * (trials * rule.decay) + tiny)
            _spread_over_windows(rule, source, gradient, rows, width)
            for delay in range(delays):
                at = rows + delay * width
                w, latest = load(BLOCK, weights, at), load(BLOCK, direction, delay * LANES)
                step = _averaged(learning.means, at, latest, MEAN_MEMORY) * (rate * rule.scales[0])
                if rule.alpha < 1:
                    step = step * _caputo_factor(w, learning, j, rule.alpha)
                store(weights, at, w - step)
                store(gradient, at, zeros_for(BLOCK, gradient))
                moved = moved - step * mean[delay]
        store(weights, layer.bias + j, load(BLOCK, weights, layer.bias + j) - moved)


@inlined
def _spread_over_windows(rule: Any, source: int, gradient: Any, rows: int, width: int) -> None:
    for window in range(len(rule.windows)):
        shape, share = rule.windows[window], zeros_for(BLOCK, gradient)
        for delay in range(rule.spans[window, 0], rule.spans[window, 1]):
            share = share + load(BLOCK, gradient, rows + delay * width) * shape[np.uint64(delay)]
        share = share * rule.gains[source, window]
        for delay in range(rule.spans[window, 0], rule.spans[window, 1]):
            at = delay * LANES
            store(rule.direction, at, load(BLOCK, rule.direction, at) + share * shape[np.uint64(delay)])

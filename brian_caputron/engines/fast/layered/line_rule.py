"""Training a delay line in its metric, as in ``learning.network_rule``.

Its scores are weights times K at the last step (Equation 4), so training needs no loop over time.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.compiled import entry_point, subroutine
from brian_caputron.engines.fast.lanes import greater_bits, load, store, trailing_zeros, zeros_for
from brian_caputron.engines.fast.layered.layout import BLOCK, LANES, Layout, padded, unsigned
from brian_caputron.engines.fast.layered.steps import (
    BIAS,
    WEIGHTS,
    averaged,
    caputo_factor,
    find_errors,
    measure_heights,
)
from brian_caputron.learning.network_rule import MEAN_MEMORY, Metric


class Line(NamedTuple):
    """A span is the first and one past the last delay at which a row is not 0."""

    by_step: NDArray[Any]  # K of a spike at each step, for each delay
    step_spans: NDArray[np.int64]
    windows: NDArray[Any]
    window_spans: NDArray[np.int64]
    mean: NDArray[Any]
    gains: NDArray[Any]
    decay: float
    # Room for one trial's K, for the list of the synapses at which it is not 0, and for one input's rows
    kernels: NDArray[Any]
    active_rows: NDArray[np.uint32]
    active_kernels: NDArray[Any]
    direction: NDArray[Any]


def line_of(layout: Layout, metric: Metric) -> Line:
    (layer,), grid, precision = layout.network.layers, layout.network.grid, layout.precision
    delays, synapses = len(layer.delays), layer.weights[0].size
    by_step = np.pad(layer.kernels_at_end(grid), [(0, 0), (0, padded(delays) - delays)]).astype(precision)
    by_step[by_step < np.finfo(precision).eps * by_step.max()] = 0
    windows, mean, gains = (
        np.array(own, precision, order="C") for own in (metric.basis.T, metric.mean, metric.gains)
    )
    room = (
        layout.zeros(layer.n_inputs * padded(delays)),
        np.empty(synapses, np.uint32),
        layout.zeros(synapses),
        layout.zeros(delays * LANES),
    )
    return Line(by_step, _spans(by_step), windows, _spans(windows), mean, gains, float(metric.decay), *room)


def _spans(rows: NDArray[Any]) -> NDArray[np.int64]:
    covers = rows != 0
    ends = np.column_stack([covers.argmax(axis=1), covers.shape[1] - covers[:, ::-1].argmax(axis=1)])
    return ends * covers.any(axis=1, keepdims=True)


@entry_point
def train(plan: Any, line: Any, learning: Any, rule: Any, raster: Any, lessons: Any) -> None:
    """A delay line has one layer and one share, so its rows begin at 0."""
    (offsets, inputs, steps, strengths), (targets, importance, rates, size, _, scores, _) = raster, lessons
    layer, errors = plan.layers[0], learning.errors[0]
    for batch in range(len(rates)):
        start, stop = batch * size, min((batch + 1) * size, len(targets))
        for trial in range(start, stop):
            active = _sum_kernels(
                line, inputs, steps, strengths, offsets[trial], offsets[trial + 1], layer.width
            )
            _score(line, active, learning.weights, layer, errors)
            for output in range(layer.channels):
                scores[trial, output] = errors[output]
            if find_errors(scores[trial], targets[trial], importance[trial], rule.confident, errors):
                _add_gradient(line, active, learning.gradient, layer, errors)
        _step(plan, line, learning, rule, rates[batch], (stop - start) * line.decay)


@subroutine
def _sum_kernels(
    line: Any, inputs: Any, steps: Any, strengths: Any, start: int, stop: int, width: int
) -> int:
    """List the synapses whose K is not 0 in this trial, and return their number."""
    (n_inputs, delays), room, kernels = line.mean.shape, line.by_step.shape[1], line.kernels
    for spike in range(unsigned(start), unsigned(stop)):
        step, own = steps[spike], inputs[spike] * room
        strength = strengths[spike] if len(strengths) else 1.0
        first, last = line.step_spans[unsigned(step), 0], line.step_spans[unsigned(step), 1]
        for delay in range(first - first % LANES, last, LANES):
            summed = (
                load(BLOCK, kernels, own + delay) + load(BLOCK, line.by_step, step * room + delay) * strength
            )
            store(kernels, own + delay, summed)
    active = 0
    for source in range(n_inputs):
        for first in range(0, room, LANES):
            marks = greater_bits(load(BLOCK, kernels, source * room + first), 0.0)
            while marks:
                delay = first + int(np.int64(trailing_zeros(marks)))
                line.active_rows[unsigned(active)] = (source * delays + delay) * width
                line.active_kernels[unsigned(active)] = kernels[unsigned(source * room + delay)]
                active += 1
                marks &= marks - unsigned(1)
            store(kernels, source * room + first, zeros_for(BLOCK, kernels))
    return active


@subroutine
def _score(line: Any, active: int, weights: Any, layer: Any, scores: Any) -> None:
    for j in range(0, layer.width, LANES):
        total = load(BLOCK, weights, layer.bias + j)
        for n in range(unsigned(active)):
            total = total + load(BLOCK, weights, line.active_rows[n] + j) * line.active_kernels[n]
        store(scores, j, total)


@subroutine
def _add_gradient(line: Any, active: int, gradient: Any, layer: Any, errors: Any) -> None:
    for j in range(0, layer.width, LANES):
        error = load(BLOCK, errors, j)
        store(gradient, layer.bias + j, load(BLOCK, gradient, layer.bias + j) + error)
        for n in range(unsigned(active)):
            at = line.active_rows[n] + j
            store(gradient, at, load(BLOCK, gradient, at) + error * line.active_kernels[n])


@subroutine
def _step(plan: Any, line: Any, learning: Any, rule: Any, rate: float, decay: float) -> None:
    layer, (weights, means, _, gradient, _, _, lowest, per_height) = plan.layers[0], learning
    (n_inputs, delays), width, direction, alpha = line.mean.shape, layer.width, line.direction, rule.alpha
    size = rate * rule.steps[0, WEIGHTS]
    if alpha < 1:
        measure_heights(plan, learning, 0, 0, width)
    for j in range(0, width, LANES):
        in_bias, low, per = (
            load(BLOCK, gradient, layer.bias + j),
            load(BLOCK, lowest, j),
            load(BLOCK, per_height, j),
        )
        bias_step = averaged(means, layer.bias + j, in_bias, MEAN_MEMORY) * (rate * rule.steps[0, BIAS])
        for source in range(n_inputs):
            rows, mean = source * delays * width + j, line.mean[source]
            for delay in range(delays):
                at = rows + delay * width
                store(gradient, at, load(BLOCK, gradient, at) - in_bias * mean[delay])
                store(direction, delay * LANES, load(BLOCK, weights, at) * decay)
            _spread_over_windows(line, source, gradient, rows, width)
            for delay in range(delays):
                at = rows + delay * width
                step = averaged(means, at, load(BLOCK, direction, delay * LANES), MEAN_MEMORY) * size
                if alpha < 1:
                    step = step * caputo_factor(load(BLOCK, weights, at), low, per, alpha)
                store(weights, at, load(BLOCK, weights, at) - step)
                store(gradient, at, zeros_for(BLOCK, gradient))
                bias_step = bias_step - step * mean[delay]
        store(weights, layer.bias + j, load(BLOCK, weights, layer.bias + j) - bias_step)
        store(gradient, layer.bias + j, zeros_for(BLOCK, gradient))


@subroutine
def _spread_over_windows(line: Any, source: int, gradient: Any, rows: int, width: int) -> None:
    for window in range(len(line.windows)):
        shape, share = line.windows[window], zeros_for(BLOCK, gradient)
        first, last = line.window_spans[window, 0], line.window_spans[window, 1]
        for delay in range(first, last):
            share = share + load(BLOCK, gradient, rows + delay * width) * shape[unsigned(delay)]
        share = share * line.gains[source, window]
        for delay in range(first, last):
            at = delay * LANES
            store(line.direction, at, load(BLOCK, line.direction, at) + share * shape[unsigned(delay)])

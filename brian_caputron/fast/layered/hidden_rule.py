"""Training by backpropagation: each batch's trials, and then Adam's step, as in ``core.network_rule``."""

from typing import Any

import numpy as np

from brian_caputron.core.compiled import entry_point, subroutine
from brian_caputron.core.network_rule import EPSILON, MEAN_MEMORY, SQUARE_MEMORY
from brian_caputron.fast.lanes import load, store, zeros_for
from brian_caputron.fast.layered.backward import add_gradient
from brian_caputron.fast.layered.forward import run_trial
from brian_caputron.fast.layered.lane_math import root
from brian_caputron.fast.layered.layout import BLOCK, LANES
from brian_caputron.fast.layered.steps import averaged, caputo_factor, find_errors, measure_heights


@entry_point
def train(plan: Any, scratch: Any, learning: Any, rule: Any, raster: Any, batches: Any, outcome: Any) -> None:
    targets, importance, rates, size, updates = batches
    scores, spike_counts = outcome
    for batch in range(len(rates)):
        for trial in range(batch * size, min((batch + 1) * size, len(targets))):
            run_trial(plan, learning.weights, scratch, raster, trial, scores[trial])
            for position in range(len(spike_counts)):
                spike_counts[position] += scratch.spike_counts[position]
            if find_errors(scores[trial], targets[trial], importance[trial], rule.confident, learning.errors):
                add_gradient(plan, learning, scratch, raster, trial)
        count = float(updates + batch + 1)
        rate = rates[batch] * np.sqrt(1 - SQUARE_MEMORY**count) / (1 - MEAN_MEMORY**count)
        for position in range(len(plan.layers)):
            _adam_step(plan.layers[position], learning, rule, rate, rule.scales[position], plan.tiny)


@subroutine
def _adam_step(layer: Any, learning: Any, rule: Any, rate: float, scale: float, tiny: float) -> None:
    weights, gradients, means, squares, _, lowest, per_height = learning
    width, bias = layer.width, layer.bias
    if rule.alpha < 1:
        measure_heights(layer, weights, lowest, per_height)
    for row in range(layer.weights, bias + width, width):
        size, alpha = (rate * scale, rule.alpha) if row < bias else (rate * rule.bias_scale, 1.0)
        for j in range(0, width, LANES):
            gradient, w = load(BLOCK, gradients, row + j) + tiny, load(BLOCK, weights, row + j)
            mean = averaged(means, row + j, gradient, MEAN_MEMORY)
            step = (
                mean * size / (root(averaged(squares, row + j, gradient * gradient, SQUARE_MEMORY)) + EPSILON)
            )
            if alpha < 1:
                step = step * caputo_factor(w, load(BLOCK, lowest, j), load(BLOCK, per_height, j), alpha)
            store(weights, row + j, w - step)
            store(gradients, row + j, zeros_for(BLOCK, gradients))

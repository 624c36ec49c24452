"""A trial of a layered network in plain NumPy, with the mistakes of a ``Variant``."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from brian_caputron.compare.trials import Expected, Floats, LayeredCase
from brian_caputron.compare.variant import Variant, delayed
from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.core.network import Layer

# a and b after a spike. All but the first two are mistakes.
AFTER_A_SPIKE: dict[str | None, Any] = {
    "subtract": lambda a, b, arrived, bias: (a - THRESHOLD, b),
    "zero": lambda a, b, arrived, bias: (b, b),
    "clear": lambda a, b, arrived, bias: (0, 0),
    "clear before input": lambda a, b, arrived, bias: (arrived, arrived),
    "zero with the bias": lambda a, b, arrived, bias: (b - bias, b),
}


def replay_layers(case: LayeredCase, variant: Variant) -> Expected:
    grid, layers = variant.with_fixed(case.grid), case.network.layers
    counts = np.zeros((case.network.n_inputs, grid.steps))
    np.add.at(counts, (case.input_indices, case.input_steps), 1)
    spikes, traces = [np.minimum(counts, 1) if variant.merges_spikes else counts], []
    for position, layer in enumerate(layers):
        kernel = variant.with_fixed(layers[0].kernel if variant.first_kernel else layer.kernel)
        v0, decays = variant.constants(kernel, grid.dt)
        lag = max(variant.input_lag, 0) + (variant.layer_lag if position else 0)
        inflow = v0 * _arriving(layer, delayed(spikes[-1], lag), grid.dt, variant)
        fired, potentials = _integrate(layer, inflow, decays, variant)
        spikes.append(fired)
        traces.append(potentials)
    indices, steps = np.nonzero(np.concatenate(spikes[1:]))
    return Expected.of_layers(indices, steps + variant.spike_lag, np.concatenate(traces))


def _arriving(layer: Layer, spikes: Floats, dt: float, variant: Variant) -> Floats:
    """The sum of the weights that reach each neuron in each step."""
    if variant.flips_filters and layer.is_convolution:
        layer = replace(layer, weights=layer.weights[:, :, ::-1, ::-1])
    wiring, inflow = layer.wiring(), np.zeros((layer.n_neurons, spikes.shape[1]))
    weights = layer.weights.ravel().astype(variant.weight_type).astype(np.float64)
    for delay in layer.delays.tolist():
        source, target, _, weight = (column[wiring.delay == delay] for column in wiring)
        matrix = csr_array((weights[weight], (target, source)), (layer.n_neurons, layer.n_inputs))
        steps = {"step": delay, "ms": round(delay / dt), "none": 0}[variant.delay_unit]
        inflow += delayed(matrix @ spikes, min(steps, spikes.shape[1]))
    return inflow


def _integrate(layer: Layer, inflow: Floats, decays: Floats, variant: Variant) -> tuple[Floats, Floats]:
    reset = dict(variant.resets).get(layer.reset, layer.reset)
    bias = layer.neuron_bias * (not variant.ignores_bias)
    a, b, may_fire = np.zeros(len(inflow)), np.zeros(len(inflow)), np.full(len(inflow), reset is not None)
    spikes, traces, nothing = np.zeros_like(inflow), np.zeros_like(inflow), np.zeros(len(inflow))
    for step, arriving in enumerate(inflow.T):
        early, arrived = (arriving, nothing) if variant.input_lag < 0 else (nothing, arriving)
        before = a - b + bias
        a, b = (a + early) * decays[0], (b + early) * decays[1]
        potential = a - b + bias
        fired = may_fire & variant.output_test(before if variant.threshold_lag else potential, THRESHOLD)
        a, b = a + arrived, b + arrived
        if reset == "once":
            may_fire &= ~fired
        elif reset in AFTER_A_SPIKE and fired.any():
            after_a, after_b = AFTER_A_SPIKE[reset](a, b, arrived, bias)
            a, b = np.where(fired, after_a, a), np.where(fired, after_b, b)
        spikes[:, step] = fired
        traces[:, step] = (
            before if variant.trace_lag else a - b + bias if variant.records_after_reset else potential
        )
    return spikes, traces

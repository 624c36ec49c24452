"""Seeded random layered networks, which between them use every option, and a naive simulator of them."""

import numpy as np

from brian_caputron import Kernel, SpikePatterns, TimeGrid
from brian_caputron.core.network import Layer, Network
from brian_caputron.core.network_backend import Batches
from brian_caputron.core.patterns import rasterize

SAMPLES = 6


def random_network(seed):
    """A network of ``seed % 4`` hidden layers, and inputs that often spike several times in one step."""
    rng = np.random.default_rng(seed)
    grid = TimeGrid(rng.integers(12, 30), rng.choice([0.1, 15 / 49, 1.0]))
    depth, layers = seed % 4, []
    shape = (int(rng.integers(1, 3)), int(rng.integers(5, 8)), int(rng.integers(5, 8)))
    inputs = int(np.prod(shape))
    for position in range(depth + 1):
        tau_m = grid.steps * grid.dt * rng.uniform(0.1, 0.4)
        kernel = Kernel(tau_m, tau_m * rng.uniform(0.1, 0.6), v0=rng.choice([1.0, 2.5]))
        reset = None if position == depth else ("subtract", "zero", "once")[rng.integers(3)]
        size, delays, options = int(rng.integers(2, 7)), np.zeros(1, np.int64), {}
        if position < depth and len(shape) == 3 and seed // 4 % 2:
            weights = rng.normal(
                0.5, 1, (size, shape[0], *(rng.integers(1, min(3, s) + 1) for s in shape[1:]))
            )
            options = {"input_shape": shape, "stride": int(rng.integers(1, 3))}
        else:
            delays = np.sort(rng.choice(grid.steps // (depth + 1), rng.integers(1, 4), replace=False))
            weights = rng.normal(0.5, 1, (size, int(np.prod(shape)), len(delays)))
        weights *= (2 if position == depth else 4) / weights[0].size / kernel(kernel.peak_time)
        layers.append(Layer(weights, delays, rng.normal(0, 0.3, size), kernel, reset, **options))
        shape = layers[-1].shape
    counts = rng.integers(inputs, 4 * inputs, SAMPLES) * (np.arange(SAMPLES) != 3)  # one sample is empty
    events = [(rng.integers(0, inputs, n), rng.uniform(0, grid.times[-1], n)) for n in counts]
    raster = rasterize(SpikePatterns.from_events(events, inputs), grid)
    return Network(grid, tuple(layers), ("peak", "end")[seed // 8 % 2]), raster


def batches_of(raster, network, size=4):
    """All samples once; the last batch is short."""
    samples = np.arange(len(raster))
    rates = np.linspace(0.1, 0.05, -(-len(raster) // size))
    return Batches(raster, samples, samples % network.n_outputs, 1.0 + samples % 3, rates, size)


def naive_trial(network, raster, sample):
    """For each layer, its spikes and its potentials, both of shape (neurons, steps)."""
    steps, dt, found = network.grid.steps, network.grid.dt, []
    below = np.zeros((raster.n_inputs, steps))
    np.add.at(below, raster.spikes(sample), 1)
    for layer in network.layers:
        source, target, delay, weight = layer.wiring()
        a, b = np.zeros((2, layer.n_neurons))
        spikes, v = np.zeros((2, layer.n_neurons, steps))
        for k in range(steps):
            a, b = a * np.exp(-dt / layer.kernel.tau_m), b * np.exp(-dt / layer.kernel.tau_s)
            v[:, k] = a - b + layer.neuron_bias
            may_fire = ~spikes.any(axis=1) if layer.reset == "once" else layer.reset is not None
            spikes[:, k] = fired = (v[:, k] >= 1) & may_fire
            sent = np.where(delay <= k, below[source, np.maximum(k - delay, 0)], 0)
            arriving = np.bincount(target, sent * layer.weights.ravel()[weight], len(a)) * layer.kernel.v0
            a, b = a + arriving, b + arriving
            a = {"subtract": a - fired, "zero": np.where(fired, b, a)}.get(layer.reset, a)
        found.append((spikes, v))
        below = spikes
    return found

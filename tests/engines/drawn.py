"""Seeded random layered networks, which between them use every option."""

from dataclasses import replace

import numpy as np

from brian_caputron import Kernel, SpikePatterns, TimeGrid
from brian_caputron.estimators.layered.start import adam_steps
from brian_caputron.learning.centred_rule import CentredRule
from brian_caputron.learning.cross_entropy import CrossEntropy
from brian_caputron.learning.lessons import Lessons, Plastic
from brian_caputron.learning.network_rule import NetworkRule
from brian_caputron.model.depression import Depression
from brian_caputron.model.network import Layer, Network, one_layer_network
from brian_caputron.spikes.inputs import Raster
from brian_caputron.spikes.patterns import rasterize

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


def adam(network, alpha=0.8, confident=0.995):
    return NetworkRule(
        alpha, adam_steps((0.3, 0.2, 0.1, 0.05)[: len(network.layers)]), CrossEntropy(confident)
    )


def centred(network, alpha=0.8):
    """What learns, and the rule that changes every kind of parameter."""
    steps = {key: 0.1 for key in network.parameters if key[1] != "drive"}
    dense_ones = tuple(n for n, layer in enumerate(network.layers) if not layer.is_convolution)
    rates = [
        np.full(size, 0.05) for size in (network.n_inputs, *(own.n_neurons for own in network.layers[:-1]))
    ]
    return Plastic(network, rates=rates).copy(), CentredRule(
        alpha, steps, CrossEntropy(1.0, 0.1), dense_ones, 0.02
    )


def lessons_of(raster, network, size=4):
    """All samples once; the last batch is short."""
    samples = np.arange(len(raster))
    rates = np.linspace(0.1, 0.05, -(-len(raster) // size))
    return Lessons(raster, samples, samples, samples % network.n_outputs, 1.0 + samples % 3, rates, size)


GRID = TimeGrid(14, 0.5)


def dense(rng, inputs, neurons, delays=(0,), reset="subtract"):
    weights = rng.normal(0.6, 2.5, (neurons, inputs, len(delays))) / np.sqrt(inputs * len(delays))
    kernel = Kernel.normalized(rng.uniform(1.5, 3), rng.uniform(0.3, 1))
    return Layer(weights / 2, np.array(delays), rng.normal(0, 0.2, neurons), kernel, reset)


def conv(rng, shape, channels, size, stride, reset="subtract"):
    plain = dense(rng, shape[0] * size * size, channels, reset=reset)
    weights = plain.weights.reshape(channels, shape[0], size, size)
    return Layer(weights, plain.delays, plain.bias, plain.kernel, reset, input_shape=shape, stride=stride)


def network(kind, seed=0):
    rng = np.random.default_rng(seed)
    if kind in ONE_LAYER_KINDS:
        layer = dense(rng, 9, 5)
        return one_layer_network(
            layer.weights[:, :, 0], layer.kernel, GRID, "winner" in kind, "shunting" in kind
        )
    if kind == "tiring line":
        return replace(network("delay line", seed), depression=Depression(0.7, 3.0))
    if kind in LOOP_KINDS:
        below = [conv(rng, (1, 3, 3), 3, 2, 1)] * (kind == "mixed loops")
        loops = [dense(rng, 12 if below else 9, 70, (0, 2)), *[dense(rng, 70, 9, reset="zero")] * len(below)]
        loops = [
            replace(own, recurrent=rng.normal(0, 0.6 / np.sqrt(own.n_neurons), 2 * own.shape))
            for own in loops
        ]
        layers = tuple(
            replace(
                own, time_scales=rng.uniform(0.5, 3, len(own.bias)), drive=rng.normal(0, 0.05, len(own.bias))
            )
            for own in (*below, *loops, dense(rng, loops[-1].n_neurons, 3, (0, 1), None))
        )
        return Network(GRID, layers, "end" if below else "mean", depression=Depression(0.4, 2.0))
    if kind == "counter":
        layer = dense(rng, 9, 3, (0, 3), "zero")
        return Network(GRID, (replace(layer, weights=2 * layer.weights, bias=np.zeros(3)),), "count")
    if kind == "delay line":
        return Network(GRID, (dense(rng, 9, 18, (0, 2, 5, 11), None),), "end")
    hidden = {
        "dense": lambda: [dense(rng, 9, 70)],
        "zero": lambda: [dense(rng, 9, 20, reset="zero")],
        "once": lambda: [dense(rng, 9, 20, reset="once")],
        "delays": lambda: [dense(rng, 9, 17, (0, 1, 4)), dense(rng, 17, 5, (1, 3), "zero")],
        "convolutions": lambda: [conv(rng, (2, 7, 9), 18, 3, 2), conv(rng, (18, 3, 4), 3, 2, 1, "zero")],
    }[kind]()
    return Network(GRID, (*hidden, dense(rng, hidden[-1].n_neurons, 3, (0, 2), None)), "peak")


KINDS = ("dense", "zero", "once", "delays", "convolutions", "delay line")
ONE_LAYER_KINDS = ("plain", "winner", "shunting", "winner and shunting")
LOOP_KINDS = ("loop", "mixed loops")
ALL_KINDS = (*KINDS, *LOOP_KINDS, "tiring line", *ONE_LAYER_KINDS, "counter")


def raster(n_inputs, samples=6, seed=0):
    """Some inputs fire twice in one step."""
    rng, spikes = np.random.default_rng(seed), 2 * n_inputs
    steps = np.sort(rng.integers(GRID.steps, size=(samples, spikes)), axis=1).astype(np.int32)
    indices = rng.integers(n_inputs, size=steps.size).astype(np.int32)
    return Raster(np.arange(samples + 1) * spikes, indices, steps.ravel(), n_inputs)

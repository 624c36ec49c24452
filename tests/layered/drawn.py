"""Small random networks and inputs, and a plain simulator to check the compiled one."""

import numpy as np

from brian_caputron import Kernel, TimeGrid
from brian_caputron.core.inputs import Raster
from brian_caputron.core.network import Layer, Network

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


def raster(n_inputs, samples=6, seed=0):
    """Some inputs fire twice in one step."""
    rng, spikes = np.random.default_rng(seed), 2 * n_inputs
    steps = np.sort(rng.integers(GRID.steps, size=(samples, spikes)), axis=1).astype(np.int32)
    indices = rng.integers(n_inputs, size=steps.size).astype(np.int32)
    return Raster(np.arange(samples + 1) * spikes, indices, steps.ravel(), n_inputs)


def counts(inputs):
    """Of shape (samples, inputs, steps)."""
    found = np.zeros((len(inputs), inputs.n_inputs, GRID.steps))
    for sample, own in enumerate(found):
        np.add.at(own, inputs.spikes(sample), 1)
    return found


def plain_potentials(layer, spikes):
    """One trial of one layer, step by step. Returns its potentials and spikes, as (neurons, steps)."""
    a, b = np.zeros((2, layer.n_neurons))
    v, fired = np.zeros((2, layer.n_neurons, GRID.steps))
    for step in range(GRID.steps):
        a, b = a * np.exp(-GRID.dt / layer.kernel.tau_m), b * np.exp(-GRID.dt / layer.kernel.tau_s)
        v[:, step] = a - b + layer.neuron_bias
        may_fire = ~fired.any(axis=1) if layer.reset == "once" else layer.reset is not None
        fired[:, step] = (v[:, step] >= 1) & may_fire
        arrived = layer.kernel.v0 * _arriving(layer, spikes, step)
        a, b = a + arrived, b + arrived
        if layer.reset == "subtract":
            a = a - fired[:, step]
        if layer.reset == "zero":
            a = np.where(fired[:, step], b, a)
    return v, fired


def _arriving(layer, spikes, step):
    if layer.is_convolution:
        image, stride = spikes[:, step].reshape(layer.input_shape), layer.stride
        patches = np.lib.stride_tricks.sliding_window_view(image, layer.weights.shape[2:], axis=(1, 2))
        return np.einsum("dyxij,cdij->cyx", patches[:, ::stride, ::stride], layer.weights).ravel()
    return sum(layer.weights[:, :, n] @ spikes[:, step - d] for n, d in enumerate(layer.delays) if d <= step)

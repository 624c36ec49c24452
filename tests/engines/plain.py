"""The meaning of a step, as a plain loop that shares no code with an engine."""

import numpy as np


def plain_trial(network, raster, sample):
    """For each layer, its spikes and its potentials, both of shape (neurons, steps)."""
    steps, dt, found = network.grid.steps, network.grid.dt, []
    below = np.zeros((raster.n_inputs, steps))
    np.add.at(below, raster.spikes(sample), 1)
    for layer in network.layers:
        a, b = np.zeros((2, layer.n_neurons))
        spikes, v = np.zeros((2, layer.n_neurons, steps))
        for step in range(steps):
            a, b = a * np.exp(-dt / layer.kernel.tau_m), b * np.exp(-dt / layer.kernel.tau_s)
            v[:, step], has_fired = a - b + layer.neuron_bias, spikes.any(axis=1)
            may_fire = ~has_fired if layer.reset == "once" else layer.reset is not None
            is_over = network.winner_take_all and layer is network.layers[-1] and has_fired.any()
            spikes[:, step] = fired = (v[:, step] >= 1) & may_fire & (not is_over)
            arrived = layer.kernel.v0 * _arriving(layer, below, step) * ~(has_fired & layer.shunting)
            a, b = a + arrived, b + arrived
            a = {"subtract": a - fired, "zero": np.where(fired, b, a)}.get(layer.reset, a)
        found.append((spikes, v))
        below = spikes
    return found


def plain_scores(network, spikes, v):
    if network.winner_take_all and spikes.any():
        v = v[:, : spikes.any(axis=0).argmax() + 1]
    return {"end": v[:, -1], "count": spikes.sum(axis=1)}.get(network.readout, v.max(axis=1))


def _arriving(layer, spikes, step):
    if layer.is_convolution:
        image, stride = spikes[:, step].reshape(layer.input_shape), layer.stride
        patches = np.lib.stride_tricks.sliding_window_view(image, layer.weights.shape[2:], axis=(1, 2))
        return np.einsum("dyxij,cdij->cyx", patches[:, ::stride, ::stride], layer.weights).ravel()
    return sum(layer.weights[:, :, n] @ spikes[:, step - d] for n, d in enumerate(layer.delays) if d <= step)

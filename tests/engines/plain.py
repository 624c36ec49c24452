"""The meaning of a step, as a plain loop that shares no code with an engine."""

import numpy as np


def plain_trial(network, raster, sample):
    """For each layer, its spikes and its potentials, both of shape (neurons, steps)."""
    steps, dt, found = network.grid.steps, network.grid.dt, []
    below = plain_strengths(network, raster, sample)
    for layer in network.layers:
        a, b = np.zeros((2, layer.n_neurons))
        spikes, v = np.zeros((2, layer.n_neurons, steps))
        for step in range(steps):
            step_in_taus = dt / layer.of_neurons("time_scales")
            a, b = (
                a * np.exp(-step_in_taus / layer.kernel.tau_m),
                b * np.exp(-step_in_taus / layer.kernel.tau_s),
            )
            v[:, step], has_fired = a - b + layer.neuron_bias, spikes.any(axis=1)
            may_fire = ~has_fired if layer.reset == "once" else layer.reset is not None
            is_over = network.winner_take_all and layer is network.layers[-1] and has_fired.any()
            spikes[:, step] = fired = (v[:, step] >= 1) & may_fire & (not is_over)
            own = layer.of_neurons("drive") + (0 if layer.recurrent is None else layer.recurrent @ fired)
            arrived = layer.kernel.v0 * (_arriving(layer, below, step) + own) * ~(has_fired & layer.shunting)
            a, b = a + arrived, b + arrived
            a = {"subtract": a - fired, "zero": np.where(fired, b, a)}.get(layer.reset, a)
        found.append((spikes, v))
        below = spikes
    return found


def plain_strengths(network, raster, sample):
    """What each input's spikes count in each step."""
    found, tiring, earlier = np.zeros((raster.n_inputs, network.grid.steps)), network.depression, []
    for source, step in zip(*raster.spikes(sample), strict=True):
        ages = np.array([step - then for other, then in earlier if other == source]) * network.grid.dt
        found[source, step] += (
            1 / np.sqrt(1 + tiring.use * np.exp(-ages / tiring.recovery).sum()) if tiring else 1
        )
        earlier.append((source, step))
    return found


def plain_scores(network, spikes, v):
    if network.winner_take_all and spikes.any():
        v = v[:, : spikes.any(axis=0).argmax() + 1]
    return {"end": v[:, -1], "mean": v.mean(axis=1), "count": spikes.sum(axis=1)}.get(
        network.readout, v.max(axis=1)
    )


def _arriving(layer, spikes, step):
    if layer.is_convolution:
        image, stride = spikes[:, step].reshape(layer.input_shape), layer.stride
        patches = np.lib.stride_tricks.sliding_window_view(image, layer.weights.shape[2:], axis=(1, 2))
        return np.einsum("dyxij,cdij->cyx", patches[:, ::stride, ::stride], layer.weights).ravel()
    return sum(layer.weights[:, :, n] @ spikes[:, step - d] for n, d in enumerate(layer.delays) if d <= step)

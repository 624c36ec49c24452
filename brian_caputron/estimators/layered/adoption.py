"""A learner around a network that was trained, or written, somewhere else."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from brian_caputron.errors import InputError
from brian_caputron.estimators.layered.recipe import HIDDEN_RATE, Recipe
from brian_caputron.estimators.layered.start import adam_steps
from brian_caputron.learning.learner import Learner
from brian_caputron.learning.lessons import Plastic
from brian_caputron.learning.network_rule import NetworkRule
from brian_caputron.model.hidden import REPEATED_RESETS, Conv, Dense, Recurrent
from brian_caputron.model.network import THRESHOLD, Layer, Network
from brian_caputron.model.network_checks import check_network

USUAL: dict[str, Any] = {"epochs": 20, "batch_size": 32, "learning_rate": HIDDEN_RATE}


def learner_around(
    given: Network, alpha: float, generator: np.random.Generator, settings: dict[str, Any]
) -> tuple[Learner[Any], Recipe]:
    """With a copy of ``given``, and the ``settings`` of training that are not the usual ones."""
    check_network(given)
    if (
        given.readout not in ("peak", "end", "mean")
        or given.winner_take_all
        or any(own.shunting for own in given.layers)
    ):
        raise InputError(
            'A CaputronNetwork has the read-out "peak", "end" or "mean", and no winner-take-all or shunting.'
        )
    network = replace(given, layers=tuple(map(_copied, given.layers)))
    hidden = tuple(map(_nearest_shape, network.layers[:-1]))
    spreads = [math.sqrt(np.mean(own.weights**2) or 1 / own.weights[0].size) for own in network.layers]
    recipe = Recipe(
        hidden, network.layers[0].kernel, network.grid, 1, **USUAL | settings, depression=network.depression
    )
    loops = {
        (position, "recurrent"): math.sqrt(np.mean(own.recurrent**2)) or 1 / own.n_neurons
        for position, own in enumerate(network.layers)
        if own.recurrent is not None
    }
    return Learner(Plastic(network), NetworkRule(alpha, adam_steps(spreads) | loops), generator), recipe


def as_adoptable(network: Network, parameters: dict[str, Any]) -> Network:
    """A network from a Brian2 script, with an output for each class, and none that fires to no effect."""
    last, own = network.layers[-1], sorted({"winner_take_all", "neurons_per_class"} & parameters.keys())
    if own or network.winner_take_all or any(layer.shunting for layer in network.layers):
        raise InputError(
            "Delays, a bias and stacks need a CaputronNetwork, which has no winner-take-all, no shunting and "
            "one neuron for each class. Leave those out of the script, and of the arguments."
        )
    last = replace(last, reset=None if last.reset == "once" else last.reset)
    if last.n_neurons == 1:  # the first class wins for as long as the one neuron stays under the threshold
        weights = np.concatenate([np.zeros_like(last.weights), last.weights])
        limits: Any = last.limits and tuple(np.concatenate([np.zeros_like(end), end]) for end in last.limits)
        last = replace(
            last,
            weights=weights,
            limits=limits,
            time_scales=np.r_[1, last.time_scales],
            drive=np.r_[0, last.drive],
            bias=np.r_[math.nextafter(THRESHOLD, 0), last.bias],
        )
    return replace(network, layers=(*network.layers[:-1], last))


def _copied(layer: Layer) -> Layer:
    parameters: dict[str, Any] = {
        name: np.array(own, np.float64, order="C") for name, own in layer.parameters.items()
    }
    return replace(layer, **parameters, delays=np.array(layer.delays, np.int64))


def _nearest_shape(layer: Layer) -> Dense | Conv:
    reset = layer.reset if layer.reset in REPEATED_RESETS else "subtract"
    if layer.is_convolution:
        return Conv(len(layer.weights), layer.weights.shape[2], layer.stride, reset)
    return (Dense if layer.recurrent is None else Recurrent)(layer.n_neurons, layer.delays.tolist(), reset)

"""A fitted model around a network that was trained, or written, somewhere else."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from brian_caputron.core.checks import make_generator
from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.core.hidden import REPEATED_RESETS, Conv, Dense
from brian_caputron.core.labels import find_classes, labels_of_outputs
from brian_caputron.core.network import Layer, Network
from brian_caputron.core.network_checks import check_network
from brian_caputron.core.network_rule import NetworkRule, PlasticNetwork
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.errors import InputError
from brian_caputron.fitting.layered.recipe import HIDDEN_RATE, Recipe
from brian_caputron.fitting.layered.training import NetworkLearner
from brian_caputron.fitting.samples import learn_samples

EPOCHS, BATCH_SIZE = 20, 32


def adopt(model: Any, given: Network, classes: Any = None) -> Any:
    """``model``, fitted for ``SpikePatterns`` with a copy of ``given``. ``partial_fit`` goes on from it."""
    check_network(given)
    if (
        given.readout not in ("peak", "end")
        or given.winner_take_all
        or any(own.shunting for own in given.layers)
    ):
        raise InputError(
            'A CaputronNetwork has the read-out "peak" or "end", and neither winner-take-all nor shunting.'
        )
    network = replace(given, layers=tuple(map(_copied, given.layers)))
    labels = labels_of_outputs(classes, network.n_outputs)
    if len(labels) != network.n_outputs:
        raise InputError(f"classes must be {network.n_outputs} distinct labels, not {labels.tolist()}.")
    learn_samples(model, SpikePatterns.from_events([([], [])], network.n_inputs))
    model.classes_, model.encoder_ = find_classes(labels), None
    model.input_shape_ = network.layers[0].input_shape or (network.n_inputs,)
    model.summary_ = f"A network that was given, with {len(network.layers) - 1} hidden layers."
    hidden, first = tuple(map(_nearest_shape, network.layers[:-1])), network.layers[0]
    settings = model.epochs or EPOCHS, model.batch_size or BATCH_SIZE, model.learning_rate or HIDDEN_RATE
    recipe = Recipe(hidden, first.kernel, network.grid, 1, *settings)
    spreads = (math.sqrt(np.mean(own.weights**2) or 1 / own.weights[0].size) for own in network.layers)
    rule, generator = NetworkRule(model.alpha, tuple(spreads)), make_generator(model.random_state)
    model.learner_ = NetworkLearner(recipe, rule, PlasticNetwork.at_rest(network), generator)
    return model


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
        last = replace(last, weights=weights, bias=np.r_[math.nextafter(THRESHOLD, 0), last.bias])
    return replace(network, layers=(*network.layers[:-1], last))


def _copied(layer: Layer) -> Layer:
    weights, bias = (np.array(values, np.float64, order="C") for values in (layer.weights, layer.bias))
    return replace(layer, weights=weights, bias=bias, delays=np.array(layer.delays, np.int64))


def _nearest_shape(layer: Layer) -> Dense | Conv:
    reset = layer.reset if layer.reset in REPEATED_RESETS else "subtract"
    if layer.is_convolution:
        return Conv(len(layer.weights), layer.weights.shape[2], layer.stride, reset)
    return Dense(layer.n_neurons, layer.delays.tolist(), reset)

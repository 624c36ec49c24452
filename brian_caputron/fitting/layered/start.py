"""A network before its first batch, and the rule that suits it."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.inputs import Raster
from brian_caputron.core.network import Layer, Network
from brian_caputron.core.network_rule import NetworkRule, PlasticNetwork
from brian_caputron.fast.layered import LayeredBackend
from brian_caputron.fitting.layered.metric import measure_metric
from brian_caputron.fitting.layered.recipe import Recipe
from brian_caputron.fitting.layered.training import NetworkLearner

FREE_POTENTIAL = 0.7  # the rms without resets, at which a layer is neither dead nor saturated
FEW_CHANNELS = 8
SAMPLES_MEASURED = 100
CELLS_MEASURED = 5_000_000
LINE_BIAS_SCALE = 0.02


def new_learner(
    blank: Network,
    recipe: Recipe,
    alpha: float,
    raster: Raster,
    targets: NDArray[np.int64],
    generator: np.random.Generator,
) -> NetworkLearner:
    if recipe.hidden:
        network, scales = _draw_weights(blank, raster, generator)
        rule = NetworkRule(alpha, scales)
    else:
        network = replace(blank, layers=(_filled(blank.layers[0], np.zeros(blank.layers[0].weights.shape)),))
        metric = measure_metric(raster, targets, network, recipe.freedom)
        rule = NetworkRule(alpha, (1.0,), LINE_BIAS_SCALE, confident=1.0, metric=metric)
    return NetworkLearner(recipe, rule, PlasticNetwork.at_rest(network), generator)


def _draw_weights(
    blank: Network, raster: Raster, generator: np.random.Generator
) -> tuple[Network, tuple[float, ...]]:
    """Normal weights, layer by layer, and the spread of each layer's."""
    cells = blank.grid.steps * sum(layer.n_neurons for layer in blank.layers)
    count = min(len(raster), SAMPLES_MEASURED, CELLS_MEASURED // cells + 1)
    shown = raster.take(generator.permutation(len(raster))[:count])
    layers: tuple[Layer, ...] = ()
    scales: tuple[float, ...] = ()
    for layer in blank.layers:
        drawn = _filled(layer, generator.normal(size=layer.weights.shape))
        free = replace(blank, layers=(*layers, replace(drawn, reset=None)))
        potentials = np.asarray(LayeredBackend().simulate(shown, free, traces=True).traces)
        if len(layer.weights) < FEW_CHANNELS:  # by chance, all of them might only ever be inhibited
            drawn.weights[potentials.mean(axis=(0, 2)).reshape(len(layer.weights), -1).mean(axis=1) < 0] *= -1
        power = np.mean(potentials**2)
        scale = FREE_POTENTIAL / math.sqrt(power or layer.weights[0].size)
        layers, scales = (*layers, _filled(layer, scale * drawn.weights)), (*scales, scale)
    return replace(blank, layers=layers), scales


def _filled(layer: Layer, weights: NDArray[np.float64]) -> Layer:
    return replace(layer, weights=weights, bias=np.zeros(len(weights)))

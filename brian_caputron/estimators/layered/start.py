"""A network before its first batch, and the rule that suits it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.estimators.layered.centred_start import centred_learner
from brian_caputron.estimators.layered.metric import measure_metric
from brian_caputron.estimators.layered.recipe import Recipe
from brian_caputron.learning.cross_entropy import CrossEntropy
from brian_caputron.learning.learner import Learner
from brian_caputron.learning.lessons import Objective, Plastic
from brian_caputron.learning.network_rule import NetworkRule
from brian_caputron.model.network import THRESHOLD, Layer, Network
from brian_caputron.model.record import Keep
from brian_caputron.spikes.inputs import Raster

FREE_POTENTIAL = 0.7  # the rms without resets, at which a layer is neither dead nor saturated
FEW_CHANNELS = 8
SMOOTHING = 0.1  # of the labels of a network with a loop
SAMPLES_MEASURED = 100
CELLS_MEASURED = 5_000_000
BIAS_STEP, LINE_BIAS_STEP = 0.1, 0.02


def new_learner(
    blank: Network,
    recipe: Recipe,
    alpha: float,
    raster: Raster,
    targets: NDArray[np.int64],
    generator: np.random.Generator,
    objective: Objective | None = None,
) -> Learner[Any]:
    """Without an ``objective``, it learns the classes ``targets``. Else these only shape a line's metric."""
    if recipe.has_loop:
        objective = objective or CrossEntropy(confident=1.0, smoothing=SMOOTHING)
        return centred_learner(blank, alpha, objective, _some(raster, blank, generator), raster, generator)
    if recipe.hidden:
        network, scales = _draw_weights(blank, raster, generator)
        rule = NetworkRule(alpha, adam_steps(scales), objective or CrossEntropy())
    else:
        network = replace(blank, layers=(_filled(blank.layers[0], np.zeros(blank.layers[0].weights.shape)),))
        metric = measure_metric(raster, targets, network, recipe.freedom)
        objective = objective or CrossEntropy(confident=1.0)
        rule = NetworkRule(alpha, adam_steps([1.0], LINE_BIAS_STEP), objective, metric)
    return Learner(Plastic(network), rule, generator)


def adam_steps(spreads: Sequence[float], bias_step: float = BIAS_STEP) -> dict[tuple[int, str], float]:
    """The ``steps`` of a rule, for layers whose weights have these ``spreads``."""
    steps = [{"weights": spread, "bias": bias_step} for spread in spreads]
    return {(position, name): step for position, own in enumerate(steps) for name, step in own.items()}


def _draw_weights(
    blank: Network, raster: Raster, generator: np.random.Generator
) -> tuple[Network, tuple[float, ...]]:
    """Normal weights, layer by layer, and the spread of each layer's."""
    shown = _some(raster, blank, generator)
    layers: tuple[Layer, ...] = ()
    scales: tuple[float, ...] = ()
    for layer in blank.layers:
        drawn = _filled(layer, generator.normal(size=layer.weights.shape))
        free = replace(blank, layers=(*layers, replace(drawn, reset=None)))
        potentials = FastEngine().run(free, shown, Keep.OUTPUT_POTENTIALS).potentials[-1]
        scale = FREE_POTENTIAL / math.sqrt(np.mean(potentials**2) or layer.weights[0].size)
        by_channel = potentials.swapaxes(0, 1).reshape(len(layer.weights), -1)
        alive = np.count_nonzero(scale * by_channel.max(axis=1) >= THRESHOLD)
        if len(layer.weights) < FEW_CHANNELS or (layer.reset and alive < FEW_CHANNELS / 2):
            drawn.weights[by_channel.mean(axis=1) < 0] *= -1  # by chance, nearly all are only ever inhibited
        layers, scales = (*layers, _filled(layer, scale * drawn.weights)), (*scales, scale)
    return replace(blank, layers=layers), scales


def _some(raster: Raster, blank: Network, generator: np.random.Generator) -> Raster:
    """The samples on which a start is measured."""
    cells = blank.grid.steps * sum(layer.n_neurons for layer in blank.layers)
    count = min(len(raster), SAMPLES_MEASURED, CELLS_MEASURED // cells + 1)
    return raster.take(generator.permutation(len(raster))[:count])


def _filled(layer: Layer, weights: NDArray[np.float64]) -> Layer:
    return replace(layer, weights=weights, bias=np.zeros(len(weights)))

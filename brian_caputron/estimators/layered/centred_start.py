"""A network with a loop before its first batch, and the rule that suits it."""

import math
from dataclasses import replace

import numpy as np

from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.learning.centred_rule import CentredRule, centre
from brian_caputron.learning.learner import Learner
from brian_caputron.learning.lessons import Objective, Plastic
from brian_caputron.model.network import Array, Layer, Network
from brian_caputron.model.record import Keep
from brian_caputron.spikes.inputs import Raster

# The root mean square of a potential without resets: of a layer with a loop, one without, and the outputs.
LOOP_POTENTIAL, PLAIN_POTENTIAL, OUTPUT_POTENTIAL = 1.5, 0.7, {"mean": 0.9, "end": 0.3}
TIME_SCALES = 0.6, 4.8  # at the start
LOOP_STEP, BIAS_STEP, TIME_STEP, DECAY = 0.45, 0.1, 1.0, 0.015
USUAL_RATE = 0.3  # of the inputs' mean; it is added to each one's, so that a silent input is not blown up


def centred_learner(
    blank: Network,
    alpha: float,
    objective: Objective,
    shown: Raster,
    taught: Raster,
    generator: np.random.Generator,
    slowest: float = TIME_SCALES[1],
) -> Learner[CentredRule]:
    """Layer by layer, on what the layers below make of the trials ``shown``. Loops start at 0.

    So does an input that is silent in all that will be ``taught``: nothing would ever mend a random weight.
    """
    layers, steps = list[Layer](), dict[tuple[int, str], float | Array]()
    rates, last = [_rates(shown, blank.grid.steps, blank.strengths(shown))], len(blank.layers) - 1
    centred = tuple(n for n, layer in enumerate(blank.layers) if layer.recurrent is not None or n == last)
    for position, layer in enumerate(blank.layers):
        has_loop, channels = layer.recurrent is not None, len(layer.bias)
        by_input = np.ones((1, layer.weights.shape[1], *[1] * (layer.weights.ndim - 2)))
        if has_loop:  # quiet inputs start with larger weights
            by_input[0, :, 0] = (rates[-1] + USUAL_RATE * (rates[-1].mean() or 1)) ** -0.5
        weights = by_input * generator.normal(size=layer.weights.shape)
        if position == 0 and not layer.is_convolution:
            weights[:, np.bincount(taught.indices, minlength=taught.n_inputs) == 0] = 0
        layer = replace(
            layer,
            weights=weights,
            bias=np.zeros(channels),
            recurrent=np.zeros((channels, channels)) if has_loop else None,
            time_scales=np.exp(generator.uniform(math.log(TIME_SCALES[0]), math.log(slowest), channels))
            if has_loop
            else np.ones(channels),
            drive=np.zeros(channels),
        )
        layers.append(layer)
        if position in centred:
            centre(replace(blank, layers=tuple(layers)), [*rates, np.zeros(channels)], position)
        free = replace(blank, layers=(*layers[:-1], replace(layer, reset=None, recurrent=None)))
        potentials = FastEngine().run(free, shown, Keep.OUTPUT_POTENTIALS).potentials[-1]
        power = (potentials**2).mean(axis=(0, 2)).reshape(channels, -1).mean(axis=1)
        wanted = (
            LOOP_POTENTIAL
            if has_loop
            else OUTPUT_POTENTIAL[blank.readout]
            if position == last
            else PLAIN_POTENTIAL
        )
        by_neuron = wanted / np.sqrt(np.where(power > 1e-20, power, layer.weights[0].size))
        layer.drive[:] *= by_neuron
        by_neuron = by_neuron.reshape(-1, *[1] * (layer.weights.ndim - 1))
        layer.weights[...] *= by_neuron
        steps[position, "weights"] = by_input * by_neuron
        steps[position, "bias"] = BIAS_STEP * (wanted / OUTPUT_POTENTIAL["end"] if position == last else 1)
        if has_loop:
            steps[position, "recurrent"] = LOOP_STEP / np.sqrt(channels * layer.time_scales[:, None])
        if has_loop or (position == last and blank.readout == "end"):  # a mean is the same at any time scale
            steps[position, "time_scales"] = TIME_STEP
        if position < last:
            fired = FastEngine().run(replace(blank, layers=tuple(layers)), shown, Keep.SPIKES).spikes[-1]
            rates.append(_rates(fired, blank.grid.steps, np.empty(0)))
    plastic = Plastic(replace(blank, layers=tuple(layers)), rates=rates)
    return Learner(plastic, CentredRule(alpha, steps, objective, centred, DECAY), generator)


def _rates(raster: Raster, steps: int, strengths: Array) -> Array:
    """What each source's spikes count in an average step."""
    counts = np.bincount(raster.indices, strengths if len(strengths) else None, raster.n_inputs)
    return counts / (len(raster) * steps)

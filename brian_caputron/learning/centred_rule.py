"""The rule of networks with a loop: Adam's step on weights that answer to departures from the usual rates.

A loop magnifies both its gradient and any rise of its mean input. So the gradient is clipped, and a layer's
``drive`` is not learned but set, to cancel what its synapses bring on average.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.learning.lessons import Objective, Plastic
from brian_caputron.learning.network_rule import GradientRule, Spikes, adam, caputo_factor
from brian_caputron.model.network import Array, Network, Parameters

CLIP = 2.0  # times the running norm of the gradient
RUNNING = 0.05  # the share of a batch in that norm, and in the usual rates
TIME_SCALES = 0.15, 80.0  # the lowest and the highest


@dataclass(frozen=True, eq=False)
class CentredRule(GradientRule):
    """``steps`` holds, for each parameter that learns, the size of its step at a rate of 1.

    Time scales step in their logarithm. Each update takes the share ``decay`` times the rate off the weights.
    The layers at the positions ``centred`` get their drive from the ``rates`` of ``Plastic``.
    """

    alpha: float
    steps: dict[tuple[int, str], float | Array]
    objective: Objective
    centred: tuple[int, ...]
    decay: float

    def descend(
        self, plastic: Plastic, gradient: Parameters, spikes: Spikes, trials: int, rate: float
    ) -> None:
        network, parameters = plastic.network, plastic.network.parameters
        for position in self.centred:
            for name, usual in usual_input(network, plastic.rates, position).items():
                gradient[position, name] -= np.multiply.outer(gradient[position, "drive"], usual)
        for key in self.steps:
            if key[1] == "time_scales":
                gradient[key] *= parameters[key]
        norm = math.sqrt(
            sum(np.vdot(scaled := gradient[key] * step, scaled) for key, step in self.steps.items())
        )
        clip = min(1.0, CLIP * plastic.norm / norm) if plastic.norm and norm else 1.0
        plastic.norm += (RUNNING if plastic.norm else 1) * (clip * norm - plastic.norm)
        for key, step in self.steps.items():
            values, change = parameters[key], adam(plastic, key, clip * gradient[key], -rate)
            change *= step
            if key[1] == "time_scales":
                np.clip(values * np.exp(change), *TIME_SCALES, out=values)
                continue
            if key[1] != "bias":
                change *= caputo_factor(values, self.alpha)
                values *= 1 - rate * self.decay
            values += change
        for usual, fired in zip(plastic.rates[1:], spikes, strict=True):
            usual += RUNNING * (fired / (trials * network.grid.steps) - usual)
        for position in self.centred:
            centre(network, plastic.rates, position)


def centre(network: Network, rates: list[Array], position: int) -> None:
    """Set a dense layer's drive. ``rates`` holds the spikes in a step of the inputs and each hidden layer."""
    layer, heard = network.layers[position], usual_input(network, rates, position).items()
    layer.drive[:] = -sum(
        layer.parameters[name].reshape(len(layer.drive), -1) @ usual.ravel() for name, usual in heard
    )


def usual_input(network: Network, rates: list[NDArray[Any]], position: int) -> dict[str, NDArray[Any]]:
    """Through each of a neuron's weights."""
    layer = network.layers[position]
    usual = {"weights": np.repeat(rates[position][:, None], len(layer.delays), axis=1)}
    return usual if layer.recurrent is None else usual | {"recurrent": rates[position + 1]}

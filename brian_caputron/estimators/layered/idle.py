"""Warnings of a trained network in which a layer does nothing."""

import numpy as np

from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.errors import TrainingWarning, warn
from brian_caputron.learning.learner import Learner
from brian_caputron.spikes.inputs import Inputs

SATURATED = 0.85  # spikes for each neuron and step, once input can have reached the layer
SAMPLES_JUDGED = 50
_REMEDY = "Lower learning_rate, give it more neurons, or leave kernel and grid to the model."


def warn_of_idle_layers(learner: Learner, raster: Inputs) -> None:
    """Name the lowest such layer; those above it follow from that."""
    network, last = learner.plastic.network, learner.history[-1]
    for position in range(len(network.layers) - 1):
        per_step = last[f"rate_{position}"] * network.grid.dt / 1000
        if per_step == 0 or per_step >= SATURATED * (1 - 2 * (position + 1) / network.grid.steps):
            what = "stayed silent" if per_step == 0 else "fired at nearly every step"
            name = network.name_of(position)
            return warn(
                f"In the last epoch, {name} {what}, so it passes nothing on. {_REMEDY}", TrainingWarning
            )
    if network.readout == "peak":
        judged = raster.take(np.arange(0, len(raster), -(-len(raster) // SAMPLES_JUDGED)))
        if not FastEngine().run(network, judged).score_steps.any():
            warn(
                "The output layer never rises above its bias, so every sample gets one answer and nothing "
                "more is learned. Lower learning_rate, or try another random_state.",
                TrainingWarning,
            )

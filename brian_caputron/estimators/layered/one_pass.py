"""A start for a network that sees each trial once, and has few of them, as in a simulation.

Raising a peak takes many epochs to learn. Outputs that are a delay line on the last hidden layer need one.
"""

from dataclasses import replace

import numpy as np

from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.estimators.layered.recipe import MOST_DELAYS, Recipe
from brian_caputron.learning.learner import Learner
from brian_caputron.learning.lessons import Plastic
from brian_caputron.learning.places import Places
from brian_caputron.model.record import Keep
from brian_caputron.spikes.inputs import Inputs

LINE = {"batch_size": 2, "learning_rate": 4.0}
HIDDEN = {"batch_size": 4, "learning_rate": 0.4}  # also with a loop
LINE_OF_PLACES = {"batch_size": 2, "learning_rate": 32.0}  # neighbouring places share each error
STREAM = {"batch_size": 1, "learning_rate": 0.2}
SCORE_STEP = 5.0  # how far an update can move a score, at a rate of 1


def for_one_pass(learner: Learner, recipe: Recipe, inputs: Inputs) -> tuple[Learner, Recipe]:
    network = learner.network
    line = LINE_OF_PLACES if isinstance(learner.rule.objective, Places) else LINE
    pace = STREAM if recipe.follows else HIDDEN if recipe.hidden else line
    recipe = replace(recipe, **pace)  # type: ignore[arg-type]
    if network.readout != "peak":
        return learner, recipe
    (*hidden, outputs), grid = network.layers, network.grid
    spacing = max(round(outputs.kernel.tau_m / grid.dt), grid.steps // MOST_DELAYS, 1)
    delays = np.array(replace(recipe, spacing=spacing).line_delays)
    outputs = replace(outputs, delays=delays, weights=np.zeros((*outputs.weights.shape[:2], len(delays))))
    steps = FastEngine().run(network, inputs, Keep.SPIKES).spikes[-2].listed()[2]
    heard = max(outputs.kernels_at_end(grid)[steps].sum() / len(inputs), 1.0)
    rule = replace(learner.rule, steps=learner.rule.steps | {(len(hidden), "weights"): SCORE_STEP / heard})
    network = replace(network, layers=(*hidden, outputs), readout="end")
    return replace(learner, plastic=Plastic(network), rule=rule), recipe

"""A delay line in training. Each spike would pass hundreds of synapses, one by one, in every epoch.

So what reaches each output in each step is summed beforehand, and Brian2 integrates that into the potentials.
"""

from collections.abc import Generator

import numpy as np
from brian2 import ms

from brian_caputron.engines.brian.blocks.tempotron import SCORES, TempotronGroup, score_steps
from brian_caputron.engines.brian.support import state
from brian_caputron.learning.backpropagation import by_moment
from brian_caputron.model.network import Network
from brian_caputron.model.record import Keep, Record, Recorder
from brian_caputron.spikes.inputs import Raster, lengths_of


def is_line(network: Network) -> bool:
    layer, *others = network.layers
    is_linear = not others and layer.reset is None and layer.is_plain
    return is_linear and len(layer.delays) > 1 and network.readout in SCORES


def line_outputs(network: Network, trials: int) -> TempotronGroup:
    """Those of so many trials side by side."""
    options = {"dt": network.grid.dt * ms, "name": "line_outputs", "namespace": {}}
    kernel, size = network.layers[0].kernel, trials * network.n_outputs
    return TempotronGroup(size, kernel=kernel, reset=None, drive=0, readout=network.readout, **options)


def line_trials(outputs: TempotronGroup, network: Network, raster: Raster) -> Generator[None, None, Record]:
    """A script for ``run_script``."""
    (layer,), trials, steps = network.layers, len(raster), network.grid.steps
    spikes = by_moment(raster, network.strengths(raster), steps).T.tocsr()
    arrived = np.zeros((steps * trials, layer.n_neurons))
    for tap, later in enumerate(trials * layer.delays[layer.delays < steps]):
        arrived[later:] += (spikes @ layer.weights[:, :, tap].T)[: len(arrived) - later]
    drive, bias, v = (
        state(outputs, name).reshape(-1, layer.n_neurons)[:trials] for name in ("drive", "bias", "v_seen")
    )
    recorder, bias[:] = Recorder(network, lengths_of(raster, network.grid), Keep.ALL), layer.bias
    outputs.reset_trial()
    for step, arriving in enumerate(arrived.reshape(steps, trials, -1)):
        drive[:] = arriving
        yield
        recorder.potentials[0][:, :, step] = v
    recorder.scores.flat[:], recorder.score_steps.flat[:] = (
        outputs.scores[: v.size],
        score_steps(outputs)[: v.size],
    )
    return recorder.finish()

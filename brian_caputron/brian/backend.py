"""Brian2 behind the ``Backend`` interface: all of a training, or of a prediction, in one ``run()``."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from brian2 import StateMonitor
from numpy.typing import NDArray

from brian_caputron.brian.director import run_script
from brian_caputron.brian.layers import build_layers
from brian_caputron.brian.support import runtime_target, state
from brian_caputron.brian.tempotron import trials_of
from brian_caputron.brian.training.teacher import Teacher
from brian_caputron.core.backend import Batch, Plastic
from brian_caputron.core.dynamics import Dynamics, Trials
from brian_caputron.core.inputs import Inputs
from brian_caputron.core.rule import Rule

SYNAPSES_SIDE_BY_SIDE = 200_000


class Brian2Backend:
    def prepare(self, inputs: Inputs, dynamics: Dynamics) -> Inputs:
        return inputs

    def batch_size(self, inputs: Inputs, dynamics: Dynamics, outputs: int) -> int:
        return 25

    def simulate(
        self, inputs: Inputs, dynamics: Dynamics, weights: NDArray[np.float64], traces: bool = False
    ) -> Trials:
        """Show many samples at once, to copies of the network: a step costs little more than for one."""
        steps = dynamics.grid.steps
        trials = Trials.blank(len(inputs), len(weights), steps if traces else 0)
        rounds = -(-len(inputs) * weights.size // SYNAPSES_SIDE_BY_SIDE)
        copies = -(-len(inputs) // rounds)
        rounds = -(-len(inputs) // copies)
        with runtime_target():
            layers = build_layers(inputs, dynamics, weights, copies=copies, plastic=False, suffix="_copies")
            monitors = (
                [StateMonitor(layers.outputs, "v", True, when="thresholds", name="v")] if traces else []
            )

            def script() -> Iterator[None]:
                for start in range(0, len(inputs), copies):
                    yield from (None for _ in range(steps))
                    trials[start : start + copies].fill(trials_of(layers.outputs, copies))
                    layers.outputs.reset_trial()
                    layers.inputs.reset_trial()

            run_script(script(), layers.outputs.clock, *layers, *monitors)
        if trials.traces is not None:
            by_round = monitors[0].v[:].reshape(copies, len(weights), rounds, steps).transpose(2, 0, 1, 3)
            trials.traces[:] = by_round.reshape(-1, len(weights), steps)[: len(inputs)]
        return trials

    def train(
        self,
        inputs: Inputs,
        dynamics: Dynamics,
        rule: Rule,
        plastic: Plastic,
        batches: Iterable[Batch],
        on_batch: Callable[[Batch, Trials], None],
    ) -> None:
        with runtime_target():
            layers = build_layers(inputs, dynamics, plastic.weights, suffix="")
            if rule.momentum:
                layers.synapses.last_update = plastic.last_update.ravel()
            outputs, last_step = layers.outputs, dynamics.grid.steps - 1
            teacher = Teacher([layers.synapses], outputs, rule)
            step, live = state(outputs, "step"), state(outputs, "live")
            results = [state(outputs, name) for name in ("spike_step", "peak", "peak_step")]

            def script() -> Iterator[None]:
                for batch in batches:
                    trials = Trials.blank(len(batch.samples), len(outputs))
                    for n, sample in enumerate(batch.samples):
                        layers.inputs.show(sample)
                        while step[0] < last_step and live[0]:  # a trial that is decided is cut short
                            yield
                        trials.spike_steps[n], trials.peaks[n], trials.peak_steps[n] = results
                        teacher.teach(batch.targets[n], batch.rates[n])
                        outputs.reset_trial()
                        layers.synapses.reset_trial()
                    plastic.weights.flat[:] = state(layers.synapses, "w")
                    if rule.momentum:
                        plastic.last_update.flat[:] = state(layers.synapses, "last_update")
                    on_batch(batch, trials)

            run_script(script(), outputs.clock, *layers)

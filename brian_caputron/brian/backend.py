"""Brian2 behind the ``Backend`` interface: all of a training, or of a prediction, in one ``run()``."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from brian2 import NetworkOperation, StateMonitor
from numpy.typing import NDArray

from brian_caputron.brian.director import Director
from brian_caputron.brian.layers import Layers, build_layers
from brian_caputron.brian.support import runtime_target, state
from brian_caputron.brian.tempotron import trials_of
from brian_caputron.brian.trainer import CaputronTrainer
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
            clock = layers.outputs.clock
            monitors = (
                [StateMonitor(layers.outputs, "v", True, when="thresholds", name="v")] if traces else []
            )

            def script() -> Iterator[None]:
                for start in range(0, len(inputs), copies):
                    yield from (None for _ in range(steps - (start == 0)))
                    trials[start : start + copies].fill(trials_of(layers.outputs, copies))
                    layers.outputs.reset_trial()
                    layers.inputs.reset_trial()

            director = Director(script())
            director.run(NetworkOperation(director.advance, clock=clock, when="end"), *layers, *monitors)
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
            _BatchTrainer(layers, dynamics, rule).train(plastic, batches, on_batch)


class _BatchTrainer(CaputronTrainer):
    """Takes its samples, targets and rates from batches, and begins the next trial once one is decided."""

    def __init__(self, layers: Layers, dynamics: Dynamics, rule: Rule) -> None:
        trial = dynamics.grid.steps * layers.outputs.clock.dt
        super().__init__(layers.synapses, [], trial, **vars(rule), name="trainer")
        self._resting.active = False  # the script returns the network to rest
        self._layers = layers
        self._step, self._live = state(layers.outputs, "step"), state(layers.outputs, "live")

    def train(
        self, plastic: Plastic, batches: Iterable[Batch], on_batch: Callable[[Batch, Trials], None]
    ) -> None:
        self._director = Director(self._script(plastic, batches, on_batch))
        self._director.advance()  # shows the first sample
        self._director.run(self, *self._layers)

    def _on_step(self) -> None:
        if self._step[0] + 1 == self._trial_steps or not self._live[0]:
            self._director.advance()

    def _script(
        self, plastic: Plastic, batches: Iterable[Batch], on_batch: Callable[[Batch, Trials], None]
    ) -> Iterator[None]:
        results = [state(self._outputs, name) for name in ("spike_step", "peak", "peak_step")]
        for batch in batches:
            trials = Trials.blank(len(batch.samples), len(self._outputs))
            for n, sample in enumerate(batch.samples):
                self._layers.inputs.show(sample)
                yield  # Brian2 runs the trial
                trials.spike_steps[n], trials.peaks[n], trials.peak_steps[n] = results
                self._learn(batch.targets[n], batch.rates[n])
                self._return_to_rest()
            plastic.weights.flat[:] = state(self._synapses, "w")
            if self._rule.momentum:
                plastic.last_update.flat[:] = state(self._synapses, "last_update")
            on_batch(batch, trials)

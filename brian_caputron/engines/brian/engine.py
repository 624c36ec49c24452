"""Brian2 as an ``Engine``: all of a training, or of a prediction, in one ``run()``."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
from brian2 import ms

from brian_caputron.core.grid import TimeGrid
from brian_caputron.engines.brian.blocks.inputs import input_group, replace_samples
from brian_caputron.engines.brian.copies import SYNAPSES_SIDE_BY_SIDE, Copies
from brian_caputron.engines.brian.director import run_script
from brian_caputron.engines.brian.parameters import load
from brian_caputron.engines.brian.summed_line import is_line, line_outputs, line_trials
from brian_caputron.engines.brian.support import runtime_target
from brian_caputron.engines.contract import Engine, OnLessons
from brian_caputron.learning.lessons import LearningRule, Lessons, Plastic, learn
from brian_caputron.model.network import Network
from brian_caputron.model.record import Keep, Record, State
from brian_caputron.spikes.inputs import Inputs, Raster, lengths_of


@dataclass(frozen=True)
class Brian2Engine(Engine):
    """With ``every_synapse``, as in a cross-check, a delay line also trains through Brian2's synapses."""

    every_synapse: bool = False

    def encode(self, inputs: Inputs, grid: TimeGrid) -> Raster:
        if isinstance(inputs, Raster):
            return inputs
        shape = len(inputs), inputs.n_inputs
        copies = min(shape[0], max(1, SYNAPSES_SIDE_BY_SIDE // shape[1]))

        def script() -> Generator[None, None, Raster]:
            spikes = []
            for start in range(0, len(inputs), copies):
                for step in range(grid.steps):
                    yield
                    copy, neuron = np.divmod(group.spikes, shape[1])
                    spikes.append(np.stack([start + copy, neuron, np.full_like(copy, step)]))
                group.reset_trial()
            samples, neurons, steps = np.hstack(spikes)
            is_own = samples < len(inputs)  # the last round of copies begins the samples anew
            return Raster.of(samples[is_own], neurons[is_own], steps[is_own], shape)

        with runtime_target():
            group = input_group(inputs, copies=copies, dt=grid.dt * ms, name="inputs_alone", namespace={})
            return run_script(script(), group.clock, group)

    def run(
        self, network: Network, inputs: Inputs, keep: Keep = Keep.NOTHING, state: State | None = None
    ) -> Record:
        inputs = inputs if state is None else self.encode(inputs, network.grid)
        with runtime_target():
            copies = Copies(inputs, network, len(inputs), suffix="_copies")
            if state is None:
                script = copies.trials(lengths_of(inputs, network.grid), keep)
            else:
                assert isinstance(inputs, Raster)
                script = copies.stretch(inputs, keep, state)
            return run_script(script, copies.layers.clock, copies.layers)

    def train(
        self, plastic: Plastic, rule: LearningRule, schedule: Iterable[Lessons], on_lessons: OnLessons
    ) -> None:
        batches, network = (batch for lessons in schedule for batch in lessons.batches()), plastic.network
        first = next(batches, None)
        if first is None:
            return

        def script(
            trials_of: Callable[[Raster], Generator[None, None, Record]],
        ) -> Generator[None, None, None]:
            for batch in chain([first], batches):
                record = yield from trials_of(batch.shown)
                learn(plastic, rule, batch, record)
                on_lessons(batch, record)

        def on_copies(shown: Raster) -> Generator[None, None, Record]:
            load(copies.layers, network)
            replace_samples(copies.layers.inputs, shown)
            return copies.trials(lengths_of(shown, network.grid), Keep.ALL, may_end=True)

        with runtime_target():
            if is_line(network) and not self.every_synapse:
                outputs = line_outputs(network, len(first))
                run_script(script(partial(line_trials, outputs, network)), outputs.clock, outputs)
            else:
                copies = Copies(first.shown, network, len(first), suffix="")
                run_script(script(on_copies), copies.layers.clock, copies.layers)

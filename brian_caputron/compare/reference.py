"""The right answer to a case, from the fast engine."""

import numpy as np

from brian_caputron.compare.trials import Case, Expected
from brian_caputron.core.grid import NO_STEP
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.learning.lessons import Lessons, Plastic
from brian_caputron.model.record import Keep
from brian_caputron.model.results import Trials


def expected_of(case: Case) -> Expected:
    network, raster, engine, last = case.network, case.raster, FastEngine(), case.grid.steps - 1
    record = engine.run(network, raster, Keep.ALL)
    traces, update = np.concatenate([potentials[0] for potentials in record.potentials]), None
    if case.is_layered:
        neurons = [own.indices + first for own, first in zip(record.spikes, case.first_neurons, strict=False)]
        fired = np.concatenate([own.steps for own in record.spikes]).astype(np.int64)
        return Expected(
            fired,
            None,
            np.concatenate(neurons),
            traces=traces,
            peak_steps=traces.argmax(axis=1),
            last_step=last,
        )
    if case.lesson is not None:
        plastic, lessons = (
            Plastic(network).copy(),
            Lessons.of(raster, np.array([case.lesson.target]), case.lesson.rate),
        )
        engine.train(plastic, case.lesson.rule, [lessons], lambda *_: None)
        update = (plastic.network.layers[0].weights - network.layers[0].weights)[:, :, 0]
    trial = Trials.of(record)
    fired, peak_steps = trial.spike_steps[0].astype(np.int64), trial.peak_steps[0].astype(np.int64)
    last = int(fired.max()) if network.winner_take_all and fired.max() != NO_STEP else last
    return Expected(fired, update, traces=traces, peak_steps=peak_steps, last_step=last)

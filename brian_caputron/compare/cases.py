"""Trials for another simulator to run. Between them, they show up every fault of ``faults``."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from brian_caputron.classifier import CaputronClassifier
from brian_caputron.compare.record import Case, Lesson, encoded, write_cases
from brian_caputron.compare.verdict import expected_of
from brian_caputron.core.backend import Batch, Plastic
from brian_caputron.core.dynamics import Dynamics, Trials
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.inputs import Inputs, Raster
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.rule import Rule
from brian_caputron.errors import InputError
from brian_caputron.fast.backend import FastBackend
from brian_caputron.fitting.one_layer import fit_on

PAPER = Dynamics(TimeGrid(), Kernel())
# In floating point its two decays are exactly 1 and 0, so V is a plain sum of weights and can equal 1.
ONLY_ADDS = Dynamics(TimeGrid(steps=6, dt=1.0), Kernel(tau_m=1e20, tau_s=1e-3))
MOST_VALUES = 2_000_000  # in the weights and traces of the trials from a user's data: about 40 MB


def export_cases(path: Any, model: CaputronClassifier | None = None, X: Any = None, y: Any = None) -> int:
    """Write a record without answers, for another simulator to complete. Returns the number of trials.

    It holds the standard cases. With ``model``, ``X`` and ``y``, the trials of the model's first epoch
    follow, each with the weights that it began with, for as far as 40 MB go.
    """
    if (model is None) != (X is None) or (model is None) != (y is None):
        raise InputError("Give model, X and y together, or none of them.")
    cases = standard_cases()
    if model is not None:
        recorder = _Recorder()
        fit_on(clone(model).set_params(epochs=1, momentum=0.0), recorder, X, y)
        cases += recorder.cases
    write_cases(cases, path)
    return len(cases)


def standard_cases() -> list[Case]:
    """The paper's rule alone, from the simplest case to the hardest."""
    generator = np.random.default_rng(0)
    pixels = np.array([192, 255, 64, 0, 384, 30, 96]) / 1536
    return [
        _case("one input spike, and no output fires", [[2.0, 0.5, 1.0], [1.0, 0.2, 0.1]], [0], [3]),
        _case("the target fires", [[3.0, 0.5, 1.0], [1.0, 0.2, 0.1]], [0], [3]),
        _case("no input", [[3.0, 0.5, 1.0], [1.0, 0.2, 0.1]], [], []),
        _case("a rival fires first and ends the trial", [[2.0, 1.5, 0.5], [3.0, 2.5, 1.0]], [0, 1], [0, 4]),
        _case("two outputs fire in one step", [[3.0, 2.0, 1.0], [3.0, 2.0, 0.5]], [0, 1], [2, 5]),
        _case("the target never rises above rest", [[-1.0, -2.0, -3.0], [1.0, 0.5, 0.1]], [0, 1], [1, 9]),
        _case(
            "an input after the peak gets no update",
            [[2.0, -3.0, 0.5], [0.5, 0.2, 0.1]],
            [0, 1, 2],
            [0, 9, 20],
        ),
        _case("an input fires three times", [[0.6, 0.9, 0.1], [1.0, 0.3, 0.2]], [0, 1, 0, 0], [0, 2, 7, 11]),
        _driven("an encoder's sum passes 1", [[6.0, 1.0, 0.5], [1.0, 2.0, 0.5]], [0.12, 0.07, 0]),
        _driven("an encoder's sum is exactly 1", [[6.0, 1.0, 0.5], [1.0, 2.0, 0.5]], [0.125, 0.07, 0]),
        _driven("pixels of 192, 255, 64, 0, 384, 30 and 96", generator.uniform(0, 1.5, (3, 7)), pixels),
        _case("V is exactly 1", [[0.25, 0.75, 0.5], [0.25, 0.5, 0.125]], [0, 1, 2], [0, 1, 3], ONLY_ADDS),
        *_random_cases(generator),
        *_close_calls(generator),
    ]


def _case(note: str, weights: ArrayLike, indices: Any, steps: Any, dynamics: Dynamics = PAPER) -> Case:
    indices, steps = (np.array(values, dtype=np.int64) for values in (indices, steps))
    return Case(note, dynamics, np.array(weights), indices, steps, Lesson(Rule(0.8), target=0, rate=0.05))


def _driven(note: str, weights: ArrayLike, drives: Any) -> Case:
    drives = np.array(drives)
    return replace(_case(note, weights, *encoded(drives, PAPER.grid.steps)), drives=drives)


def _random_case(note: str, generator: np.random.Generator, dynamics: Dynamics) -> Case:
    weights = generator.normal(0.25, 0.5, (3, 20)).round(4) / dynamics.kernel.v0
    steps = np.sort(generator.integers(0, dynamics.grid.steps, 16))
    return _case(note, weights, generator.permutation(20)[:16], steps, dynamics)


def _random_cases(generator: np.random.Generator) -> Iterator[Case]:
    other = Dynamics(TimeGrid(steps=80, dt=0.25), Kernel(tau_m=10.0, tau_s=2.5, v0=2.0))
    for dynamics in (PAPER, other):
        for alpha in (1.0, 0.947, 0.3):
            for target in (1, 2):
                case = _random_case("weights of both signs", generator, dynamics)
                yield replace(case, lesson=Lesson(Rule(alpha), target, rate=0.1))


def _close_calls(generator: np.random.Generator) -> Iterator[Case]:
    """Peaks just above and below the threshold, so that spike steps alone tell how precise V is."""
    for distance in (1e-4, 1e-10):
        case = _random_case("", generator, PAPER)
        highest = expected_of(case).traces.max()
        for side, sign in (("above", 1), ("below", -1)):
            note = f"a peak {distance:g} {side} the threshold"
            yield replace(case, note=note, weights=case.weights * ((1 + sign * distance) / highest))


class _Recorder(FastBackend):
    """Trains one trial at a time, and keeps each as a case."""

    def __init__(self) -> None:
        super().__init__()
        self.cases: list[Case] = []

    def batch_size(self, inputs: Inputs, dynamics: Dynamics, outputs: int) -> int:
        return 1

    def train(
        self,
        inputs: Inputs,
        dynamics: Dynamics,
        rule: Rule,
        plastic: Plastic,
        batches: Iterable[Batch],
        on_batch: Callable[[Batch, Trials], None],
    ) -> None:
        assert isinstance(inputs, Raster)
        most = max(1, MOST_VALUES // (plastic.weights.size + len(plastic.weights) * dynamics.grid.steps))

        def recorded() -> Iterator[Batch]:
            for batch in batches:
                sample, lesson = int(batch.samples[0]), Lesson(rule, int(batch.targets[0]), batch.rates[0])
                if len(self.cases) < most and lesson.rate > 0:
                    case = _case(f"row {sample}", plastic.weights, *inputs.spikes(sample), dynamics)
                    self.cases.append(replace(case, lesson=lesson))
                yield batch

        super().train(inputs, dynamics, rule, plastic, recorded(), on_batch)

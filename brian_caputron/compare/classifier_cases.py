"""Trials of the one-layer classifier for another simulator. Between them, they exercise every field."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from brian_caputron.compare.reference import expected_of
from brian_caputron.compare.trials import ONLY_ADDS, Case, Lesson, classifier, encoded
from brian_caputron.core.grid import TimeGrid
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.model.kernel import Kernel


class Settings(NamedTuple):
    grid: TimeGrid
    kernel: Kernel
    winner_take_all: bool = True
    shunting: bool = False


PAPER = Settings(TimeGrid(), Kernel())
TO_THE_END = PAPER._replace(winner_take_all=False)
EXACT = Settings(TimeGrid(steps=6, dt=1.0), ONLY_ADDS)


def classifier_cases() -> list[Case]:
    """The paper's recipe, from the simplest case to the hardest, and then every other setting."""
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
        _case("V is exactly 1", [[0.25, 0.75, 0.5], [0.25, 0.5, 0.125]], [0, 1, 2], [0, 1, 3], EXACT),
        *_random_cases(generator),
        *_close_calls(generator),
        *_single_settings(),
        *_mixed_settings(generator),
    ]


def _case(note: str, weights: ArrayLike, indices: Any, steps: Any, settings: Settings = PAPER) -> Case:
    indices, steps = (np.array(values, dtype=np.int64) for values in (indices, steps))
    return Case(note, classifier(np.array(weights), *settings), indices, steps, Lesson(Rule(0.8), 0, 0.05))


def _driven(note: str, weights: ArrayLike, drives: Any, settings: Settings = PAPER) -> Case:
    drives = np.array(drives)
    return replace(_case(note, weights, *encoded(drives, settings.grid.steps), settings), drives=drives)


def _random_case(note: str, generator: np.random.Generator, settings: Settings) -> Case:
    weights = generator.normal(0.25, 0.5, (3, 20)).round(4) / settings.kernel.v0
    steps = np.sort(generator.integers(0, settings.grid.steps, 16))
    return _case(note, weights, generator.permutation(20)[:16], steps, settings)


def _random_cases(generator: np.random.Generator) -> Iterator[Case]:
    other = Settings(TimeGrid(steps=80, dt=0.25), Kernel(tau_m=10.0, tau_s=2.5, v0=2.0))
    for settings in (PAPER, other):
        for alpha in (1.0, 0.947, 0.3):
            for target in (1, 2):
                case = _random_case("weights of both signs", generator, settings)
                yield replace(case, lesson=Lesson(Rule(alpha), target, rate=0.1))


def _close_calls(generator: np.random.Generator) -> Iterator[Case]:
    """Peaks just above and below the threshold, so that spike steps alone tell how precise V is."""
    for distance in (1e-4, 1e-10):
        case = _random_case("", generator, PAPER)
        highest = expected_of(case).traces.max()
        for side, sign in (("above", 1), ("below", -1)):
            weights = case.network.layers[0].weights[:, :, 0] * ((1 + sign * distance) / highest)
            yield _case(
                f"a peak {distance:g} {side} the threshold", weights, case.input_indices, case.input_steps
            )


def _single_settings() -> Iterator[Case]:
    def taught(case: Case, target: int = 0, **rule: Any) -> Case:
        return replace(case, lesson=Lesson(Rule(0.8, **rule), target, rate=0.05))

    both_fire, spikes = [[2.0, 1.5, 0.5], [3.0, 2.5, 1.0]], ([0, 1], [0, 4])
    yield _case("without winner-take-all, a second output fires", both_fire, *spikes, TO_THE_END)
    yield _case("an input fires twice in one step", [[1.5, 0.5, 1.0], [1.0, 0.2, 0.1]], [0, 0], [3, 3])
    yield _case("a spike in the last step", [[24.0, 50.0, 1.0], [1.0, 0.2, 0.1]], [0, 1], [47, 49])
    yield taught(_case("a target of -1 asks for silence", both_fire, *spikes), target=-1)
    yield taught(_case("the authors' gamma", both_fire, *spikes), gamma="authors")
    near = [[2.8, 0.5, 1.0], [2.3, 0.2, 0.1], [1.9, 0.2, 0.1]]
    yield taught(_case("two peaks within the margin, one outside", near, [0], [3], TO_THE_END), margin=0.2)
    pairs = [[1.0, 0.5, 0.2], [2.0, 0.3, 0.1], [3.0, 0.2, 0.1], [3.5, 0.4, 0.1]]
    yield taught(_case("the highest of a class learns", pairs, *spikes, TO_THE_END), neurons_per_class=2)
    ramp = np.outer([0.1, 0.4], np.linspace(1, 2, 30)).round(4)
    shunted = TO_THE_END._replace(shunting=True)
    yield _driven("shunting, with an input in every step", ramp, _drives_for(np.arange(30)), shunted)


def _mixed_settings(generator: np.random.Generator) -> Iterator[Case]:
    kernels = (Kernel(tau_m=20.0, tau_s=4.0, v0=1.5), Kernel(tau_m=6.0, tau_s=3.0, v0=4.0))
    for number, (ends, shunts, margin) in enumerate(product((False, True), (False, True), (0.0, 0.3))):
        settings = Settings(TimeGrid(30 + 3 * number, dt=0.5), kernels[number % 2], ends, shunts)
        weights = generator.normal(0.2, 0.3, (6, 12)).round(4)
        steps = np.sort(generator.integers(0, 25, 12))
        case = _case("other settings together", weights, generator.integers(0, 12, 12), steps, settings)
        if shunts:  # with drives, which a program that was written for the paper's recipe alone may pass by
            case = _driven(case.note, weights, _drives_for(steps), settings)
        rule = Rule(
            (0.6, 0.25, 0.9)[number % 3], ("authors", "equation")[number // 2 % 2], margin, 1 + number % 3
        )
        yield replace(case, lesson=Lesson(rule, number % 2, rate=0.02 * (number + 1)))


def _drives_for(steps: Any) -> Any:
    return (1 / (steps + 0.5)).round(6)

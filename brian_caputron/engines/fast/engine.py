"""The compiled engine. It picks the kernel that is tuned for a network or a rule, or else the general one."""

from collections.abc import Iterable
from types import ModuleType
from typing import Any

import numpy as np

from brian_caputron.core.grid import TimeGrid
from brian_caputron.engines.contract import Engine, OnLessons
from brian_caputron.engines.fast.counting import driver as counting
from brian_caputron.engines.fast.encode import as_raster
from brian_caputron.engines.fast.layered import descent
from brian_caputron.engines.fast.layered import driver as layered
from brian_caputron.engines.fast.one_layer import driver as one_layer
from brian_caputron.learning.counting_rule import CountingRule
from brian_caputron.learning.lessons import LearningRule, Lessons, Plastic
from brian_caputron.learning.network_rule import GradientRule
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.model.network import Network
from brian_caputron.model.record import Keep, Record, State
from brian_caputron.spikes.inputs import Inputs, Raster


class FastEngine(Engine):
    """``precision`` is that in which layered networks train. All else is in float64."""

    def __init__(self, threads: int = 1, precision: type[np.floating[Any]] = np.float32) -> None:
        self.threads, self.precision = threads, precision

    def encode(self, inputs: Inputs, grid: TimeGrid) -> Raster:
        return as_raster(inputs, grid.steps, self.threads)

    def run(
        self, network: Network, inputs: Inputs, keep: Keep = Keep.NOTHING, state: State | None = None
    ) -> Record:
        if state is not None:
            return layered.run_on(network, self.encode(inputs, network.grid), keep, state)
        if counting.suits(network):
            return counting.run(network, self.encode(inputs, network.grid), keep)
        is_plain = network.is_one_layer and getattr(inputs, "lengths", None) is None
        return (one_layer if is_plain else layered).run(network, inputs, keep, self.threads)

    def batches_at_once(self, network: Network, rule: LearningRule, inputs: Inputs, size: int) -> int:
        kernel = _compiled_twin(network, rule)
        return kernel.batches_at_once(network, inputs, size) if kernel else 1

    def train(
        self, plastic: Plastic, rule: LearningRule, schedule: Iterable[Lessons], on_lessons: OnLessons
    ) -> None:
        if kernel := _compiled_twin(plastic.network, rule):
            teach = None
            for lessons in schedule:
                teach = teach or kernel.teacher(plastic, rule, lessons, self.threads, self.precision)
                on_lessons(lessons, teach(lessons))
        else:
            super().train(plastic, rule, schedule, on_lessons)


def _compiled_twin(network: Network, rule: LearningRule) -> ModuleType | None:
    """None for what only NumPy can learn: a rule that is new, or one of the other two under limits."""
    if isinstance(rule, GradientRule):
        return layered if layered.suits(network, rule) else descent
    if any(layer.limits is not None for layer in network.layers):
        return None
    return {Rule: one_layer, CountingRule: counting}.get(type(rule))

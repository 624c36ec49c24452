"""The standalone program as an ``Engine``: one run of it for each stretch of trials."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np
from brian2 import get_device, set_device
from brian2.devices.device import RuntimeDevice, reset_device

from brian_caputron.core.grid import TimeGrid
from brian_caputron.engines.brian.engine import Brian2Engine
from brian_caputron.engines.brian.standalone.network import RECORDED, Blueprint
from brian_caputron.engines.brian.standalone.program import program_for
from brian_caputron.engines.contract import Engine, OnLessons
from brian_caputron.errors import InputError
from brian_caputron.learning.lessons import LearningRule, Lessons, Plastic
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.learning.peak_loss import groups_of
from brian_caputron.model.network import Network
from brian_caputron.model.record import Keep, Record, State
from brian_caputron.spikes.inputs import Inputs, Raster

VALUES_PER_TABLE = 2**20
MOST_TRIALS = 4096
NEVER = -2  # a step that no input reaches


class StandaloneEngine(Engine):
    def encode(self, inputs: Inputs, grid: TimeGrid) -> Inputs:
        """The program has encoder neurons of its own."""
        return inputs

    def run(
        self, network: Network, inputs: Inputs, keep: Keep = Keep.NOTHING, state: State | None = None
    ) -> Record:
        """On the runtime device: samples side by side are done long before a compiler would be."""
        with ExitStack() as restore:
            if not isinstance(get_device(), RuntimeDevice):
                set_device("runtime")
                restore.callback(reset_device)
            return Brian2Engine().run(network, inputs, keep, state)

    def batches_at_once(self, network: Network, rule: LearningRule, inputs: Inputs, size: int) -> int:
        """A power of two, so that data sets of about one size share a compiled program."""
        fitting = VALUES_PER_TABLE // (inputs.n_inputs + _most_spikes(inputs))
        return _power_of_two(min(max(len(inputs), 256), fitting, MOST_TRIALS))

    def train(
        self, plastic: Plastic, rule: LearningRule, schedule: Iterable[Lessons], on_lessons: OnLessons
    ) -> None:
        assert isinstance(rule, Rule)
        _refuse_other_rules(rule)
        (layer,), program = plastic.network.layers, None
        if layer.limits is not None:
            raise InputError('backend="standalone" trains every synapse, and this model lacks some.')
        settings = {f"outputs.{name}": getattr(rule, name) for name in ("alpha", "gain", "margin")}
        with ExitStack() as programs:
            for lessons in schedule:
                if program is None:
                    blueprint = self._blueprint(plastic.network, rule, lessons.inputs)
                    program = programs.enter_context(program_for(blueprint))
                given = {"outputs.trials": len(lessons), "weights.w": layer.weights}
                results = program.run(settings | _tables(lessons, plastic.network, blueprint) | given)
                layer.weights.flat[:] = results["w"]
                plastic.updates += len(lessons)
                # The first record is that of the empty trial with which the network starts.
                spikes, peaks, steps = (results[name].reshape(-1, layer.n_neurons)[1:] for name in RECORDED)
                on_lessons(lessons, Record(peaks, np.maximum(steps, 0), spikes))

    def _blueprint(self, network: Network, rule: Rule, inputs: Inputs) -> Blueprint:
        (layer,), size = network.layers, self.batches_at_once(network, rule, inputs, 1)
        entries = (
            _power_of_two(size * (layer.n_inputs + _most_spikes(inputs))) if isinstance(inputs, Raster) else 0
        )
        dynamics = network.grid, layer.kernel, network.winner_take_all, layer.shunting
        return Blueprint(*dynamics, layer.n_neurons, layer.n_inputs, size, entries)


def _refuse_other_rules(rule: Rule) -> None:
    plain = vars(Rule(rule.alpha, rule.gamma, rule.margin))
    for name, value in vars(rule).items():
        if value != plain[name]:
            raise InputError(
                f'backend="standalone" covers the paper\'s rule and the margin, but not {name}={value}. '
                f'Set {name}={plain[name]}, or use backend="brian2" or backend="fast".'
            )


def _tables(lessons: Lessons, network: Network, blueprint: Blueprint) -> dict[str, Any]:
    """The trials as the values of the network's ``TimedArray``s, each filled up to its compiled size."""
    inputs, rates, tables = lessons.inputs, lessons.rates * lessons.importance, {}
    samples = (
        _spike_tables(lessons.shown)
        if isinstance(inputs, Raster)
        else {"drives": inputs.drives(lessons.rows)}
    )
    for name, values in {"labels": groups_of(network, lessons.targets), "rates": rates, **samples}.items():
        tables[f"{name}.values"] = table = np.zeros(blueprint.tables[name])
        table[: len(values)] = values
    return tables


def _spike_tables(raster: Raster) -> dict[str, Any]:
    """A run of (step, spikes) entries for each sample and input, and where each run begins."""
    runs, (samples, indices, sent) = len(raster) * raster.n_inputs, raster.listed()
    owners = samples * raster.n_inputs + indices
    (owners, steps), counts = np.unique(np.stack([owners, sent]), axis=1, return_counts=True)
    entries = np.full((len(owners) + runs, 2), NEVER)
    entries[np.arange(len(owners)) + owners] = np.stack([steps, counts], axis=1)
    firsts = np.searchsorted(owners, np.arange(runs)) + np.arange(runs)
    return {"entries": entries, "first_entries": firsts.reshape(len(raster), -1)}


def _most_spikes(inputs: Inputs) -> int:
    return int(np.diff(inputs.offsets).max()) if isinstance(inputs, Raster) else 0


def _power_of_two(least: int) -> int:
    return max(2, 1 << (least - 1).bit_length())

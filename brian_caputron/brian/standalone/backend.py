"""The standalone program behind the ``Backend`` interface: one run of it for each batch."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from brian2 import get_device, set_device
from brian2.devices.device import RuntimeDevice, reset_device
from numpy.typing import NDArray

from brian_caputron.brian.backend import Brian2Backend
from brian_caputron.brian.standalone.network import RECORDED, Blueprint
from brian_caputron.brian.standalone.program import program_for
from brian_caputron.core.backend import Batch, Plastic
from brian_caputron.core.dynamics import Dynamics, Trials
from brian_caputron.core.inputs import Inputs, Raster
from brian_caputron.core.rule import Rule
from brian_caputron.errors import InputError

VALUES_PER_TABLE = 2**20
MOST_TRIALS = 4096
NEVER = -2  # a step that no input reaches


class StandaloneBackend:
    def prepare(self, inputs: Inputs, dynamics: Dynamics) -> Inputs:
        return inputs

    def batch_size(self, inputs: Inputs, dynamics: Dynamics, outputs: int) -> int:
        """A power of two, so that data sets of about one size share a compiled program."""
        fitting = VALUES_PER_TABLE // (inputs.n_inputs + _most_spikes(inputs))
        return _power_of_two(min(max(len(inputs), 256), fitting, MOST_TRIALS))

    def simulate(
        self, inputs: Inputs, dynamics: Dynamics, weights: NDArray[np.float64], traces: bool = False
    ) -> Trials:
        """On the runtime device: samples side by side are done long before a compiler would be."""
        if isinstance(get_device(), RuntimeDevice):
            return Brian2Backend().simulate(inputs, dynamics, weights, traces)
        set_device("runtime")
        try:
            return Brian2Backend().simulate(inputs, dynamics, weights, traces)
        finally:
            reset_device()

    def train(
        self,
        inputs: Inputs,
        dynamics: Dynamics,
        rule: Rule,
        plastic: Plastic,
        batches: Iterable[Batch],
        on_batch: Callable[[Batch, Trials], None],
    ) -> None:
        _refuse_other_rules(rule)
        outputs, n_inputs = plastic.weights.shape
        size = self.batch_size(inputs, dynamics, outputs)
        entries = _power_of_two(size * (n_inputs + _most_spikes(inputs))) if isinstance(inputs, Raster) else 0
        blueprint = Blueprint(dynamics, outputs, n_inputs, size, entries)
        settings = {f"outputs.{name}": getattr(rule, name) for name in ("alpha", "gain", "margin")}
        with program_for(blueprint) as program:
            for batch in batches:
                tables = _tables(inputs, batch, blueprint)
                results = program.run(
                    {**settings, **tables, "outputs.trials": len(batch.samples), "weights.w": plastic.weights}
                )
                plastic.weights.flat[:] = results["w"]
                # The first record is that of the empty trial with which the network starts.
                on_batch(batch, Trials(*(results[name].reshape(-1, outputs)[1:] for name in RECORDED)))


def _refuse_other_rules(rule: Rule) -> None:
    plain = vars(Rule(rule.alpha, rule.gamma, rule.margin))
    for name, value in vars(rule).items():
        if value != plain[name]:
            raise InputError(
                f'backend="standalone" covers the paper\'s rule and the margin, but not {name}={value}. '
                f'Set {name}={plain[name]}, or use backend="brian2" or backend="fast".'
            )


def _tables(inputs: Inputs, batch: Batch, blueprint: Blueprint) -> dict[str, Any]:
    """The batch as the values of the network's ``TimedArray``s, each filled up to its compiled size."""
    samples = (
        _spike_tables(inputs.take(batch.samples))
        if isinstance(inputs, Raster)
        else {"drives": inputs.drives(batch.samples)}
    )
    tables = {}
    for name, values in {"labels": batch.targets, "rates": batch.rates, **samples}.items():
        tables[f"{name}.values"] = table = np.zeros(blueprint.tables[name])
        table[: len(values)] = values
    return tables


def _spike_tables(raster: Raster) -> dict[str, Any]:
    """A run of (step, spikes) entries for each sample and input, and where each run begins."""
    runs = len(raster) * raster.n_inputs
    owners = np.repeat(np.arange(len(raster)), np.diff(raster.offsets)) * raster.n_inputs + raster.indices
    (owners, steps), counts = np.unique(np.stack([owners, raster.steps]), axis=1, return_counts=True)
    entries = np.full((len(owners) + runs, 2), NEVER)
    entries[np.arange(len(owners)) + owners] = np.stack([steps, counts], axis=1)
    firsts = np.searchsorted(owners, np.arange(runs)) + np.arange(runs)
    return {"entries": entries, "first_entries": firsts.reshape(len(raster), -1)}


def _most_spikes(inputs: Inputs) -> int:
    return int(np.diff(inputs.offsets).max()) if isinstance(inputs, Raster) else 0


def _power_of_two(least: int) -> int:
    return max(2, 1 << (least - 1).bit_length())

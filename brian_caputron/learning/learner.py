"""All that a spiking estimator has learned, and needs in order to learn on."""

from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from brian_caputron.learning.lessons import LearningRule, Plastic
from brian_caputron.model.network import Network, Parameters

AnyRule = TypeVar("AnyRule", bound=LearningRule)


@dataclass
class Learner(Generic[AnyRule]):
    """``averaged`` is a running average of the parameters, if the schedule keeps one."""

    plastic: Plastic
    rule: AnyRule
    generator: np.random.Generator
    averaged: Parameters | None = None
    trials_seen: int = 0
    history: list[dict[str, float]] = field(default_factory=list)

    @property
    def network(self) -> Network:
        """The one that predicts."""
        network = self.plastic.network
        return network if self.averaged is None else with_parameters(network, self.averaged)

    def history_table(self, names: tuple[str, ...]) -> NDArray[np.void]:
        """One record for each epoch; NaN where an epoch had no validation. ``names`` serve for no epoch."""
        names = max(map(tuple, self.history), key=len, default=names)
        records = [tuple(epoch.get(name, np.nan) for name in names) for epoch in self.history]
        return np.array(records, dtype=[(name, np.float64) for name in names])


def with_parameters(network: Network, parameters: Parameters) -> Network:
    """The same network around these arrays."""
    layers = list(network.layers)
    for (position, name), values in parameters.items():
        layers[position] = replace(layers[position], **{name: values})  # type: ignore[arg-type]
    return replace(network, layers=tuple(layers))

"""The intervals that a search covers, and how the swarm's unit cube maps onto them."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from brian_caputron.core.checks import is_number
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingEstimator

PAPER_BOUNDS = {"alpha": (0.001, 1.0)}


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    logarithmic: bool

    def at(self, position: float) -> float:
        """The value at a position from 0 to 1. The ends are exact: only α = 1 itself is gradient descent."""
        if self.logarithmic:
            value = self.low ** (1 - position) * self.high**position
        else:
            value = self.low * (1 - position) + self.high * position
        return min(max(value, self.low), self.high)

    def __str__(self) -> str:
        return f"[{self.low}, {self.high}]" + (" on a log scale" if self.logarithmic else "")


def checked_bounds(bounds: Any, estimator: BaseEstimator) -> dict[str, Interval]:
    parameters = estimator.get_params()
    models = {"": estimator, **{f"{name}__": value for name, value in parameters.items()}}
    orders = [f"{path}alpha" for path, model in models.items() if isinstance(model, SpikingEstimator)]
    if not (isinstance(bounds, Mapping) and bounds):
        raise InputError(f"bounds must be a dict such as {PAPER_BOUNDS}, not {bounds!r}.")
    for name in bounds:
        if name not in parameters:
            similar = difflib.get_close_matches(str(name), parameters, n=1, cutoff=0.4)
            hint = f" Did you mean {similar[0]!r}?" if similar else ""
            raise InputError(f"The estimator has no parameter {name!r} to search.{hint}")
        if name.endswith("random_state") or isinstance(parameters[name], bool):
            raise InputError(f"{name} is not a continuous parameter, and the swarm searches no others.")
    return {name: _checked_interval(name, ends, name in orders) for name, ends in bounds.items()}


def _checked_interval(name: str, ends: Any, is_order: bool) -> Interval:
    match ends.tolist() if isinstance(ends, np.ndarray) else ends:
        case [low, high, *scale] if is_number(low) and is_number(high) and scale in ([], ["log"]):
            given = f"The bounds of {name}, {low:g} and {high:g},"
        case _:
            raise InputError(
                f'The bounds of {name} must be (low, high) or (low, high, "log"), with finite numbers, '
                f"not {ends!r}."
            )
    if low >= high:
        fault = "are reversed" if low > high else "are equal"
        raise InputError(f"{given} {fault}: the first must be below the second.")
    if is_order and (low <= 0 or high > 1):
        raise InputError(f"{given} must lie in (0, 1]. The paper searches from 0.001 to 1.")
    if scale and low <= 0:
        raise InputError(f"{given} must be above 0 for a log scale.")
    return Interval(float(low), float(high), bool(scale))

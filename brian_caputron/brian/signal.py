"""The signal that a regressor learns in a script."""

from typing import Any

import numpy as np
from brian2 import TimedArray
from brian2.core.variables import VariableView

from brian_caputron.core.grid import in_steps
from brian_caputron.errors import InputError
from brian_caputron.model.network import Array


class Signal:
    """A ``TimedArray``, or variables of the user's groups, in which each neuron is a column.

    ``times`` (ms) and ``values`` are what is known beforehand. Values with a unit count in its SI base.
    """

    def __init__(self, targets: TimedArray | VariableView | list[VariableView]) -> None:
        self.is_table = isinstance(targets, TimedArray)
        if isinstance(targets, TimedArray):
            self.values, self._dt = targets.values.copy(), 1000 * targets.dt
            self.times = self._dt * np.arange(len(self.values))
        else:
            self._views = [targets] if isinstance(targets, VariableView) else list(targets)
            columns = sum(1 if own.variable.scalar else len(own.group) for own in self._views)
            self.times, self.values = np.zeros(1), np.full((1, columns), np.nan)

    def at(self, time: float, namespace: dict[str, Any]) -> Array:
        """The columns at the present ``time``, in ms. They are NaN past the end of a table."""
        if self.is_table:
            row = int(in_steps(time, self._dt))
            return np.ravel(self.values[row] if row < len(self.values) else np.nan * self.values[0])
        read = (np.asarray(own.get_item(slice(None), namespace=namespace)) for own in self._views)
        values = np.concatenate([np.ravel(own) for own in read], dtype=np.float64)
        if np.isinf(values).any():
            raise InputError(f"targets is infinite at {time:g} ms. A value that is unknown must be NaN.")
        return values


def is_signal(targets: object) -> bool:
    several = targets if isinstance(targets, list | tuple) and targets else [targets]
    return isinstance(targets, TimedArray) or all(isinstance(own, VariableView) for own in several)

"""The spike trains of a set of units: in a list, an array or a dict, or as Neo or pynapple hold them.

Neither library is imported. Their objects are known by their attributes.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.units import ROUNDING, milliseconds, warn_of_rounding
from brian_caputron.errors import InputError


class Units(NamedTuple):
    """Each unit's spike times, and when it was recorded, if that is stated: rows of (start, stop), in ms."""

    trains: list[NDArray[np.float64]]
    spans: list[NDArray[np.float64] | None]
    names: list[Any] | None
    are_keyed: bool


def is_one_train(value: Any) -> bool:
    """A Neo ``SpikeTrain`` or a pynapple ``Ts``."""
    return hasattr(value, "as_units") or (hasattr(value, "t_start") and hasattr(value, "magnitude"))


def is_set_of_units(value: Any) -> bool:
    """A Neo ``Segment`` or ``Group``, a pynapple ``TsGroup``, or a Brian2 ``SpikeMonitor``."""
    is_group = isinstance(value, Mapping) and hasattr(value, "time_support")
    return is_group or hasattr(value, "spiketrains") or hasattr(value, "spike_trains")


def read_units(container: Any, what: str, unit: str = "ms") -> Units:
    """``what`` names the container in messages. Plain numbers are in ``unit``."""
    members, keys = _members(container, what)
    trains = [_flat(member, f"Each spike time of {what}", unit) for member in members]
    warn_of_rounding(members, trains, "The spike times")
    spans = [_span(member) for member in members]
    if any(hasattr(member, "time_support") for member in members) and _only_follow(spans, trains):
        spans = [None] * len(trains)
    if keys is not None:
        return Units(trains, spans, keys, are_keyed=True)
    names = [member.name if hasattr(member, "t_start") else None for member in members]
    are_named = bool(names) and all(names) and len(set(names)) == len(names)
    return Units(trains, spans, names if are_named else None, are_keyed=False)


def in_order_of_inputs(keys: list[Any]) -> list[Any]:
    """The keys 0 … n − 1 are the inputs' own indices. Any others keep the order in which they came."""
    return sorted(keys) if set(keys) == set(range(len(keys))) else keys


def _members(container: Any, what: str) -> tuple[list[Any], list[Any] | None]:
    if hasattr(container, "spike_trains"):
        container = container.spike_trains()
    if hasattr(container, "columns") or getattr(getattr(container, "dtype", None), "names", None):
        raise InputError(
            f"{what.capitalize()} is a table, not one train for each unit. Group its times by unit first, "
            "as in dict(list(table.groupby('unit')['time']))."
        )
    if hasattr(container, "items"):  # a pandas Series too
        keys = in_order_of_inputs(list(container.keys()))
        if len(set(keys)) < len(keys):
            raise InputError(
                f"{what.capitalize()} lists a unit more than once. Give one train for each unit."
            )
        return [container[key] for key in keys], keys
    members = getattr(container, "spiketrains", container)
    if isinstance(members, str | set) or not np.iterable(members):
        raise InputError(
            f"{what.capitalize()} must hold one spike train for each unit, not {container!r:.60}."
        )
    return list(members), None


def _flat(train: Any, name: str, unit: str) -> NDArray[np.float64]:
    times = milliseconds(train, name, unit)
    if times.size and times.size != max(times.shape, default=1):  # MATLAB's rows and columns are trains
        raise InputError(f"{name} must be in a flat train, one for each unit, not in a {times.shape} array.")
    return times.ravel()


def _span(train: Any) -> NDArray[np.float64] | None:
    if hasattr(train, "time_support"):
        return 1000 * train.time_support.values if len(train.time_support) else None
    if hasattr(train, "t_start"):
        return np.array([[milliseconds(train.t_start, "t_start"), milliseconds(train.t_stop, "t_stop")]])
    return None


def _only_follow(spans: list[NDArray[np.float64] | None], trains: list[NDArray[np.float64]]) -> bool:
    """Unless told otherwise, pynapple takes a recording to run from its first spike to its last."""
    stated = [span for span in spans if span is not None]
    fired = [train for train in trains if len(train)]
    if not (stated and fired):
        return False
    before = min(train.min() for train in fired) - min(span.min() for span in stated)
    after = max(span.max() for span in stated) - max(train.max() for train in fired)
    return bool(before <= ROUNDING and after <= ROUNDING)

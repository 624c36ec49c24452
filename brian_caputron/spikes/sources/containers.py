"""The spike trains of a set of units: in a list, an array or a dict, or as Neo or pynapple hold them.

Neither library is imported. Their objects are known by their attributes.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.units import ROUNDING, is_plain, milliseconds, warn_of_rounding
from brian_caputron.errors import InputError


class Units(NamedTuple):
    """Each unit's spike times, and when it was recorded, if that is stated: rows of (start, stop), in ms.

    An edge that is not known is infinite.
    """

    trains: list[NDArray[np.float64]]
    spans: list[NDArray[np.float64] | None]
    names: list[Any] | None
    are_keyed: bool
    are_plain: bool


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
    spans = [_span(container if hasattr(container, "time_support") else member) for member in members]
    if any(hasattr(member, "time_support") for member in members):
        spans = _without_default_edges(spans, trains)
    are_plain = is_plain(members)
    if keys is not None:
        return Units(trains, spans, keys, True, are_plain)
    names = [member.name if hasattr(member, "t_start") else None for member in members]
    are_named = bool(names) and all(names) and len(set(names)) == len(names)
    return Units(trains, spans, names if are_named else None, False, are_plain)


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


def _without_default_edges(
    spans: list[NDArray[np.float64] | None], trains: list[NDArray[np.float64]]
) -> list[NDArray[np.float64] | None]:
    """Unless told otherwise, pynapple takes a train to run from its first spike to its last."""
    edges = np.unique(np.concatenate([np.empty((0, 2)), *(span for span in spans if span is not None)]))
    spiking = sum(
        np.searchsorted(own, edges + ROUNDING) - np.searchsorted(own, edges - ROUNDING) for own in trains
    )

    def stated(span: NDArray[np.float64]) -> NDArray[np.float64] | None:
        follows = np.asarray(spiking)[np.searchsorted(edges, span)] > 0
        gaps = span.ravel()[1:-1].reshape(-1, 2)[~follows.ravel()[1:-1].reshape(-1, 2).all(axis=1)]
        first, last = (-np.inf, np.inf) if follows[0, 0] and follows[-1, 1] else (span[0, 0], span[-1, 1])
        rows = np.r_[first, gaps.ravel(), last]
        return rows.reshape(-1, 2) if np.isfinite(rows).any() else None

    return [None if span is None else stated(span) for span in spans]

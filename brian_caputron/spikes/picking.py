"""Which units ``[:, units]`` means, for trials and streams alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError


def picked(key: Any, n_inputs: int, names: tuple[str, ...] | None) -> NDArray[np.int64]:
    """The positions of the units that ``key`` gives by number, name, slice or mask."""
    if not isinstance(key, slice):
        key = np.ravel(key)
        if key.dtype.kind in "UTO" or not key.size:
            number, wanted = {name: n for n, name in enumerate(names or ())}, key.astype(str).tolist()
            if unknown := [name for name in wanted if name not in number]:
                raise InputError(f"No unit is named {unknown[0]!r}. The names are {names!r:.60}.")
            key = [number[name] for name in wanted]
    units = np.arange(n_inputs)[key]
    if not 0 < len(units) == len(np.unique(units)):
        raise InputError(f"Choose at least one unit, and each only once, not {units.tolist()!r:.60}.")
    return units


def renumbered(owners: NDArray[np.int32], units: NDArray[np.int64], n_inputs: int) -> NDArray[np.int32]:
    """The place of each spike's unit among ``units``, or −1."""
    places = np.full(n_inputs, -1, np.int32)
    places[units] = np.arange(len(units))
    return places[owners]

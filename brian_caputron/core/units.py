"""Times arrive as milliseconds or with units, and leave here as milliseconds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_positive
from brian_caputron.errors import InputError


def milliseconds(value: Any, name: str) -> NDArray[np.float64]:
    """Convert Brian2 quantities, Neo quantities or plain numbers (taken as ms) to ms."""
    if hasattr(value, "dim") and hasattr(value, "has_same_dimensions"):
        return _from_brian2(value, name)
    if hasattr(value, "rescale"):
        try:
            return np.asarray(value.rescale("ms").magnitude, dtype=np.float64)
        except ValueError:
            raise InputError(f"{name} must be a time, but its unit is {value.dimensionality}.") from None
    if hasattr(value, "variable") and hasattr(value, "unit"):  # a view, such as SpikeMonitor.t
        return milliseconds(value[:], name)
    if isinstance(value, list | tuple) and any(isinstance(item, np.ndarray) for item in value):
        return np.array([milliseconds(item, name) for item in value])  # NumPy would drop the units
    plain = np.asarray(value)
    if plain.dtype.kind == "m":
        return plain / np.timedelta64(1, "ms")
    if plain.dtype.kind not in "iuf":
        raise InputError(f"{name} must be in milliseconds or a Brian2 time, not {value!r:.60}.")
    return plain.astype(np.float64)


def duration_ms(value: Any, name: str) -> float:
    """One positive length of time, in ms."""
    return check_positive(name, milliseconds(value, name).tolist())


def _from_brian2(value: Any, name: str) -> NDArray[np.float64]:
    from brian2 import ms

    if not value.has_same_dimensions(ms):
        raise InputError(f"{name} must be a time, but its unit is {value.dim}.")
    return np.asarray(value / ms, dtype=np.float64)

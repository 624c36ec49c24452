"""Times arrive as milliseconds or with units, and leave here as milliseconds."""

import math
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_choice, check_positive
from brian_caputron.errors import InputError, warn

MILLISECONDS = {"s": 1000.0, "ms": 1.0, "us": 0.001}
ROUNDING = 2e-3
"""Times this close, in ms, are the same. pynapple widens or trims an interval by a microsecond."""


def milliseconds(value: Any, name: str, unit: str = "ms") -> NDArray[np.float64]:
    """Convert the times of Brian2, Neo or pynapple, time deltas, or plain numbers in ``unit``, to ms."""
    if hasattr(value, "dim") and hasattr(value, "has_same_dimensions"):
        return _from_brian2(value, name)
    if hasattr(value, "as_units") or hasattr(value, "in_units"):  # pynapple: always seconds
        return 1000 * np.asarray(getattr(value, "index", value), dtype=np.float64)
    if hasattr(value, "magnitude") and hasattr(value, "units"):
        return _from_quantity(value, name)
    if hasattr(value, "variable") and hasattr(value, "get_item"):  # a view, such as SpikeMonitor.t
        return milliseconds(value[:], name)
    if hasattr(value, "dims") and "units" in value.attrs:  # xarray
        return milliseconds(
            value.values,
            name,
            check_choice(f"The unit of {name}", _symbol(value.attrs["units"]), MILLISECONDS),
        )
    if isinstance(value, timedelta):
        return np.asarray(value / timedelta(milliseconds=1))
    if isinstance(value, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(value), np.nan, milliseconds(value.data, name, unit))
    if isinstance(value, list | tuple) and not all(
        isinstance(item, int | float | np.number) for item in value
    ):
        parts = [milliseconds(item, name, unit) for item in value]  # NumPy would drop the units
        if len({part.shape for part in parts}) > 1:
            raise InputError(f"{name} must be in rows of one length. Pad them with NaN, or use from_trains.")
        return np.array(parts)
    plain = np.asarray(value)
    if plain.dtype.kind == "m":
        return plain / np.timedelta64(1, "ms")
    if plain.dtype.kind == "b" and plain.ndim:
        raise InputError(f"{name} must be a time, not True or False. For a raster, use from_counts.")
    if plain.dtype.kind not in "iuf" and plain.size:
        spelled = "milliseconds" if unit == "ms" else f"the unit {unit!r}"
        raise InputError(f"{name} must be in {spelled} or a Brian2 time, not {value!r:.60}.")
    return np.asarray(np.multiply(plain.astype(np.float64, copy=False), MILLISECONDS[unit]))


def is_plain(value: Any) -> bool:
    """Whether these are bare numbers, which do not themselves say that they are times. The first decides."""
    while isinstance(value, list | tuple) and value:
        value = value[0]
    if hasattr(value, "dims"):
        return "units" not in value.attrs and is_plain(value.values)
    has_unit = any(hasattr(value, own) for own in ("dim", "magnitude", "as_units", "in_units", "get_item"))
    return not has_unit and np.asarray(value).dtype.kind in "biuf"


def time_ms(value: Any, name: str, unit: str = "ms") -> float:
    """One moment, in ms."""
    if isinstance(value, float) and math.isfinite(value):  # as in every step of a live decoder
        return float(value * MILLISECONDS[unit])
    time = milliseconds(value, name, unit)
    if time.ndim or not np.isfinite(time):
        raise InputError(f"{name} must be one finite time, not {value!r:.60}.")
    return float(time)


def duration_ms(value: Any, name: str) -> float:
    """One positive length of time, in ms."""
    return check_positive(name, milliseconds(value, name).tolist())


def warn_of_rounding(given: list[Any], times: list[NDArray[np.float64]], what: str) -> None:
    """Single precision holds a millisecond for a few hours only. ``times`` are those ``given``, in ms."""
    for original, converted in zip(given, times, strict=True):
        dtype = getattr(original, "dtype", None)
        if isinstance(dtype, np.dtype) and dtype.kind == "f" and dtype.itemsize < 8:
            latest = np.abs(converted).max(initial=0, where=np.isfinite(converted))
            if latest * float(np.finfo(dtype).eps) > 2:
                warn(
                    f"{what} are {dtype}, whose precision is worse than a millisecond this late in a "
                    "recording. Read them from their source as float64."
                )
                return


def _symbol(unit: str) -> str:
    return (
        unit.lower().replace("milli", "m").replace("micro", "u").removesuffix("econds").removesuffix("econd")
    )


def _from_brian2(value: Any, name: str) -> NDArray[np.float64]:
    from brian2 import ms

    if not value.has_same_dimensions(ms):
        raise InputError(f"{name} must be a time, but its unit is {value.dim}.")
    return np.asarray(value / ms, dtype=np.float64)


def _from_quantity(value: Any, name: str) -> NDArray[np.float64]:
    """Their own conversions keep the array's type, and so round times held as float32 or integers."""
    one = 1.0 * value.units
    try:
        factor = (one.rescale("ms") if hasattr(one, "rescale") else one.to("ms")).magnitude
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a time, but its unit is {value.dimensionality}.") from None
    return np.asarray(np.asarray(value.magnitude, dtype=np.float64) * float(factor))

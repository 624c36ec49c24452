"""Values to JSON and arrays, and back. Only the types named here can be built from a file.

JSON's own values stand for themselves. Any other is an object with one key, ``$`` and its type.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.units import milliseconds
from brian_caputron.errors import InputError
from brian_caputron.model.depression import Depression
from brian_caputron.model.hidden import Conv, Dense, Recurrent
from brian_caputron.model.kernel import Kernel
from brian_caputron.spikes.encoders import Encoder, GaussianFields, IntegrateAndFire, LinearLatency
from brian_caputron.spikes.quantile_fields import QuantileFields

# Public classes only: their names, parameters and attributes are promised anyway.
RECORDS = {
    "Kernel": Kernel,
    "TimeGrid": TimeGrid,
    "Dense": Dense,
    "Recurrent": Recurrent,
    "Conv": Conv,
    "Depression": Depression,
}
ENCODERS = {
    "GaussianFields": (GaussianFields, "centres widths"),
    "IntegrateAndFire": (IntegrateAndFire, ""),
    "LinearLatency": (LinearLatency, "low high"),
    "QuantileFields": (QuantileFields, "columns centres widths knots places is_categorical backgrounds"),
}

_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}
_SPELLED: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, repr, float),  # NaN and infinity, which JSON lacks
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (timedelta, timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds)),
}

Arrays = dict[str, NDArray[Any]]


def own_class(estimator: object) -> str:
    """The name of one of this package's classes. Any other would need its code in the file."""
    kind = type(estimator)
    if not kind.__module__.startswith("brian_caputron."):
        raise InputError(
            f"{kind.__name__} is a class of your own, and a model file holds no code. Use the built-in "
            "classes, or store this model with pickle or joblib."
        )
    return kind.__name__


def pack(value: Any, name: str, arrays: Arrays) -> Any:
    """``value`` for JSON. Its arrays go to ``arrays``, under names that begin with ``name``."""
    if hasattr(value, "has_same_dimensions") or hasattr(value, "rescale"):  # a time with units
        value = milliseconds(value, name).tolist()
    if isinstance(value, np.generic) and value.dtype.kind in "biufUS":
        value = value.item()
    if value is None or type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, list):
        return [pack(item, f"{name}.{n}", arrays) for n, item in enumerate(value)]
    if isinstance(value, Mapping) and all(type(key) is str and key.isidentifier() for key in value):
        return {key: pack(item, f"{name}.{key}", arrays) for key, item in value.items()}
    if hasattr(value, "__array__") and np.asarray(value).dtype.kind not in "OT":
        arrays[name] = np.asarray(value)
        return {"$array": name}
    tag, parts = _taken_apart(value, name)
    return {f"${tag}": pack(parts, name, arrays)}


def unpack(packed: Any, arrays: Arrays) -> Any:
    if isinstance(packed, list):
        return [unpack(item, arrays) for item in packed]
    if not isinstance(packed, dict):
        return packed
    parts = {key: unpack(item, arrays) for key, item in packed.items()}
    if not any(key.startswith("$") for key in parts):
        return parts
    ((tag, content),) = parts.items()
    if tag == "$array":
        return arrays[content][()] if arrays[content].ndim == 0 else arrays[content]
    return _put_together(tag[1:], content)


def _taken_apart(value: Any, name: str) -> tuple[str, Any]:
    if isinstance(value, tuple | range):
        return "tuple", list(value)
    if isinstance(value, Mapping):
        return "dict", [list(pair) for pair in value.items()]
    if hasattr(value, "__array__"):
        if np.ndim(value) != 1:
            raise InputError(f"Cannot save {name}: it is an array of Python objects.")
        return "objects", np.asarray(value).tolist()
    for tag, (kind, spell, _) in _SPELLED.items():
        if isinstance(value, kind):
            return tag, spell(value)
    if isinstance(value, np.random.Generator):
        return "generator", value.bit_generator.state
    if isinstance(value, np.random.RandomState):
        return "random_state", value.get_state(legacy=False)
    if type(value).__name__ == "Interval":  # from pandas.cut; by name, so that pandas stays unloaded
        return "interval", [value.left, value.right, value.closed]
    if type(value).__name__ == "Period":
        return "period", [str(value.start_time), value.freqstr]
    if type(value) in RECORDS.values():
        return type(value).__name__, asdict(value)
    if isinstance(value, Encoder):
        names = ENCODERS[own_class(value)][1].split()
        learned = {own: getattr(value, f"{own}_") for own in names if hasattr(value, f"{own}_")}
        return own_class(value), {"settings": value.get_params(deep=False), "learned": learned}
    raise InputError(
        f"Cannot save {value!r:.60}: a model file holds no {type(value).__name__}. Labels and categories "
        "can be text, numbers, dates, intervals or tuples of these."
    )


def _put_together(tag: str, content: Any) -> Any:
    match tag:
        case "tuple":
            return tuple(content)
        case "dict":
            return dict(content)
        case "objects":
            return np.fromiter(content, dtype=object, count=len(content))
        case "generator":
            return np.random.Generator(_bit_generator(content))
        case "random_state":
            legacy = np.random.RandomState(_bit_generator(content))
            legacy.set_state(content)
            return legacy
        case "interval" | "period":
            from pandas import Interval, Period

            return (Interval if tag == "interval" else Period)(*content)
    if tag in RECORDS:
        return RECORDS[tag](**content)
    if tag in ENCODERS:
        kind, names = ENCODERS[tag]
        encoder = kind(**content["settings"])
        for own in names.split() if content["learned"] else ():
            setattr(encoder, f"{own}_", content["learned"][own])
        return encoder
    return _SPELLED[tag][2](content)


def _bit_generator(state: dict[str, Any]) -> Any:
    bits = _BIT_GENERATORS[state["bit_generator"]]()
    bits.state = state
    return bits

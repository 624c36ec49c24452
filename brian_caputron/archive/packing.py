"""Python objects to JSON and arrays, and back. Only the types named here can be built from a file.

JSON's own values stand for themselves. Any other is an object whose first key says what it is.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from brian_caputron.core.backend import Plastic
from brian_caputron.core.encoders import GaussianFields, IntegrateAndFire, LinearLatency
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.quantile_fields import QuantileFields
from brian_caputron.core.units import milliseconds
from brian_caputron.errors import InputError
from brian_caputron.fitting.learner import Learner
from brian_caputron.fitting.scale import Scale
from brian_caputron.fitting.spike_checks import SpikeProfile

ENCODERS = (GaussianFields, IntegrateAndFire, LinearLatency, QuantileFields)
RECORDS = (Kernel, TimeGrid, Learner, Plastic, Scale, SpikeProfile)
PRIVATE_STATE = ("_categories", "_file_layout", "_learner", "_scale")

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


def own_class(estimator: Any) -> str:
    """The name of one of this package's classes. Any other would need its code in the file."""
    kind = type(estimator)
    if not kind.__module__.startswith("brian_caputron."):
        raise InputError(
            f"{kind.__name__} is a class of your own, and a model file holds no code. Use the built-in "
            "classes, or store this model with pickle or joblib."
        )
    return kind.__name__


class Packer:
    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}

    def pack(self, value: Any, name: str) -> Any:
        """``value`` for JSON. Its arrays go to ``arrays``, under names that begin with ``name``."""
        if hasattr(value, "has_same_dimensions") or hasattr(value, "rescale"):  # a time with units
            value = milliseconds(value, name).tolist()
        if isinstance(value, np.generic) and value.dtype.kind in "biufUS":
            value = value.item()
        if (
            value is None
            or type(value) in (bool, int, str)
            or (type(value) is float and math.isfinite(value))
        ):
            return value
        if isinstance(value, list | tuple | range):
            items = [self.pack(item, f"{name}.{n}") for n, item in enumerate(value)]
            return items if isinstance(value, list) else {"tuple": items}
        if isinstance(value, Mapping):
            return {"dict": [self.pack(list(pair), f"{name}.{n}") for n, pair in enumerate(value.items())]}
        if hasattr(value, "__array__"):
            return self._array(np.asarray(value), name)
        for tag, (kind, spell, _) in _SPELLED.items():
            if isinstance(value, kind):
                return {tag: spell(value)}
        return self._object(value, name)

    def _array(self, array: NDArray[Any], name: str) -> Any:
        if array.dtype.kind in "OT" and array.ndim == 1:
            return {"objects": self.pack(array.tolist(), name)}
        if array.dtype.kind in "OT":
            raise InputError(f"Cannot save {name}: it is an array of Python objects.")
        self.arrays[name] = array
        return {"array": name}

    def _object(self, value: Any, name: str) -> Any:
        if isinstance(value, np.random.Generator):
            return {"generator": self.pack(value.bit_generator.state, name)}
        if isinstance(value, np.random.RandomState):
            return {"random_state": self.pack(value.get_state(legacy=False), name)}
        if type(value).__name__ == "Interval":  # from pandas.cut; by name, so that pandas stays unloaded
            return {"interval": self.pack([value.left, value.right, value.closed], name)}
        if type(value) in RECORDS:
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            return {"record": type(value).__name__, "fields": self._named(parts, name)}
        if isinstance(value, BaseEstimator):
            return {
                "estimator": own_class(value),
                "parameters": self._named(value.get_params(deep=False), name),
                "state": self._named({key: own for key, own in vars(value).items() if _is_state(key)}, name),
            }
        raise InputError(
            f"Cannot save {value!r:.60}: a model file holds no {type(value).__name__}. Labels and categories "
            "can be text, numbers, dates, intervals or tuples of these."
        )

    def _named(self, parts: dict[str, Any], name: str) -> dict[str, Any]:
        return {key: self.pack(value, f"{name}.{key}") for key, value in parts.items()}


class Unpacker:
    def __init__(self, arrays: dict[str, NDArray[Any]], estimators: tuple[type, ...]) -> None:
        self._arrays = arrays
        self._estimators = {kind.__name__: kind for kind in (*estimators, *ENCODERS)}

    def unpack(self, packed: Any) -> Any:
        match packed:
            case list():
                return [self.unpack(item) for item in packed]
            case {"tuple": items}:
                return tuple(self.unpack(items))
            case {"dict": pairs}:
                return dict(self.unpack(pairs))
            case {"array": name}:
                return self._arrays[name][()] if self._arrays[name].ndim == 0 else self._arrays[name]
            case {"objects": items}:
                return np.fromiter(self.unpack(items), dtype=object, count=len(items))
            case {"generator": state}:
                return np.random.Generator(self._bit_generator(state))
            case {"random_state": state}:
                legacy = np.random.RandomState(self._bit_generator(state))
                legacy.set_state(self.unpack(state))
                return legacy
            case {"interval": ends}:
                from pandas import Interval

                return Interval(*self.unpack(ends))
            case {"record": name, "fields": parts}:
                return {kind.__name__: kind for kind in RECORDS}[name](**self._named(parts))
            case {"estimator": name, "parameters": parameters, "state": state}:
                estimator = self._estimators[name](**self._named(parameters))
                state = {key: own for key, own in self._named(state).items() if _is_state(key)}
                if "_file_layout" in state:
                    state["file_layout_"] = state.pop("_file_layout")
                estimator.__setstate__(state)
                return estimator
            case dict():
                ((tag, spelled),) = packed.items()
                return _SPELLED[tag][2](spelled)
        return packed

    def _named(self, parts: dict[str, Any]) -> dict[str, Any]:
        return {key: self.unpack(value) for key, value in parts.items()}

    def _bit_generator(self, packed: Any) -> Any:
        state = self.unpack(packed)
        bits = _BIT_GENERATORS[state["bit_generator"]]()
        bits.state = state
        return bits


def _is_state(attribute: str) -> bool:
    return attribute in PRIVATE_STATE or (attribute.endswith("_") and not attribute.startswith("_"))

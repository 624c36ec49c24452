"""Reads JSON values by type, as programs in several languages write them. Each error names its field."""

import difflib
from typing import Any

import numpy as np

from brian_caputron.compare.trials import Floats, Integers
from brian_caputron.errors import InputError


def unboxed(value: Any) -> Any:
    """R writes every single value as a list of one."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def refuse_unknown(fields: dict[str, Any], known: tuple[str, ...], where: str) -> None:
    """A misspelt optional field would otherwise pass without being compared."""
    for name in fields:
        if name not in known:
            close = difflib.get_close_matches(str(name).lower(), known, n=1)
            remedy = f"Did you mean {close[0]!r}?" if close else "Free text belongs in 'note'."
            raise InputError(f"{where}: there is no field {name!r:.40}. {remedy}")


class Fields(dict[str, Any]):
    """The fields of a trial or of a layer."""

    def __missing__(self, name: str) -> Any:
        raise InputError(f"{name!r} is missing.")

    def numbers(self, name: str, gaps: bool = False) -> Floats:
        value = self[name]
        try:
            array = np.array(value)
            if array.dtype.kind in "iufO" and (gaps or np.isfinite(array.astype(np.float64)).all()):
                return array.astype(np.float64)
        except (ValueError, TypeError, OverflowError):
            pass
        rows = ", in rows of equal length" if name in ("weights", "recurrent", "traces", "update") else ""
        raise InputError(f"{name!r} must hold finite numbers without quotes{rows}, not {value!r:.60}.")

    def flat(self, name: str, length: int | None = None, each: str = "") -> Floats:
        array = np.atleast_1d(self.numbers(name))
        if array.ndim != 1:
            raise InputError(f"{name!r} must be a flat list, not one of shape {array.shape}.")
        if length not in (None, len(array)):
            raise InputError(f"{name!r} must have length {length}{each}, not {len(array)}.")
        return array

    def whole(self, name: str, low: int, high: int, length: int | None = None, each: str = "") -> Integers:
        """``each`` says where the length comes from or, if any length will do, the range."""
        array = self.flat(name, length, each)
        wrong = array[(array != np.floor(array)) | (array < low) | (array > high)]
        if len(wrong):
            reason = each if length is None else ""
            raise InputError(f"{name!r} takes whole numbers from {low} to {high}{reason}, not {wrong[0]:g}.")
        return array.astype(np.int64)

    def number(self, name: str) -> float:
        return self.flat(name, 1).item()

    def integer(self, name: str, low: int, high: int) -> int:
        return self.whole(name, low, high, 1).item()

    def flag(self, name: str) -> bool:
        value = unboxed(self[name])
        if value not in (False, True):
            raise InputError(f"{name!r} must be true or false, not {value!r:.40}.")
        return bool(value)

    def by_output(self, name: str, outputs: int, widths: range, each: str) -> Floats | None:
        """Null and NaN pass here: they are a simulator's result, and differ from the right one."""
        if name not in self:
            return None
        array = np.atleast_2d(self.numbers(name, gaps=True))
        if array.ndim != 2 or len(array) != outputs or array.shape[1] not in widths:
            raise InputError(
                f"{name!r} must have a row for each of the {outputs} neurons, with a value for each of the "
                f"{widths[-1]} {each}; its shape is {array.shape}."
            )
        return array

"""Checks of single settings. Each error names the parameter, its value and what is allowed."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from brian_caputron.errors import InputError


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def check_positive(name: str, value: Any) -> float:
    if not (is_number(value) and value > 0):
        raise InputError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)


def check_alpha(alpha: Any) -> float:
    if not (is_number(alpha) and 0 < alpha <= 1):
        raise InputError(
            f"alpha, the order of the derivative, must lie in (0, 1], not {alpha!r}. "
            "Use 1 for plain gradient descent."
        )
    return float(alpha)


def check_fraction(name: str, value: Any) -> float:
    if not (is_number(value) and 0 <= value < 1):
        raise InputError(f"{name} must be at least 0 and below 1, not {value!r}.")
    return float(value)


def check_count(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def check_type(name: str, value: Any, kind: type) -> Any:
    """``value``, if it is None or of this kind."""
    if value is not None and not isinstance(value, kind):
        raise InputError(f"{name} must be None or a brian_caputron.{kind.__name__}, not {value!r}.")
    return value


def make_generator(random_state: Any) -> np.random.Generator:
    """A private generator for ``random_state``: None, a seed, a ``Generator`` or a ``RandomState``."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state.integers(2**63))
    if random_state is not None:
        check_count("random_state", random_state, least=0)
    return np.random.default_rng(random_state)

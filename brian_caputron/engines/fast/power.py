"""x ** exponent over an array, in a form that the compiler can vectorise.

The update takes one power for each input that fired. The C library's ``pow`` handles one value at a time
and would take most of the training time. This one agrees with it to a few units in the last place.
"""

import math
from typing import Any

import numpy as np
from numba import types

from brian_caputron.core.compiled import inlined, subroutine
from brian_caputron.engines.fast.lanes import intrinsic

_LN2 = math.log(2)
_SMALLEST_NORMAL = float(np.finfo(np.float64).smallest_normal)
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ROUNDER = 1.5 * 2.0**52  # adding it rounds to a whole number, which then stands in the low bits
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
# log₂ m = s·Σ 2s²ᵏ / ((2k + 1)·ln 2) with s = (m − 1)/(m + 1), and 2ʳ = Σ (r·ln 2)ᵏ / k!, highest term first
_LOG_SERIES = tuple(2 / ((2 * k + 1) * _LN2) for k in reversed(range(10)))
_EXP_SERIES = tuple(_LN2**k / math.factorial(k) for k in reversed(range(14)))


def _reinterpret(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.bitcast(args[0], context.get_value_type(signature.return_type))


@intrinsic
def _bits(_: Any, value: Any) -> Any:
    return types.int64(types.float64), _reinterpret


@intrinsic
def _from_bits(_: Any, bits: Any) -> Any:
    return types.float64(types.int64), _reinterpret


@inlined
def _polynomial(series: Any, x: float) -> float:
    """Horner's scheme on the even and the odd terms apart, which halves the chain of waits."""
    square, odd, even = x * x, series[0], series[1]
    for k in range(2, len(series), 2):
        odd, even = odd * square + series[k], even * square + series[k + 1]
    return odd * x + even


@subroutine
def power_in_place(values: Any, count: int, exponent: float) -> None:
    """Raise the first ``count`` values, none negative, to an ``exponent`` in (0, 1). Subnormals give 0."""
    coarse = float(np.float32(exponent))  # few enough digits that its product with a whole number is exact
    for n in range(count):
        x = values[n]
        twos = (_bits(x) - _ROOT_HALF_BITS) >> 52
        mantissa = _from_bits(_bits(x) - (twos << 52))  # x = mantissa·2^twos, mantissa in [√½, √2)
        whole = _from_bits(twos + _ROUNDER_BITS) - _ROUNDER
        s = (mantissa - 1.0) / (mantissa + 1.0)
        small = exponent * s * _polynomial(_LOG_SERIES, s * s) + (exponent - coarse) * whole
        rounded = coarse * whole + small + _ROUNDER
        rest = coarse * whole - (rounded - _ROUNDER) + small
        result = _from_bits(_bits(_polynomial(_EXP_SERIES, rest)) + (_bits(rounded) << 52))
        values[n] = result if x >= _SMALLEST_NORMAL else 0.0

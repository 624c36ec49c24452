"""Roots and powers of lanes."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import overload

from brian_caputron.engines.fast.lanes import intrinsic, lane_by_lane, where_greater

_MANTISSA, _EXPONENT_BIAS = 2.0**23, 127.0  # of a float32


def _llvm(name: str) -> Any:
    def call(builder: Any, *parts: Any) -> Any:
        vector = parts[0].type
        kind = ir.FunctionType(vector, [vector] * len(parts))
        full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), parts)

    return call


@intrinsic
def root(_: Any, x: Any) -> Any:
    return lane_by_lane(_llvm("sqrt"), x)


@intrinsic
def magnitude(_: Any, x: Any) -> Any:
    return lane_by_lane(_llvm("fabs"), x)


@intrinsic
def _floor(_: Any, x: Any) -> Any:
    return lane_by_lane(_llvm("floor"), x)


@intrinsic
def _exact_power(_: Any, x: Any, exponent: Any) -> Any:
    return lane_by_lane(_llvm("pow"), x, exponent)


def _words(part: Any) -> Any:
    return ir.VectorType(ir.IntType(32), part.type.count)


@intrinsic
def _bits_as_number(_: Any, x: Any) -> Any:
    return lane_by_lane(lambda builder, a: builder.sitofp(builder.bitcast(a, _words(a)), a.type), x)


@intrinsic
def _number_as_bits(_: Any, x: Any) -> Any:
    return lane_by_lane(lambda builder, a: builder.bitcast(builder.fptosi(a, _words(a)), a.type), x)


def power(x: Any, exponent: Any) -> Any:
    """x ** exponent, for x ≥ 0 and an exponent in (0, 1). In float32, to three digits: it scales a step."""


@overload(power)
def _power(x, exponent):  # type: ignore[no-untyped-def]  # numba wants the inner functions' exact signature
    def quick(x, exponent):  # type: ignore[no-untyped-def]
        # A float's bits, read as a number, are its log₂ joined by straight lines; a cubic bends them back.
        straight = _bits_as_number(x) * (1 / _MANTISSA) - _EXPONENT_BIAS
        f = straight - _floor(straight)
        log = (straight + f * (1.0 - f) * (0.4229 - 0.1592 * f)) * exponent
        f = log - _floor(log)
        straight = log - f * (1.0 - f) * (0.3046 + 0.0782 * f)
        return where_greater(x, 0.0, _number_as_bits((straight + _EXPONENT_BIAS) * _MANTISSA), 0.0)

    return quick if x.number == types.float32 else lambda x, exponent: _exact_power(x, exponent)

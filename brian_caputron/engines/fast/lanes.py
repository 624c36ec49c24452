"""Short vectors of floats that stay in the processor's registers: one lane for each neuron.

Numba's loops over a handful of outputs go through memory at every step. These vectors are LLVM's own,
which it maps to whatever the CPU has (SSE2, AVX, AVX-512, NEON). Every operation rounds as the scalar
one does, so the results do not depend on the CPU.

A width is passed as a tuple of that length, since a tuple's length is part of its type.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # its type hints count the typing context as an argument


class Lanes(types.Type):
    """An array of parts of 64 or 32 bytes: LLVM would take a vector of 12 apart into numbers."""

    def __init__(self, width: int, number: Any = types.float64) -> None:
        element, most = (ir.DoubleType(), 8) if number == types.float64 else (ir.FloatType(), 16)
        self.number = number
        self.part = ir.VectorType(element, most // 2 if width % most else most)
        self.parts = width // self.part.count
        super().__init__(name=f"Lanes({width}, {number})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.ArrayType(lanes.part, lanes.parts))


def aligned_zeros(rows: int, columns: int, dtype: Any = np.float64) -> Any:
    """A matrix that starts on a cache line: loads that straddle two lines cost double."""
    memory = np.zeros(rows * columns + 16, dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + rows * columns].reshape(rows, columns)


def _parts(builder: Any, *lanes: Any) -> list[list[Any]]:
    """For each position, that part of each of ``lanes``."""
    return [[builder.extract_value(whole, n) for whole in lanes] for n in range(lanes[0].type.count)]


def address_of(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [start])


def _part_addresses(builder: Any, address: Any, lanes: Lanes) -> list[Any]:
    first = builder.bitcast(address, lanes.part.as_pointer())
    return [builder.gep(first, [ir.IntType(32)(n)]) for n in range(lanes.parts)]


def _broadcast(context: Any, builder: Any, lanes: Lanes, kind: Any, value: Any) -> Any:
    """A number in every lane. Lanes stay as they are."""
    if kind == lanes:
        return value
    number = context.cast(builder, value, kind, lanes.number)
    first = builder.insert_element(lanes.part(ir.Undefined), number, ir.IntType(32)(0))
    part = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes.part.count)(None))
    return cgutils.pack_array(builder, [part] * lanes.parts)


def lane_by_lane(emit_part: Callable[..., Any], *kinds: Any) -> Any:
    """What an intrinsic returns, if it applies ``emit_part(builder, ...)`` to lanes and plain numbers."""
    lanes = next(kind for kind in kinds if isinstance(kind, Lanes))

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        wholes = [_broadcast(context, builder, lanes, *each) for each in zip(kinds, args, strict=True)]
        return cgutils.pack_array(builder, [emit_part(builder, *each) for each in _parts(builder, *wholes)])

    return lanes(*kinds), emit


@intrinsic
def filled(_: Any, width: Any, value: Any) -> Any:
    """``value`` in every lane."""
    lanes = Lanes(len(width))

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _broadcast(context, builder, lanes, types.float64, args[1])

    return lanes(width, types.float64), emit


@intrinsic
def zeros_for(_: Any, width: Any, array: Any) -> Any:
    """0 in every lane, in the precision of ``array``."""
    lanes = Lanes(len(width), array.dtype)
    return lanes(width, array), lambda context, *_: context.get_constant_null(lanes)


@intrinsic
def load(_: Any, width: Any, array: Any, start: Any) -> Any:
    """The values of a contiguous array from the flat position ``start`` on. Bounds are unchecked."""
    lanes = Lanes(len(width), array.dtype)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        addresses = _part_addresses(builder, address_of(context, builder, array, args[1], args[2]), lanes)
        return cgutils.pack_array(builder, [builder.load(address, align=4) for address in addresses])

    return lanes(width, array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The reverse of ``load``."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        addresses = _part_addresses(builder, address_of(context, builder, array, args[0], args[1]), lanes)
        for (part,), address in zip(_parts(builder, args[2]), addresses, strict=True):
            builder.store(part, address, align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, lanes), emit


@intrinsic
def where_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, ``then if left > right else otherwise``."""

    def choose(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), c, d)

    return lane_by_lane(choose, left, right, then, otherwise)


@intrinsic
def greater_bits(_: Any, left: Any, right: Any) -> Any:
    """One bit for each lane, set where ``left`` exceeds the number ``right``."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        word, bits = ir.IntType(64), ir.IntType(64)(0)
        for n, pair in enumerate(
            _parts(builder, args[0], _broadcast(context, builder, left, right, args[1]))
        ):
            own = builder.bitcast(builder.fcmp_ordered(">", *pair), ir.IntType(left.part.count))
            bits = builder.or_(bits, builder.shl(builder.zext(own, word), word(n * left.part.count)))
        return bits

    return types.uint64(left, right), emit


@intrinsic
def lane_sum(_: Any, lanes: Any) -> Any:
    """The sum of all lanes, taken by halves."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        total = reduce(builder.fadd, [part for (part,) in _parts(builder, args[0])])
        while (half := total.type.count // 2) > 0:
            picks = (ir.VectorType(ir.IntType(32), half)([*range(n, n + half)]) for n in (0, half))
            total = builder.fadd(*(builder.shuffle_vector(total, total, pick) for pick in picks))
        return builder.extract_element(total, ir.IntType(32)(0))

    return lanes.number(lanes), emit


@intrinsic
def folded(_: Any, like: Any, lanes: Any) -> Any:
    """``lanes``, with its halves added until it is as wide as ``like``."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        parts = [part for (part,) in _parts(builder, args[1])]
        while (half := len(parts) // 2) >= like.parts:
            parts = list(map(builder.fadd, parts[:half], parts[half:]))
        return cgutils.pack_array(builder, parts)

    return like(like, lanes), emit


@intrinsic
def any_at_least(_: Any, left: Any, right: Any) -> Any:
    """Whether ``left >= right`` in any lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        mask = reduce(builder.or_, [builder.fcmp_ordered(">=", *pair) for pair in _parts(builder, *args)])
        bits = builder.bitcast(mask, ir.IntType(left.part.count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(left, right), emit


@intrinsic
def trailing_zeros(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return bits(bits), emit


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Ask the CPU to fetch ``array[position]`` into its cache, without waiting for it."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        byte_pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte_pointer, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(address_of(context, builder, array, args[0], args[1]), byte_pointer)
        read, keep, data = word(0), word(3), word(1)
        builder.call(function, [address, read, keep, data])
        return context.get_dummy_value()

    return types.none(array, types.intp), emit


def _define(python_operator: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return lane_by_lane(lambda builder, a, b: getattr(builder, instruction)(a, b), left, right)

    @overload(python_operator)
    def for_lanes(left, right):  # type: ignore[no-untyped-def]  # numba wants the lambda's exact signature
        if isinstance(left, Lanes) or isinstance(right, Lanes):
            return lambda left, right: apply(left, right)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

"""A value type for kernels: LANES doubles, which LLVM maps to the host's vector registers.

Numba's own vectoriser guards every loop with overlap tests and remainders, which cost more than a
loop over sixteen lanes does. These instructions keep a running sum in registers instead.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from sepset.compiling.spans import Span, address

LANES = 16


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name=f"sepset.Vector{LANES}")


_VECTOR, _MEMORY = _VectorType(), Span(types.float64)
_LLVM_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_ZERO, _ONE = ir.Constant(_LLVM_VECTOR, None), ir.Constant(_LLVM_VECTOR, [1.0] * LANES)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LLVM_VECTOR)


def _address(context: Any, builder: Any, args: Any) -> Any:
    first = address(context, builder, args[0], args[1], LANES)
    return builder.bitcast(first, _LLVM_VECTOR.as_pointer())


@intrinsic
def load(typing: Any, memory: Any, at: Any) -> Any:
    """`memory[at : at + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, args), align=8)

    return _VECTOR(_MEMORY, types.int64), emit


@intrinsic
def store(typing: Any, memory: Any, at: Any, vector: Any) -> Any:
    """`memory[at : at + LANES] = vector`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, args), align=8)

    return types.void(_MEMORY, types.int64, _VECTOR), emit


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _everywhere(builder, _LLVM_VECTOR, args[0])

    return _VECTOR(types.float64), emit


@intrinsic
def either(typing: Any, guard: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where `guard` is positive, and `no` in the others."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], _ZERO), *args[1:])

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), emit


@intrinsic
def shared_ones(typing: Any, words: Any, at: Any, mask: Any) -> Any:
    """How many set bits each of `words[at : at + LANES]` shares with `mask`."""
    integers = ir.VectorType(ir.IntType(64), LANES)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = address(context, builder, args[0], args[1], LANES)
        loaded = builder.load(builder.bitcast(first, integers.as_pointer()), align=8)
        shared = builder.and_(loaded, _everywhere(builder, integers, args[2]))
        kind, name = ir.FunctionType(integers, [integers]), f"llvm.ctpop.v{LANES}i64"
        ones = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [shared])
        # AVX2 cannot convert 64-bit integers, so each count becomes the low bits of the double 2⁵².
        offset = ir.Constant(_LLVM_VECTOR, [2.0**52] * LANES)
        raised = builder.or_(ones, builder.bitcast(offset, integers))
        return builder.fsub(builder.bitcast(raised, _LLVM_VECTOR), offset)

    return _VECTOR(Span(types.int64), types.int64, types.int64), emit


def _everywhere(builder: Any, kind: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(kind, None), value, ir.IntType(32)(0))
    places = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    return builder.shuffle_vector(first, first, places)


def _lane_by_lane(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def define(typing: Any, a: Any, b: Any) -> Any:
        return _VECTOR(_VECTOR, _VECTOR), lambda _, builder, __, args: operation(builder, *args)

    return intrinsic(define)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _least_positive(builder: Any, least: Any, value: Any) -> Any:
    positive, less = (
        builder.fcmp_ordered(">", value, _ZERO),
        builder.fcmp_ordered("<", value, least),
    )
    return builder.select(builder.and_(positive, less), value, least)


def _only_where(builder: Any, value: Any, guard: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", guard, _ZERO), value, _ZERO)


def _allows(builder: Any, code: Any, state: Any) -> Any:
    gap, same = builder.fcmp_ordered("<", code, _ZERO), builder.fcmp_ordered("==", code, state)
    return builder.select(builder.or_(gap, same), _ONE, _ZERO)


def _reaches(builder: Any, value: Any, threshold: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">=", value, threshold), _ONE, _ZERO)


plus = _lane_by_lane(lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
times = _lane_by_lane(lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
over = _lane_by_lane(lambda builder, a, b: builder.fdiv(a, b))
larger = _lane_by_lane(_larger)
least_positive = _lane_by_lane(_least_positive)  # (least so far, value)
only_where = _lane_by_lane(_only_where)  # (value, guard): 0 where the guard is not positive
allows = _lane_by_lane(_allows)  # (code, state): 1 where the code is that state or a gap
reaches = _lane_by_lane(_reaches)  # (value, threshold): 1 where it does

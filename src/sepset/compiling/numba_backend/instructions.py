"""The machine code of the vector instructions, which `vectors` describes.

No product is fused with a sum, so that every processor, and the interpreter, rounds alike.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import (
    intrinsic,
    models,
    register_model,
)

from sepset.compiling.arrays import LANES, NONE
from sepset.compiling.numba_backend.spans import Span, VectorType, address

_VECTOR, _MEMORY = VectorType(), Span(types.float64)
_LLVM_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_DOUBLES_IN_A_LINE = 8
_ZERO, _ONE = ir.Constant(_LLVM_VECTOR, None), ir.Constant(_LLVM_VECTOR, [1.0] * LANES)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    """It is held as one of LLVM's vectors."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LLVM_VECTOR)


def _vector_address(context: Any, builder: Any, args: Any) -> Any:
    first = address(context, builder, args[0], args[1], LANES)
    return builder.bitcast(first, _LLVM_VECTOR.as_pointer())


@intrinsic
def _load_instruction(typing: Any, memory: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_vector_address(context, builder, args), align=8)

    return _VECTOR(_MEMORY, types.int64), emit


@intrinsic
def _store_instruction(typing: Any, memory: Any, at: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _vector_address(context, builder, args), align=8)

    return types.void(_MEMORY, types.int64, _VECTOR), emit


def _masked(context: Any, builder: Any, args: Any, kind: Any = _LLVM_VECTOR) -> list[Any]:
    """The address, alignment and mask that LLVM takes for the first `n` lanes."""
    span, at, n = args[:3]
    n = builder.select(builder.icmp_signed("<", n, n.type(LANES)), n, n.type(LANES))
    address(context, builder, span, builder.add(at, builder.sub(n, n.type(1))))  # for its check
    first = builder.bitcast(address(context, builder, span, at), kind.as_pointer())
    lanes = _places(range(LANES))
    limit = _everywhere(builder, lanes.type, builder.trunc(n, ir.IntType(32)))
    return [
        first,
        ir.IntType(32)(8 if kind is _LLVM_VECTOR else 4),
        builder.icmp_signed("<", lanes, limit),
    ]


def _call_llvm(builder: Any, name: str, result: Any, args: list[Any]) -> Any:
    kind = ir.FunctionType(result, [each.type for each in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _places(lanes: range) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))


@intrinsic
def _load_some_instruction(typing: Any, memory: Any, at: Any, n: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = [*_masked(context, builder, args), _ZERO]
        return _call_llvm(builder, f"llvm.masked.load.v{LANES}f64.p0", _LLVM_VECTOR, given)

    return _VECTOR(_MEMORY, types.int64, types.int64), emit


@intrinsic
def _load_codes_instruction(typing: Any, codes: Any, at: Any, n: Any) -> Any:
    kind = ir.VectorType(ir.IntType(32), LANES)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = [*_masked(context, builder, args, kind), ir.Constant(kind, [NONE] * LANES)]
        loaded = _call_llvm(builder, f"llvm.masked.load.v{LANES}i32.p0", kind, given)
        return builder.sitofp(loaded, _LLVM_VECTOR)

    return _VECTOR(Span(types.int32), types.int64, types.int64), emit


@intrinsic
def _store_some_instruction(typing: Any, memory: Any, at: Any, n: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        given = [args[3], *_masked(context, builder, args)]
        _call_llvm(builder, f"llvm.masked.store.v{LANES}f64.p0", ir.VoidType(), given)

    return types.void(_MEMORY, types.int64, types.int64, _VECTOR), emit


@intrinsic
def _prefetch_instruction(typing: Any, memory: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for lane in range(_DOUBLES_IN_A_LINE - 1, LANES, _DOUBLES_IN_A_LINE):
            place = builder.gep(
                builder.extract_value(args[0], 0), [builder.add(args[1], args[1].type(lane))]
            )
            hints = [ir.IntType(32)(each) for each in (0, 2, 1)]  # to read, into L2, as data
            _call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), [place, *hints])

    return types.void(_MEMORY, types.int64), emit


@intrinsic
def _total_instruction(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        while (n := sums.type.count) > 1:
            halves = _places(range(n // 2)), _places(range(n // 2, n))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, half) for half in halves))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float64(_VECTOR), emit


@intrinsic
def _spread_instruction(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _everywhere(builder, _LLVM_VECTOR, args[0])

    return _VECTOR(types.float64), emit


@intrinsic
def _either_instruction(typing: Any, guard: Any, yes: Any, no: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], _ZERO), *args[1:])

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), emit


@intrinsic
def _plus_shared_ones_instruction(typing: Any, tally: Any, words: Any, at: Any, mask: Any) -> Any:
    integers = ir.VectorType(ir.IntType(64), LANES)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = address(context, builder, args[1], args[2], LANES)
        loaded = builder.load(builder.bitcast(first, integers.as_pointer()), align=8)
        shared = builder.and_(loaded, _everywhere(builder, integers, args[3]))
        ones = _call_llvm(builder, f"llvm.ctpop.v{LANES}i64", integers, [shared])
        return builder.bitcast(builder.add(builder.bitcast(args[0], integers), ones), _LLVM_VECTOR)

    return _VECTOR(_VECTOR, Span(types.int64), types.int64, types.int64), emit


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


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), b, a)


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


_INSTRUCTIONS = {
    "load": _load_instruction,
    "store": _store_instruction,
    "load_some": _load_some_instruction,
    "load_codes": _load_codes_instruction,
    "store_some": _store_some_instruction,
    "prefetch": _prefetch_instruction,
    "total": _total_instruction,
    "spread": _spread_instruction,
    "either": _either_instruction,
    "plus_shared_ones": _plus_shared_ones_instruction,
    "plus": _lane_by_lane(lambda builder, a, b: builder.fadd(a, b)),
    "times": _lane_by_lane(lambda builder, a, b: builder.fmul(a, b)),
    "over": _lane_by_lane(lambda builder, a, b: builder.fdiv(a, b)),
    "larger": _lane_by_lane(_larger),
    "smaller": _lane_by_lane(_smaller),
    "least_positive": _lane_by_lane(_least_positive),
    "only_where": _lane_by_lane(_only_where),
    "allows": _lane_by_lane(_allows),
    "reaches": _lane_by_lane(_reaches),
}


def instruction_type(name: str) -> Any:
    """Return Numba's type for the vector instruction of this name."""
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(_INSTRUCTIONS[name])

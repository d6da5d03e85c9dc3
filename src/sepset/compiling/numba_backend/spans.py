"""The span, a light view of an array: a pointer and a length.

Numba passes an array as seven fields with a reference count, and tests every index for a negative
value. A span has `len`, loops, and indices and slices that are never negative. That is all that
in-place kernels use, and they compile much sooner for it. An array becomes a span at the call, and
its owner outlives that call.
"""

import operator
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typeconv import Conversion
from numba.extending import (
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from sepset.compiling.arrays import LANES


def numba_type(hint: Any, spans: bool) -> Any:
    """Return the type for a number, a vector, a flat array, or a named tuple of such."""
    if hint is Any:  # which is what `Vector` stands for
        return VectorType()
    if hint in (int, float, bool):
        return from_dtype(np.dtype(hint))
    if hasattr(hint, "_fields"):
        fields = [numba_type(field, spans) for field in get_type_hints(hint).values()]
        return _SpanTuple(fields, hint) if spans else types.BaseTuple.from_types(fields, hint)
    scalar = get_args(hint)[-1]
    element = from_dtype(np.dtype(get_args(scalar)[0] if get_origin(scalar) else scalar))
    return Span(element) if spans else element[::1]


class VectorType(types.Type):  # type: ignore[misc]
    """The type of LANES doubles."""

    def __init__(self) -> None:
        super().__init__(name=f"sepset.Vector{LANES}")


class Span(types.IterableType):  # type: ignore[misc]
    """The type of a pointer with a length."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Span[{dtype}]")

    @property
    def iterator_type(self) -> Any:
        return _SpanIterator(self)

    def can_convert_from(self, typing: Any, other: Any) -> Any:
        return Conversion.safe if other == self.dtype[::1] else None


class _SpanIterator(types.SimpleIteratorType):  # type: ignore[misc]
    """The type of a loop over a span."""

    def __init__(self, span: Span) -> None:
        self.span = span
        super().__init__(f"iter({span})", span.dtype)


class _SpanTuple(types.NamedTuple):  # type: ignore[misc]
    """The type of a named tuple whose arrays have become spans."""

    def can_convert_from(self, typing: Any, other: Any) -> Any:
        same_class = getattr(other, "instance_class", None) is self.instance_class
        fits = same_class and all(map(typing.can_convert, other, self))
        return Conversion.safe if fits else None


register_model(_SpanTuple)(models.TupleModel)


@register_model(Span)
class _SpanModel(models.StructModel):  # type: ignore[misc]
    """A span's layout in memory."""

    def __init__(self, manager: Any, span: Span) -> None:
        super().__init__(manager, span, [("data", types.CPointer(span.dtype)), ("n", types.intp)])


@register_model(_SpanIterator)
class _SpanIteratorModel(models.StructModel):  # type: ignore[misc]
    """The layout of a loop's state."""

    def __init__(self, manager: Any, cursor: _SpanIterator) -> None:
        members = [("span", cursor.span), ("index", types.EphemeralPointer(types.intp))]
        super().__init__(manager, cursor, members)


def address(context: Any, builder: Any, span: Any, index: Any, width: int = 1) -> Any:
    """A pointer to `width` elements, which under NUMBA_BOUNDSCHECK must all be in the span."""
    for offset in {0, width - 1} if context.enable_boundscheck else ():
        place, length = builder.add(index, index.type(offset)), builder.extract_value(span, 1)
        _refuse(context, builder, builder.icmp_unsigned(">=", place, length))
    return builder.gep(builder.extract_value(span, 0), [index], inbounds=True)


def _refuse(context: Any, builder: Any, is_outside: Any) -> None:
    with cgutils.if_unlikely(builder, is_outside):
        context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))


@lower_cast(types.Array, Span)
def _from_array(context: Any, builder: Any, source: Any, target: Any, array: Any) -> Any:
    fields = context.make_array(source)(context, builder, array)
    return cgutils.make_anonymous_struct(builder, [fields.data, fields.nitems])


@lower_cast(types.BaseNamedTuple, _SpanTuple)
def _from_tuple(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    fields = zip(cgutils.unpack_tuple(builder, value, len(source)), source, target, strict=True)
    return context.make_tuple(builder, target, [context.cast(builder, *field) for field in fields])


@type_callable(len)
def _type_of_len(typing: Any) -> Any:
    return lambda span: types.intp if isinstance(span, Span) else None


@type_callable(operator.getitem)
def _type_of_item(typing: Any) -> Any:
    def typer(span: Any, index: Any) -> Any:
        if isinstance(span, Span) and isinstance(index, types.Integer):
            return span.dtype(span, types.intp)
        return span(span, types.slice2_type) if isinstance(span, Span) else None

    return typer


@type_callable(operator.setitem)
def _type_of_assignment(typing: Any) -> Any:
    def typer(span: Any, index: Any, value: Any) -> Any:
        return types.none(span, types.intp, span.dtype) if isinstance(span, Span) else None

    return typer


@lower_builtin(len, Span)
def _length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


@lower_builtin(operator.getitem, Span, types.intp)
def _item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(address(context, builder, *args))


@lower_builtin(operator.setitem, Span, types.intp, types.Any)
def _assign(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], address(context, builder, *args[:2]))
    return context.get_dummy_value()


@lower_builtin(operator.getitem, Span, types.SliceType)
def _slice(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data, length = cgutils.unpack_tuple(builder, args[0], 2)
    begin, end = cgutils.unpack_tuple(builder, args[1], 2)
    end = builder.select(builder.icmp_signed("<", end, length), end, length)
    if context.enable_boundscheck:  # a span of negative length would pass every later check
        is_negative = builder.icmp_signed("<", builder.or_(begin, end), begin.type(0))
        _refuse(context, builder, builder.or_(is_negative, builder.icmp_signed(">", begin, end)))
    fields = [builder.gep(data, [begin]), builder.sub(end, begin)]
    return cgutils.make_anonymous_struct(builder, fields)


@lower_builtin("getiter", Span)
def _begin(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    index = cgutils.alloca_once_value(builder, context.get_constant(types.intp, 0))
    return cgutils.make_anonymous_struct(builder, [args[0], index])


@lower_builtin("iternext", _SpanIterator)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    span, pointer = cgutils.unpack_tuple(builder, args[0], 2)
    index = builder.load(pointer)
    result.set_valid(more := builder.icmp_signed("<", index, builder.extract_value(span, 1)))
    with builder.if_then(more):
        result.yield_(builder.load(address(context, builder, span, index)))
        builder.store(builder.add(index, index.type(1)), pointer)

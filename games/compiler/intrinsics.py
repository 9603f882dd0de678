"""Single machine operations that Numba has no fast spelling for. Only compiled code can call them."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_intrinsic: Any = intrinsic


@_intrinsic
def copy_record(_: Any, target: Any, source: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, args[0], args[1], cgutils.intp_t(target.size), 1)

    return (types.void(target, source), build) if target == source else None


@_intrinsic
def clear(_: Any, array: Any) -> Any:
    """Set a contiguous array to zero."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        view = context.make_array(array)(context, builder, args[0])
        cgutils.memset(builder, view.data, builder.mul(view.nitems, view.itemsize), 0)

    return (types.void(array), build) if array.layout == "C" else None


@_intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), build


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), build


@_intrinsic
def fill_bytes(_: Any, array: Any, start: Any, count: Any, value: Any) -> Any:
    """`array[start : start + count] = value` on flat bytes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        cgutils.memset(builder, builder.gep(data, [args[1]]), args[2], args[3])

    return types.void(array, types.intp, types.intp, types.uint8), build


@_intrinsic
def prefetch(_: Any, record: Any, start: Any, count: Any) -> Any:
    """Ask for a record's bytes from `start` on, ahead of need. The processor cannot guess strides this long."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        byte_pointer, flag = cgutils.voidptr_t, cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [byte_pointer, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        first = builder.gep(builder.bitcast(args[0], byte_pointer), [args[1]])
        with cgutils.for_range_slice(builder, cgutils.intp_t(0), args[2], cgutils.intp_t(64)) as (offset, _):
            builder.call(function, [builder.gep(first, [offset]), flag(0), flag(3), flag(1)])

    return types.void(record, types.intp, types.intp), build


@_intrinsic
def spread_bits(_: Any, array: Any, start: Any, bits: Any) -> Any:
    """Write the lowest 16 bits as 16 flat bytes of 0 or 255. The caller answers for there being room."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        flags = builder.bitcast(builder.trunc(args[2], ir.IntType(16)), ir.VectorType(ir.IntType(1), 16))
        values = builder.sext(flags, ir.VectorType(ir.IntType(8), 16))
        builder.store(values, builder.bitcast(builder.gep(data, [args[1]]), values.type.as_pointer()), align=1)

    return types.void(array, types.intp, types.int64), build


@_intrinsic(prefer_literal=True)
def scratch(_: Any, count: Any) -> Any:
    """A fixed number of int64 zeros on the stack. They last until the calling function returns."""
    kind = types.Array(types.int64, 1, "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        length, width = cgutils.intp_t(count.literal_value), cgutils.intp_t(8)
        data = cgutils.alloca_once(builder, ir.IntType(64), size=count.literal_value)
        cgutils.memset(builder, data, builder.mul(length, width), 0)
        array = context.make_array(kind)(context, builder)
        context.populate_array(array, data=data, shape=[length], strides=[width], itemsize=width, meminfo=None)
        return array._getvalue()

    return (kind(count), build) if isinstance(count, types.IntegerLiteral) else None


@_intrinsic
def copy_bytes(_: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    """Copy `count` bytes from `source[start]` on to `target[to]` on. Both are flat."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into = builder.gep(context.make_array(target)(context, builder, args[0]).data, [args[1]])
        out_of = builder.gep(context.make_array(source)(context, builder, args[2]).data, [args[3]])
        cgutils.raw_memcpy(builder, into, out_of, args[4], 1)

    return types.void(target, types.intp, source, types.intp, types.intp), build


@_intrinsic
def items_at(typing: Any, arrays: Any, index: Any) -> Any:
    """`tuple(array[index] for array in arrays)`, for arrays of different types."""
    lookups = [typing.resolve_function_type(operator.getitem, (array, index), {}) for array in arrays]
    kind = types.Tuple([lookup.return_type for lookup in lookups])

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(lookups, cgutils.unpack_tuple(builder, args[0], len(arrays)), strict=True)
        items = [context.get_function(operator.getitem, lookup)(builder, (array, args[1])) for lookup, array in pairs]
        return context.make_tuple(builder, kind, items)

    return kind(arrays, index), build

"""A square of bits as one value for compiled code, with a row in each SIMD lane.

A bitboard that is loaded from `uint16` rows is 16 x 16, and fits in one AVX2 register. From `uint32` rows it is
32 x 32. Bitboards combine with `&`, `|` and `^`, and `<<` and `>>` shift every row. These are LLVM's portable vector
operations, so no particular processor is needed.
"""

import operator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Bitboard: TypeAlias = Any

_intrinsic: Any = intrinsic


class _BitboardType(types.Type):
    def __init__(self, side: int) -> None:
        self.side = side
        super().__init__(f"Bitboard{side}")


@register_model(_BitboardType)
class _BitboardModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _BitboardType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.IntType(kind.side), kind.side))


def _shuffle(builder: Any, board: Any, rows: list[int]) -> Any:
    return builder.shuffle_vector(board, board, ir.Constant(ir.VectorType(cgutils.int32_t, len(rows)), rows))


def _in_every_row(builder: Any, vector: Any, value: Any) -> Any:
    first = builder.insert_element(vector(None), builder.trunc(value, vector.element), cgutils.int32_t(0))
    return _shuffle(builder, first, [0] * vector.count)


def _as_integer(builder: Any, board: Any) -> Any:
    return builder.bitcast(board, ir.IntType(board.type.count**2))


def _define(operators: list[Any], instruction: str, right_kind: type) -> None:
    """Make Python's `operators` stand for an LLVM instruction on each row."""

    def result(left: Any, right: Any) -> Any:
        return left if isinstance(left, _BitboardType) and isinstance(right, right_kind) else None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = args
        operand = right if right_kind is _BitboardType else _in_every_row(builder, left.type, right)
        return getattr(builder, instruction)(left, operand)

    for function in operators:
        type_callable(function)(lambda _: result)
        lower_builtin(function, _BitboardType, right_kind)(build)


_define([operator.and_, operator.iand], "and_", _BitboardType)
_define([operator.or_, operator.ior], "or_", _BitboardType)
_define([operator.xor, operator.ixor], "xor", _BitboardType)
_define([operator.lshift], "shl", types.Integer)
_define([operator.rshift], "lshr", types.Integer)


@_intrinsic
def load_bitboard(_: Any, rows: Any) -> Any:
    """`rows` is a contiguous array that has as many rows as a row has bits."""
    kind = _BitboardType(rows.dtype.bitwidth)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(rows)(context, builder, args[0]).data
        return builder.load(builder.bitcast(data, context.get_value_type(kind).as_pointer()), align=1)

    return (kind(rows), build) if rows.layout == "C" else None


@_intrinsic
def with_only_row(_: Any, like: Any, row: Any, bits: Any) -> Any:
    """A bitboard of the size of `like`, with `bits` in one row and nothing in the others."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0].type
        is_chosen = builder.icmp_signed("==", vector([*range(like.side)]), _in_every_row(builder, vector, args[1]))
        return builder.select(is_chosen, _in_every_row(builder, vector, args[2]), vector(None))

    return like(like, types.int64, types.int64), build


@_intrinsic
def row_of(_: Any, board: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.extract_element(*args), ir.IntType(64))

    return types.int64(board, types.int64), build


@_intrinsic(prefer_literal=True)
def roll_rows(_: Any, board: Any, by: Any) -> Any:
    """As `np.roll`. `by` must be a constant."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _shuffle(builder, args[0], [(row - by.literal_value) % board.side for row in range(board.side)])

    return (board(board, by), build) if isinstance(by, types.IntegerLiteral) else None


@_intrinsic
def count_cells(_: Any, board: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.trunc(builder.ctpop(_as_integer(builder, args[0])), ir.IntType(64))

    return types.int64(board), build


@_intrinsic
def is_empty(_: Any, board: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = _as_integer(builder, args[0])
        return builder.icmp_unsigned("==", bits, bits.type(0))

    return types.boolean(board), build

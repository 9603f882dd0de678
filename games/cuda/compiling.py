"""Teaches numba-cuda to compile the games' helpers and intrinsics as they are written. Importing this does it."""

import operator
from collections.abc import Hashable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir

vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 names this, and NumPy 2.5 dropped it

from numba import cuda as cuda  # noqa: E402
from numba import types  # noqa: E402
from numba.cuda.descriptor import cuda_target  # noqa: E402
from numba.cuda.dispatcher import CUDADispatcher  # noqa: E402
from numba.cuda.extending import intrinsic, overload  # noqa: E402
from numba.cuda.typing import make_concrete_template  # noqa: E402

from games.compiler import bitboard, intrinsics  # noqa: E402
from games.compiler.compiling import _helpers, widen  # noqa: E402


class _Widening(CUDADispatcher):
    """A helper must see the same integer types as on the CPU, or its arithmetic could overflow differently."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        parameters, args = self.fold_argument_types(args, kws)
        signature = self.compile_device(widen(args)).signature
        return make_concrete_template(self.__name__, self.__name__, [signature]), parameters, args, {}


@cache
def _device_function(function: Any, forceinline: bool) -> Any:
    return _Widening(function, {"device": True, "opt": True, "debug": False, "forceinline": forceinline})


def _no_prefetch(record: Any, start: int, count: int) -> None:
    """A GPU hides the wait for memory by running other threads."""


def _spread_bits(array: Any, start: int, bits: int) -> None:
    for place in range(16):
        array.flat[start + place] = 255 * ((bits >> place) & 1)


@intrinsic
def _words_of(_: Any, board: Any) -> Any:
    """A bitboard as a tuple of 64-bit words, since the device has no wider integers."""
    kind = types.UniTuple(types.int64, board.side**2 // 64)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = builder.bitcast(args[0], ir.VectorType(ir.IntType(64), kind.count))
        parts = [builder.extract_element(words, ir.IntType(32)(place)) for place in range(kind.count)]
        return context.make_tuple(builder, kind, parts)

    return kind(board), build


def _count_cells(board: bitboard.Bitboard) -> int:
    count = 0
    for word in _words_of(board):
        count += intrinsics.count_bits(word)
    return count


def _is_empty(board: bitboard.Bitboard) -> bool:
    bits = 0
    for word in _words_of(board):
        bits |= word
    return bits == 0


# The intrinsics whose machine code suits only a CPU.
_STAND_INS = {
    intrinsics.prefetch: _no_prefetch,
    intrinsics.spread_bits: _spread_bits,
    bitboard.count_cells: _count_cells,
    bitboard.is_empty: _is_empty,
}
_resolve_as_usual = cuda_target.typing_context.resolve_value_type


def _resolve(value: Any) -> Any:
    """Gives the type of a global or a closure's variable."""
    if isinstance(value, Hashable) and callable(value):
        if value in _STAND_INS:
            value = _device_function(_STAND_INS[value], True)
        elif value in _helpers:
            value = _device_function(value, _helpers[value].targetoptions["forceinline"])
    return _resolve_as_usual(value)


cuda_target.typing_context.resolve_value_type = _resolve


@overload(operator.getitem)
def _item_at_member(array: Any, member: Any) -> Any:
    """numba-cuda cannot index by a member of an `IntEnum`."""
    if isinstance(array, types.Array) and isinstance(member, types.IntEnumMember):
        return lambda array, member: array[member.value]

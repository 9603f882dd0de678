"""A trained MLP that compiled code can run on one observation, in about a microsecond.

Most inputs are zero, and so are most outputs of a ReLU. So each layer lists its inputs that are not zero, and adds up
only their rows of weights.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import lowest_bit

Layer = tuple[NDArray[Any], NDArray[Any]]  # weights by [output, input], and biases

BLOCK = 64  # outputs that are summed together; they fill half of AVX2's registers
CACHE_LINE = WORD = 64

_intrinsic: Any = intrinsic


class Network(NamedTuple):
    """The weights, and working memory for one thread. `compile_network` makes it."""

    rows: NDArray[np.float32]  # for each layer and block of outputs: a row for each input, then a row of biases
    widths: NDArray[np.int64]  # of the input, and of each layer's output
    places: NDArray[np.int32]  # the listed inputs of a layer
    inputs: NDArray[np.float32]
    outputs: NDArray[np.float32]


def compile_network(layers: Sequence[Layer]) -> Network:
    """Lays out the layers of an MLP for `run_network`. A ReLU follows each layer but the last."""
    blocks = []
    for weights, biases in layers:
        padded = np.pad(np.vstack([weights.T, biases]), ((0, 0), (0, -len(biases) % BLOCK)))
        blocks += np.hsplit(padded, padded.shape[1] // BLOCK)
    rows = np.vstack(blocks)
    spare = np.empty(rows.size + CACHE_LINE, np.float32)
    aligned = spare[-spare.ctypes.data % CACHE_LINE // spare.itemsize :][: rows.size].reshape(rows.shape)
    aligned[:] = rows
    widths = np.array([layers[0][0].shape[1], *(len(biases) for _, biases in layers)], np.int64)
    room = widths.max() + BLOCK
    return Network(aligned, widths, np.zeros(room, np.int32), np.zeros(room, np.float32), np.zeros(room, np.float32))


@helper
def list_inputs(network: Network, array: Any, start: int, count: int) -> int:
    """Lists a contiguous array as the inputs from `start` on. Takes and returns the count of those listed so far."""
    for first in range(0, array.size, WORD):
        bits = _nonzero_bits(array, first)
        while bits:
            index, place = first + lowest_bit(bits), np.uint64(count)
            network.places[place], network.inputs[place] = start + index, array.flat[np.uint64(index)]
            bits, count = bits & (bits - 1), count + 1
    return count


@large_helper
def run_network(network: Network, count: int) -> None:
    """Runs the network on the `count` listed inputs. The last layer's outputs are left in `network.outputs`."""
    row = 0
    for layer in range(1, len(network.widths)):
        width_before = network.widths[layer - 1]
        if layer > 1:
            hidden = network.outputs[:width_before]
            for index in range(len(hidden)):
                hidden[index] = max(hidden[index], np.float32(0))
            count = list_inputs(network, hidden, 0, 0)
        network.places[count], network.inputs[count] = width_before, 1  # the biases
        for start in range(0, network.widths[layer], BLOCK):
            _sum_rows(network.outputs[start:], network.rows[row:], network.places, network.inputs, count + 1)
            row += width_before + 1


@helper
def masked_softmax(logits: Any, mask: Any, probs: Any) -> None:
    """Writes the probability of each action of `mask` into `probs`. Any that it allows gets more than zero."""
    highest, total = -np.inf, 0.0
    for action in range(len(mask)):
        highest = max(highest, logits[action]) if mask[action] else highest
    for action in range(len(mask)):
        probs[action] = np.exp(max(logits[action] - highest, -20.0)) if mask[action] else 0.0
        total += probs[action]
    for action in range(len(mask)):
        probs[action] /= total


@helper
def _nonzero_bits(array: Any, first: int) -> int:
    """A bit for each of the `WORD` items from `first` on that exists and is not zero."""
    if array.size >= WORD:
        start = min(first, array.size - WORD)
        return np.int64(_compare_with_zero(array, start) >> np.uint64(first - start))  # type: ignore[return-value]
    bits = 0
    for index in range(array.size):
        bits |= (array.flat[index] != 0) << index
    return bits


@_intrinsic
def _compare_with_zero(_: Any, array: Any, start: Any) -> Any:
    """Tests `WORD` items of a contiguous array at once, and returns a bit for each that has any bit set."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        vector = ir.VectorType(ir.IntType(context.get_abi_sizeof(context.get_data_type(array.dtype)) * 8), WORD)
        items = builder.load(builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer()), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", items, vector(None)), ir.IntType(WORD))

    return (types.uint64(array, types.int64), build) if array.layout == "C" else None


@_intrinsic
def _sum_rows(_: Any, target: Any, rows: Any, places: Any, factors: Any, count: Any) -> Any:
    """`target[:BLOCK] = factors[:count] @ rows[places[:count]]`. Numba would not keep the sums in registers."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into, table, chosen, scales = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[:4], args, strict=False)
        )
        vector = ir.VectorType(ir.FloatType(), BLOCK)
        kind = ir.FunctionType(vector, [vector] * 3)
        multiply_add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{BLOCK}f32")
        table, total = builder.bitcast(table, vector.as_pointer()), cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, args[4]) as loop:
            row = builder.load(builder.gep(table, [builder.load(builder.gep(chosen, [loop.index]))]), align=4)
            factor = builder.load(builder.gep(scales, [loop.index]))
            first = builder.insert_element(vector(None), factor, cgutils.int32_t(0))
            everywhere = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, BLOCK)(None))
            builder.store(builder.call(multiply_add, [row, everywhere, builder.load(total)]), total)
        builder.store(builder.load(total), builder.bitcast(into, vector.as_pointer()), align=4)

    return types.void(target, rows, places, factors, types.int64), build

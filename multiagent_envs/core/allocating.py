"""Making uninitialised rows quickly."""

import math
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiagent_envs.core.rows import Arrays, Role, Rows, leaves, map_arrays, space_tree

LARGE_BYTES = 4 << 20  # from here on, fresh memory tends to come from the system, which clears each page first
BLOCKS_KEPT = 4
_BOOL, _BYTE = np.dtype(np.bool_), np.dtype(np.uint8)


class Allocator:
    """For a role that sees a box or a dict of boxes."""

    def __init__(self, role: Role) -> None:
        self._role, self._choices = role, role.mask_size
        self._boxes = map_arrays(lambda box: [box.shape, box.dtype], space_tree(role.observation_space))
        widest = max(box.low.nbytes for box in leaves(space_tree(role.observation_space)))
        self._many, self._blocks = LARGE_BYTES // max(widest, 1), _Blocks()

    def rows(self, count: int) -> Rows:
        boxes, choices, empty = self._boxes, self._choices, np.empty if count <= self._many else self._blocks.empty
        if type(boxes) is dict:
            obs: Arrays = {}
            for key, (shape, dtype) in boxes.items():
                obs[key] = empty((count, *shape), dtype)
        else:
            obs = empty((count, *boxes[0]), boxes[1])
        masks = np.empty((count, choices), _BOOL) if choices else None
        return Rows(self._role, blank_table(self._role.row_type, count), obs, masks)


class _Blocks:
    """Large blocks of memory. One is used again only when its last array, and every view of that, is gone."""

    def __init__(self) -> None:
        self._lent: list[tuple[NDArray[np.uint8], weakref.ref[Any]]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return _Blocks, ()

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
        size = math.prod(shape) * dtype.itemsize
        if size < LARGE_BYTES:
            return np.empty(shape, dtype)
        fitting = (
            at for at, (block, user) in enumerate(self._lent) if user() is None and size <= len(block) <= 2 * size
        )
        place = next(fitting, None)
        block = np.empty(size + size // 8, _BYTE) if place is None else self._lent.pop(place)[0]
        # Through a memoryview, so that views of the array hold on to it, and not to the block behind it.
        array = np.frombuffer(block.data[:size], dtype)
        self._lent = [(block, weakref.ref(array)), *self._lent[: BLOCKS_KEPT - 1]]
        return array.reshape(shape)


def blank_table(row_type: np.dtype[Any], count: int) -> NDArray[Any]:
    """As `np.empty`, which takes twice as long, going through the fields."""
    return np.frombuffer(np.empty(count * row_type.itemsize, _BYTE), row_type)


def row_bytes(role: Role) -> int:
    rows = Allocator(role).rows(1)
    return rows.table.nbytes + role.mask_size + sum(array.nbytes for array in leaves(rows.obs))

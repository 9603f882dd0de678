"""Joining and copying rows, with each byte copied once."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import kernel
from games.compiler.intrinsics import copy_bytes, copy_record
from multiagent_envs.core.allocating import blank_table
from multiagent_envs.core.rows import Rows, leaves, map_arrays

_BYTE = np.dtype(np.uint8)


def join(parts: Sequence[Rows]) -> Rows:
    """Rows of one role, ordered by game, and within a game as given."""
    return reduce(_join_two, [rows for rows in parts if len(rows)] or parts[:1])


def arrays_of(rows: Rows) -> list[NDArray[Any]]:
    """Its observations and masks."""
    return [array for array in (*leaves(rows.obs), rows.action_mask) if array is not None]


def copy_rows(store: NDArray[Any], places: NDArray[np.intp], source: Any, sources: NDArray[np.intp]) -> None:
    """`store[places] = source[sources]`, with no array between them."""
    if store.size:
        source = np.ascontiguousarray(source, store.dtype).reshape(len(source), *store.shape[1:])
        _copy_rows(store.ravel().view(_BYTE), places, source.ravel().view(_BYTE), sources, store.nbytes // len(store))


def _join_two(one: Rows, other: Rows) -> Rows:
    count = len(one) + len(other)
    table, sources = blank_table(one.table.dtype, count), np.empty(count, np.intp)
    _join_tables(one.table, other.table, table, sources)
    if not arrays_of(one):
        return Rows(one.role, table, None, None)
    from_one, from_other = (sources >= 0).nonzero()[0], (sources < 0).nonzero()[0]

    def join_arrays(ones: Any, others: Any) -> Any:
        if ones is None:
            return None
        joined = np.empty((count, *ones.shape[1:]), ones.dtype)
        copy_rows(joined, from_one, ones, sources[from_one])
        copy_rows(joined, from_other, others, ~sources[from_other])
        return joined

    obs = map_arrays(join_arrays, one.obs, other.obs)
    masks = join_arrays(one.action_mask, other.action_mask)
    return Rows(one.role, table, obs, masks)


@kernel
def _join_tables(one: Any, other: Any, joined: Any, sources: Any) -> None:
    """`sources` gets each row's old place; in `other`, inverted. Which table is next cannot be predicted."""
    at_one = at_other = 0
    while at_one < len(one) and at_other < len(other):
        is_ones = one[at_one].game <= other[at_other].game
        copy_record(joined[at_one + at_other], one[at_one] if is_ones else other[at_other])
        sources[at_one + at_other] = at_one if is_ones else ~at_other
        at_one, at_other = at_one + is_ones, at_other + (not is_ones)
    for index in range(at_one, len(one)):
        copy_record(joined[index + at_other], one[index])
        sources[index + at_other] = index
    for index in range(at_other, len(other)):
        copy_record(joined[at_one + index], other[index])
        sources[at_one + index] = ~index


@kernel
def _copy_rows(store: Any, places: Any, source: Any, sources: Any, width: int) -> None:
    for index in range(min(len(places), len(sources))):
        to, start = places[index] * width, sources[index] * width
        if min(to, start) < 0 or to + width > len(store) or start + width > len(source):
            raise IndexError("some rows have fewer observations or masks than their table has rows")
        copy_bytes(store, to, source, start, width)

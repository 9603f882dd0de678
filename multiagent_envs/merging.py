"""Parting and joining rows by game, with each byte copied once."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiling import helper, kernel
from games.intrinsics import copy_bytes, copy_record
from multiagent_envs.allocating import blank_table
from multiagent_envs.rows import Rows, leaves, map_arrays

Table = NDArray[Any]
_BYTE, _NO_PLACES, _NO_GAMES = np.dtype(np.uint8), np.zeros(0, np.intp), np.zeros(0, bool)


def join(parts: Sequence[Rows]) -> Rows:
    """Rows of one role, ordered by game, and within a game as given."""
    return reduce(_join_two, [rows for rows in parts if len(rows)] or parts[:1])


def replace_games(rows: Rows, games: NDArray[np.bool_], new: Rows) -> Rows:
    """With the `new` rows instead of those of these games."""
    return _join_two(rows, new, games)


def replace_in_table(table: Table, games: NDArray[np.bool_], new: Table) -> Table:
    """Likewise."""
    joined = blank_table(table.dtype, len(table) + len(new))
    return joined[: _join_tables(table, games, new, joined, _NO_PLACES)]


def of_games(table: Table, games: NDArray[np.bool_]) -> Table:
    own = blank_table(table.dtype, len(table))
    return own[: _of_games(table, games, own)]


def arrays_of(rows: Rows) -> list[NDArray[Any]]:
    """Its observations and masks."""
    return [array for array in (*leaves(rows.obs), rows.action_mask) if array is not None]


def copy_rows(store: NDArray[Any], places: NDArray[np.intp], source: Any, sources: NDArray[np.intp]) -> None:
    """`store[places] = source[sources]`, with no array between them."""
    source = np.ascontiguousarray(source, store.dtype).reshape(len(source), *store.shape[1:])
    if store.size:
        _copy_rows(store.ravel().view(_BYTE), places, source.ravel().view(_BYTE), sources, store.nbytes // len(store))


def _join_two(one: Rows, other: Rows, dropped: NDArray[np.bool_] = _NO_GAMES) -> Rows:
    most = len(one) + len(other)
    table, sources = blank_table(one.table.dtype, most), np.empty(most, np.intp)
    count = _join_tables(one.table, dropped, other.table, table, sources)
    if not arrays_of(one):
        return Rows(one.role, table[:count], None, None)
    sources = sources[:count]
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
    return Rows(one.role, table[:count], obs, masks)


@helper
def is_flagged(games: Any, game: int) -> bool:
    return 0 <= game < len(games) and games[game]


@kernel
def _join_tables(one: Any, dropped: Any, other: Any, joined: Any, sources: Any) -> int:
    """Returns how many rows `joined` has. With room in `sources`, it gets each one's old place; in `other`, inverted.

    It does not branch on which table is next, since that cannot be predicted.
    """
    count = at_one = at_other = 0
    while at_one < len(one) and at_other < len(other):
        is_ones = one[at_one].game <= other[at_other].game
        row, source = one[at_one] if is_ones else other[at_other], at_one if is_ones else ~at_other
        count = append(joined, sources, count, row, source) - (is_ones & is_flagged(dropped, row.game))
        at_one, at_other = at_one + is_ones, at_other + (not is_ones)
    for index in range(at_one, len(one)):
        count = append(joined, sources, count, one[index], index) - is_flagged(dropped, one[index].game)
    for index in range(at_other, len(other)):
        count = append(joined, sources, count, other[index], ~index)
    return count


@helper
def append(joined: Any, sources: Any, count: int, row: Any, source: int) -> int:
    copy_record(joined[count], row)
    if len(sources):
        sources[count] = source
    return count + 1


@kernel
def _of_games(table: Any, games: Any, own: Any) -> int:
    count = 0
    for row in table:
        copy_record(own[count], row)
        count += is_flagged(games, row.game)
    return count


@kernel
def _copy_rows(store: Any, places: Any, source: Any, sources: Any, width: int) -> None:
    for index in range(min(len(places), len(sources))):
        to, start = places[index] * width, sources[index] * width
        if min(to, start) < 0 or to + width > len(store) or start + width > len(source):
            raise IndexError("some rows have fewer observations or masks than their table has rows")
        copy_bytes(store, to, source, start, width)

"""Keeping each game's latest rows while some games move and the others stand still."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import kernel
from games.compiler.intrinsics import copy_record
from multiagent_envs.core.merging import arrays_of, copy_rows
from multiagent_envs.core.rows import Role, Rows, map_arrays

Games = NDArray[np.intp]  # their numbers, in order
FEW_SLOTS = 8  # a game; copying them all, and overwriting the excess, is quicker than guessing how many have rows


class Shelf:
    """`rows` has a place for each slot of a role. A call takes time only for the games that it names."""

    def __init__(self, num_games: int, like: Rows) -> None:
        def blank(array: Any) -> Any:
            return None if array is None else np.zeros((num_games * like.role.slots, *array.shape[1:]), array.dtype)

        self.rows = Rows(like.role, *map_arrays(blank, (like.table, like.obs, like.action_mask)))
        self._has_arrays = any(array.size for array in arrays_of(self.rows))
        self._order = np.zeros((num_games, like.role.slots), np.int32)  # each game's slots, as its rows came
        self._counts = np.zeros(num_games, np.int32)

    def put(self, rows: Rows, games: Games) -> None:
        """These are now the only rows of these games."""
        _shelve(rows.table, games, self.rows.table, self._order, self._counts)
        if self._has_arrays:
            slots, places = rows.slot.astype(np.intp), np.arange(len(rows))
            for stored, array in zip(arrays_of(self.rows), arrays_of(rows), strict=True):
                copy_rows(stored, slots, array, places)

    def slots(self, games: Games) -> NDArray[np.intp]:
        """Those of these games' rows."""
        count = _count(games, self._counts)
        slots = np.empty(count + FEW_SLOTS, np.intp)
        if count:
            _list_slots(games, self._order, self._counts, slots)
        return slots[:count]


class Shelves:
    """The tables of a batch's decisions. It takes no memory until it is first filled."""

    def __init__(self, num_games: int, roles: Sequence[Role]) -> None:
        self._num_games, self._roles = num_games, roles
        self.by_role: dict[str, Shelf] = {}

    def fill(self, tables: Mapping[str, NDArray[Any]]) -> None:
        """With the rows of all the games. A role that has none may be left out."""
        for role in self._roles:
            rows = Rows(role, tables.get(role.name, np.zeros(0, role.row_type)), None, None)
            if role.name not in self.by_role:
                self.by_role[role.name] = Shelf(self._num_games, rows)
            self.by_role[role.name].put(rows, np.arange(self._num_games))

    def tables(self, games: Games) -> dict[str, NDArray[Any]]:
        """For each role that has rows in these games."""
        shelves = self.by_role.items()
        return {name: shelf.rows.table.take(slots) for name, shelf in shelves if len(slots := shelf.slots(games))}


@kernel
def _shelve(rows: Any, games: Any, store: Any, order: Any, counts: Any) -> None:
    for game in games:
        counts[game] = 0
    for row in rows:
        if not (0 <= row.game < len(counts) and 0 <= row.slot < len(store) and counts[row.game] < order.shape[1]):
            raise IndexError("a row's game or slot is not in the batch")
        copy_record(store[row.slot], row)
        order[row.game, counts[row.game]] = row.slot
        counts[row.game] += 1


@kernel
def _count(games: Any, counts: Any) -> int:
    total = 0
    for game in games:
        total += counts[game]
    return total


@kernel
def _list_slots(games: Any, order: Any, counts: Any, slots: Any) -> None:
    listed = 0
    for game in games:
        for place in range(order.shape[1] if order.shape[1] <= FEW_SLOTS else counts[game]):
            slots[listed + place] = order[game, place]
        listed += counts[game]

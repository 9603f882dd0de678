"""Roles, and the rows in which a batch reports on their agents."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import getitem
from typing import Any, NamedTuple, TypeVar

import numpy as np
import optree
from gymnasium import spaces
from numpy.typing import DTypeLike, NDArray

from games.errors import InputError

# An array, or nested dicts and tuples of arrays, with a row an agent.
Arrays = Any
Games = NDArray[np.bool_] | None  # a boolean for each game, or None for all of them
Owner = TypeVar("Owner")
_BRANCHES = dict, tuple
FOREIGN_ROWS = "these rows come from another batch than the one that the player was made for"

COLUMNS: dict[str, DTypeLike] = {
    "reward": np.float64,
    "agent": np.int64,
    "game": np.int32,
    "seat": np.int32,
    "slot": np.int32,
    "elapsed": np.int32,
    "first": np.bool_,
    "truncated": np.bool_,
}


@dataclass(frozen=True)
class Role:
    """A kind of agent. All agents of a role share its spaces."""

    name: str
    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]
    slots: int  # the most agents that one game holds at once
    max_agents: int | None  # the most that one episode numbers; None if births set no bound
    infos: Mapping[str, DTypeLike] = field(default_factory=dict)
    labels: Mapping[str, Sequence[str | None]] = field(default_factory=dict)  # for infos stored as codes
    action_names: Sequence[str] = ()
    is_low_level: bool = False  # its agents play an option for a high agent, so their endings are not deaths

    @cached_property
    def row_type(self) -> np.dtype[Any]:
        """The record that holds a row's columns, then its infos."""
        return np.dtype([*COLUMNS.items(), *self.infos.items()], align=True)

    @cached_property
    def mask_size(self) -> int:
        """Only a `Discrete` action that starts at 0 has a mask."""
        space = self.action_space
        return int(space.n) if isinstance(space, spaces.Discrete) and space.start == 0 else 0

    @property
    def row_bytes(self) -> int:
        boxes = leaves(space_tree(self.observation_space))
        return self.row_type.itemsize + self.mask_size + sum(math.prod(box.shape) * box.dtype.itemsize for box in boxes)

    def action_name(self, action: int) -> str:
        return self.action_names[action] if action < len(self.action_names) else str(action)

    def agent_id(self, agent: int) -> str:
        return f"{self.name}_{agent}"


def role_of(agent_id: str) -> str:
    return agent_id.rpartition("_")[0]


class _Column:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, rows: "Rows", owner: type) -> NDArray[Any]:
        return self if rows is None else rows.table[self._name]


@dataclass(eq=False)
class Rows:
    """Some agents of one role, ordered by game. `rows[index]` picks from them as NumPy would."""

    role: Role
    table: NDArray[Any]
    obs: Arrays = None
    action_mask: NDArray[np.bool_] | None = None

    game = _Column()
    agent = _Column()  # its number within its role and episode
    seat = _Column()  # whose side it plays
    slot = _Column()  # `game * role.slots` plus a number below `role.slots`, its own until its ending
    first = _Column()  # true on an agent's first row
    reward = _Column()  # the plain sum earned since its last action
    elapsed = _Column()  # the game time passed since its last action
    truncated = _Column()  # true on an ending that a time limit forced

    @property
    def info(self) -> dict[str, NDArray[Any]]:
        columns = {name: self.table[name] for name in self.role.infos}
        for name, labels in self.role.labels.items():
            columns[name] = np.array(labels, object)[columns[name]]
        return columns

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, index: Any) -> "Rows":
        if type(index) is np.ndarray and index.dtype == np.bool_ and index.shape == self.table.shape:
            index = index.nonzero()[0]
        return Rows(self.role, take(self.table, index), take(self.obs, index), take(self.action_mask, index))

    def copy(self) -> "Rows":
        return self[np.arange(len(self))]

    def places_of(self, slots: NDArray[Any]) -> NDArray[np.intp]:
        """Returns where the row of each of these slots is."""
        order = self.slot.argsort()
        ranks = self.slot.searchsorted(slots, sorter=order)
        if (ranks == len(order)).any() or (self.slot[order[ranks]] != slots).any():
            raise InputError(FOREIGN_ROWS)
        return order[ranks]


class Step(NamedTuple):
    """What a step returns for one role: the agents that must act next, and those whose episodes have ended.

    Read `endings` first: after a restart, a game's `decisions` belong to its next episode.
    """

    decisions: Rows
    endings: Rows


def map_arrays(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """Maps over nested dicts and tuples. A list is a leaf, as players may give a list in place of an array."""
    if not isinstance(first, _BRANCHES):
        return function(first, *others)

    def at_leaf(path: tuple[Any, ...], leaf: Any) -> Any:
        """The others are only indexed, since JSON and other libraries' games give a list in place of a tuple."""
        return function(leaf, *[reduce(getitem, path, other) for other in others])

    return optree.tree_map_with_path(at_leaf, first, is_leaf=_is_leaf, none_is_leaf=True)  # type: ignore[arg-type]


def leaves(arrays: Any) -> list[Any]:
    """Lists the arrays. A dict's leaves come in the order of its sorted keys."""
    return optree.tree_leaves(arrays, is_leaf=_is_leaf, none_is_leaf=True)


def _is_leaf(value: Any) -> bool:
    return not isinstance(value, _BRANCHES)


def take(arrays: Arrays, index: Any) -> Arrays:
    if type(arrays) is np.ndarray:
        # `take` copies whole rows, where indexing goes through records a field at a time.
        return arrays.take(index, 0) if type(index) is np.ndarray and index.dtype == np.intp else arrays[index]
    return None if arrays is None else map_arrays(lambda array: take(np.asarray(array), index), arrays)


def scatter(stores: Arrays, places: Any, values: Arrays) -> None:
    """Does `store[places] = values` for each array."""
    map_arrays(lambda store, part: store.__setitem__(places, part), stores, values)


def concatenate(parts: Sequence[Arrays]) -> Arrays:
    if len(parts) == 1 or parts[0] is None:
        return parts[0]
    return map_arrays(lambda *arrays: np.concatenate(arrays), *parts)


def split(
    rows: Rows, owners: Sequence[Owner], owner_of_row: NDArray[Any]
) -> list[tuple[Owner, Rows, NDArray[np.intp]]]:
    """Returns each owner that has rows, with those rows and their places among all the rows."""
    shares = [(owner, np.flatnonzero(owner_of_row == index)) for index, owner in enumerate(owners)]
    return [
        (owner, rows[places] if len(places) < len(rows) else rows, places) for owner, places in shares if len(places)
    ]


def merge(parts: Sequence[Arrays], places: Sequence[NDArray[np.intp]]) -> Arrays:
    """Undoes a `split`: `parts[k]` holds the rows that belong at `places[k]`."""
    if len(parts) == 1:
        return parts[0]
    order = np.empty(sum(map(len, places)), np.intp)
    order[np.concatenate(places)] = np.arange(len(order))
    return take(concatenate(parts), order)


def join(parts: Sequence[Rows]) -> Rows:
    """Returns the rows of all the parts, ordered by game, and within a game as given."""
    parts = [rows for rows in parts if len(rows)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    role, order = parts[0].role, np.concatenate([rows.game for rows in parts]).argsort(kind="stable")
    # As plain bytes, since NumPy joins records a field at a time.
    table = np.concatenate([rows.table.view(f"V{rows.table.itemsize}") for rows in parts]).view(parts[0].table.dtype)
    return Rows(
        role, table, concatenate([rows.obs for rows in parts]), concatenate([rows.action_mask for rows in parts])
    )[order]


def space_tree(space: spaces.Space[Any]) -> Any:
    """Returns a space as nested dicts and tuples of simple spaces, shaped like its values."""
    if isinstance(space, spaces.Dict):
        return {key: space_tree(part) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(space_tree(part) for part in space)
    return space


def map_spaces(function: Callable[[Any], Any], space: spaces.Space[Any]) -> spaces.Space[Any]:
    """Returns the space with `function` applied to each of its simple parts."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict({key: map_spaces(function, part) for key, part in space.items()})
    return (
        spaces.Tuple(map_spaces(function, part) for part in space)
        if isinstance(space, spaces.Tuple)
        else function(space)
    )


def zeros(space: spaces.Space[Any], count: int) -> Arrays:
    return map_arrays(lambda part: np.zeros((count, *part.shape), part.dtype), space_tree(space))


def reach_of(space: Any) -> NDArray[np.float32] | None:
    """Returns what to divide a bounded box of whole numbers by, to bring it within -1 to 1; or else None."""
    if not (isinstance(space, spaces.Box) and space.low.dtype.kind in "iu" and space.is_bounded()):
        return None
    return np.abs(np.array([space.low, space.high], np.float32)).max(axis=0, initial=1)


def scale_of(space: spaces.Space[Any]) -> NDArray[np.float32]:
    """Returns the factors that bring a flattened observation within -1 to 1, or 1 where `reach_of` has no answer."""
    reach = reach_of(space)
    return np.ones(spaces.flatdim(space), np.float32) if reach is None else np.reciprocal(reach.ravel())

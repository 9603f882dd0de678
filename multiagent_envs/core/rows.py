"""Roles, and the rows in which a batch reports on their agents."""

import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike, NDArray

# An array, or nested dicts and tuples of arrays, with a row an agent.
Arrays = Any
Owner = TypeVar("Owner")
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
# Places in a row, as a tuple.
REWARD, AGENT, FIRST, TRUNCATED = map(list(COLUMNS).index, ("reward", "agent", "first", "truncated"))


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
    is_low_level: bool = False  # its agents act for one of another role, so their endings are no deaths

    @cached_property
    def row_type(self) -> np.dtype[Any]:
        """The record that holds a row's columns, then its infos."""
        return np.dtype([*COLUMNS.items(), *self.infos.items()], align=True)

    @cached_property
    def mask_size(self) -> int:
        """Only a `Discrete` action that starts at 0 has a mask."""
        space = self.action_space
        return int(space.n) if isinstance(space, spaces.Discrete) and space.start == 0 else 0

    @cached_property
    def has_nested_actions(self) -> bool:
        return isinstance(self.action_space, spaces.Dict | spaces.Tuple)

    def tuples(self, table: NDArray[Any]) -> Iterable[tuple[Any, ...]]:
        """As `table.tolist()`, which takes over twice as long."""
        return struct.iter_unpack(self._layout, table.tobytes()) if self._layout else table.tolist()

    @cached_property
    def _layout(self) -> str | None:
        codes = "".join(np.dtype(kind).char for kind in (*COLUMNS.values(), *self.infos.values()))
        return f"{codes}0d" if set(codes) <= set("?bBhHiIlLqQfd") else None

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


@dataclass(slots=True, eq=False)
class Rows:
    """Some agents of one role, ordered by game. `rows[index]` picks from them as NumPy would."""

    role: Role
    table: NDArray[Any]
    obs: Arrays
    action_mask: NDArray[np.bool_] | None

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

    def places_of(self, slots: NDArray[Any]) -> NDArray[np.intp]:
        order = self.slot.argsort()
        return order[self.slot.searchsorted(slots, sorter=order)]


def map_arrays(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """`tree.map_structure` without its checks, which take longer than a whole step."""
    if isinstance(first, dict):
        return {key: map_arrays(function, part, *(other[key] for other in others)) for key, part in first.items()}
    if isinstance(first, tuple):
        return tuple(map_arrays(function, *parts) for parts in zip(first, *others, strict=True))
    return function(first, *others)


def leaves(arrays: Any) -> list[Any]:
    """In the order of `tree.flatten`, which sorts keys."""
    if not isinstance(arrays, dict | tuple):
        return [arrays]
    return [
        leaf
        for part in (arrays if isinstance(arrays, tuple) else map(arrays.get, sorted(arrays)))
        for leaf in leaves(part)
    ]


def take(arrays: Arrays, index: Any) -> Arrays:
    if arrays is None:
        return None
    if type(arrays) is dict:
        return {key: take(part, index) for key, part in arrays.items()}
    if not isinstance(arrays, np.ndarray):
        return map_arrays(lambda array: take(array, index), arrays)
    # `take` copies whole rows, where indexing goes through records a field at a time.
    return arrays.take(index, 0) if type(index) is np.ndarray and index.dtype == np.intp else arrays[index]


def scatter(stores: Arrays, places: Any, values: Arrays) -> None:
    """`stores[places] = values`, in each array."""
    if type(stores) is np.ndarray:
        stores[places] = values
    else:
        map_arrays(lambda store, part: store.__setitem__(places, part), stores, values)


def concatenate(parts: Sequence[Arrays]) -> Arrays:
    if len(parts) == 1 or parts[0] is None:
        return parts[0]
    return map_arrays(lambda *arrays: np.concatenate(arrays), *parts)


def split(
    rows: Rows, owners: Sequence[Owner], owner_of_row: NDArray[Any]
) -> list[tuple[Owner, Rows, NDArray[np.intp]]]:
    """For each owner that has any: the owner, its rows, and their places among all the rows."""
    shares = [(owner, np.flatnonzero(owner_of_row == index)) for index, owner in enumerate(owners)]
    return [
        (owner, rows[places] if len(places) < len(rows) else rows, places) for owner, places in shares if len(places)
    ]


def merge(parts: Sequence[Arrays], places: Sequence[NDArray[np.intp]]) -> Arrays:
    """Undo a `split`: `parts[k]` holds the rows that belong at `places[k]`."""
    if len(parts) == 1:
        return parts[0]
    order = np.empty(sum(map(len, places)), np.intp)
    order[np.concatenate(places)] = np.arange(len(order))
    return take(concatenate(parts), order)


def space_tree(space: spaces.Space[Any]) -> Any:
    """A space as nested dicts and tuples of simple spaces, shaped like its values."""
    if isinstance(space, spaces.Dict):
        return {key: space_tree(part) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(space_tree(part) for part in space)
    return space


def reach_of(space: Any) -> NDArray[np.float32] | None:
    """For a bounded box of whole numbers, such as bytes: what to divide by, to bring it within -1 to 1."""
    if not (isinstance(space, spaces.Box) and space.low.dtype.kind in "iu" and space.is_bounded()):
        return None
    return np.abs(np.array([space.low, space.high], np.float32)).max(axis=0, initial=1)


def scale_of(space: spaces.Space[Any]) -> NDArray[np.float32]:
    """The same as factors, for a flattened observation of any simple space."""
    reach = reach_of(space)
    return np.ones(spaces.flatdim(space), np.float32) if reach is None else np.reciprocal(reach.ravel())

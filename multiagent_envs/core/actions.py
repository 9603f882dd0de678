"""The checks that actions pass before they reach a kernel."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tree
from gymnasium import spaces
from numpy.typing import NDArray

from games.errors import InputError, unknown
from multiagent_envs.core.rows import Arrays, Role, concatenate, space_tree

_BYTES = bytes(range(256))
_FEW = 12  # actions, which are quicker to convert one by one
_INT64 = np.dtype(np.int64)


def check_actions(role: Role, table: NDArray[Any], actions: Any) -> Arrays:
    """One action for each row of `table`, as contiguous arrays: int64, or a box's own type."""
    choices, rows, kind = role.mask_size, len(table), type(actions)
    # The usual cases are settled in about a microsecond. Anything else gets the full check.
    if choices and rows and kind is np.ndarray and actions.dtype.kind in "iu" and actions.shape == (rows,):
        if actions.item(actions.argmin()) >= 0 and actions.item(actions.argmax()) < choices:
            return np.ascontiguousarray(actions, _INT64)
    elif choices and (kind is tuple or kind is list) and len(actions) == rows:
        try:
            packed = bytes(actions) if rows < _FEW else bytearray(actions)
            if not packed.translate(None, _BYTES[:choices]):
                return np.fromiter(packed, _INT64, rows) if rows < _FEW else np.array(packed, _INT64)
        except (TypeError, ValueError):  # `bytes` takes only whole numbers from 0 to 255
            pass
    return _check(role.action_space, actions, _Culprits(role, table, ""))


class SingleActions(dict[str, dict[tuple[int, int], Arrays]]):
    """Actions set one agent at a time: by role, and then by game and number."""

    def set(self, role: Role, table: NDArray[Any] | None, agent: str, game: int, action: Any) -> None:
        number = agent.rpartition("_")[2]
        if (
            table is None
            or not number.isdecimal()
            or not (own := (table["game"] == game) & (table["agent"] == int(number))).any()
        ):
            raise InputError(f"{agent} was not asked to act in game {game}")
        self.setdefault(role.name, {})[game, int(number)] = check_actions(
            role, table[own], stack_actions(role, [agent], [action])
        )

    def complete(
        self, actions: Mapping[str, Any], roles: Mapping[str, Role], deciding: Mapping[str, NDArray[Any]]
    ) -> dict[str, Any]:
        """A step's actions, with these for the roles that it leaves out. Each deciding role must then have some."""
        for name, given in actions.items():
            if name not in roles:
                raise unknown("role", name, roles)
            if name not in deciding and not (isinstance(given, list) and not given):
                check_actions(roles[name], np.zeros(0, roles[name].row_type), given)
        left_out = [name for name in deciding if name not in actions]
        for name in (name for name in left_out if name not in self):
            raise InputError(
                f"role {name!r} has {len(deciding[name])} deciding agents but got no actions; "
                f"the first is {roles[name].agent_id(deciding[name]['agent'][0])}"
            )
        return {**actions, **{name: self._gather(roles[name], deciding[name]) for name in left_out}}

    def _gather(self, role: Role, table: NDArray[Any]) -> Arrays:
        given, asked = self[role.name], list(zip(table["game"].tolist(), table["agent"].tolist(), strict=True))
        for game, number in (key for key in asked if key not in given):
            raise InputError(f"{role.agent_id(number)} must act in game {game}, but got no action")
        return concatenate([given[key] for key in asked])


def stack_actions(role: Role, agents: Sequence[str], actions: Sequence[Any]) -> Any:
    """From an action an agent to the nesting of the space, with a list at each leaf."""
    if not role.has_nested_actions:
        return actions
    shape = space_tree(role.action_space)
    for agent, action in zip(agents, actions, strict=True):
        try:
            tree.flatten_up_to(shape, action)
        except (TypeError, ValueError):
            raise InputError(f"{agent} chose {reprlib.repr(action)}; actions are in {role.action_space}") from None
    return tree.map_structure_up_to(shape, lambda *parts: list(parts), *actions)


def nearest_to_zero(space: Any) -> Any:
    """Of a simple space's values."""
    if isinstance(space, spaces.Box):
        return np.zeros(space.shape, space.dtype).clip(space.low, space.high)
    return getattr(space, "start", 0)


class _Culprits:
    __slots__ = ("part", "role", "table")

    def __init__(self, role: Role, table: NDArray[Any], part: str) -> None:
        self.role, self.table, self.part = role, table, part

    def within(self, key: Any) -> "_Culprits":
        return _Culprits(self.role, self.table, f"{self.part}[{key!r}]")

    def all(self, expected: str, got: str) -> InputError:
        return InputError(f"actions{self.part} for role {self.role.name!r} must be {expected}, but got {got}")

    def one(self, row: int, value: Any, space: spaces.Space[Any]) -> InputError:
        agent, game = self.role.agent_id(self.table["agent"][row]), self.table["game"][row]
        place = (f" for {self.part}" if self.part else "") + (f" in game {game}" if self.table["game"][-1] else "")
        shown = reprlib.repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
        return InputError(f"{agent} chose {shown}{place}; actions are {_describe(space)}")


def _describe(space: Any) -> str:
    if isinstance(space, spaces.Discrete):
        return f"{space.start} to {int(space.start) + int(space.n) - 1}"
    return f"in {space}"


def _check(space: spaces.Space[Any], actions: Any, culprits: _Culprits) -> Arrays:
    if isinstance(space, spaces.Discrete | spaces.Box | spaces.MultiDiscrete | spaces.MultiBinary):
        return _check_array(space, actions, culprits)
    if isinstance(space, spaces.Dict):
        if not isinstance(actions, Mapping) or set(actions) != set(space.keys()):
            raise culprits.all(f"a dict of {', '.join(space.keys())}", reprlib.repr(actions))
        return {key: _check(part, actions[key], culprits.within(key)) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        if not isinstance(actions, tuple | list) or len(actions) != len(space):
            raise culprits.all(f"a tuple of {len(space)}", reprlib.repr(actions))
        return tuple(_check(part, actions[key], culprits.within(key)) for key, part in enumerate(space))
    raise InputError(
        f"role {culprits.role.name!r} acts in {space}; use Discrete, MultiDiscrete, MultiBinary, Box, Dict or Tuple"
    )


def _check_array(space: Any, actions: Any, culprits: _Culprits) -> NDArray[Any]:
    shape = (len(culprits.table), *space.shape)
    array = _as_numbers(space, actions, culprits)
    if array.size == 0 == shape[0]:
        return np.zeros(shape, space.dtype if isinstance(space, spaces.Box) else np.int64)
    if array.shape != shape:
        raise culprits.all(f"of shape {shape}, a row for each deciding agent", f"shape {array.shape}")
    low: Any
    high: Any
    if isinstance(space, spaces.Discrete):
        low, high, dtype = space.start, int(space.start) + int(space.n) - 1, np.dtype(np.int64)
    elif isinstance(space, spaces.MultiDiscrete):
        low, high, dtype = space.start, space.start + space.nvec - 1, np.dtype(np.int64)
    elif isinstance(space, spaces.MultiBinary):
        low, high, dtype = 0, 1, np.dtype(np.int64)
    else:
        low, high, dtype = space.low, space.high, space.dtype
    # A float32 bound must admit the float64 number that it was rounded from.
    with np.errstate(over="ignore"):
        values = array.astype(dtype) if dtype.kind == "f" else array
    valid = np.isfinite(values) & (values >= low) & (values <= high)
    if dtype.kind != "f":
        valid &= values == np.floor(values)
    if not valid.all():
        row = int(np.argwhere(~valid)[0, 0])
        raise culprits.one(row, array[row], space)
    return np.ascontiguousarray(values, dtype)


def _as_numbers(space: spaces.Space[Any], actions: Any, culprits: _Culprits) -> NDArray[Any]:
    array = _numbers(actions)
    if array is not None:
        return array
    if isinstance(actions, list | tuple | np.ndarray) and np.iterable(actions):
        for row, action in zip(range(len(culprits.table)), actions, strict=False):
            numbers = _numbers(action)
            if numbers is None or numbers.shape != space.shape:
                raise culprits.one(row, action, space)
    raise culprits.all("an array of numbers", reprlib.repr(actions))


def _numbers(values: Any) -> NDArray[Any] | None:
    try:
        array = np.asarray(values)
    except ValueError:
        return None
    return array if array.dtype.kind in "iuf" else None

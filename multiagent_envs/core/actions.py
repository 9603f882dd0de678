"""The checks that actions pass before they reach a kernel."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.errors import InputError, unknown
from multiagent_envs.core.rows import Arrays, Role, concatenate


def check_actions(role: Role, table: NDArray[Any], actions: Any) -> Arrays:
    """Returns one action for each row of `table`, as contiguous arrays of int64 or of a box's own type."""
    choices = as_choices(role, len(table), actions)
    return _check(role.action_space, actions, _Culprits(role, table, "")) if choices is None else choices


def check_action(role: Role, number: int, action: Any, game: int = 0) -> Arrays:
    """Checks the action of one agent, and returns it as `check_actions` would."""
    table = np.zeros(1, role.row_type)
    table["agent"], table["game"] = number, game
    return check_actions(role, table, stack_actions(role, [role.agent_id(number)], [action]))


def as_choices(role: Role, count: int, actions: Any) -> NDArray[np.int64] | None:
    """A quick check for the usual case, `count` valid discrete actions. Returns None for anything else."""
    array = _numbers(actions) if role.mask_size and count else None
    if array is None or array.dtype.kind == "f" or array.shape != (count,):
        return None
    choices = np.ascontiguousarray(array, np.int64)
    unsigned = choices.view(np.uint64)  # a negative action becomes a huge one
    return choices if unsigned.item(unsigned.argmax()) < role.mask_size else None


def check_slot_actions(role: Role, num_games: int, actions: Mapping[str, Any]) -> Arrays:
    """Returns a role's actions by [game, slot], checked."""
    blank, table = blank_actions(role, num_games), np.zeros(num_games * role.slots, role.row_type)
    if np.shape(actions.get(role.name, ())) != blank.shape:
        raise InputError(f"the actions of role {role.name!r} must be by [game, slot], of shape {blank.shape}")
    table["game"], table["agent"] = np.divmod(np.arange(len(table)), role.slots)
    return check_actions(role, table, np.reshape(actions[role.name], (-1, *blank.shape[2:]))).reshape(blank.shape)


def blank_actions(role: Role, num_games: int) -> NDArray[Any]:
    """Returns valid actions by [game, slot], for a role whose action is one array."""
    space: Any = role.action_space
    if space.shape is None:
        raise InputError(f"a compiled game's action must be one array, but role {role.name!r} acts in {space}")
    return np.full((num_games, role.slots, *space.shape), nearest_to_zero(space), _stored_type(space))


def check_games(games: Any, num_games: int, name: str = "games") -> NDArray[np.bool_]:
    chosen = np.array(games)  # a copy, since it may be one of the batch's own arrays
    if chosen.dtype != np.bool_ or chosen.shape != (num_games,):
        raise InputError(f"{name} must be {num_games} booleans, but got {reprlib.repr(games)}")
    return chosen


class SingleActions(dict[str, dict[tuple[int, int], Arrays]]):
    """Actions set one agent at a time: by role, and then by game and number."""

    def set(self, role: Role, table: NDArray[Any] | None, agent: str, game: int, action: Any) -> None:
        numbers = [] if table is None else table["agent"][table["game"] == game].tolist()
        number = agent.rpartition("_")[2]
        if not number.isdecimal() or int(number) not in numbers:
            raise InputError(f"{agent} was not asked to act in game {game}")
        self.setdefault(role.name, {})[game, int(number)] = check_action(role, int(number), action, game)

    def complete(
        self, actions: Mapping[str, Any], roles: Mapping[str, Role], deciding: Mapping[str, NDArray[Any]]
    ) -> dict[str, Any]:
        """Returns a step's actions, with these for the roles that it leaves out. Every deciding role needs some."""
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
    """Turns an action for each agent into the nesting of the space, with a list at each leaf."""
    return _stack(role.action_space, agents, actions)


def _stack(space: spaces.Space[Any], agents: Sequence[str], actions: Sequence[Any]) -> Any:
    if space.shape is not None or not isinstance(space, spaces.Dict | spaces.Tuple):  # the first test is quicker
        return actions
    for agent, action in zip(agents, actions, strict=True):
        if not _has_parts(space, action):
            raise InputError(f"{agent} chose {reprlib.repr(action)}; actions are in {space}")
    return _map_parts(space, lambda key, part: _stack(part, agents, [action[key] for action in actions]))


def _has_parts(space: spaces.Dict | spaces.Tuple, value: Any) -> bool:
    if isinstance(space, spaces.Dict):
        return isinstance(value, Mapping) and set(value) == set(space.keys())
    return isinstance(value, tuple | list) and len(value) == len(space)


def _map_parts(space: spaces.Dict | spaces.Tuple, function: Callable[[Any, Any], Any]) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: function(key, part) for key, part in space.items()}
    return tuple(function(key, part) for key, part in enumerate(space))


def nearest_to_zero(space: Any) -> Any:
    """Returns the value of a simple space that is nearest to zero."""
    if isinstance(space, spaces.Box):
        return np.zeros(space.shape, space.dtype).clip(space.low, space.high)
    return getattr(space, "start", 0)


class _Culprits(NamedTuple):
    """Makes the errors that name a role, or one of its agents, and the part of a nested action."""

    role: Role
    table: NDArray[Any]
    part: str

    def all(self, expected: str, got: str) -> InputError:
        return InputError(f"actions{self.part} for role {self.role.name!r} must be {expected}, but got {got}")

    def one(self, row: int, value: Any, space: spaces.Space[Any]) -> InputError:
        agent, game = self.role.agent_id(self.table["agent"][row]), self.table["game"][row]
        place = (f" for {self.part}" if self.part else "") + (f" in game {game}" if self.table["game"][-1] else "")
        shown = reprlib.repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
        allowed = "{} to {}".format(*_bounds(space)) if isinstance(space, spaces.Discrete) else f"in {space}"
        return InputError(f"{agent} chose {shown}{place}; actions are {allowed}")


def _check(space: spaces.Space[Any], actions: Any, culprits: _Culprits) -> Arrays:
    if isinstance(space, spaces.Discrete | spaces.Box | spaces.MultiDiscrete | spaces.MultiBinary):
        return _check_array(space, actions, culprits)
    if isinstance(space, spaces.Dict | spaces.Tuple):
        if not _has_parts(space, actions):
            wanted = f"a dict of {', '.join(space)}" if isinstance(space, spaces.Dict) else f"a tuple of {len(space)}"
            raise culprits.all(wanted, reprlib.repr(actions))
        return _map_parts(
            space, lambda key, part: _check(part, actions[key], culprits._replace(part=f"{culprits.part}[{key!r}]"))
        )
    raise InputError(
        f"role {culprits.role.name!r} acts in {space}; use Discrete, MultiDiscrete, MultiBinary, Box, Dict or Tuple"
    )


def _check_array(space: Any, actions: Any, culprits: _Culprits) -> NDArray[Any]:
    shape, dtype = (len(culprits.table), *space.shape), _stored_type(space)
    array, (low, high) = _as_numbers(space, actions, culprits), _bounds(space)
    if array.size == 0 == shape[0]:
        return np.zeros(shape, dtype)
    if array.shape != shape:
        raise culprits.all(f"of shape {shape}, a row for each deciding agent", f"shape {array.shape}")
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


def _bounds(space: Any) -> tuple[Any, Any]:
    if isinstance(space, spaces.Discrete):
        return space.start, int(space.start) + int(space.n) - 1
    if isinstance(space, spaces.MultiDiscrete):
        return space.start, space.start + space.nvec - 1
    return (0, 1) if isinstance(space, spaces.MultiBinary) else (space.low, space.high)


def _stored_type(space: Any) -> np.dtype[Any]:
    return np.dtype(space.dtype if isinstance(space, spaces.Box) else np.int64)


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
    except (ValueError, TypeError):
        return None
    return array if array.dtype.kind in "iuf" else None

"""One role's rows as values by agent id."""

from typing import Any

import numpy as np
from gymnasium import spaces

from multiagent_envs.core.flattening import Flattener
from multiagent_envs.core.rows import AGENT, COLUMNS, FIRST, REWARD, TRUNCATED, Arrays, Role, Rows, map_arrays

Dicts = tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Any]]
FLAG = np.dtype(np.int8)
LISTED_IDS = 1000  # in `possible_agents`, for a role with births; RLlib goes through them all on each episode
REMEMBERED_IDS = 1 << 20
MANY_ROWS = 12  # from here on, iterating over an array is quicker than indexing it: the end takes as long as four rows


def agent_space(role: Role, key: str = "state") -> spaces.Dict:
    mask = {"action_mask": spaces.Box(0, 1, (role.mask_size,), np.int8)} if role.mask_size else {}
    return spaces.Dict({key: role.observation_space, **mask})


class RoleById:
    """`key` names the observation beside its mask. With `copies`, the `states` share no memory with the rows."""

    def __init__(self, role: Role, flat: bool, key: str, with_labels: bool, copies: bool = False) -> None:
        self.role, self.key, self.ids, self._copies = role, key, _Ids(role), copies
        self.listed = [self.ids[number] for number in range(role.max_agents or min(role.slots, LISTED_IDS))]
        self.is_masked = bool(role.mask_size) and not flat
        self.infos = InfoReader(role, with_labels)
        self._flattener = Flattener(role) if flat else None
        self.space = self._flattener.space if self._flattener else agent_space(role, key)

    def add_rows(self, rows: Any, dicts: Dicts, are_endings: bool, living: dict[str, bool]) -> list[str]:
        """Returns their ids. Those that are new join the living."""
        observations, rewards, terminated, truncated, infos = dicts
        ids, known, key, states, read_info = [], self.ids, self.key, self.states(rows), self.infos.read
        masks = rows.action_mask.view(FLAG) if self.is_masked else None
        for index, row in enumerate(self.role.tuples(rows.table)):
            agent = known[row[AGENT]]
            ids.append(agent)
            if row[FIRST]:
                living[agent] = False
            observations[agent] = states[index] if masks is None else {key: states[index], "action_mask": masks[index]}
            rewards[agent] = row[REWARD]
            terminated[agent], truncated[agent] = are_endings and not row[TRUNCATED], False
            infos[agent] = read_info(row)
        return ids

    def states(self, rows: Rows) -> Any:
        """An entry a row. Beside a mask, it is still to be put under its key."""
        if self._flattener:
            return self._flattener.vectors(rows)
        if type(states := rows.obs) is not np.ndarray:
            states = _unstack(map_arrays(np.copy, states) if self._copies else states)
        elif self._copies:
            states = states.copy()
        return states if self.is_masked else [{self.key: state} for state in states]


class InfoReader:
    """`read(row)` is the info dict of a row that is a tuple."""

    def __init__(self, role: Role, with_labels: bool = True) -> None:
        self._given = role, with_labels
        self.labels = labels = role.labels if with_labels else {}
        values = {name: f"row[{column}]" for column, name in enumerate(role.infos, len(COLUMNS))}
        values |= {name: f"labels[{name!r}][{values[name]}]" for name in labels}
        # Written out, as `namedtuple` does, since a loop over the infos takes twice as long.
        entries = ", ".join(f"{name!r}: {value}" for name, value in values.items())
        self.read = eval(f"lambda row: {{{entries}}}", {"labels": labels})

    def __reduce__(self) -> tuple[Any, ...]:
        return InfoReader, self._given


class _Ids(dict[int, str]):
    """By number. A dict finds a key sooner if it is the same object as before."""

    def __init__(self, role: Role) -> None:
        self._role = role

    def __missing__(self, number: int) -> str:
        if len(self) > REMEMBERED_IDS:
            self.clear()
        agent = self[number] = self._role.agent_id(number)
        return agent


def _unstack(arrays: Arrays) -> list[Any]:
    if type(arrays) is np.ndarray:
        return [arrays[row] for row in range(len(arrays))] if len(arrays) < MANY_ROWS else list(arrays)
    if type(arrays) is tuple:
        return list(zip(*map(_unstack, arrays), strict=True))
    if len(arrays) == 2:  # the usual pair of a picture and a vector, in one pass
        (one, ones), (other, others) = arrays.items()
        if type(ones) is type(others) is np.ndarray:
            if len(ones) < MANY_ROWS:
                return [{one: ones[row], other: others[row]} for row in range(len(ones))]
            return [{one: first, other: second} for first, second in zip(ones, others)]  # noqa: B905
    return [dict(zip(arrays, values, strict=True)) for values in zip(*map(_unstack, arrays.values()), strict=True)]

"""Converts one role's rows to values by agent id."""

# ruff: noqa: B905 (passing `strict` to each zip slows a step measurably)
from collections.abc import Iterable
from itertools import repeat
from typing import Any

import numpy as np
from gymnasium import spaces

from multiagent_envs.core.flattening import Flattener
from multiagent_envs.core.rows import Arrays, Role, Rows

ById = dict[str, Any]
_FLAG = np.dtype(np.int8)
LISTED_IDS = 1000  # in `possible_agents`, for a role with births; RLlib goes through them all on each episode


def agent_space(role: Role, key: str = "state") -> spaces.Dict:
    mask = {"action_mask": spaces.Box(0, 1, (role.mask_size,), np.int8)} if role.mask_size else {}
    return spaces.Dict({key: role.observation_space, **mask})


class RoleById:
    """`key` is the name of the observation in the dict that also holds the action mask."""

    def __init__(self, role: Role, flat: bool, key: str, with_labels: bool) -> None:
        self.role, self._key, self._with_labels, self._ids = role, key, with_labels, _Ids(role)
        self.listed = [self._ids[number] for number in range(role.max_agents or min(role.slots, LISTED_IDS))]
        self._flattener = Flattener(role) if flat else None
        self.space: spaces.Space[Any] = self._flattener.space if self._flattener else agent_space(role, key)

    def add(self, rows: Rows, observations: ById, rewards: ById, infos: ById) -> list[str]:
        """Writes the rows into the dicts, and returns their agents' ids."""
        ids, key = [*map(self._ids.__getitem__, rows.table["agent"].tolist())], self._key
        if self._flattener:
            observations.update(zip(ids, self._flattener.vectors(rows)))
        elif rows.action_mask is None:
            for agent, state in zip(ids, _unstack(rows.obs, len(ids))):
                observations[agent] = {key: state}
        else:
            for agent, state, mask in zip(ids, _unstack(rows.obs, len(ids)), rows.action_mask.view(_FLAG)):
                observations[agent] = {key: state, "action_mask": mask}
        for agent, reward, info in zip(ids, rows.table["reward"].tolist(), infos_of(rows, self._with_labels)):
            rewards[agent], infos[agent] = reward, info
        return ids


class _Ids(dict[int, str]):
    """Keeps each id by its number, because formatting and hashing a new string on every step is slow."""

    def __init__(self, role: Role) -> None:
        self._role = role

    def __missing__(self, number: int) -> str:
        return self.setdefault(number, self._role.agent_id(number))


def infos_of(rows: Rows, with_labels: bool = True) -> list[dict[str, Any]]:
    """Returns an info dict for each row. Without labels, an info that is stored as a code stays a number."""
    shared, varying, labels = {}, [], rows.role.labels if with_labels else {}
    for name in rows.role.infos:
        values = rows.table[name].tolist()
        if name in labels:
            values = [*map(labels[name].__getitem__, values)]
        shared[name] = values[0]
        if values.count(values[0]) < len(values):
            varying.append((name, values))
    # Most infos are the same for all the agents of a game, and copying a dict is quicker than filling one.
    infos = [*map(dict.copy, [shared] * len(rows.table))]
    for name, values in varying:
        for info, value in zip(infos, values):
            info[name] = value
    return infos


def _unstack(arrays: Arrays, count: int) -> Iterable[Any]:
    """Returns the `count` rows of nested arrays, each nested in the same way."""
    if isinstance(arrays, dict):
        rows: list[dict[str, Any]] = [{} for _ in range(count)]
        for key, part in arrays.items():
            for row, value in zip(rows, _unstack(part, count)):
                row[key] = value
        return rows
    return zip(*map(_unstack, arrays, repeat(count))) if isinstance(arrays, tuple) else arrays

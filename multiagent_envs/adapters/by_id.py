"""Converts one role's rows to values by agent id."""

# ruff: noqa: B905 (passing `strict` to each zip slows a step measurably)
from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces

from multiagent_envs.core.flattening import Flattener
from multiagent_envs.core.rows import Arrays, Role, Rows

LISTED_IDS = 1000  # in `possible_agents`, for a role with births; RLlib goes through them all on each episode


def agent_space(role: Role, key: str = "state") -> spaces.Dict:
    mask = {"action_mask": spaces.Box(0, 1, (role.mask_size,), np.int8)} if role.mask_size else {}
    return spaces.Dict({key: role.observation_space, **mask})


class RoleById:
    """`key` is the name of the observation in the dict that also holds the action mask."""

    def __init__(self, role: Role, flat: bool, key: str) -> None:
        self.role, self._key, self._ids = role, key, _Ids(role)
        self.listed = [self._ids[number] for number in range(role.max_agents or min(role.slots, LISTED_IDS))]
        self._flattener = Flattener(role) if flat else None
        self.space = self._flattener.space if self._flattener else agent_space(role, key)

    def ids(self, rows: Rows) -> list[str]:
        return [*map(self._ids.__getitem__, rows.table["agent"].tolist())]

    def observations(self, rows: Rows) -> Iterable[Any]:
        if self._flattener:
            return self._flattener.vectors(rows)
        key, states = self._key, _unstack(rows.obs, len(rows))
        if rows.action_mask is None:
            return [{key: state} for state in states]
        return [{key: state, "action_mask": mask} for state, mask in zip(states, rows.action_mask.view(np.int8))]


class _Ids(dict[int, str]):
    """Keeps each id by its number, because formatting and hashing a new string on every step is slow."""

    def __init__(self, role: Role) -> None:
        self._role = role

    def __missing__(self, number: int) -> str:
        return self.setdefault(number, self._role.agent_id(number))


def infos_of(rows: Rows, with_labels: bool = True) -> list[dict[str, Any]]:
    """Returns an info dict for each row. Without labels, an info that is stored as a code stays a number."""
    infos: list[dict[str, Any]] = [{} for _ in range(len(rows))]
    for name in rows.role.infos:
        values = rows.table[name].tolist()
        if with_labels and name in rows.role.labels:
            values = map(rows.role.labels[name].__getitem__, values)
        for info, value in zip(infos, values):
            info[name] = value
    return infos


def _unstack(arrays: Arrays, count: int) -> Iterable[Any]:
    if isinstance(arrays, tuple):
        return zip(*(_unstack(part, count) for part in arrays), strict=True)
    if not isinstance(arrays, dict):
        return arrays
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, part in arrays.items():
        for row, value in zip(rows, _unstack(part, count)):
            row[key] = value
    return rows

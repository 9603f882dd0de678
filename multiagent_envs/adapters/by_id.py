"""Converts one role's rows to values by agent id."""

# ruff: noqa: B905 (passing `strict` to each zip slows a step measurably)
from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces

from multiagent_envs.core.flattening import Flattener
from multiagent_envs.core.rows import Arrays, Role, Rows, map_arrays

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
        self.space: spaces.Space[Any] = self._flattener.space if self._flattener else agent_space(role, key)

    def ids(self, rows: Rows) -> list[str]:
        return [*map(self._ids.__getitem__, rows.table["agent"].tolist())]

    def observations(self, ids: list[str], rows: Rows) -> dict[str, Any]:
        if self._flattener:
            return dict(zip(ids, self._flattener.vectors(rows)))
        key, states = self._key, _unstack(rows.obs, len(ids))
        if rows.action_mask is None:
            return {agent: {key: state} for agent, state in zip(ids, states)}
        masks = rows.action_mask.view(np.int8)
        return {agent: {key: state, "action_mask": mask} for agent, state, mask in zip(ids, states, masks)}


class _Ids(dict[int, str]):
    """Keeps each id by its number, because formatting and hashing a new string on every step is slow."""

    def __init__(self, role: Role) -> None:
        self._role = role

    def __missing__(self, number: int) -> str:
        return self.setdefault(number, self._role.agent_id(number))


def copy_of(rows: Rows) -> Rows:
    masks = None if rows.action_mask is None else rows.action_mask.copy()
    table = rows.table.repeat(1)  # `copy` would go through the records a field at a time
    return Rows(rows.role, table, map_arrays(np.ndarray.copy, rows.obs), masks)


def infos_of(rows: Rows, with_labels: bool = True) -> list[dict[str, Any]]:
    """Returns an info dict for each row. Without labels, an info that is stored as a code stays a number."""
    columns = {name: rows.table[name].tolist() for name in rows.role.infos}
    for name, labels in rows.role.labels.items() if with_labels else ():
        columns[name] = [labels[code] for code in columns[name]]
    # Most infos are the same for all the agents of a game, and copying a dict is quicker than filling one.
    first = {name: values[0] for name, values in columns.items()}
    infos = [first.copy() for _ in range(len(rows.table))]
    for name, values in columns.items():
        if values.count(values[0]) < len(values):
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

"""A batch of one game as dicts by agent id: what the RLlib and PettingZoo views share."""

import reprlib
from collections.abc import Mapping
from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.errors import InputError, unknown
from multiagent_envs.actions import stack_actions
from multiagent_envs.batch import Batch, Step
from multiagent_envs.flat import Flattener
from multiagent_envs.rows import COLUMNS, Arrays, Role, Rows, role_of

Dicts = tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Any]]
_REWARD, _AGENT, _FIRST, _TRUNCATED = map(list(COLUMNS).index, ("reward", "agent", "first", "truncated"))
LISTED_IDS = 1000  # in `possible_agents`, for a role with births; RLlib goes through them all on each episode
REMEMBERED_IDS = 1 << 20
MANY_ROWS = 12  # from here on, going by columns is quicker than going by rows
_FLAG = np.dtype(np.int8)


def agent_space(role: Role, key: str = "state") -> spaces.Dict:
    mask = {"action_mask": spaces.Box(0, 1, (role.mask_size,), np.int8)} if role.mask_size else {}
    return spaces.Dict({key: role.observation_space, **mask})


class _RoleView:
    """Turns one role's rows into RLlib's values."""

    def __init__(self, role: Role, flat: bool, key: str, with_labels: bool) -> None:
        self.role, self.flat, self._key = role, flat, key
        self.ids, self.listed = _Ids(role), range(role.max_agents or min(role.slots, LISTED_IDS))
        self.is_nested = isinstance(role.action_space, spaces.Dict | spaces.Tuple)
        labels = role.labels if with_labels else {}
        self.infos = [(name, column, labels.get(name)) for column, name in enumerate(role.infos, len(COLUMNS))]
        self._own_infos = [info for info in self.infos if info[0] not in role.common_infos]
        self.space: spaces.Space[Any] = agent_space(role, key)
        if flat:
            self._flattener = Flattener(role)
            self.space = self._flattener.space

    def observations(self, rows: Rows) -> Any:
        obs, masks, key = rows.obs, rows.action_mask, self._key
        if self.flat:
            return self._flattener.vectors(rows)
        if masks is None:
            return [{key: state} for state in _unstack(obs)]
        flags = masks.view(_FLAG)
        states = obs if type(obs) is np.ndarray else _unstack(obs)
        if len(flags) < MANY_ROWS:  # indexing, since the end of an iteration over an array takes as long as four rows
            return [{key: states[row], "action_mask": flags[row]} for row in range(len(flags))]
        return [{key: state, "action_mask": mask} for state, mask in zip(states, flags, strict=False)]

    def many_infos(self, table: NDArray[Any]) -> list[dict[str, Any]]:
        """Those of decisions. Copying a dict is quicker than making one."""
        row = table.item(0)
        first = {name: labels[row[column]] if labels else row[column] for name, column, labels in self.infos}
        infos = list(map(dict.copy, repeat(first, len(table))))
        for name, _, labels in self._own_infos:
            values = table[name].tolist()
            for info, value in zip(infos, map(labels.__getitem__, values) if labels else values, strict=False):
                info[name] = value
        return infos


class _Ids(dict[int, str]):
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
    parts = iter(arrays.items())
    key, part = next(parts)
    rows = [{key: value} for value in _unstack(part)]
    for key, part in parts:
        for row, value in zip(rows, _unstack(part), strict=False):
            row[key] = value
    return rows


class DictGame:
    """`agents` has the living, and those that ended on the last step. `key` names the observation beside its mask."""

    def __init__(self, batch: Batch[Any], flat: bool, key: str, with_labels: bool = True) -> None:
        if not isinstance(flat, bool):
            raise InputError(f"flat is {flat!r}; it should be True or False")
        self.batch = batch
        self._views = {name: _RoleView(role, flat, key, with_labels) for name, role in batch.roles.items()}
        self.listed = [view.ids[number] for view in self._views.values() for number in view.listed]
        self.has_births = any(role.max_agents is None for role in batch.roles.values())
        self.agents = list(self.listed)
        self.deciding: dict[str, list[str]] = {}  # by role
        self.living: dict[str, None] = {}
        self._roster_changed = False

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._view_of(agent).space

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._view_of(agent).role.action_space

    def reset(self, seed: int | None) -> Dicts:
        steps = self.batch.reset(seed)
        self.living = {}
        return self._to_dicts(steps)

    def step(self, action_dict: Mapping[str, Any]) -> Dicts:
        actions, asked = {}, 0
        for role, ids in self.deciding.items():
            try:
                chosen = itemgetter(*ids)(action_dict) if len(ids) > 1 else [action_dict[ids[0]]]
            except (KeyError, TypeError, IndexError):
                raise self._wrong_agents(action_dict) from None
            actions[role] = (
                stack_actions(self._views[role].role, ids, chosen) if self._views[role].is_nested else chosen
            )
            asked += len(ids)
        if asked and len(action_dict) != asked:
            raise self._wrong_agents(action_dict)
        return self._to_dicts(self.batch.step(actions))

    def _view_of(self, agent: str) -> _RoleView:
        if role_of(str(agent)) not in self._views:
            raise unknown("agent", agent, self.listed[:20])
        return self._views[role_of(agent)]

    def _to_dicts(self, steps: dict[str, Step]) -> Dicts:
        dicts: Dicts = ({}, {}, {}, {}, {})
        deciding, was_cut, ended = {}, False, []
        for role, (decisions, endings) in steps.items():
            if len(decisions.table):
                deciding[role] = self._add_rows(self._views[role], decisions, dicts, False)
            if len(endings.table):
                ended += self._add_rows(self._views[role], endings, dicts, True)
                was_cut = was_cut or not all(map(dicts[2].__getitem__, ended))
        self.deciding = deciding
        dicts[3].update(dicts[2])
        if self._roster_changed or ended:
            self.agents, self._roster_changed = list(self.living), bool(ended)
            for agent in ended:
                del self.living[agent]
                dicts[3][agent] = False
        # RLlib counts an agent's own truncation flag as a termination once another agent has died.
        dicts[2]["__all__"], dicts[3]["__all__"] = not deciding and not was_cut, not deciding and was_cut
        if deciding and was_cut:
            dicts[3].update({agent: not dicts[2][agent] for agent in ended})
        return dicts

    def _add_rows(self, view: _RoleView, rows: Rows, dicts: Dicts, ending: bool) -> list[str]:
        if len(rows.table) >= MANY_ROWS and not ending:
            return self._add_many_decisions(view, rows, dicts)
        observations, rewards, terminated, _, infos = dicts
        ids, known, seen = [], view.ids, view.observations(rows)
        for index, row in enumerate(rows.table.tolist()):
            agent = known[row[_AGENT]]
            ids.append(agent)
            observations[agent] = seen[index]
            rewards[agent] = row[_REWARD]
            terminated[agent] = ending and not row[_TRUNCATED]
            infos[agent] = info = {}
            for name, column, labels in view.infos:
                info[name] = labels[row[column]] if labels else row[column]
            if row[_FIRST]:
                self.living[agent], self._roster_changed = None, True
        return ids

    def _add_many_decisions(self, view: _RoleView, rows: Rows, dicts: Dicts) -> list[str]:
        """As `_add_rows`, but a column at a time."""
        table = rows.table
        ids = list(map(view.ids.__getitem__, table["agent"].tolist()))
        dicts[0].update(zip(ids, view.observations(rows), strict=False))
        dicts[1].update(zip(ids, table["reward"].tolist(), strict=False))
        dicts[2].update(zip(ids, repeat(False)))
        dicts[4].update(zip(ids, view.many_infos(table), strict=False))
        for row in table["first"].nonzero()[0].tolist():
            self.living[ids[row]], self._roster_changed = None, True
        return ids

    def _wrong_agents(self, action_dict: Any) -> InputError:
        asked = [agent for ids in self.deciding.values() for agent in ids]
        if not isinstance(action_dict, Mapping):
            return InputError(f"actions must be a dict by agent id, but got {reprlib.repr(action_dict)}")
        strangers = [agent for agent in action_dict if agent not in asked]
        if strangers:
            return InputError(f"{strangers[0]!r} was not asked to act; the deciding agents are {reprlib.repr(asked)}")
        return InputError(f"{next(agent for agent in asked if agent not in action_dict)} must act, but got no action")

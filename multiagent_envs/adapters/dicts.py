"""A batch of one game as dicts by agent id. The RLlib and PettingZoo views are built on this."""

import reprlib
from collections.abc import Mapping, Sequence
from itertools import compress
from operator import itemgetter
from typing import Any

from gymnasium import spaces

from games.errors import InputError, unknown
from multiagent_envs.adapters.by_id import ById, RoleById
from multiagent_envs.core.actions import stack_actions
from multiagent_envs.core.batch import Batch, Step
from multiagent_envs.core.rows import role_of

Dicts = tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Any]]


class DictGame:
    """Steps the game with dicts. Each agent has its own flags, and there is no `__all__`."""

    def __init__(self, batch: Batch[Any], flat: bool, key: str, with_labels: bool = True) -> None:
        if not isinstance(flat, bool):
            raise InputError(f"flat is {flat!r}; it should be True or False")
        self.batch = batch
        self._views = {name: RoleById(role, flat, key, with_labels) for name, role in batch.roles.items()}
        self.listed = [agent for view in self._views.values() for agent in view.listed]
        self.has_births = any(role.max_agents is None for role in batch.roles.values())
        self.deciding: dict[str, Sequence[str]] = {}  # by role
        self.living: dict[str, bool] = {}  # an ordered set
        self.ended: list[str] = []  # on the last step
        self.cut: list[str] = []  # those of the ended that were truncated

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
            actions[role] = stack_actions(self._views[role].role, ids, chosen)
            asked += len(ids)
        if asked and len(action_dict) != asked:
            raise self._wrong_agents(action_dict)
        return self._to_dicts(self.batch.step(actions, autoreset=False))

    def _view_of(self, agent: str) -> RoleById:
        if role_of(str(agent)) not in self._views:
            raise unknown("agent", agent, self.listed[:20])
        return self._views[role_of(agent)]

    def _to_dicts(self, steps: dict[str, Step]) -> Dicts:
        obs: ById = {}
        rewards: ById = {}
        infos: ById = {}
        self.deciding, self.ended, self.cut = {}, [], []
        for role, (decisions, endings) in steps.items():
            if len(endings.table):
                self.ended += (ids := self._views[role].add(endings, obs, rewards, infos))
                self.cut += compress(ids, endings.table["truncated"].tolist())
            if len(decisions.table):
                self.deciding[role] = self._views[role].add(decisions, obs, rewards, infos)
        terminated = dict.fromkeys(obs, False)
        truncated = terminated.copy()
        self.living |= terminated
        for agent in self.ended:
            del self.living[agent]
            terminated[agent] = True
        for agent in self.cut:
            terminated[agent], truncated[agent] = False, True
        return obs, rewards, terminated, truncated, infos

    def _wrong_agents(self, action_dict: Any) -> InputError:
        asked = dict.fromkeys(agent for ids in self.deciding.values() for agent in ids)
        if not isinstance(action_dict, Mapping):
            return InputError(f"actions must be a dict by agent id, but got {reprlib.repr(action_dict)}")
        for agent in (agent for agent in action_dict if agent not in asked):
            return InputError(f"{agent!r} was not asked to act; the deciding agents are {reprlib.repr([*asked])}")
        return InputError(f"{next(agent for agent in asked if agent not in action_dict)} must act, but got no action")

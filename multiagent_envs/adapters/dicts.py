"""A batch of one game as dicts by agent id: what the RLlib and PettingZoo views share."""

# ruff: noqa: B905 (passing `strict` to each zip slows a step measurably)
import reprlib
from collections.abc import Mapping, Sequence
from itertools import repeat
from operator import itemgetter
from typing import Any

from gymnasium import spaces

from games.errors import InputError, unknown
from multiagent_envs.adapters.by_id import RoleById, infos_of
from multiagent_envs.core.actions import stack_actions
from multiagent_envs.core.batch import Batch, Step
from multiagent_envs.core.rows import Rows, role_of

Dicts = tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Any]]


class DictGame:
    def __init__(self, batch: Batch[Any], flat: bool, key: str, with_labels: bool = True) -> None:
        if not isinstance(flat, bool):
            raise InputError(f"flat is {flat!r}; it should be True or False")
        self.batch, self._with_labels = batch, with_labels
        self._views = {name: RoleById(role, flat, key) for name, role in batch.roles.items()}
        self.listed = [agent for view in self._views.values() for agent in view.listed]
        self.has_births = any(role.max_agents is None for role in batch.roles.values())
        self._has_nested_actions = any(role.has_nested_actions for role in batch.roles.values())
        self.deciding: dict[str, Sequence[str]] = {}  # by role
        self.living: dict[str, bool] = {}  # all False
        self.ended: list[str] = []  # on the last step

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
            actions[role] = stack_actions(self._views[role].role, ids, chosen) if self._has_nested_actions else chosen
            asked += len(ids)
        if asked and len(action_dict) != asked:
            raise self._wrong_agents(action_dict)
        return self._to_dicts(self.batch.step(actions))

    def _view_of(self, agent: str) -> RoleById:
        if role_of(str(agent)) not in self._views:
            raise unknown("agent", agent, self.listed[:20])
        return self._views[role_of(agent)]

    def _to_dicts(self, steps: dict[str, Step]) -> Dicts:
        dicts: Dicts = {}, {}, {}, {}, {}
        self.deciding, self.ended = {}, []
        for role, (decisions, endings) in steps.items():
            if len(endings):
                self.ended += self._add(endings, dicts, are_endings=True)
            if len(decisions):
                self.deciding[role] = self._add(decisions, dicts, are_endings=False)
        _, rewards, terminated, truncated, _ = dicts
        self.living |= terminated
        is_over, cut = not self.deciding, [agent for agent in self.ended if not terminated[agent]]
        for agent in self.ended:
            del self.living[agent]
        # At the end, RLlib counts an agent's own truncation flag as a termination if another has died.
        truncated |= dict.fromkeys(rewards, False) | dict.fromkeys(cut, not is_over)
        terminated["__all__"], truncated["__all__"] = is_over and not cut, is_over and bool(cut)
        return dicts

    def _add(self, rows: Rows, dicts: Dicts, are_endings: bool) -> list[str]:
        """Writes the rows into the dicts, and returns their ids."""
        observations, rewards, terminated, _, infos = dicts
        view = self._views[rows.role.name]
        ids = view.ids(rows)
        observations.update(zip(ids, view.observations(rows)))
        rewards.update(zip(ids, rows.reward.tolist()))
        terminated.update(zip(ids, (~rows.truncated).tolist() if are_endings else repeat(False)))
        infos.update(zip(ids, infos_of(rows, self._with_labels)))
        return ids

    def _wrong_agents(self, action_dict: Any) -> InputError:
        asked = dict.fromkeys(agent for ids in self.deciding.values() for agent in ids)
        if not isinstance(action_dict, Mapping):
            return InputError(f"actions must be a dict by agent id, but got {reprlib.repr(action_dict)}")
        for agent in (agent for agent in action_dict if agent not in asked):
            return InputError(f"{agent!r} was not asked to act; the deciding agents are {reprlib.repr([*asked])}")
        return InputError(f"{next(agent for agent in asked if agent not in action_dict)} must act, but got no action")

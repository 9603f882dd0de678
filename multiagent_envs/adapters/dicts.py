"""A batch of one game as dicts by agent id: what the RLlib and PettingZoo views share."""

import reprlib
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

from gymnasium import spaces

from games.errors import InputError, unknown
from multiagent_envs.adapters.by_id import Dicts, RoleById
from multiagent_envs.core.actions import stack_actions
from multiagent_envs.core.batch import Batch, Step
from multiagent_envs.core.rows import role_of


class DictGame:
    _borrows = False  # true if it takes rows on loan, and hands out copies

    def __init__(self, batch: Batch[Any], flat: bool, key: str, with_labels: bool = True) -> None:
        if not isinstance(flat, bool):
            raise InputError(f"flat is {flat!r}; it should be True or False")
        self.batch = batch
        self._views = {
            name: RoleById(role, flat, key, with_labels, self._borrows) for name, role in batch.roles.items()
        }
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
        self._forget_the_living()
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
        return self._to_dicts(self.batch.step_on_loan(actions) if self._borrows else self.batch.step(actions))

    def _view_of(self, agent: str) -> RoleById:
        if role_of(str(agent)) not in self._views:
            raise unknown("agent", agent, self.listed[:20])
        return self._views[role_of(agent)]

    def _forget_the_living(self) -> None:
        self.living = {}

    def _to_dicts(self, steps: dict[str, Step]) -> Dicts:
        dicts: Dicts = {}, {}, {}, {}, {}
        self.deciding, self.ended = {}, []
        for role, (decisions, endings) in steps.items():
            if len(endings.table):
                self.ended += self._views[role].add_rows(endings, dicts, True, self.living)
            if len(decisions.table):
                self.deciding[role] = self._views[role].add_rows(decisions, dicts, False, self.living)
        return self._conclude(dicts)

    def _conclude(self, dicts: Dicts) -> Dicts:
        """Take the ended from among the living, and set the flags that depend on whether the game is over."""
        terminated, truncated, was_cut, is_over = dicts[2], dicts[3], False, not self.deciding
        for agent in self.ended:
            del self.living[agent]
            if not terminated[agent]:
                # At the end, RLlib counts an agent's own truncation flag as a termination if another has died.
                was_cut, truncated[agent] = True, not is_over
        terminated["__all__"], truncated["__all__"] = is_over and not was_cut, is_over and was_cut
        return dicts

    def _wrong_agents(self, action_dict: Any) -> InputError:
        asked = dict.fromkeys(agent for ids in self.deciding.values() for agent in ids)
        if not isinstance(action_dict, Mapping):
            return InputError(f"actions must be a dict by agent id, but got {reprlib.repr(action_dict)}")
        for agent in (agent for agent in action_dict if agent not in asked):
            return InputError(f"{agent!r} was not asked to act; the deciding agents are {reprlib.repr([*asked])}")
        return InputError(f"{next(agent for agent in asked if agent not in action_dict)} must act, but got no action")

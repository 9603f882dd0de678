"""A batch of one game through PettingZoo's two interfaces."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from games.errors import InputError
from multiagent_envs.adapters.dicts import DictGame, Dicts
from multiagent_envs.adapters.opening import METADATA, one_game, show
from multiagent_envs.core.actions import check_actions, stack_actions
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import Role, map_arrays, role_of

_WHOLE = (int, np.integer)


def make_parallel(
    name: str | Batch[Any], flat: bool = False, render_mode: str | None = None, **options: Any
) -> "Parallel":
    """A waiting agent repeats its observation, and its action is ignored."""
    batch = one_game(name, render_mode, options)
    if batch.takes_turns:
        raise InputError(f"the players of {name} take turns; use make_aec")
    return Parallel(batch, flat, render_mode)


def make_aec(name: str | Batch[Any], flat: bool = False, render_mode: str | None = None, **options: Any) -> "AEC":
    """Agents that act at once are asked in turn, and the game moves when the last has answered."""
    return AEC(one_game(name, render_mode, options), flat, render_mode)


class _View:
    """A game with births has no `possible_agents`, as PettingZoo has it."""

    def __init__(self, batch: Batch[Any], flat: bool, render_mode: str | None) -> None:
        if any(role.is_low_level for role in batch.roles.values()):
            raise InputError("PettingZoo has no view of options; use make, or the flat game")
        self.batch, self.render_mode = batch, render_mode
        self._game = DictGame(batch, flat, "observation", with_labels=False)  # TorchRL makes a tensor of every info
        self.metadata = {**METADATA, "name": type(batch).__name__, "is_parallelizable": not batch.takes_turns}
        self.agents: list[str] = []
        if not self._game.has_births:
            self.possible_agents = list(self._game.listed)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._game.observation_space(agent)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._game.action_space(agent)

    def render(self) -> Any:
        return show(self.batch, self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""

    def _step(self, actions: Mapping[str, Any]) -> Dicts:
        """With each agent's own truncation flag, and no `__all__`."""
        dicts = self._game.step(actions)
        if self.render_mode == "human":
            self.render()
        del dicts[2]["__all__"]
        if dicts[3].pop("__all__"):
            dicts[3].update({agent: not is_terminated for agent, is_terminated in dicts[2].items()})
        return dicts


class Parallel(_View, ParallelEnv[str, Any, Any]):
    _waiting: dict[str, Any] = {}  # each one's latest observation and info

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        obs, _, _, _, infos = self._game.reset(seed)
        self.agents, self._waiting, self._latest = list(obs), {}, (obs, infos)
        return obs, infos

    def step(self, actions: Mapping[str, Any]) -> Dicts:
        if self._waiting and isinstance(actions, Mapping):
            actions = {agent: action for agent, action in actions.items() if agent not in self._waiting}
        obs, rewards, terminated, truncated, infos = dicts = self._step(actions)
        if len(obs) < len(self._game.living) + len(self._game.ended):
            (seen, told), waiting = self._latest, self._waiting
            self._waiting = {}
            for agent in self._game.living:
                if agent not in obs:
                    obs[agent], infos[agent] = self._waiting[agent] = waiting.get(agent) or (seen[agent], told[agent])
                    rewards[agent], terminated[agent], truncated[agent] = 0.0, False, False
        elif self._waiting:
            self._waiting = {}
        self.agents, self._latest = list(self._game.living), (obs, infos)
        return dicts


class AEC(_View, AECEnv[str, Any, Any]):
    infos: dict[str, Any]
    terminations: dict[str, bool]
    truncations: dict[str, bool]
    _paid: list[str]

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.agents, self._paid = [], []
        self._seen: dict[str, Any] = {}
        self._roles: dict[str, Role] = {}
        self._actions: dict[str, Any] = {}
        self.infos = {}
        self.terminations = {}
        self.truncations = {}
        self.rewards: dict[str, float] = {}
        self._cumulative_rewards: dict[str, float] = {}
        obs, rewards, terminated, truncated, infos = self._game.reset(seed)
        del terminated["__all__"], truncated["__all__"]
        if not self._game.has_births:  # those whose first turn is still to come are in the game too
            for agent in self.possible_agents:
                self._admit(agent)
        self._take_in(obs, rewards, terminated, truncated, infos)

    def observe(self, agent: str) -> Any:
        """Its latest observation; zeros before its first."""
        try:
            return self._seen[agent]
        except KeyError:
            return map_arrays(np.zeros_like, self.observation_space(agent).sample())

    def step(self, action: Any) -> None:
        if not self.agents:
            raise InputError("there is no agent to act; call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._retire(agent, action)
        else:
            self._collect(agent, action)

    def _retire(self, agent: str, action: Any) -> None:
        if action is not None:
            raise InputError(f"{agent} has ended, so its action must be None")
        self._clear_paid()
        for values in (self.terminations, self.truncations, self.rewards, self._cumulative_rewards, self.infos):
            del values[agent]
        del self._roles[agent]
        self.agents.remove(agent)
        if self._turns:
            self.agent_selection = self._turns.pop()

    def _collect(self, agent: str, action: Any) -> None:
        role = self._roles[agent]
        if not (isinstance(action, _WHOLE) and 0 <= action < role.mask_size):
            table = np.zeros(1, role.row_type)
            table["agent"] = int(agent.rpartition("_")[2])
            check_actions(role, table, stack_actions(role, [agent], [action]))
        self._actions[agent] = action
        dicts = None if self._turns else self._step(self._actions)
        self._cumulative_rewards[agent] = 0.0
        if self._paid:
            self._clear_paid()
        if dicts:
            self._take_in(*dicts)
        else:
            self.agent_selection = self._turns.pop()

    def _take_in(self, obs: Any, rewards: Any, terminated: Any, truncated: Any, infos: Any) -> None:
        for agent in () if self.rewards.keys() >= obs.keys() else [agent for agent in obs if agent not in self.rewards]:
            self._admit(agent)
        self._seen |= obs
        self.infos |= infos
        self._actions, self._turns = {}, self._game.ended.copy()
        for agent in self._turns:
            self.terminations[agent], self.truncations[agent] = terminated[agent], truncated[agent]
        for ids in self._game.deciding.values():
            self._turns += ids
        self._turns.reverse()
        self.agent_selection = self._turns.pop()
        for agent, reward in rewards.items():
            if reward:
                self._paid.append(agent)
                self.rewards[agent] = reward
                self._cumulative_rewards[agent] += reward

    def _admit(self, agent: str) -> None:
        self.agents.append(agent)
        self._roles[agent] = self.batch.roles[role_of(agent)]
        self.rewards[agent] = self._cumulative_rewards[agent] = 0.0
        self.terminations[agent], self.truncations[agent], self.infos[agent] = False, False, {}

    def _clear_paid(self) -> None:
        """Only those that are not 0, so that a round of turns takes time in proportion to the agents."""
        for agent in self._paid:
            self.rewards[agent] = 0.0
        self._paid = []

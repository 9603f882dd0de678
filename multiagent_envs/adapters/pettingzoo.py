"""A batch of one game through PettingZoo's two interfaces."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from games.errors import InputError
from multiagent_envs.adapters.dicts import DictGame, Dicts
from multiagent_envs.adapters.opening import METADATA, open_batch, show
from multiagent_envs.adapters.planes import with_planes
from multiagent_envs.core.actions import check_action
from multiagent_envs.core.batch import Batch, Step
from multiagent_envs.core.global_state import global_state
from multiagent_envs.core.rows import Role, Rows, map_arrays, role_of

_WHOLE = (int, np.integer)


def _copied(arrays: Any) -> Any:
    """Copies nested arrays in a quarter of the time that `map_arrays` takes."""
    if isinstance(arrays, dict):
        return {key: _copied(part) for key, part in arrays.items()}
    return tuple(map(_copied, arrays)) if isinstance(arrays, tuple) else None if arrays is None else arrays.copy()


class _Game(DictGame):
    """Unless the players take turns, an agent that waits for its ending repeats its last observation and info."""

    def __init__(self, batch: Batch[Any], flat: bool) -> None:
        super().__init__(batch, flat, "observation", with_labels=False)  # TorchRL makes a tensor of every info
        for view in self._views.values():
            view.space = with_planes(view.space)
        self._idle: set[str] = set()  # the waiting and the dead, whose actions are ignored
        self._waiting: dict[str, tuple[Any, dict[str, Any]]] = {}
        self._last_decisions: list[Rows] = []  # copies, since the caller may write into its observations

    def reset(self, seed: int | None) -> Dicts:
        self._idle, self._waiting = set(), {}
        return super().reset(seed)

    def step(self, actions: Mapping[str, Any]) -> Dicts:
        """Like PettingZoo's own games, this accepts actions for the dead, and an empty step after the end."""
        if self._idle and isinstance(actions, Mapping):
            if not (actions or self.living):
                return {}, {}, {}, {}, {}
            if not self._idle.isdisjoint(actions):
                actions = {agent: action for agent, action in actions.items() if agent not in self._idle}
        return super().step(actions)

    def _to_dicts(self, steps: dict[str, Step]) -> Dicts:
        dicts = super()._to_dicts(steps)
        if not self.batch.takes_turns:
            if self._waiting or len(dicts[0]) < len(self.living) + len(self.ended):
                self._repeat_the_waiting(dicts)
            self._last_decisions = []
            for role in self.deciding:
                rows = steps[role].decisions
                self._last_decisions.append(Rows(rows.role, rows.table, _copied(rows.obs), _copied(rows.action_mask)))
        self._idle.update(self.ended)
        return dicts

    def _repeat_the_waiting(self, dicts: Dicts) -> None:
        obs, rewards, terminated, truncated, infos = dicts
        for agent in self._waiting.keys() & obs.keys():
            del self._waiting[agent]
            self._idle.remove(agent)
        if len(obs) + len(self._waiting) < len(self.living) + len(self.ended):
            seen, told = dict[str, Any](), dict[str, Any]()
            for rows in self._last_decisions:
                self._views[rows.role.name].add(rows, seen, {}, told)
            self._waiting |= {agent: (seen[agent], told[agent]) for agent in seen if agent not in obs}
            self._idle.update(self._waiting)
        for agent, (state, info) in self._waiting.items():
            obs[agent], infos[agent] = _copied(state), info.copy()
            rewards[agent], terminated[agent], truncated[agent] = 0.0, False, False


class _View:
    """What both interfaces share. A game with births has no `possible_agents`, as PettingZoo asks."""

    def __init__(
        self, name: str | Batch[Any], flat: bool = False, render_mode: str | None = None, **options: Any
    ) -> None:
        self.batch = batch = open_batch(name, 1, render_mode, options)
        if any(role.is_low_level for role in batch.roles.values()):
            raise InputError("PettingZoo has no view of options; use make, or the flat game")
        if batch.takes_turns and isinstance(self, ParallelEnv):
            raise InputError(f"the players of {name} take turns; use make_aec")
        self._game, self.render_mode, self._seed = _Game(batch, flat), render_mode, options.get("seed")
        self.metadata = {**METADATA, "name": type(batch).__name__, "is_parallelizable": not batch.takes_turns}
        self.agents: list[str] = []
        if not self._game.has_births:
            self.possible_agents = list(self._game.listed)
        if state := batch._global_state():
            self.state_space = state.space

    def state(self) -> Any:
        return global_state(self.batch).read()[0]

    @cached_property
    def np_random(self) -> np.random.Generator:
        """For wrappers such as SuperSuit's. It is made on first use, so that unseeded copies do not share it."""
        return np.random.default_rng(self._seed)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._game.observation_space(agent)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._game.action_space(agent)

    def render(self) -> Any:
        return show(self.batch, self.render_mode)

    def close(self) -> None:
        """There is nothing to release, but PettingZoo requires this beside `render`."""

    def _reset(self, seed: int | None) -> Dicts:
        dicts = self._game.reset(seed)
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        return dicts

    def _step(self, actions: Mapping[str, Any]) -> Dicts:
        dicts = self._game.step(actions)
        if self.render_mode == "human":
            self.render()
        return dicts


class Parallel(_View, ParallelEnv[str, Any, Any]):
    """A PettingZoo `ParallelEnv`, from a game's name and options, or from a batch of one game.

    With `flat`, each observation is one vector. An agent that is waiting repeats its observation, and its action is
    ignored, as a dead agent's is.
    """

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        obs, *_, infos = self._reset(seed)
        self.agents = list(self._game.living)
        return obs, infos

    def step(self, actions: Mapping[str, Any]) -> Dicts:
        dicts = self._step(actions)
        self.agents = list(self._game.living)
        return dicts


class AEC(_View, AECEnv[str, Any, Any]):
    """A PettingZoo `AECEnv`, which takes the arguments of `make_parallel`.

    Agents that act at once are asked in the order of `agents`, and the game moves when the last has answered.
    """

    agent_selection: str
    infos: dict[str, Any]
    terminations: dict[str, bool]
    truncations: dict[str, bool]
    rewards: dict[str, float]
    _cumulative_rewards: dict[str, float]

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        dicts = self._reset(seed)
        self.agents, self.infos, self.terminations, self.truncations = [], {}, {}, {}
        self.rewards, self._cumulative_rewards = {}, {}
        self._seen: dict[str, Any] = {}
        self._roles: dict[str, Role] = {}
        self._paid: list[str] = []  # so that clearing the rewards does not go through all the agents on every turn
        self._admit(getattr(self, "possible_agents", []))  # including those whose first turn is still to come
        self._take_in(*dicts)

    def observe(self, agent: str) -> Any:
        """Returns the agent's latest observation, or zeros before its first."""
        if agent in self._seen:
            return self._seen[agent]
        return map_arrays(np.zeros_like, self.observation_space(agent).sample())

    def step(self, action: Any) -> None:
        if not self.agents:
            raise InputError("there is no agent to act; call reset()")
        agent, dicts = self.agent_selection, None
        if self.terminations[agent] or self.truncations[agent]:
            self._retire(agent, action)
        else:
            role = self._roles[agent]
            if not (isinstance(action, _WHOLE) and 0 <= action < role.mask_size):
                check_action(role, int(agent.rpartition("_")[2]), action)  # now, while it can still give another
            self._actions[agent] = action
            dicts = None if self._turns else self._step(self._actions)
            self._cumulative_rewards[agent] = 0.0
        while self._paid:
            if (paid := self._paid.pop()) in self.rewards:
                self.rewards[paid] = 0.0
        if dicts:
            self._take_in(*dicts)
        elif self._turns:
            self.agent_selection = self._turns.pop()

    def _retire(self, agent: str, action: Any) -> None:
        if action is not None:
            raise InputError(f"{agent} has ended, so its action must be None")
        for values in (self.terminations, self.truncations, self.rewards, self._cumulative_rewards, self.infos):
            del values[agent]
        self.agents.remove(agent)

    def _take_in(self, obs: Any, rewards: Any, terminated: Any, truncated: Any, infos: Any) -> None:
        if self._game.has_births:
            self._admit([agent for agent in obs if agent not in self.rewards])
        self._seen |= obs
        self.infos |= infos
        self.terminations |= terminated
        self.truncations |= truncated
        living, self._actions = self._game.living, dict[str, Any]()
        self._turns = (self._game.ended + [agent for agent in self.agents if agent in obs and agent in living])[::-1]
        self.agent_selection = self._turns.pop()
        for agent, reward in rewards.items():
            if reward:
                self._paid.append(agent)
                self.rewards[agent] = reward
                self._cumulative_rewards[agent] += reward

    def _admit(self, agents: list[str]) -> None:
        self.agents = self.agents + agents  # a new list, since `aec_to_parallel` is going through the old one
        for agent in agents:
            self._roles[agent] = self.batch.roles[role_of(agent)]
            self.rewards[agent] = self._cumulative_rewards[agent] = 0.0
            self.terminations[agent], self.truncations[agent], self.infos[agent] = False, False, {}


make_parallel, make_aec = Parallel, AEC

"""Other libraries' environments behind one interface: dicts by agent id, for the agents that a step reports."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import gymnasium

from games.errors import InputError


class News(NamedTuple):
    """What a step returns, in RLlib's form."""

    obs: Mapping[Hashable, Any]
    rewards: Mapping[Hashable, float]
    terminated: Mapping[Hashable, bool]  # with "__all__", as `truncated` is
    truncated: Mapping[Hashable, bool]
    infos: Mapping[Hashable, Any]


class RLlibDriver:
    def __init__(self, env: Any) -> None:
        self.env = env

    @property
    def agents(self) -> list[Hashable]:
        return list(self.env.possible_agents or self.env.agents)

    def spaces(self, agent: Hashable) -> tuple[Any, Any]:
        return self.env.get_observation_space(agent), self.env.get_action_space(agent)

    def reset(self, seed: int | None) -> News:
        obs, infos = self.env.reset(seed=seed)
        return News(obs, {}, {}, {}, infos)

    def step(self, actions: dict[Hashable, Any]) -> News:
        return News(*self.env.step(actions))


class ParallelDriver(RLlibDriver):
    def spaces(self, agent: Hashable) -> tuple[Any, Any]:
        return self.env.observation_space(agent), self.env.action_space(agent)

    def step(self, actions: dict[Hashable, Any]) -> News:
        news = super().step(actions)
        return news._replace(terminated={**news.terminated, "__all__": not self.env.agents})


class AECDriver(ParallelDriver):
    def reset(self, seed: int | None) -> News:
        self.env.reset(seed=seed)
        return self._until_a_turn()

    def step(self, actions: dict[Hashable, Any]) -> News:
        self.env.step(*actions.values())
        return self._until_a_turn()

    def _until_a_turn(self) -> News:
        news: Any = News({}, {}, {}, {}, {})
        while self.env.agents:
            agent, last = self.env.agent_selection, self.env.last()
            for values, value in zip(news, last, strict=True):
                values[agent] = value
            if not (news.terminated[agent] or news.truncated[agent]):
                break
            self.env.step(None)
        news.terminated["__all__"] = not self.env.agents
        return news


class GymnasiumDriver(RLlibDriver):
    agents = ["agent_0"]

    def spaces(self, agent: Hashable) -> tuple[Any, Any]:
        return self.env.observation_space, self.env.action_space

    def reset(self, seed: int | None) -> News:
        obs, info = self.env.reset(seed=seed)
        return News({"agent_0": obs}, {}, {}, {}, {"agent_0": info})

    def step(self, actions: dict[Hashable, Any]) -> News:
        news: Any = News._make({"agent_0": result} for result in self.env.step(actions["agent_0"]))
        news.terminated["__all__"] = news.terminated["agent_0"] or news.truncated["agent_0"]
        return news


def driver_for(env: Any) -> RLlibDriver:
    """Tells the libraries apart by an environment's methods, so that none of them need be imported."""
    if hasattr(type(env), "agent_iter"):
        return AECDriver(env)
    if hasattr(type(env), "get_action_space"):
        return RLlibDriver(env)
    if isinstance(env, gymnasium.Env):
        return GymnasiumDriver(env)
    if callable(getattr(env, "action_space", None)):
        return ParallelDriver(env)
    raise InputError(f"{type(env).__name__} is not an RLlib, PettingZoo or Gymnasium environment")

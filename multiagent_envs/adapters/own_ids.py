"""A lifted environment, under any wrappers, as an RLlib `MultiAgentEnv` with the agent ids that it began with."""

from collections.abc import Hashable, Mapping
from typing import Any

from gymnasium import spaces
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from multiagent_envs.adapters.lifting import Lifted
from multiagent_envs.adapters.rllib import RLlibEnv
from multiagent_envs.adapters.rllib_patches import ByRole
from multiagent_envs.core.rows import role_of


class OwnIdsEnv(MultiAgentEnv):
    """`env` shows a batch around `lifted`. `roles` gives that batch's role for each role and seat of `lifted`."""

    def __init__(self, env: RLlibEnv, lifted: Lifted, roles: Mapping[tuple[str, int], str]) -> None:
        self.env, self.batch, self._lifted = env, env.batch, lifted
        self._lifted_role = {outer: inner for (inner, _), outer in roles.items()}
        self._listed: dict[Any, str] = {
            key: f"{roles[role, seat]}_{number}" for key, (role, number, seat) in lifted.listed.items()
        }
        self._shown_as = dict(self._listed)
        self.metadata, self.render_mode = env.metadata, env.render_mode
        self.agents, self.possible_agents = list(self._listed), list(self._listed)
        self.observation_spaces = ByRole({key: env.observation_spaces[id_] for key, id_ in self._listed.items()})
        self.action_spaces = ByRole({key: env.action_spaces[id_] for key, id_ in self._listed.items()})
        self.observation_space = spaces.Dict(dict(self.observation_spaces))
        self.action_space = spaces.Dict(dict(self.action_spaces))
        super().__init__()

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self._shown_as = dict(self._listed)
        return self._with_own_ids(self.env.reset(seed=seed))

    def step(self, action_dict: Mapping[Any, Any]) -> Any:
        return self._with_own_ids(
            self.env.step({self._shown_as.get(key, key): each for key, each in action_dict.items()})
        )

    def render(self, mode: str | None = None) -> Any:
        return self.env.render(mode)

    def _with_own_ids(self, dicts: tuple[Mapping[str, Any], ...]) -> tuple[dict[Any, Any], ...]:
        keys = {id_: self._own_id(id_) for id_ in self.env.agents}
        self._shown_as |= {key: id_ for id_, key in keys.items()}
        self.agents = list(keys.values())
        return tuple({keys.get(id_, id_): value for id_, value in values.items()} for values in dicts)

    def _own_id(self, id_: str) -> Hashable:
        return self._lifted.games[0].keys[self._lifted_role[role_of(id_)], int(id_.rpartition("_")[2])]

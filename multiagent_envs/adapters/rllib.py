"""A batch of one game as an RLlib `MultiAgentEnv`."""

from collections.abc import Mapping
from typing import Any

from gymnasium import spaces
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from multiagent_envs.adapters.dicts import DictGame, Dicts
from multiagent_envs.adapters.opening import METADATA, open_batch, show
from multiagent_envs.adapters.rllib_patches import ByRole, admit_newborns, seed_apart
from multiagent_envs.core.batch import Batch


class RLlibEnv(MultiAgentEnv):
    """An RLlib `MultiAgentEnv`, from a game's name with its options and `seed`, or from a batch of one game.

    With `flat`, each observation is one vector, as RLlib's default module needs.
    """

    metadata = {**METADATA}

    def __init__(
        self, name: str | Batch[Any], flat: bool = False, render_mode: str | None = None, **options: Any
    ) -> None:
        batch, self.given_seed = open_batch(name, 1, render_mode, options), options.get("seed")
        self._game = game = DictGame(batch, flat, "state")
        self.batch, self.flat, self.render_mode = batch, flat, render_mode
        self.possible_agents = game.listed
        self.observation_spaces = ByRole({agent: game.observation_space(agent) for agent in game.listed})
        self.action_spaces = ByRole({agent: game.action_space(agent) for agent in game.listed})
        self.observation_space = spaces.Dict(self.observation_spaces)
        self.action_space = spaces.Dict(self.action_spaces)
        if game.has_births:
            admit_newborns()
        seed_apart(RLlibEnv)
        super().__init__()

    @property
    def agents(self) -> list[str]:
        """Lists the living and those that ended on the last step, as RLlib's checks require."""
        return [*self._game.living, *self._game.ended] or list(self.possible_agents)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        observations, *_, infos = self._game.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        return observations, infos

    def step(self, action_dict: Mapping[str, Any]) -> Dicts:
        game = self._game
        _, _, terminated, truncated, _ = dicts = game.step(action_dict)
        is_over = not game.deciding
        if is_over:  # RLlib would then count an agent's own truncation flag as a termination, if another has died
            truncated.update(dict.fromkeys(game.cut, False))
        terminated["__all__"], truncated["__all__"] = is_over and not game.cut, is_over and bool(game.cut)
        if self.render_mode == "human":
            self.render()
        return dicts

    def render(self, mode: str | None = None) -> Any:
        return show(self.batch, mode or self.render_mode)

    def __getattr__(self, name: str) -> Any:
        """Finds a game's own methods, such as `set_effective_map_size`, on the batch."""
        if name.startswith("_") or "batch" not in vars(self) or not hasattr(self.batch, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.batch, name)


make = RLlibEnv

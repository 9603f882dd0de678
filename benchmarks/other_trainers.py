"""Stable-Baselines3 on our Battlesnake: `python benchmarks/other_trainers.py SECONDS SEED [NAME=VALUE ...]`.

It trains MaskablePPO with `train`'s observation, rewards and network, and prints its share of wins against three
`territory` bots. It has no self-play, so it trains against those bots. The assignments override its settings.
"""

import sys
import time
from ast import literal_eval
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

import multiagent_envs as mae
from multiagent_envs.core.registry import lookup

NAME, RIVAL = "battlesnake-v0", "territory"
OPTIONS = {key: lookup(NAME).training[key] for key in ("observation", "rewards")}
SETTINGS: dict[str, Any] = {"n_steps": 16, "batch_size": 1024, "n_epochs": 2, "lr": 3e-3, "ent_coef": 0.003}
SETTINGS |= {"gamma": 0.99, "gae_lambda": 0.8, "games": 512, "opponents": RIVAL}


class Games(VecEnv):
    """One batch as a `VecEnv`. SB3 wants a game restarted in the step that ends it."""

    def __init__(self, games: int, opponents: str, seed: int) -> None:
        self.vector = mae.make_vector(NAME, games, opponents=opponents, seed=seed, **OPTIONS)
        super().__init__(games, self.vector.single_observation_space, self.vector.single_action_space)

    def reset(self) -> Any:
        return self.vector.reset()[0]

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        obs, rewards, terminated, truncated, _ = self.vector.step(self._actions)
        if (ended := terminated | truncated).any():
            obs, _ = self.vector.reset(options={"reset_mask": ended})
        return obs, rewards, ended, [{}] * self.num_envs

    def env_method(self, *_: Any, **__: Any) -> Any:
        return self.vector.action_masks()

    def get_attr(self, *_: Any, **__: Any) -> list[Any]:
        return [None] * self.num_envs

    close = set_attr = env_is_wrapped = get_attr  # type: ignore[assignment]


class Deadline(BaseCallback):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._seconds, self._start = seconds, time.monotonic()

    def share_left(self) -> float:
        return 1 - (time.monotonic() - self._start) / self._seconds

    def _on_step(self) -> bool:
        return self.share_left() > 0


def main(seconds: float, seed: int, settings: dict[str, Any]) -> None:
    torch.set_num_threads(1)
    games, lr = Games(settings.pop("games"), settings.pop("opponents"), seed), settings.pop("lr")
    games.reset(), games.step(np.zeros(games.num_envs, int))  # loads the kernels
    shape = {"net_arch": list(lookup(NAME).training["hidden"]), "activation_fn": torch.nn.ReLU}
    model = MaskablePPO("MlpPolicy", games, policy_kwargs=shape, seed=seed, device="cpu", **settings)
    deadline = Deadline(seconds)
    model.lr_schedule = lambda _: lr * max(deadline.share_left(), 0.05)
    model.learn(10**12, deadline)

    def seat(batch: Any, _: Any) -> Any:
        return SimpleNamespace(
            act=lambda rows: model.predict(rows.obs, action_masks=rows.action_mask, deterministic=True)[0]
        )

    wins = mae.evaluate(NAME, [seat, RIVAL], 2000, seed=9, **OPTIONS).players[0].win_rate
    print(f"{seconds:g} s, {model.num_timesteps:,} steps: {wins:.1%} of 2,000 games")


if __name__ == "__main__":
    given = (argument.split("=") for argument in sys.argv[3:])
    main(float(sys.argv[1]), int(sys.argv[2]), SETTINGS | {name: literal_eval(value) for name, value in given})

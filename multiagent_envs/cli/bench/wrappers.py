"""Every wrapper, beside the batch that it wraps."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

import multiagent_envs as mae
from multiagent_envs import wrappers
from multiagent_envs.cli.bench.drivers import batch_steps
from multiagent_envs.cli.bench.sheet import AGAINST_PEERS, Sheet
from multiagent_envs.cli.bench.timing import Request
from restricted import MaskedRestrictedGame, RestrictedGame

SNAKES = "battlesnake-v0"
Wrap = Callable[[Any], Any]
ON_SNAKES: dict[str, Wrap] = {
    "TimeLimit": partial(wrappers.TimeLimit, steps=100),
    "FrameSkip": partial(wrappers.FrameSkip, repeats=2),
    "EpisodeStatistics": wrappers.EpisodeStatistics,
    "FrameStack": partial(wrappers.FrameStack, frames=2),
    "ScaleToFloat": wrappers.ScaleToFloat,
    "Flatten": wrappers.Flatten,
    "MoveAxis": wrappers.MoveAxis,
    "RandomActions": partial(wrappers.RandomActions, epsilon=0.1),
    "RestrictedGame": partial(RestrictedGame, converters=["safe_random", "random"]),
    "MaskedRestrictedGame": partial(MaskedRestrictedGame, populations=["safe_random", "random"]),
}
ON_KEYBOARD: dict[str, Wrap] = {
    "PickKey": partial(wrappers.PickKey, key="pov"),
    "Grayscale": partial(wrappers.Grayscale, key="pov"),
    "ScalarAsPlane": partial(mae.wrap, image="pov", scalar_plane="angle"),
    "CountsAsTiles": partial(mae.wrap, image="pov", counts_plane="items"),
    "ImageAndVector": partial(wrappers.ImageAndVector, image="pov"),
    **{name: getattr(wrappers, name) for name in ("OneKeyAtATime", "MergedKeys", "Branches", "ContinuousKeys")},
}


class Keyboard(gymnasium.Env[Any, Any]):
    """It has a camera, keys and a picture, and does no work."""

    def __init__(self) -> None:
        angle, count = spaces.Box(-180, 180, ()), spaces.Box(0, 64, (), np.int32)
        seen = {"pov": spaces.Box(0, 255, (64, 64, 3), np.uint8), "angle": angle, "items": spaces.Dict(log=count)}
        keys: dict[str, Any] = {key: spaces.Discrete(2) for key in ("forward", "back", "jump", "attack")}
        self.observation_space = spaces.Dict(seen)
        self.action_space = spaces.Dict({**keys, "camera": spaces.Box(-180, 180, (2,))})
        self._obs = self.observation_space.sample()

    def reset(self, **_: Any) -> Any:
        return self._obs, {}

    def step(self, action: Any) -> Any:
        return self._obs, 0.0, False, False, {}


def measure(request: Request) -> Iterator[Sheet]:
    sheet = Sheet("wrappers", "Turns a second through each wrapper", AGAINST_PEERS)

    def compare(base: str, make: Callable[[], Any], wraps: dict[str, Wrap]) -> None:
        rates = request.rates({name: batch_steps(wrap(make())) for name, wrap in {base: _bare, **wraps}.items()})
        for name in wraps:
            sheet.compare(name, rates[name], base, rates[base])

    if SNAKES in request.envs:
        compare("1,024 games of Battlesnake", partial(mae.make_batch, SNAKES, 1024), ON_SNAKES)
        with tempfile.TemporaryDirectory() as folder:
            drawing: dict[str, Wrap] = {"Pixels": wrappers.Pixels, "Video": partial(wrappers.Video, folder=folder)}
            compare("one game of Battlesnake", partial(mae.make_batch, SNAKES, 1), drawing)
    compare("16 lifted games", partial(mae.lift, Keyboard, 16), ON_KEYBOARD)
    yield sheet


def _bare(batch: Any) -> Any:
    return batch

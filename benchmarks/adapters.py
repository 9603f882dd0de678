"""Every adapter and wrapper, beside what it stands on: `python benchmarks/adapters.py`."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from interfaces import batch_trial, dict_script, dict_trial, stepping_trial
from timing import Results, Trial, median_rates

import multiagent_envs as mae
from multiagent_envs import wrappers
from restricted import MaskedRestrictedGame, RestrictedGame

SNAKES, GAMES = "battlesnake-v0", 1024
SIZES = (1024, 4096)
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


def replay_trial(env: Any, name: str, step: Callable[[Any, dict[str, int]], None], turns: int = 10_000) -> Trial:
    script = dict_script(mae.make(name), turns)

    def trial() -> float:
        env.reset(seed=0)
        start = time.process_time()
        for actions in script:
            step(env, actions)
            if not env.agents:
                env.reset()
        return turns / (time.process_time() - start)

    return trial


def step_parallel(env: Any, actions: dict[str, int]) -> None:
    env.step({agent: actions.get(agent, 0) for agent in env.agents} if len(actions) < len(env.agents) else actions)


def step_in_turns(env: Any, actions: dict[str, int]) -> None:
    for _ in actions:
        env.last()
        env.step(actions[env.agent_selection])
    while env.agents and (env.terminations[env.agent_selection] or env.truncations[env.agent_selection]):
        env.step(None)


def gymnasium_trial(env: Any, games: int, steps: int) -> Trial:
    """The opponents' choosing is timed, and the learner's is not."""
    rng = np.random.default_rng(0)
    env.reset(seed=0)

    def trial() -> float:
        spent = 0.0
        for _ in range(steps):
            masks = env.action_masks()
            actions, start = (rng.random(masks.shape) + masks).argmax(axis=-1), time.perf_counter()
            _, _, terminated, truncated, _ = env.step(actions)
            if games == 1 and (terminated or truncated):
                env.reset()
            spent += time.perf_counter() - start
        return games * steps / spent

    return trial


def compare_vectors(results: Results, name: str, title: str, **options: Any) -> None:
    """Each side at its best size."""
    trials = {f"batch {size}": batch_trial(name, size, 100_000, **options) for size in SIZES}
    trials |= {f"vector {size}": gymnasium_trial(mae.make_vector(name, size, **options), size, 40) for size in SIZES}
    rates = median_rates(trials)
    batch, vector = (max(rates[f"{side} {size}"] for size in SIZES) for side in ("batch", "vector"))
    results.compare(f"{title}, VectorEnv", vector, "batch", batch, 0.5)


def compare_adapters(results: Results, name: str) -> None:
    rates = median_rates(
        {
            "dict": dict_trial(name, 10_000),
            "Env": gymnasium_trial(mae.make_single(name), 1, 2000),
            "Parallel": replay_trial(mae.make_parallel(name), name, step_parallel),
            "AEC": replay_trial(mae.make_aec(name), name, step_in_turns),
        }
    )
    for view, target in (("Env", None), ("Parallel", 0.8), ("AEC", None)):
        results.compare(f"{name}, {view}", rates[view], "dict", rates["dict"], target)


def compare_wrappers(results: Results, base: str, make: Callable[[], Any], wraps: dict[str, Wrap], turns: int) -> None:
    trials = {name: stepping_trial(wrap(make()), turns) for name, wrap in wraps.items()}
    rates = median_rates({base: stepping_trial(make(), turns), **trials}, 3)
    for name in wraps:
        results.compare(name, rates[name], base, rates[base])


def main() -> None:
    results = Results()
    for name in (SNAKES, "bomberman-v0"):
        compare_vectors(results, name, name)
        compare_adapters(results, name)
    compare_vectors(results, "bomberman-v0", "bomberman-v0, settle=death", settle="death")
    compare_wrappers(results, "Battlesnake", partial(mae.make_batch, SNAKES, GAMES, 0), ON_SNAKES, 30_000)
    compare_wrappers(results, "a lifted game", partial(mae.lift, Keyboard, 16), ON_KEYBOARD, 1000)
    with tempfile.TemporaryDirectory() as folder:
        drawing: dict[str, Wrap] = {"Pixels": wrappers.Pixels, "Video": partial(wrappers.Video, folder=folder)}
        compare_wrappers(results, "one Battlesnake game", partial(mae.make_batch, SNAKES, 1, 0), drawing, 100)
    results.finish()


if __name__ == "__main__":
    main()

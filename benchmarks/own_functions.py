"""What an observation or a reward of one's own costs in Battlesnake: `python benchmarks/own_functions.py`."""

import time
from typing import Any

import numpy as np

import multiagent_envs as mae
from games.battlesnake.state import x_of, y_of
from games.compiler.bits import is_in
from multiagent_envs import register_observation, register_reward

ENV, GAMES, STEPS, REPEATS = "battlesnake-v0", 1024, 60, 9


def heads(state: Any) -> Any:
    planes, (rows, seats) = np.zeros((len(state), 1, state.height, state.width), bool), state.rivals.nonzero()
    planes[rows, 0, state.y[rows, seats], state.x[rows, seats]] = True
    return planes


def compiled_heads(game: Any, snake: int, planes: Any) -> None:
    for rival in range(game.num_snakes):
        if rival != snake and is_in(game.living, rival):
            planes[0, y_of(game.head[rival]), x_of(game.head[rival])] = 255


def lead(state: Any) -> Any:
    return state.own(state.length) - np.where(state.rivals, state.length, 0).max(axis=1)


def compiled_lead(game: Any, snake: int) -> int:
    longest = 0
    for rival in range(game.num_snakes):
        if rival != snake and is_in(game.living, rival):
            longest = max(longest, game.length[rival])
    return game.length[snake] - longest


def cpu_seconds(**options: Any) -> float:
    """Returns the CPU time of the steps of some seeded games."""
    batch, seconds = mae.make_batch(ENV, GAMES, 0, window=5, **options), 0.0
    bot, steps = mae.make_player("safe_random", batch, 0), batch.reset()
    for _ in range(STEPS):
        actions, start = bot.act(steps["snake"].decisions), time.process_time()
        steps = batch.step({"snake": actions})
        seconds += time.process_time() - start
    return seconds


def main() -> None:
    ways: dict[str, Any] = {"compiled": (compiled_heads, compiled_lead), "numpy": (heads, lead)}
    for way, (planes, reward) in ways.items():
        register_reward(ENV, way, reward, compiled=way == "compiled")
        for base in ("planes", "outlook"):
            register_observation(ENV, f"{base}-{way}", planes, extends=base, planes=1, compiled=way == "compiled")
    cases: dict[str, list[Any]] = {
        f"A ninth plane on `{base}`": [{"observation": name} for name in (base, *(f"{base}-{way}" for way in ways))]
        for base in ("planes", "outlook")
    }
    cases["A reward, with `planes`"] = [{}, *({"rewards": {way: 1}} for way in ways)]
    print("| Addition | Compiled | NumPy |\n|---|---|---|")
    for title, variants in cases.items():
        usual, *own = np.min([[cpu_seconds(**options) for options in variants] for _ in range(REPEATS)], axis=0)
        print(f"| {title} | " + " | ".join(f"{usual / seconds:.0%}" for seconds in own) + " |")


if __name__ == "__main__":
    main()

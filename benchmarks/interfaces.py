"""Turns a second through each interface, for any environment. Resets are timed; choosing actions is not."""

import random
import resource
import time
from collections.abc import Callable
from typing import Any

from timing import Trial

import multiagent_envs as mae
from multiagent_envs.player import RandomPlayer


def batch_trial(
    name: str, num_games: int, turns: int = 200_000, clock: Callable[[], float] = time.process_time, **options: Any
) -> Trial:
    batch = mae.make_batch(name, num_games, seed=0, **options)
    player, steps, count = RandomPlayer(batch, 0), batch.reset(), max(turns // num_games, 30)

    def trial() -> float:
        nonlocal steps
        spent = 0.0
        for _ in range(count):
            actions = {role: player.act(step.decisions) for role, step in steps.items()}
            start = clock()
            steps = batch.step(actions)
            spent += clock() - start
        return count * num_games / spent

    return trial


def dict_trial(name: str, turns: int = 20_000, **options: Any) -> Trial:
    """The games are played once to choose actions, and timed on a replay: reading a clock costs as much as a step."""
    env, rng, script = mae.make(name, **options), random.Random(0), []
    obs, _ = env.reset(seed=0)
    for _ in range(turns):
        masks = {
            agent: seen[-env.action_spaces[agent].n :] if env.flat else seen["action_mask"]
            for agent, seen in obs.items()
        }
        script.append({agent: rng.choice(mask.nonzero()[0].tolist()) for agent, mask in masks.items()})
        obs, _, terminated, truncated, _ = env.step(script[-1])
        is_over = terminated["__all__"] or truncated["__all__"]
        obs = env.reset()[0] if is_over else {agent: seen for agent, seen in obs.items() if not terminated[agent]}

    def trial() -> float:
        env.reset(seed=0)
        start = time.process_time()
        for actions in script:
            _, _, terminated, truncated, _ = env.step(actions)
            if terminated["__all__"] or truncated["__all__"]:
                env.reset()
        return turns / (time.process_time() - start)

    return trial


def memory_growth(name: str, turns: int) -> float:
    """How far peak memory rises over this many turns after a warm-up, in MiB, on Linux."""
    batch_trial(name, 1024)()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    batch_trial(name, 1024, turns)()
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024

"""Turns a second through each interface, for any environment. Resets are timed; choosing actions is not."""

import random
import resource
import time
from collections.abc import Callable
from typing import Any

from startup import first_and_later_start
from timing import Results, Trial, median_rates

import multiagent_envs as mae
from multiagent_envs.player import RandomPlayer


def batch_trial(
    name: str,
    num_games: int,
    turns: int = 200_000,
    clock: Callable[[], float] = time.process_time,
    per_agent: bool = False,
    **options: Any,
) -> Trial:
    return stepping_trial(mae.make_batch(name, num_games, seed=0, **options), turns, clock, per_agent)


def stepping_trial(
    batch: mae.Batch[Any], turns: int, clock: Callable[[], float] = time.process_time, per_agent: bool = False
) -> Trial:
    """With `per_agent`, the rate is in agent steps."""
    num_games = batch.num_games
    player, steps, count = RandomPlayer(batch, 0), batch.reset(), max(turns // num_games, 30)

    def trial() -> float:
        nonlocal steps
        spent, ticks, agent_steps = 0.0, 0, 0
        while ticks < count:
            actions = {role: player.act(step.decisions) for role, step in steps.items() if len(step.decisions)}
            start = clock()
            steps = batch.step(actions)
            spent += clock() - start
            ticks, agent_steps = ticks + batch.took_time, agent_steps + sum(map(len, actions.values()))
        return (agent_steps if per_agent else count * num_games) / spent

    return trial


def dict_script(env: Any, turns: int) -> list[dict[str, int]]:
    """Random unmasked actions for this many turns from seed 0."""
    rng, script, ticks = random.Random(0), [], 0
    obs, _ = env.reset(seed=0)
    while ticks < turns:
        masks = {
            agent: seen[-env.action_spaces[agent].n :] if env.flat else seen["action_mask"]
            for agent, seen in obs.items()
        }
        script.append({agent: rng.choice(mask.nonzero()[0].tolist()) for agent, mask in masks.items()})
        obs, _, terminated, truncated, _ = env.step(script[-1])
        is_over, ticks = terminated["__all__"] or truncated["__all__"], ticks + env.batch.took_time
        obs = env.reset()[0] if is_over else {agent: seen for agent, seen in obs.items() if not terminated[agent]}
    return script


def dict_trial(name: str, turns: int = 20_000, per_agent: bool = False, **options: Any) -> Trial:
    """The games are played once to choose actions, and timed on a replay: reading a clock costs as much as a step."""
    env = mae.make(name, **options)
    script = dict_script(env, turns)

    def trial() -> float:
        env.reset(seed=0)
        start = time.process_time()
        for actions in script:
            _, _, terminated, truncated, _ = env.step(actions)
            if terminated["__all__"] or truncated["__all__"]:
                env.reset()
        return (sum(map(len, script)) if per_agent else turns) / (time.process_time() - start)

    return trial


def rules_trial(name: str, num_games: int = 512, turns: int = 1000) -> Trial:
    """Replays recorded actions through the kernels that a batch uses, with no rows, observations or masks."""
    batch: Any = mae.make_batch(name, num_games, seed=0)
    (role,) = batch.roles
    player, rows, script = RandomPlayer(batch, 0), batch.reset()[role].decisions, []
    opening = batch.games.copy()
    for _ in range(turns):
        script.append(player.act(rows))
        rows = batch.step({role: script[-1]})[role].decisions
    ending = batch.games["rng"].copy()

    def trial() -> float:
        batch.games, start = opening.copy(), time.process_time()
        for actions in script:
            batch._advance((0, num_games), actions)
            batch._restart((0, num_games), batch._finished)
        spent = time.process_time() - start
        assert (batch.games["rng"] == ending).all(), "the replay went another way"
        return num_games * turns / spent

    return trial


def note_threads(results: Results, name: str, num_games: int, turns: int, **options: Any) -> None:
    wall: dict[str, Any] = {"turns": turns, "clock": time.perf_counter, "reuse_buffers": True, **options}
    rates = median_rates({str(count): batch_trial(name, num_games, threads=count, **wall) for count in (1, 2)})
    results.compare(f"Batch of {num_games:,}, two threads", rates["2"], "one thread", rates["1"], 1.7)


def note_start(results: Results, name: str) -> None:
    results.note("First start; later starts", "{:.1f} s; {:.1f} s".format(*first_and_later_start(name)))


def memory_growth(name: str, turns: int) -> float:
    """How far peak memory rises over this many turns after a warm-up, in MiB, on Linux."""
    batch_trial(name, 1024)()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    batch_trial(name, 1024, turns)()
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024

"""Hunters and prey, in agent steps a second: `python benchmarks/hunter_prey.py`. MAgent2 runs beside us if present."""

import logging
import math
import time
from importlib.util import find_spec
from typing import Any

import numpy as np
from interfaces import batch_trial, dict_trial, note_start, note_threads
from timing import Results, Trial, median_rates, short

NAME, ECOSYSTEM = "hunter-prey-v0", "ecosystem-v0"
STATED = {"arrays": 3.7e6, "PettingZoo": 604e3}  # on one core of the machine in docs/benchmarks.md
SIZES = (1, 16, 256)
POPULATIONS = (1000, 10_000, 100_000)
OTHER_SETTINGS: dict[str, tuple[str, dict[str, Any]]] = {
    "hunters-v0, counting only its hunters": ("hunters-v0", {}),
    "classic": (NAME, {"preset": "classic"}),
    "wrapped": (NAME, {"wrapped": True}),
    "8,192 x 8,192": (NAME, {"width": 8192, "height": 8192}),
    "3,200 animals on 5 x 5": (NAME, {"width": 5, "height": 5, "num_hunters": 200, "num_prey": 3000}),
    "ecosystem-v0, wrapped, window 15": (ECOSYSTEM, {"wrapped": True, "window": 15}),
}


def magent_trials(steps: int = 1500) -> dict[str, Trial]:
    """Its tiger-deer game with the defaults, through its engine's arrays and through PettingZoo."""
    from magent2.environments import tiger_deer_v4

    env, rng = tiger_deer_v4.parallel_env(), np.random.default_rng(0)

    def arrays() -> float:
        engine, spent, taken = env.env, 0.0, 0
        env.reset()
        for _ in range(steps):
            sizes = [(engine.get_action_space(group)[0], engine.get_num(group)) for group in env.handles]
            actions = [rng.integers(choices, size=count, dtype=np.int32) for choices, count in sizes]
            start = time.process_time()
            for group, chosen in zip(env.handles, actions, strict=True):
                engine.get_observation(group)
                engine.set_action(group, chosen)
            is_over = engine.step()
            for group in env.handles:
                engine.get_reward(group)
            engine.clear_dead()
            spent, taken = spent + time.process_time() - start, taken + sum(map(len, actions))
            if is_over:
                env.reset()  # not timed: its reset builds dicts
        return taken / spent

    def dicts() -> float:
        spent, taken = 0.0, 0
        env.reset()
        for _ in range(steps // 3):
            actions = {agent: int(rng.integers(env.action_space(agent).n)) for agent in env.agents}
            start = time.process_time()
            env.step(actions)
            if not env.agents:
                env.reset()
            spent, taken = spent + time.process_time() - start, taken + len(actions)
        return taken / spent

    return {"arrays": arrays, "PettingZoo": dicts}


def one_world(name: str, animals: int) -> Trial:
    """At the default density, with episodes too short for the population to stray far from its start."""
    side, hunters = round(math.sqrt(animals * 8)), animals // 16
    world = {"width": side, "height": side, "num_hunters": hunters, "num_prey": animals - hunters}
    return batch_trial(name, 1, 1_000_000 // animals, per_agent=True, max_steps=15, **world)  # type: ignore[arg-type]


def main() -> None:
    logging.getLogger("multiagent_envs").setLevel(logging.ERROR)
    results, peers = Results(), magent_trials() if find_spec("magent2") else {}
    trials = {
        f"{name} {size}": batch_trial(name, size, 3000, per_agent=True) for name in (NAME, ECOSYSTEM) for size in SIZES
    }
    trials |= {f"{name} dict": dict_trial(name, 500, per_agent=True) for name in (NAME, ECOSYSTEM)}
    trials |= {
        f"{name} world {animals}": one_world(name, animals) for name in (NAME, ECOSYSTEM) for animals in POPULATIONS
    }
    rates = STATED | median_rates(trials | peers)
    arrays, zoo = ((f"MAgent2, {way} ({'measured' if peers else 'stated'})", rates[way]) for way in STATED)
    for name, target in ((NAME, 3), (ECOSYSTEM, 2)):
        best = max(SIZES, key=lambda size: rates[f"{name} {size}"])
        for size in SIZES:
            results.compare(
                f"{name}, batch of {size}", rates[f"{name} {size}"], *arrays, target if size == best else None
            )
        results.compare(f"{name}, dict", rates[f"{name} dict"], *zoo, 2 if name == NAME else None)
        worlds = {animals: rates[f"{name} world {animals}"] for animals in POPULATIONS}
        for animals, rate in worlds.items():
            results.compare(
                f"{name}, one world of {animals:,}", rate, "the fastest of the three", max(worlds.values()), 0.5
            )
    note_threads(results, NAME, 256, 10_000, per_agent=True)
    others = {
        title: batch_trial(name, 16, 1500, per_agent=True, **options)
        for title, (name, options) in OTHER_SETTINGS.items()
    }
    for title, rate in median_rates(others).items():
        results.note(f"Batch of 16, {title}", short(rate))
    note_start(results, NAME)
    results.finish()


if __name__ == "__main__":
    main()

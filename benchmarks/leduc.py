"""Leduc's simulator and solvers beside OpenSpiel's: `python benchmarks/leduc.py`."""

import random
import time
from collections.abc import Callable
from typing import Any

import pyspiel
from interfaces import batch_trial, dict_trial
from open_spiel.python import rl_environment
from timing import Results, Trial, median_rates

import multiagent_envs as mae
from restricted.exact import CFRPlus, exploitability
from restricted.tree import build_tree

NAME, THEIRS = "leduc-v0", "leduc_poker"


def calls_trial(work: Callable[[], Any], calls: int, units: int = 1) -> Trial:
    def trial() -> float:
        start = time.process_time()
        for _ in range(calls):
            work()
        return calls * units / (time.process_time() - start)

    return trial


def openspiel_trial(decisions: int = 10_000) -> Trial:
    env, rng = rl_environment.Environment(THEIRS), random.Random(0)

    def trial() -> float:
        spent, step = 0.0, env.reset()
        for _ in range(decisions):
            action = rng.choice(step.observations["legal_actions"][step.current_player()])
            start = time.perf_counter()
            step = env.step([action])
            step = env.reset() if step.last() else step
            spent += time.perf_counter() - start
        return decisions / spent

    return trial


def main() -> None:
    tree, game = build_tree(mae.make_batch(NAME, 1)), pyspiel.load_game(THEIRS)
    ours, theirs = CFRPlus(tree), pyspiel.CFRPlusSolver(game)
    strategy, policy = tree.uniform(), pyspiel.UniformRandomPolicy(game)
    sizes = {f"Batch of {size:,}": batch_trial(NAME, size, 10**6, per_agent=True) for size in (256, 2048, 65_536)}
    rates = median_rates(
        {
            **sizes,
            "Dict": dict_trial(NAME),
            "rl_environment": openspiel_trial(),
            "CFR+": calls_trial(lambda: ours.iterate(100), 20, 100),
            "their CFR+": calls_trial(theirs.evaluate_and_update_policy, 20),
            "Exploitability": calls_trial(lambda: exploitability(tree, strategy), 1000),
            "their Exploitability": calls_trial(lambda: pyspiel.exploitability(game, policy), 3),
        }
    )
    results, best = Results(), max(sizes, key=lambda size: rates[size])
    for work in (*sizes, "Dict"):
        peer = "OpenSpiel's rl_environment", rates["rl_environment"]
        results.compare(work, rates[work], *peer, 200 if work == best else None)
    for work in ("CFR+", "Exploitability"):
        results.compare(work, rates[work], "OpenSpiel's C++", rates[f"their {work}"], 50)
    results.finish()


if __name__ == "__main__":
    main()

"""Battlesnake's simulation speed: `python benchmarks/battlesnake.py`. With hisss installed, it runs beside us."""

import random
import time
from importlib.util import find_spec
from typing import Any

from interfaces import batch_trial, dict_trial, memory_growth, note_start, note_threads, rules_trial
from timing import Results, Trial, median_rates, short

NAME = "battlesnake-v0"
# Turns a second on one core of the machine in docs/benchmarks.md. The first two are in no package registry.
STATED = {"Go engine": 154e3, "gym-battlesnake": 259e3, "hisss": 5.7e3}
OTHER_SETTINGS: dict[str, dict[str, Any]] = {
    "7 x 7, 2 snakes": {"width": 7, "height": 7, "num_snakes": 2},
    "25 x 25, 16 snakes": {"width": 25, "height": 25, "num_snakes": 16},
    "royale": {"ruleset": "royale"},
    "constrictor": {"ruleset": "constrictor"},
    "centred-planes": {"observation": "centred-planes"},
    "centred-planes, wrapped": {"observation": "centred-planes", "ruleset": "wrapped"},
    "max-bordered-51s": {"observation": "max-bordered-51s"},
}


def hisss_trial(turns: int = 3000) -> Trial:
    import hisss

    game, rng = hisss.BattleSnakeGame(hisss.standard_config()), random.Random(0)

    def trial() -> float:
        spent = 0.0
        for _ in range(turns):
            actions = rng.choice(game.available_joint_actions())
            start = time.perf_counter()
            if game.step(actions)[1]:
                game.reset()
            game.get_obs()
            spent += time.perf_counter() - start
        return turns / spent

    return trial


def main() -> None:
    results, growth = Results(), memory_growth(NAME, 100_000_000)
    sizes = {f"Batch of {size:,}": batch_trial(NAME, size) for size in (64, 256, 1024, 4096, 65_536)}
    peers = {"hisss": hisss_trial()} if find_spec("hisss") else {}
    dicts = {"Dict": dict_trial(NAME), "Dict, flat=True": dict_trial(NAME, flat=True)}
    rates = median_rates({"rules": rules_trial(NAME), **sizes, **dicts, **peers})
    best = max(sizes, key=lambda size: rates[size])
    hisss = ("hisss (measured)", rates["hisss"]) if peers else ("hisss (stated)", STATED["hisss"])
    results.compare("Rules alone", rates["rules"], "Go engine (stated)", STATED["Go engine"], 30)
    for size in sizes:
        peer = "gym-battlesnake (stated)", STATED["gym-battlesnake"]
        results.compare(size, rates[size], *peer, 6 if size == best else None)
    for work in dicts:
        results.compare(work, rates[work], *hisss, 10 if work == "Dict" else None)
    note_threads(results, NAME, 65_536, 1_000_000)
    others = {name: batch_trial(NAME, 256, 50_000, **options) for name, options in OTHER_SETTINGS.items()}
    for name, rate in median_rates(others).items():
        results.note(f"Batch of 256, {name}", short(rate))
    note_start(results, NAME)
    results.note("Growth of peak memory over 100M turns", f"{growth:.1f} MiB")
    results.finish()


if __name__ == "__main__":
    main()

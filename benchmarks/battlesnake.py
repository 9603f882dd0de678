"""Battlesnake's simulation speed: `python benchmarks/battlesnake.py`. With hisss installed, it runs beside us."""

import random
import time
from importlib.util import find_spec
from typing import Any

import numpy as np
from interfaces import batch_trial, dict_trial, memory_growth
from startup import first_and_later_start
from timing import Results, Trial, median_rates, short

import multiagent_envs as mae
from games.battlesnake.config import Rules, opening_board
from games.battlesnake.stepping import advance, restart
from multiagent_envs.player import RandomPlayer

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


def rules_trial(num_games: int = 512, turns: int = 1000) -> Trial:
    """Replays recorded moves through the kernels that a batch uses, with no rows, observations or masks."""
    batch: Any = mae.make_batch(NAME, num_games, seed=0)
    player, rows, script = RandomPlayer(batch, 0), batch.reset()["snake"].decisions, []
    opening, board = batch.games.copy(), opening_board(Rules())
    for _ in range(turns):
        script.append(player.act(rows))
        rows = batch.step({"snake": script[-1]})["snake"].decisions
    finished, scores, everything = np.zeros(num_games, bool), np.zeros((num_games, 4)), (0, num_games)

    def trial() -> float:
        games, start = opening.copy(), time.process_time()
        for actions in script:
            advance(games, everything, actions, False, batch.options.max_turns, True, finished, scores)
            restart(games, everything, board)
        spent = time.process_time() - start
        assert (games["rng"] == batch.games["rng"]).all(), "the replay went another way"
        return num_games * turns / spent

    return trial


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
    rates = median_rates({"rules": rules_trial(), **sizes, **dicts, **peers})
    best = max(sizes, key=lambda size: rates[size])
    hisss = ("hisss (measured)", rates["hisss"]) if peers else ("hisss (stated)", STATED["hisss"])
    results.compare("Rules alone", rates["rules"], "Go engine (stated)", STATED["Go engine"], 30)
    for size in sizes:
        peer = "gym-battlesnake (stated)", STATED["gym-battlesnake"]
        results.compare(size, rates[size], *peer, 6 if size == best else None)
    for work in dicts:
        results.compare(work, rates[work], *hisss, 10 if work == "Dict" else None)

    wall: dict[str, Any] = {"turns": 1_000_000, "clock": time.perf_counter, "reuse_buffers": True}
    threads = median_rates({str(count): batch_trial(NAME, 65_536, threads=count, **wall) for count in (1, 2)})
    results.compare("Batch of 65,536, two threads", threads["2"], "one thread", threads["1"], 1.7)
    others = {name: batch_trial(NAME, 256, 50_000, **options) for name, options in OTHER_SETTINGS.items()}
    for name, rate in median_rates(others).items():
        results.note(f"Batch of 256, {name}", short(rate))
    results.note("First start; later starts", "{:.1f} s; {:.1f} s".format(*first_and_later_start(NAME)))
    results.note("Growth of peak memory over 100M turns", f"{growth:.1f} MiB")
    results.finish()


if __name__ == "__main__":
    main()

"""PSRO beside plain self-play, on Battlesnake duels: `python benchmarks/duels.py [SEED]`."""

import sys
from typing import Any

import multiagent_envs as mae
from multiagent_envs.core.registry import lookup
from restricted import solve
from restricted.payoffs import SampledGame, usual_options
from restricted.responses import train_response
from restricted.settings import ResponseSettings

ENV, BOARD = "battlesnake-v0", {"width": 7, "height": 7}
MEMBERS, MEMBER_STEPS, EXPLOITER_STEPS = 4, 750_000, 2_000_000
GAMES = 1000  # in each seat
METHODS = ("Self-play", "PSRO", "PSRO with `warm_start`")


def strategy_by(method: str, game: SampledGame, seed: int) -> Any:
    if method == "Self-play":
        return game.alone(train_response(game, "self", ResponseSettings(response_steps=MEMBERS * MEMBER_STEPS), seed))
    settings: Any = {"response_steps": MEMBER_STEPS, "payoff_games": 250, "warm_start": method != "PSRO"}
    return solve(ENV, "psro", iterations=MEMBERS, seed=seed, **settings | BOARD).player


def main(seed: int = 0) -> None:
    mae.start_ray()
    game = SampledGame(lookup(ENV), usual_options(lookup(ENV)) | BOARD, "win")
    print("| Method | Members in the solution | The exploiter's gain |\n|---|---|---|")
    for method in METHODS:
        strategy = strategy_by(method, game, seed)
        exploiter = train_response(game, strategy, ResponseSettings(response_steps=EXPLOITER_STEPS), 100 + seed)
        gain = game.gain(exploiter, strategy, GAMES, seed)
        print(f"| {method} | {len(strategy.members)} | {gain.mean:+.2f} ± {gain.margin:.2f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

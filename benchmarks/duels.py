"""How exploitable PSRO's solution of a Battlesnake duel is, beside plain self-play: `python benchmarks/duels.py`."""

from typing import Any

import numpy as np
from scipy.stats import sem, t

import multiagent_envs as mae
from multiagent_envs.core.registry import lookup
from restricted import solve
from restricted.payoffs import SampledGame, usual_options
from restricted.responses import train_response
from restricted.settings import ResponseSettings

ENV, BOARD = "battlesnake-v0", {"width": 7, "height": 7}
MEMBERS, MEMBER_STEPS, EXPLOITER_STEPS = 4, 750_000, 2_000_000
SEEDS, GAMES = (0, 1, 2), 1000  # games in each seat
METHODS = ("Self-play", "PSRO", "PSRO with `warm_start`")


def strategy_by(method: str, game: SampledGame, seed: int) -> Any:
    if method == "Self-play":
        return game.alone(train_response(game, "self", ResponseSettings(response_steps=MEMBERS * MEMBER_STEPS), seed))
    settings: Any = {"response_steps": MEMBER_STEPS, "payoff_games": 250, "warm_start": method != "PSRO"}
    return solve(ENV, "psro", iterations=MEMBERS, seed=seed, **settings, **BOARD).player


def main() -> None:
    mae.start_ray()
    game = SampledGame(lookup(ENV), usual_options(lookup(ENV)) | BOARD, "win")
    gains: dict[str, list[float]] = {method: [] for method in METHODS}
    for seed in SEEDS:
        for method in METHODS:
            strategy = strategy_by(method, game, seed)
            exploiter = train_response(game, strategy, ResponseSettings(response_steps=EXPLOITER_STEPS), 100 + seed)
            gain = game.gain(exploiter, strategy, GAMES, seed)
            gains[method].append(gain.mean)
            print(f"Seed {seed}, {method} ({strategy}): {gain.mean:+.3f} ± {gain.margin:.3f}", flush=True)
    print("\n| Method | The exploiter's gain, by seed | Mean, with a 95% interval over seeds |\n|---|---|---|")
    for method, values in gains.items():
        low, high = t.interval(0.95, len(values) - 1, np.mean(values), sem(values))
        by_seed = ", ".join(f"{value:+.2f}" for value in values)
        print(f"| {method} | {by_seed} | {np.mean(values):+.2f} ({low:+.2f} to {high:+.2f}) |")


if __name__ == "__main__":
    main()

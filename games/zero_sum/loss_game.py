"""The loss game: both players displace one point, and the first gains the function's value there."""

import math
from typing import Any

import numpy as np

from games.compiler.compiling import helper
from games.zero_sum.state import BOTH, State, deal_nothing, finish, no_outcomes, record_with

MOVES, MAX_DIMENSIONS = 10, 16
LONGEST_STEP, LONGEST_SHIFT = 2.7, 0.1  # in 2 dimensions; along each of 16
RECORD = record_with(("dimensions", np.int8), ("moves", np.int8), ("point", np.float64, MAX_DIMENSIONS))
BEFORE_POINT = 4  # in an observation: the seat, the share of moves left, and the function's value


outcomes, deal = no_outcomes, deal_nothing


@helper
def is_legal(game: State, player: int, action: Any) -> bool:
    return True


@helper
def height(game: State) -> float:
    total = sines = 0.0
    for axis in range(game["dimensions"]):
        total, sines = total + game["point"][axis], sines + math.sin(game["point"][axis])
    return sines if game["dimensions"] == 2 else math.sin(total) + sines / game["dimensions"]


@helper
def play(game: State, player: int, action: Any) -> None:
    """Both act in one step, so neither sees the point between their moves."""
    if game.dimensions == 2:
        game.point[0] += action[1] * math.cos(np.float64(action[0]))
        game.point[1] += action[1] * math.sin(np.float64(action[0]))
    else:
        for axis in range(game.dimensions):
            game.point[axis] += action[axis]
    game.to_act &= ~(1 << player)
    if not game.to_act:
        game.payoff, game.moves, game.to_act = game.payoff + height(game), game.moves + 1, BOTH
        if game.moves == MOVES:
            finish(game, game.payoff)


@helper
def observe(game: State, player: int, seen: Any) -> None:
    seen[player], seen[2], seen[3] = 1, 1 - game.moves / MOVES, height(game)
    for axis in range(game.dimensions):
        seen[BEFORE_POINT + axis] = game.point[axis]


def table_of(game: State) -> dict[str, Any]:
    """Returns the game as `picture.Landscape` reads it."""
    point = game["point"][: game["dimensions"]].round(4).tolist()
    return {"kind": "landscape", "moves": int(game["moves"]), "point": point, "height": round(float(height(game)), 4)}


def lines_of(game: State) -> tuple[str, list[str]]:
    point = ", ".join(f"{value:.2f}" for value in game["point"][: game["dimensions"]])
    return f"Loss game, move {game['moves']}: f({point}) = {height(game):.2f}", ["climbs", "descends"]

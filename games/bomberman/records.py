"""Making and reading a game's record from Python. An exported agent uses this, so it needs only NumPy."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from games.bomberman.state import GAME, MAX_AGENTS, State, States
from games.compiler.bits import is_in


def blank_game(size: int, num_agents: int, max_steps: int) -> States:
    """An array of one game with an empty board, whose agents are alive and armed but not yet placed."""
    games = np.zeros(1, GAME)
    games["size"], games["num_agents"], games["max_steps"] = size, num_agents, max_steps
    games["living"] = games["armed"] = (1 << num_agents) - 1
    games["order"], games["x"], games["y"] = range(MAX_AGENTS), 1, 1  # the rules also look around an empty seat
    return games


def mark(layer: Any, points: Iterable[Any]) -> None:
    for x, y in points:
        layer[y] |= 1 << int(x)


def cells(layer: Any, size: int) -> Any:
    """Returns a layer as booleans, indexed by [x, y]."""
    return (layer[:size] >> np.arange(size)[:, None]) & 1 == 1


def points(layer: Any, size: int) -> list[list[int]]:
    return np.argwhere(cells(layer, size)).tolist()


def bombs(game: State) -> list[dict[str, Any]]:
    """Returns the bombs on the board, with the oldest first."""
    owners = [owner for owner in range(MAX_AGENTS) if is_in(game["ticking"], owner)]
    owners.sort(key=lambda owner: (game["timer"][owner], game["laid_as"][owner]))
    x, y, timer = (game[name].tolist() for name in ("bomb_x", "bomb_y", "timer"))
    return [{"xy": [x[owner], y[owner]], "timer": timer[owner], "owner": owner} for owner in owners]

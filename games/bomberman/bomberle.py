"""Converts between a game's record and BombeRLe's `game_state`."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from games.bomberman import records
from games.bomberman.state import BOMB_TIMER, MAX_AGENTS, MAX_SIZE, MIN_SIZE, ROUND_STEPS, State, States, floor_row
from games.compiler.bits import is_in
from games.errors import InputError

THINKING_SECONDS = 0.5
WALL, CRATE = -1, 1


def game_state_of(game: State, seat: int, round_: int) -> dict[str, Any]:
    size = int(game["size"])
    scores, x, y = (game[name].tolist() for name in ("score", "x", "y"))
    agents = {
        agent: (f"agent_{agent}", scores[agent], bool(is_in(game["armed"], agent)), (x[agent], y[agent]))
        for agent in range(MAX_AGENTS)
        if is_in(game["living"], agent) or agent == seat
    }
    return {
        "round": round_,
        "step": int(game["step"]) + 1,
        "field": _bare_field(size) + records.cells(game["crates"], size),
        "self": agents.pop(seat),
        "others": list(agents.values()),
        "bombs": [(tuple(bomb["xy"]), bomb["timer"]) for bomb in records.bombs(game)],
        "coins": [*map(tuple, records.points(game["coins"] & ~game["crates"], size))],
        "user_input": None,
        "explosion_map": records.cells(game["fire"], size).astype(float),
    }


def record_of(game_state: Mapping[str, Any]) -> States:
    """Returns an array of one game, with the agent in seat 0. The state names no owners, so bombs get them by age."""
    try:
        return _record_of(game_state)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"this is not a game_state of BombeRLe's: {error!r}") from None


def _record_of(game_state: Mapping[str, Any]) -> States:
    field, bombs = np.asarray(game_state["field"]), game_state["bombs"]
    agents = [game_state["self"], *game_state["others"]]
    if len(agents) > MAX_AGENTS:
        raise InputError(f"BombeRLe has at most {MAX_AGENTS} agents, but got {len(agents)}")
    _check(field, [agent[3] for agent in agents] + [place for place, _ in bombs] + list(game_state["coins"]), bombs)
    games = records.blank_game(len(field), len(agents), ROUND_STEPS)
    game = games[0]
    game["step"] = min(max(game_state["step"] - 1, 0), ROUND_STEPS)
    game["armed"] = sum(bool(agent[2]) << seat for seat, agent in enumerate(agents))
    for seat, (_, score, _, (x, y)) in enumerate(agents):
        game["score"][seat], game["x"][seat], game["y"][seat] = score, x, y
    game["ticking"] = (1 << len(bombs)) - 1
    for age, ((x, y), timer) in enumerate(bombs):
        game["bomb_x"][age], game["bomb_y"][age], game["timer"][age], game["laid_as"][age] = x, y, timer, age
    records.mark(game["crates"], np.argwhere(field == CRATE))
    records.mark(game["coins"], game_state["coins"])
    records.mark(game["fire"], np.argwhere(np.asarray(game_state["explosion_map"]) > 0))
    game["crate_count"], game["coin_count"] = (field == CRATE).sum(), len(game_state["coins"])
    return games


def _check(field: Any, places: list[Any], bombs: list[Any]) -> None:
    """Refuses what would make a kernel index out of bounds."""
    size = len(field)
    if size not in range(MIN_SIZE, MAX_SIZE + 1, 2):
        raise InputError(f"the field is {size} wide; it must be odd, from {MIN_SIZE} to {MAX_SIZE}")
    if field.shape != (size, size) or ((field == WALL) != (_bare_field(size) == WALL)).any():
        raise InputError("the field is not a square with BombeRLe's walls")
    for x, y in places:
        if not (0 < x < size and 0 < y < size) or field[x, y] == WALL:
            raise InputError(f"{(x, y)} is off the board, or in a wall")
    if len(bombs) > MAX_AGENTS or any(not 0 <= timer < BOMB_TIMER for _, timer in bombs):
        raise InputError(f"BombeRLe has at most {MAX_AGENTS} bombs, with timers below {BOMB_TIMER}, but got {bombs}")


@cache
def _bare_field(size: int) -> Any:
    return np.where(records.cells(np.array([floor_row(size, y) for y in range(size)]), size), 0, WALL)

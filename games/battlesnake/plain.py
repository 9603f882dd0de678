"""Between a game's record and plain lists and dicts."""

from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import Field

from games.battlesnake.config import MAX_HAZARDS, Point, Rules, empty_board
from games.battlesnake.state import (
    CAUSES,
    DOWN,
    LEFT,
    MAX_HEALTH,
    MAX_SIZE,
    MAX_SNAKES,
    NOBODY,
    RIGHT,
    ROWS,
    STRIDE,
    UP,
    State,
    States,
    cell_at,
    x_of,
    y_of,
)
from games.bits import is_in
from games.errors import InputError
from games.options import Checked


class Snake(Checked):
    health: int = Field(ge=1, le=MAX_HEALTH)
    body: list[Point] = Field(min_length=2, max_length=2 * MAX_SIZE**2)


class Position(Checked):
    turn: int = Field(0, ge=0, le=10**9)
    food: list[Point] = Field([], max_length=MAX_SIZE**2)
    hazards: list[Point] | None = Field(None, max_length=MAX_HAZARDS)
    snakes: list[Snake | None] = Field(min_length=1, max_length=MAX_SNAKES)


def load(position: Position, rules: Rules) -> States:
    """An array of one game in this position. One that no game could reach is refused."""
    hazards = rules.map.hazards if position.hazards is None else position.hazards
    # The official `snail_mode` map keeps notes to itself as hazards off the board.
    games = empty_board(rules, filter(rules.is_on_board, hazards))
    game = games[0]
    game["turn"] = position.turn
    _find_safe_edges(game)
    for seat, snake in enumerate(position.snakes):
        if snake is not None:
            rules.require_on_board(f"snake {seat}'s segment", snake.body)
            _load_snake(game, seat, snake)
    rules.require_on_board("food", position.food)
    for x, y in set(position.food):
        game["food"][y + 1] |= 1 << (x + 1)
        game["food_count"] += 1
    return games


def _find_safe_edges(game: State) -> None:
    ys, xs = np.nonzero(_on_board(game, game["hazard"]) == 0)
    if len(xs):
        game["safe_edge"] = (ys.max(), ys.min(), xs.min(), xs.max())


def _load_snake(game: State, seat: int, snake: Snake) -> None:
    path = list(snake.body)
    while len(path) > 1 and path[-1] == path[-2]:
        path.pop()
    for point in path:
        if game["owner"][cell_at(*point)] != NOBODY:
            raise InputError(f"snake {seat} overlaps a snake at {list(point)}; only a tail may be stacked")
        game["owner"][cell_at(*point)] = seat
    for behind, ahead in pairwise(reversed(path)):
        game["ahead"][cell_at(*behind)] = cell_at(*ahead)
        game["heading"][seat] = _move_between(game, seat, behind, ahead)
    game["head"][seat], game["tail"][seat] = cell_at(*path[0]), cell_at(*path[-1])
    game["length"][seat], game["stacked"][seat] = len(snake.body), len(snake.body) - len(path)
    game["health"][seat] = snake.health
    game["living"] |= 1 << seat


def _move_between(game: State, seat: int, start: Point, end: Point) -> int:
    dx, dy = end[0] - start[0], end[1] - start[1]
    if game["wrapped"]:
        dx, dy = (dx + 1) % int(game["width"]) - 1, (dy + 1) % int(game["height"]) - 1
    move = {(0, 1): UP, (0, -1): DOWN, (-1, 0): LEFT, (1, 0): RIGHT}.get((dx, dy))
    if move is None:
        raise InputError(f"snake {seat} has a gap between {list(end)} and {list(start)}")
    return move


def dump(game: State) -> dict[str, Any]:
    food = (game["food"][:, None] >> np.arange(STRIDE)) & 1
    return {
        "turn": int(game["turn"]),
        "food": _points(_on_board(game, food)),
        "hazards": _points(_on_board(game, game["hazard"])),
        "snakes": [_dump_snake(game, seat) for seat in range(game["num_snakes"])],
    }


def deaths(game: State) -> list[dict[str, Any]]:
    """Who died on the last turn, and how."""
    died, causes, culprits = int(game["moved"] & ~game["living"]), game["cause"], game["by"]
    return [
        {"snake": seat, "cause": CAUSES[causes[seat]], "by": None if culprits[seat] == NOBODY else int(culprits[seat])}
        for seat in range(died.bit_length())
        if is_in(died, seat)
    ]


def _dump_snake(game: State, seat: int) -> dict[str, Any] | None:
    if not is_in(game["living"], seat):
        return None
    cells, ahead = [int(game["tail"][seat])] * (int(game["stacked"][seat]) + 1), game["ahead"]
    for _ in range(game["length"][seat] - len(cells)):
        cells.append(int(ahead[cells[-1]]))
    return {"health": int(game["health"][seat]), "body": [[x_of(cell), y_of(cell)] for cell in reversed(cells)]}


def _on_board(game: State, grid: Any) -> Any:
    return grid.reshape(ROWS, STRIDE)[1 : game["height"] + 1, 1 : game["width"] + 1]


def _points(counts: Any) -> list[list[int]]:
    """Each [x, y] as many times as `counts[y, x]` says, sorted."""
    return [[x, y] for x, y in np.argwhere(counts.T).tolist() for _ in range(counts[y, x])]

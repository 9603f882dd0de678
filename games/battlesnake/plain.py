"""Between a game's record and plain lists and dicts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from games.battlesnake.config import MAX_HAZARDS, Point, Rules, empty_board, put_food
from games.battlesnake.schedules import find_origin
from games.battlesnake.squads import mark_owners
from games.battlesnake.state import (
    CAUSES,
    MAX_HEALTH,
    MAX_SIZE,
    MAX_SNAKES,
    NOBODY,
    ROWS,
    STRIDE,
    State,
    States,
    link_segment,
    neighbour,
    next_segment,
    x_of,
    y_of,
)
from games.compiler.bits import is_in
from games.compiler.compiling import kernel
from games.compiler.intrinsics import lowest_bit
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


class Segments(NamedTuple):
    health: int
    body: Sequence[Point]


def load(position: Position, rules: Rules) -> States:
    hazards = rules.first_hazards if position.hazards is None else position.hazards
    return place(position.turn, position.food, hazards, position.snakes, rules)


def place(turn: int, food: Sequence[Point], hazards: Sequence[Point], snakes: Sequence[Any], rules: Rules) -> States:
    """An array of one game in this position. One that no game could reach is refused."""
    # The official `snail_mode` map keeps notes to itself as hazards off the board.
    games = empty_board(rules, filter(rules.is_on_board, hazards))
    game = games[0]
    game["turn"] = turn
    if hazards:
        _find_safe_edges(game)
        game["origin"] = find_origin(game) if game["schedule"] else 0
    rules.require_on_board("food", food)
    put_food(game, food)
    for seat, snake in enumerate(snakes):
        if snake is not None:
            rules.require_on_board(f"snake {seat}'s segment", snake.body)
            _load_snake(games, seat, snake)
    return games


def _find_safe_edges(game: State) -> None:
    ys, xs = np.nonzero(_on_board(game, game["hazard"]) == 0)
    if len(xs):
        game["safe_edge"] = (ys.max(), ys.min(), xs.min(), xs.max())


def _load_snake(games: States, seat: int, snake: Any) -> None:
    fault = _lay_snake(games, seat, snake.health, np.array([(y + 1) * STRIDE + x + 1 for x, y in snake.body]))
    if fault > 0:
        raise InputError(f"snake {seat} overlaps a snake at {list(snake.body[fault - 1])}; only a tail may be stacked")
    if fault < 0:
        raise InputError(
            f"snake {seat} has a gap between {list(snake.body[-fault - 1])} and {list(snake.body[-fault])}"
        )


@kernel
def _lay_snake(games: States, seat: int, health: int, cells: Any) -> int:
    """From cells, head first. Returns 0; or 1 + the segment that overlaps; or minus that, for a gap behind it."""
    game, covered = games[0], len(cells)
    while covered > 1 and cells[covered - 1] == cells[covered - 2]:
        covered -= 1
    for segment in range(covered):
        owner = game.owner[cells[segment]]
        if owner != NOBODY and not (game.allow_body_collisions and is_in(game.mates[seat], owner)):
            return segment + 1
        game.owner[cells[segment]] = seat
    for segment in range(covered - 2, -1, -1):
        moves = 0
        for move in range(4):
            moves |= (neighbour(game, cells[segment + 1], move) == cells[segment]) << move
        if not moves:
            return -segment - 1
        game.heading[seat] = lowest_bit(moves)
        link_segment(game, seat, cells[segment + 1], game.heading[seat])
    game.head[seat], game.tail[seat], game.health[seat] = cells[0], cells[covered - 1], health
    game.length[seat], game.stacked[seat] = len(cells), len(cells) - covered
    game.living |= 1 << seat
    if game.allow_body_collisions:
        mark_owners(game)
    return 0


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
    return {"health": int(game["health"][seat]), "body": body_of(game, seat)}


def body_of(game: State, seat: int) -> list[list[int]]:
    """Returns a snake's segments, head first. A dead snake's are right only on the turn of its death."""
    points = np.empty((game["length"][seat], 2), np.int64)
    _trace_body(game, seat, points)
    return points.tolist()


@kernel
def _trace_body(game: State, seat: int, points: Any) -> None:
    cell = game.tail[seat] + 0
    for segment in range(len(points)):
        if segment > game.stacked[seat]:
            cell = next_segment(game, seat, cell)
        points[-1 - segment, 0], points[-1 - segment, 1] = x_of(cell), y_of(cell)


def _on_board(game: State, grid: Any) -> Any:
    return grid.reshape(ROWS, STRIDE)[1 : game["height"] + 1, 1 : game["width"] + 1]


def _points(counts: Any) -> list[list[int]]:
    """Each [x, y] as many times as `counts[y, x]` says, sorted."""
    return [[x, y] for x, y in np.argwhere(counts.T).tolist() for _ in range(counts[y, x])]

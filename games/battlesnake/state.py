"""One game as one record, so that a batch is one array and a copy is one `memcpy`.

The board is a grid with a ring of wall, in rows of a fixed `STRIDE`. A snake is a chain through it:
from `tail`, each cell's `ahead` leads to the head. Only a tail can hold several segments.
"""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import prefetch

MIN_SIZE, MAX_SIZE = 3, 25
MAX_SNAKES = 16
MAX_HEALTH = 100
MAX_LAYERS = 255
START_LENGTH = 3

STRIDE_BITS = 5
STRIDE = 1 << STRIDE_BITS
ROWS = MAX_SIZE + 2
CELLS = ROWS * STRIDE
NOBODY, WALL = -1, -2

UP, DOWN, LEFT, RIGHT = range(4)
MOVES = ("up", "down", "left", "right")
STEP_X = np.array([0, 0, -1, 1])
STEP_Y = np.array([1, -1, 0, 0])
_STEP = STEP_X + STRIDE * STEP_Y


class Cause(IntEnum):
    NONE = 0
    OUT_OF_HEALTH = 1
    HAZARD = 2
    WALL_COLLISION = 3
    SNAKE_SELF_COLLISION = 4
    SNAKE_COLLISION = 5
    HEAD_COLLISION = 6


CAUSES = tuple(cause.name.lower().replace("_", "-") if cause else None for cause in Cause)


class Opening(IntEnum):
    CORNERS_AND_EDGES = 0
    QUADRANTS = 1
    GIVEN = 2
    RANDOM = 3


GAME = np.dtype(
    [
        ("rng", np.uint64),
        ("turn", np.int32),
        ("living", np.int32),  # a bit a snake
        ("moved", np.int32),  # those that played the last turn
        ("ate", np.int32),
        ("reversed", np.int32),
        ("food_count", np.int32),
        ("over", np.bool_),
        # The rules
        ("wrapped", np.bool_),
        ("constrictor", np.bool_),
        ("solo", np.bool_),
        ("has_hazards", np.bool_),
        ("width", np.int8),
        ("height", np.int8),
        ("num_snakes", np.int8),
        ("food_spawn_chance", np.int16),
        ("minimum_food", np.int16),
        ("hazard_damage", np.int16),
        ("opening", np.int16),
        ("shrink_every", np.int32),  # 0 outside royale
        ("safe_edge", np.int16, 4),  # the last line that royale has spared, on the side of each move
        # The snakes
        ("head", np.uint16, MAX_SNAKES),
        ("tail", np.uint16, MAX_SNAKES),
        ("length", np.int16, MAX_SNAKES),
        ("stacked", np.int16, MAX_SNAKES),  # segments on the tail's cell beyond the first
        ("health", np.int8, MAX_SNAKES),
        ("heading", np.uint8, MAX_SNAKES),
        ("move", np.uint8, MAX_SNAKES),  # set before each turn
        ("cause", np.int8, MAX_SNAKES),
        ("by", np.int8, MAX_SNAKES),
        # The board
        ("food", np.uint32, ROWS),  # a bit a cell
        ("owner", np.int8, CELLS),
        ("ahead", np.uint16, CELLS),
        ("hazard", np.uint8, CELLS),  # layers
        # Seldom read
        ("survived", np.int32, MAX_SNAKES),  # turns, once dead
        ("starts", np.uint16, MAX_SNAKES),
    ],
    align=True,
)

# Type checkers cannot see the fields of a record.
State: TypeAlias = Any
States: TypeAlias = Any

_OWNER_START, _AHEAD_START = (GAME.fields[name][1] for name in ("owner", "ahead"))  # type: ignore[index]


@helper
def fetch_ahead(game: State, upcoming: State) -> None:
    """Start loading the part of an upcoming game that is in use, if its board is as high as this game's."""
    cells = (game.height + 1) * STRIDE
    prefetch(upcoming, 0, _OWNER_START + cells)
    prefetch(upcoming, _AHEAD_START, 2 * cells)


@helper
def cell_at(x: int, y: int) -> int:
    return (y + 1) * STRIDE + x + 1


@helper
def x_of(cell: int) -> int:
    return (cell & (STRIDE - 1)) - 1


@helper
def y_of(cell: int) -> int:
    return (cell >> STRIDE_BITS) - 1


@helper
def neighbour(game: State, cell: int, move: int) -> int:
    beside = cell + _STEP[move]
    if game.wrapped and game.owner[beside] == WALL:
        return beside - _STEP[move] * (game.width if STEP_X[move] else game.height)
    return beside


@helper
def opposite(move: int) -> int:
    return move ^ 1


@helper
def has_food(game: State, cell: int) -> bool:
    return is_in(game.food[cell // STRIDE], cell % STRIDE)


@helper
def toggle_food(game: State, cell: int) -> None:
    game.food[cell // STRIDE] ^= 1 << (cell % STRIDE)
    game.food_count += 1 if has_food(game, cell) else -1


@helper
def cells_covered(game: State, snake: int) -> int:
    return game.length[snake] - game.stacked[snake]


@helper
def has_neck(game: State, snake: int) -> bool:
    return cells_covered(game, snake) > 1

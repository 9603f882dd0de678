"""One game as one record, so that a batch is one array and a copy is one `memcpy`.

The board is a grid with a ring of wall, in rows of a fixed `STRIDE`. A snake is a chain through it:
from `tail`, `next_segment` leads to the head. Only a tail can hold several segments.
"""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import count_bits, prefetch

MIN_SIZE, MAX_SIZE = 3, 25
MAX_SNAKES = 16
MAX_HEALTH = 100
MAX_LAYERS = 255
START_LENGTH = 3
MAX_SPOTS = 24
MAX_CROSSING_TEAM = 4  # the most snakes in a team whose bodies may overlap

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
    SQUAD_ELIMINATED = 7


CAUSES = tuple(cause.name.lower().replace("_", "-") if cause else None for cause in Cause)


class Opening(IntEnum):
    CORNERS_AND_EDGES = 0
    QUADRANTS = 1
    GIVEN = 2
    RANDOM = 3
    FIRST_FOUR = 4  # four given cells in a random order, then any others in their own


class FoodRule(IntEnum):
    """Where food spawns. The first two follow `minimum_food` and `food_spawn_chance` in the usual way."""

    ANYWHERE = 0
    OFF_HAZARDS = 1
    ARCADE = 2
    CASTLE = 3
    NONE = 4


class Schedule(IntEnum):
    """How a map's hazards change, apart from royale's."""

    NONE = 0
    SPIRAL = 1
    SCATTER = 2
    EXPAND_SCATTER = 3
    GROW_BOX = 4
    EXPAND_BOX = 5
    POOLS = 6
    PITS = 7
    SINKHOLE = 8
    TRAILS = 9
    MAZE = 10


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
        ("has_teams", np.bool_),
        ("allow_body_collisions", np.bool_),
        ("shared_elimination", np.bool_),
        ("shared_health", np.bool_),
        ("shared_length", np.bool_),
        ("food_rule", np.int8),
        ("schedule", np.int8),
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
        ("mates", np.uint16, MAX_SNAKES),  # a bit for each of the snake's team-mates
        # The board
        ("food", np.uint32, ROWS),  # a bit a cell
        ("owner", np.int8, CELLS),
        ("ahead", np.uint16, CELLS),  # read it through `next_segment`
        ("hazard", np.uint8, CELLS),  # layers
        # Seldom read
        ("survived", np.int32, MAX_SNAKES),  # turns, once dead
        ("starts", np.uint16, MAX_SNAKES),
        # For the official maps
        ("period", np.int32),  # the option `shrink_every`, which some schedules go by
        ("closed_spots", np.int32),  # a bit for each spot that a dead snake keeps food from
        ("origin", np.uint16),  # the cell from which hazards spread, once it is drawn
        ("spot_count", np.int8),
        ("spots_at_once", np.int8),
        ("spots", np.uint16, MAX_SPOTS),
        ("trail", np.uint16, MAX_SNAKES),  # in `snail_mode`, where each tail was before this turn
        ("trail_layers", np.uint8, MAX_SNAKES),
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
def plain_distance(cell: int, other: int) -> int:
    """The steps between two cells, not counting any way across a wrapped edge."""
    return abs(x_of(cell) - x_of(other)) + abs(y_of(cell) - y_of(other))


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


@helper
def holds_head(game: State, cell: int) -> bool:
    return game.owner[cell] >= 0 and game.head[game.owner[cell]] == cell


@helper
def team_of(game: State, snake: int) -> int:
    """The snake and its team-mates, living or dead, as bits."""
    return game.mates[snake] | 1 << snake


@helper
def rivals_of(game: State, snake: int) -> int:
    """The living snakes of the other teams, as bits."""
    return game.living & ~team_of(game, snake)


@helper
def next_segment(game: State, snake: int, cell: int) -> int:
    """The cell that follows this one in the snake's body, going from its tail to its head."""
    if game.allow_body_collisions:
        return neighbour(game, cell, (game.ahead[cell] >> _move_bits(game, snake)) & 3)
    return game.ahead[cell] + 0


@helper
def link_segment(game: State, snake: int, cell: int, move: int) -> None:
    """Notes that the snake left this cell by this move."""
    if game.allow_body_collisions:
        bits = _move_bits(game, snake)
        game.ahead[cell] = game.ahead[cell] & ~(3 << bits) | move << bits
    else:
        game.ahead[cell] = neighbour(game, cell, move)


@helper
def _move_bits(game: State, snake: int) -> int:
    """Where team-mates may share a cell, `ahead` holds a move for each of them, in two bits from this one on."""
    return 2 * count_bits(game.mates[snake] & ((1 << snake) - 1))


@helper
def lift_snake(game: State, snake: int) -> None:
    """Frees the cells of a snake's body, but not that of its head."""
    cell = game.tail[snake] + 0
    for _ in range(cells_covered(game, snake) - 1):
        game.owner[cell] = NOBODY
        cell = next_segment(game, snake, cell)

"""The whole game as one vector of bytes, for a central critic."""

from typing import Any

from games.battlesnake.planes import FULL
from games.battlesnake.state import MAX_HEALTH, State, cell_at, cells_covered, has_food, next_segment, x_of, y_of
from games.compiler.bits import is_in
from games.compiler.compiling import helper

FOOD_PLANE, HAZARD_PLANE, FIRST_SNAKE_PLANE = range(3)
NUMBERS_A_SNAKE = 4
A_HAZARD_LAYER = 64


def state_size(width: int, height: int, snakes: int) -> int:
    return (FIRST_SNAKE_PLANE + snakes) * width * height + NUMBERS_A_SNAKE * snakes + 1


@helper
def write_state(game: State, out: Any, width: int, height: int) -> None:
    """Fills in planes of food, hazards and each snake's body, then each snake's numbers, then the turn."""
    area = width * height
    for y in range(min(game.height, height)):
        for x in range(min(game.width, width)):
            out[FOOD_PLANE * area + y * width + x] = FULL * has_food(game, cell_at(x, y))
            out[HAZARD_PLANE * area + y * width + x] = min(A_HAZARD_LAYER * game.hazard[cell_at(x, y)], FULL)
    for snake in range(game.num_snakes):
        if not is_in(game.living, snake):
            continue
        cell, covered = game.tail[snake], cells_covered(game, snake)
        for segment in range(1, covered + 1):  # brighter towards the head
            if x_of(cell) < width and y_of(cell) < height:
                place = (FIRST_SNAKE_PLANE + snake) * area + y_of(cell) * width + x_of(cell)
                out[place] = max(FULL * segment // covered, 1)
            cell = next_segment(game, snake, cell)
        numbers = (FIRST_SNAKE_PLANE + game.num_snakes) * area + NUMBERS_A_SNAKE * snake
        out[numbers] = FULL * max(game.health[snake], 0) // MAX_HEALTH
        out[numbers + 1] = min(4 * game.length[snake], FULL)
        out[numbers + 2] = FULL * x_of(game.head[snake]) // game.width
        out[numbers + 3] = FULL * y_of(game.head[snake]) // game.height
    out[-1] = min(game.turn // 2, FULL)

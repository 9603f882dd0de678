"""Where a cell of the board lands in a picture, and which move is which direction there."""

from typing import NamedTuple

import numpy as np

from games.battlesnake.state import DOWN, LEFT, RIGHT, STEP_X, STEP_Y, UP, State, x_of, y_of
from games.compiler.compiling import helper

# [heading, direction in a picture turned so that the heading is up] -> move on the board
MOVE_OF_ACTION = np.array(
    [[UP, DOWN, LEFT, RIGHT], [DOWN, UP, RIGHT, LEFT], [LEFT, RIGHT, DOWN, UP], [RIGHT, LEFT, UP, DOWN]]
)


class Camera(NamedTuple):
    rows: int
    columns: int
    origin_row: int
    origin_column: int
    up_x: int  # the direction on the board that is up in the picture
    up_y: int


@helper
def picture_up(game: State, snake: int, centred: bool) -> int:
    """The move that is up in a snake's picture."""
    return game.heading[snake] if centred else UP


@helper
def overhead(game: State, rows: int, columns: int) -> Camera:
    """The whole board, in the middle of the picture."""
    return Camera(rows, columns, (rows - game.height) // 2 + game.height - 1, (columns - game.width) // 2, 0, 1)


@helper
def following(game: State, snake: int, size: int) -> Camera:
    """The snake's head in the middle, pointing up."""
    x, y = x_of(game.head[snake]), y_of(game.head[snake])
    up_x, up_y = STEP_X[game.heading[snake]], STEP_Y[game.heading[snake]]
    return Camera(size, size, size // 2 + x * up_x + y * up_y, size // 2 - x * up_y + y * up_x, up_x, up_y)


@helper
def project(camera: Camera, x: int, y: int) -> tuple[int, int]:
    """The row and column, which may lie outside the picture."""
    row = camera.origin_row - x * camera.up_x - y * camera.up_y
    return row, camera.origin_column + x * camera.up_y - y * camera.up_x


@helper
def board_bounds(camera: Camera, game: State) -> tuple[int, int, int, int]:
    """The rows, then the columns, of the picture that show the board, as half-open ranges."""
    row_a, column_a = project(camera, 0, 0)
    row_b, column_b = project(camera, game.width - 1, game.height - 1)
    top, bottom = max(min(row_a, row_b), 0), min(max(row_a, row_b) + 1, camera.rows)
    return top, bottom, max(min(column_a, column_b), 0), min(max(column_a, column_b) + 1, camera.columns)

"""Where a cell of the board lands in a picture, and which move is which direction there."""

from typing import Any, NamedTuple

import numpy as np

from games.battlesnake.state import DOWN, LEFT, RIGHT, STEP_X, STEP_Y, UP, State, x_of, y_of
from games.compiling import helper

# [heading, direction in a picture turned so that the heading is up] -> move on the board
MOVE_OF_ACTION = np.array(
    [[UP, DOWN, LEFT, RIGHT], [DOWN, UP, RIGHT, LEFT], [LEFT, RIGHT, DOWN, UP], [RIGHT, LEFT, UP, DOWN]]
)


class Camera(NamedTuple):
    origin_row: int
    origin_column: int
    up_x: int  # the direction on the board that is up in the picture
    up_y: int
    row_period: int  # how often a wrapped board repeats in the picture, or 0
    column_period: int


@helper
def overhead(game: State, rows: int, columns: int) -> Camera:
    """The whole board, in the middle of the picture."""
    return Camera((rows - game.height) // 2 + game.height - 1, (columns - game.width) // 2, 0, 1, 0, 0)


@helper
def following(game: State, snake: int, size: int) -> Camera:
    """The snake's head in the middle, pointing up."""
    x, y = x_of(game.head[snake]), y_of(game.head[snake])
    up_x, up_y = STEP_X[game.heading[snake]], STEP_Y[game.heading[snake]]
    along, across = (game.width, game.height) if up_x else (game.height, game.width)
    row, column = size // 2 + x * up_x + y * up_y, size // 2 - x * up_y + y * up_x
    return Camera(row, column, up_x, up_y, along * game.wrapped, across * game.wrapped)


@helper
def project(camera: Camera, x: int, y: int) -> tuple[int, int]:
    row = camera.origin_row - x * camera.up_x - y * camera.up_y
    return row, camera.origin_column + x * camera.up_y - y * camera.up_x


@helper
def paint(plane: Any, camera: Camera, cell: int, value: Any) -> None:
    row, column = project(camera, x_of(cell), y_of(cell))
    rows, columns = plane.shape
    if camera.row_period:
        for repeat_row in range(row % camera.row_period, rows, camera.row_period):
            for repeat_column in range(column % camera.column_period, columns, camera.column_period):
                plane[repeat_row, repeat_column] = value
    elif 0 <= row < rows and 0 <= column < columns:
        plane[row, column] = value


@helper
def paint_outside(plane: Any, camera: Camera, game: State, value: Any) -> None:
    """Fill whatever the picture shows beyond the board."""
    rows, columns = plane.shape
    row_a, column_a = project(camera, 0, 0)
    row_b, column_b = project(camera, game.width - 1, game.height - 1)
    top, bottom = min(row_a, row_b), max(row_a, row_b)
    left, right = min(column_a, column_b), max(column_a, column_b)
    if camera.row_period or (top <= 0 and left <= 0 and bottom >= rows - 1 and right >= columns - 1):
        return
    for row in range(rows):
        for column in range(columns):
            is_outside = (row < top) | (row > bottom) | (column < left) | (column > right)
            plane[row, column] = value * is_outside

"""A user's planes. They are drawn on the whole board, and then cropped, padded and turned like the built-in ones."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from games.compiler.compiling import helper, specialised
from games.compiler.intrinsics import copy_bytes, fill_bytes


class Framing(NamedTuple):
    """Which cell of the board each pixel of an agent's picture shows."""

    width: int  # of the board
    height: int
    x: int  # the cell at the top left of the picture
    y: int
    right_x: int  # the step on the board that is one pixel to the right
    right_y: int
    down_x: int
    down_y: int
    repeats: bool  # true if the board repeats beyond its edges


class Canvas(NamedTuple):
    """How a built-in observation shows the board."""

    framing: Callable[[Any, int, int, int], Framing]  # a helper: framing(game, agent, rows, columns)
    most_side: int  # of any board that the batch may hold


@cache
def placing(framing: Callable[..., Framing]) -> Callable[..., None]:
    """Returns the function that shows `board[plane, y, x]` in the last planes of an agent's picture."""

    def place(game: Any, agent: int, board: Any, picture: Any) -> None:
        show(board, picture, framing(game, agent, picture.shape[1], picture.shape[2]))

    return specialised(place, framing)


@helper
def holds_whole_board(picture: Any, frame: Framing) -> bool:
    """Whether the picture shows every cell once, with x to the right and y up."""
    has_rows = frame.height - 1 <= frame.y < picture.shape[1]
    has_columns = frame.width - picture.shape[2] <= frame.x <= 0
    return (frame.right_x == 1) & (frame.down_y == -1) & (not frame.repeats) & has_rows & has_columns


@helper
def show(board: Any, picture: Any, frame: Framing) -> None:
    """Both arrays are contiguous bytes. `board` may be larger than the game's board."""
    (count, board_rows, board_columns), (planes, rows, columns) = board.shape, picture.shape
    fill_bytes(picture, (planes - count) * rows * columns, count * rows * columns, 0)
    is_upright = (frame.right_x == 1) & (not frame.repeats)
    left, right = max(-frame.x, 0), min(frame.width - frame.x, columns)  # the columns of an upright board
    for plane in range(count):
        for row in range(rows):
            x, y = frame.x + row * frame.down_x, frame.y + row * frame.down_y
            start = ((planes - count + plane) * rows + row) * columns
            if not is_upright:
                for column in range(columns):
                    shade = shade_at(board, plane, x + column * frame.right_x, y + column * frame.right_y, frame)
                    picture.flat[np.uint64(start + column)] = shade
            elif (0 <= y < frame.height) & (left < right):
                source = (plane * board_rows + y) * board_columns + x
                copy_bytes(picture, start + left, board, source + left, right - left)


@helper
def shade_at(board: Any, plane: int, x: int, y: int, frame: Framing) -> int:
    if frame.repeats:
        x, y = x % frame.width, y % frame.height
    is_inside = (np.uint64(x) < np.uint64(frame.width)) & (np.uint64(y) < np.uint64(frame.height))
    return board[np.uint64(plane), np.uint64(y * is_inside), np.uint64(x * is_inside)] * is_inside

"""A snake's view as the AWS gym's frames: food, itself and its rivals, for the previous turn and this one."""

from typing import Any

import numpy as np

from games.battlesnake.camera import board_bounds, overhead, project
from games.battlesnake.masks import fill_mask
from games.battlesnake.state import State, next_segment, x_of, y_of
from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import lowest_bit

CHANNELS = 3
FOOD, OWN_BODY, RIVAL_BODIES = range(CHANNELS, 2 * CHANNELS)  # in the current frame
BORDER, BODY, HEAD = -1, 1, 5


@helper
def observe_frames(
    game: State, snake: int, picture: Any, mask: Any, latest: Any, heuristics: int, numbered: bool
) -> None:
    """`picture` is [row, column, channel]. `latest[snake]` keeps the snake's last picture."""
    # Moving every value back by one frame's channels makes the last current frame the previous one.
    copy_values(picture, 0, latest[snake], CHANNELS, picture.size - CHANNELS)
    draw_frame(game, snake, numbered, picture)
    copy_values(latest[snake], 0, picture, 0, picture.size)
    fill_mask(game, snake, heuristics, False, mask)


@helper
def copy_values(target: Any, target_start: int, source: Any, source_start: int, count: int) -> None:
    # Unsigned, or each index is first tested for counting from the end, and the loop is not vectorised.
    for index in range(np.uint64(count)):
        target.flat[index + np.uint64(target_start)] = source.flat[index + np.uint64(source_start)]


@helper
def draw_frame(game: State, viewer: int, numbered: bool, frame: Any) -> None:
    camera = overhead(game, frame.shape[0], frame.shape[1])
    top, bottom, left, right = board_bounds(camera, game)
    for row in range(camera.rows):
        for column in range(camera.columns):
            blank = 0 if (top <= row) & (row < bottom) & (left <= column) & (column < right) else BORDER
            frame[row, column, FOOD] = frame[row, column, OWN_BODY] = frame[row, column, RIVAL_BODIES] = blank
    for y in range(game.height):
        bits = game.food[y + 1] + 0
        while bits:
            frame[bottom - 1 - y, left + lowest_bit(bits) - 1, FOOD] = 1
            bits &= bits - 1
    for snake in range(game.num_snakes):
        if not is_in(game.living, snake):
            continue
        channel, cell = OWN_BODY if snake == viewer else RIVAL_BODIES, game.tail[snake] + 0
        for from_tail in range(game.stacked[snake] + 1, game.length[snake] + 1):
            row, column = project(camera, x_of(cell), y_of(cell))
            value = from_tail if numbered else HEAD if cell == game.head[snake] else BODY
            frame[row, column, channel] = max(frame[row, column, channel], value)
            if is_in(game.mates[viewer], snake):  # a team-mate is in both channels
                frame[row, column, OWN_BODY] = max(frame[row, column, OWN_BODY], value)
            cell = next_segment(game, snake, cell)

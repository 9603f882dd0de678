"""A snake's view as the AWS gym's frames: food, itself and its rivals, for the previous turn and this one."""

from typing import Any

from games.battlesnake.camera import board_bounds, overhead, project
from games.battlesnake.masks import fill_mask
from games.battlesnake.state import State, States, cell_at, has_food, is_in, x_of, y_of
from games.compiling import helper, kernel
from games.intrinsics import clear

FOOD, OWN_BODY, RIVAL_BODIES = range(3)
CHANNELS = 3
BORDER, BODY, HEAD = -1, 1, 5


@kernel
def observe_frames(
    games: States, rows: Any, heuristics: int, numbered: bool, latest: Any, pictures: Any, masks: Any
) -> None:
    """`pictures` is [row, picture row, picture column, channel]. `latest[slot]` keeps a snake's last frame."""
    for index in range(len(rows)):
        row = rows[index]
        frame, picture = latest[row.slot], pictures[index]
        if row.first:
            clear(frame)
        copy_frame(frame, picture.flat, 0)
        draw_frame(games[row.game], row.seat, numbered, frame)
        copy_frame(frame, picture.flat, CHANNELS)
        fill_mask(games[row.game], row.seat, heuristics, False, masks[index])


@helper
def copy_frame(frame: Any, values: Any, first_channel: int) -> None:
    for pixel in range(frame.shape[0] * frame.shape[1]):
        for channel in range(CHANNELS):
            values[2 * CHANNELS * pixel + first_channel + channel] = frame.flat[CHANNELS * pixel + channel]


@helper
def draw_frame(game: State, viewer: int, numbered: bool, frame: Any) -> None:
    camera = overhead(game, frame.shape[0], frame.shape[1])
    top, _, left, _ = board_bounds(camera, game)
    for index in range(frame.size):
        frame.flat[index] = BORDER
    for y in range(game.height):
        for x in range(game.width):
            pixel = frame[top + game.height - 1 - y, left + x]
            pixel[FOOD], pixel[OWN_BODY], pixel[RIVAL_BODIES] = has_food(game, cell_at(x, y)), 0, 0
    for snake in range(game.num_snakes):
        if not is_in(game.living, snake):
            continue
        channel, cell = OWN_BODY if snake == viewer else RIVAL_BODIES, game.tail[snake] + 0
        for from_tail in range(game.stacked[snake] + 1, game.length[snake] + 1):
            row, column = project(camera, x_of(cell), y_of(cell))
            frame[row, column, channel] = from_tail if numbered else HEAD if cell == game.head[snake] else BODY
            cell = game.ahead[cell]

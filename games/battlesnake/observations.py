"""A snake's view of the board, as planes of bytes or as the AWS gym's frames."""

from enum import IntEnum
from typing import Any

from games.battlesnake.camera import Camera, following, overhead, paint, paint_outside
from games.battlesnake.state import STRIDE, State, States, cell_at, cells_covered, is_in
from games.compiling import helper, kernel
from games.intrinsics import clear, lowest_bit


class Plane(IntEnum):
    BLOCKED = 0
    FOOD = 1
    HAZARD = 2
    OWN_BODY = 3
    RIVAL_BODIES = 4
    DANGEROUS_HEADS = 5
    SHORTER_HEADS = 6
    HEALTH = 7


FULL = 255
UNIT = 8  # one turn, layer or segment, so that small counts are not lost in a byte's range
PRESENT = 127  # added where being there at all matters more than the count

FOOD_CHANNEL, OWN_CHANNEL, RIVAL_CHANNEL = range(3)
FRAME_CHANNELS = 3


@kernel
def draw_planes(games: States, rows: Any, centred: bool, pictures: Any) -> None:
    """`pictures` is [row, plane, picture row, picture column]."""
    for index in range(len(rows)):
        game, snake, planes = games[rows[index].game], rows[index].seat, pictures[index]
        _, height, width = planes.shape
        camera = following(game, snake, width) if centred else overhead(game, height, width)
        clear(planes)
        paint_outside(planes[Plane.BLOCKED.value], camera, game, FULL)
        paint_food(planes[Plane.FOOD.value], camera, game, FULL)
        if game.has_hazards:
            paint_hazards(planes[Plane.HAZARD.value], camera, game)
        for other in range(game.num_snakes):
            if is_in(game.living, other):
                paint_snake(planes, camera, game, other, snake)


@helper
def paint_food(plane: Any, camera: Camera, game: State, value: int) -> None:
    for row in range(1, game.height + 1):
        bits = game.food[row] + 0
        while bits:
            paint(plane, camera, row * STRIDE + lowest_bit(bits), value)
            bits &= bits - 1


@helper
def paint_hazards(plane: Any, camera: Camera, game: State) -> None:
    for y in range(game.height):
        for cell in range(cell_at(0, y), cell_at(game.width, y)):
            if game.hazard[cell]:
                paint(plane, camera, cell, min(FULL, PRESENT + UNIT * game.hazard[cell]))


@helper
def paint_snake(planes: Any, camera: Camera, game: State, snake: int, viewer: int) -> None:
    body = planes[Plane.OWN_BODY.value if snake == viewer else Plane.RIVAL_BODIES.value]
    cell = game.tail[snake] + 0
    for turns_until_free in range(game.stacked[snake] + 1, game.length[snake] + 1):
        paint(body, camera, cell, min(FULL, UNIT * turns_until_free))
        paint(planes[Plane.BLOCKED.value], camera, cell, FULL * (turns_until_free > 1))
        cell = game.ahead[cell]
    head = game.head[snake] + 0
    paint(planes[Plane.HEALTH.value], camera, head, 2 * game.health[snake])
    if snake != viewer:
        lead = game.length[snake] - game.length[viewer]
        heads = planes[Plane.DANGEROUS_HEADS.value if lead >= 0 else Plane.SHORTER_HEADS.value]
        paint(heads, camera, head, min(FULL, PRESENT + UNIT * abs(lead)))


@kernel
def draw_frames(games: States, rows: Any, numbered: bool, latest: Any, pictures: Any) -> None:
    """`pictures` is [row, picture row, picture column, channel]: the previous frame, then this one.

    `latest[slot]` remembers each snake's last frame, channels first.
    """
    for index in range(len(rows)):
        row = rows[index]
        frame, picture = latest[row.slot], pictures[index]
        if row.first:
            clear(frame)
        copy_frame(frame, picture, 0)
        draw_frame(games[row.game], row.seat, numbered, frame)
        copy_frame(frame, picture, FRAME_CHANNELS)


@helper
def copy_frame(frame: Any, picture: Any, first_channel: int) -> None:
    for row in range(frame.shape[1]):
        for column in range(frame.shape[2]):
            for channel in range(FRAME_CHANNELS):
                picture[row, column, first_channel + channel] = frame[channel, row, column]


@helper
def draw_frame(game: State, viewer: int, numbered: bool, frame: Any) -> None:
    camera = overhead(game, frame.shape[1], frame.shape[2])
    clear(frame)
    for channel in range(FRAME_CHANNELS):
        paint_outside(frame[channel], camera, game, -1)
    paint_food(frame[FOOD_CHANNEL], camera, game, 1)
    for snake in range(game.num_snakes):
        if not is_in(game.living, snake):
            continue
        plane, cell = frame[OWN_CHANNEL if snake == viewer else RIVAL_CHANNEL], game.tail[snake] + 0
        for segment in range(cells_covered(game, snake)):
            plain = 5 if cell == game.head[snake] else 1
            paint(plane, camera, cell, game.stacked[snake] + segment + 1 if numbered else plain)
            cell = game.ahead[cell]

"""A snake's view as planes of bytes.

A game's contents are listed once, as marks. Each of its snakes then aims that list through its own camera,
in a loop that compiles to vector instructions, and stamps it.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from games.battlesnake.camera import Camera, board_bounds, following, overhead, project
from games.battlesnake.masks import fill_mask
from games.battlesnake.state import (
    MAX_SIZE,
    MAX_SNAKES,
    NOBODY,
    STRIDE,
    State,
    cell_at,
    next_segment,
    x_of,
    y_of,
)
from games.compiler.bits import is_in
from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import clear, count_bits, fill_bytes, lowest_bit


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

LANES = 32
MAX_MARKS = 4 * MAX_SIZE**2 + 2 * MAX_SNAKES + LANES
# `pixel` and `ink` are the marks as aimed for one viewer. A head's `value` is its snake's length.
_COLUMNS = ("cell", "plane", "value", "snake", "pixel", "ink")
MARKS = np.dtype([("count", np.int64), *((name, np.int16, MAX_MARKS) for name in _COLUMNS)])


@helper
def list_marks(game: State, workspace: Any) -> None:
    """`workspace` holds one record of marks."""
    marks = workspace[0]
    marks.count = mark_snakes(game, marks, mark_hazards(game, marks, mark_food(game, marks)))


@helper
def observe_planes(
    game: State, snake: int, picture: Any, mask: Any, workspace: Any, heuristics: int, centred: bool
) -> None:
    """`picture` is [plane, row, column], and `workspace` has the game's marks."""
    (_, height, width), marks = picture.shape, workspace[0]
    camera = following(game, snake, width) if centred else overhead(game, height, width)
    clear(picture)
    if centred and game.wrapped:
        stamp_repeats(picture, camera, game, snake, marks, marks.count)
    else:
        block_outside(picture, camera, game)
        stamp(picture, camera, game, snake, marks, marks.count)
    fill_mask(game, snake, heuristics, centred, mask)


@helper
def stamp_repeats(picture: Any, camera: Camera, game: State, viewer: int, marks: Any, count: int) -> None:
    """A wrapped board repeats for as far as the window reaches."""
    x, y, reach = x_of(game.head[viewer]), y_of(game.head[viewer]), camera.rows // 2
    for down in range((y - reach) // game.height, (y + reach) // game.height + 1):
        for across in range((x - reach) // game.width, (x + reach) // game.width + 1):
            row, column = project(camera, across * game.width, down * game.height)
            shifted = Camera(camera.rows, camera.columns, row, column, camera.up_x, camera.up_y)
            stamp(picture, shifted, game, viewer, marks, count)


@helper
def stamp(picture: Any, camera: Camera, game: State, viewer: int, marks: Any, count: int) -> None:
    length = game.length[viewer]
    for start in range(0, count, LANES):
        for lane in range(LANES):
            aim(camera, viewer, length, marks, np.uint64(start + lane))
    if game.has_teams:
        stamp_in_teams(picture, game.mates[viewer], marks, count)
        return
    for index in range(count):
        picture.flat[np.uint16(marks.pixel[index])] |= marks.ink[index]


@large_helper
def stamp_in_teams(picture: Any, mates: int, marks: Any, count: int) -> None:
    """A team-mate's body also goes in the plane of the viewer's own. Where bodies overlap, the larger value stays."""
    for index in range(count):
        pixel, ink = np.uint16(marks.pixel[index]) + 0, marks.ink[index]
        picture.flat[pixel] = max(picture.flat[pixel], ink)
        if ink and marks.plane[index] == Plane.RIVAL_BODIES and is_in(mates, marks.snake[index]):
            pixel -= picture.shape[1] * picture.shape[2]
            picture.flat[pixel] = max(picture.flat[pixel], ink)


@helper
def aim(camera: Camera, viewer: int, viewer_length: int, marks: Any, index: Any) -> None:
    """Without branches, and in 16 bits, so that one instruction takes many marks."""
    cell, plane, value = marks.cell[index], marks.plane[index], marks.value[index]
    is_own, is_head = marks.snake[index] == np.int16(viewer), plane == Plane.DANGEROUS_HEADS.value
    lead = np.int16(value - viewer_length)
    value = np.int16(PRESENT + UNIT * np.int16(abs(lead))) if is_head else value
    # Each of these two planes has its counterpart beside it.
    plane = np.int16(plane + (lead < 0)) if is_head else np.int16(plane - is_own)
    row, column = project(camera, x_of(cell), y_of(cell))
    is_inside = (np.uint16(row) < np.uint16(camera.rows)) & (np.uint16(column) < np.uint16(camera.columns))
    is_seen = is_inside & ~(is_head & is_own)
    marks.pixel[index] = np.int16((plane * camera.rows + row) * camera.columns + column) * is_seen
    marks.ink[index] = min(value, np.int16(FULL)) * is_seen


@helper
def block_outside(picture: Any, camera: Camera, game: State) -> None:
    top, bottom, left, right = board_bounds(camera, game)
    if (bottom - top) * (right - left) < camera.rows * camera.columns:
        fill_bytes(picture, 0, camera.rows * camera.columns, FULL)
        for row in range(top, bottom):
            fill_bytes(picture, row * camera.columns + left, right - left, 0)


@helper
def add_mark(marks: Any, count: int, cell: int, plane: int, value: int, snake: int) -> int:
    index = np.uint64(count)
    marks.cell[index], marks.plane[index], marks.value[index], marks.snake[index] = cell, plane, value, snake
    return count + 1


@helper
def mark_food(game: State, marks: Any) -> int:
    rows_with_food = count = 0
    for row in range(1, game.height + 1):
        rows_with_food |= (game.food[row] != 0) << row
    for _ in range(count_bits(rows_with_food)):
        row = lowest_bit(rows_with_food)
        rows_with_food &= rows_with_food - 1
        bits = game.food[row] + 0
        while bits:
            count = add_mark(marks, count, row * STRIDE + lowest_bit(bits), Plane.FOOD.value, FULL, NOBODY)
            bits &= bits - 1
    return count


@helper
def mark_hazards(game: State, marks: Any, count: int) -> int:
    for y in range(game.height if game.has_hazards else 0):
        for cell in range(cell_at(0, y), cell_at(game.width, y)):
            if game.hazard[cell]:
                count = add_mark(marks, count, cell, Plane.HAZARD.value, PRESENT + UNIT * game.hazard[cell], NOBODY)
    return count


@helper
def mark_snakes(game: State, marks: Any, count: int) -> int:
    for snake in range(game.num_snakes):
        if not is_in(game.living, snake):
            continue
        cell = game.tail[snake] + 0
        for turns_until_free in range(game.stacked[snake] + 1, game.length[snake] + 1):
            count = add_mark(marks, count, cell, Plane.RIVAL_BODIES.value, UNIT * turns_until_free, snake)
            count = add_mark(marks, count, cell, Plane.BLOCKED.value, FULL * (turns_until_free > 1), NOBODY)
            cell = next_segment(game, snake, cell)
        head = game.head[snake] + 0
        count = add_mark(marks, count, head, Plane.HEALTH.value, 2 * game.health[snake], NOBODY)
        count = add_mark(marks, count, head, Plane.DANGEROUS_HEADS.value, game.length[snake] + 0, snake)
    return count

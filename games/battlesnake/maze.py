"""The map `solo_maze`: each food takes the snake to the start of a new and larger maze, whose walls are hazards.

As in the official engine, the level is written in binary along the board's bottom row, in hazards.
"""

from games.battlesnake.state import (
    CELLS,
    MAX_HEALTH,
    NOBODY,
    START_LENGTH,
    STRIDE,
    UP,
    State,
    cell_at,
    has_food,
    lift_snake,
    plain_distance,
    toggle_food,
    x_of,
    y_of,
)
from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import scratch
from games.compiler.randomness import draw, draw_bit

FIRST_SIDE, LEVELS_AT_FULL_SIZE = 7, 5
FOOD_DISTANCE, FOOD_TRIES = 5, 100
_NEW_WALL, _OLD_WALL = 1, 2  # bits of a cell's hazard while a maze is built
# A room that waits to be divided is its two corners, and the columns and rows that have doors, which no wall may take.
_ROOM = 4
_STACK = 48 * _ROOM  # each of at most 12 nested divisions leaves 3 rooms waiting


@helper
def advance_maze(game: State) -> None:
    if not game.living:
        return
    level = 0
    for x in range(game.width):
        level = 2 * level + (game.hazard[cell_at(x, 0)] > 0)
    if game.food_count == 0:
        build_maze(game, level + 1)
    elif level > side_of(game, CELLS) - FIRST_SIDE + LEVELS_AT_FULL_SIZE:  # the food now flees, so that the game ends
        food = cell_at(0, 0)
        while not has_food(game, food):
            food += 1
        if plain_distance(food, game.head[0]) < FOOD_DISTANCE:
            toggle_food(game, food)
            hide_food(game, level)


@large_helper
def build_maze(game: State, level: int) -> None:
    side = side_of(game, level)
    corner = corner_of(game, side)
    for y in range(game.height):
        for x in range(game.width):
            is_inside = 0 <= x - x_of(corner) < side and 0 <= y - y_of(corner) < side
            is_wall = (level >> (game.width - 1 - x)) & 1 if y == 0 else 1 - is_inside
            game.hazard[cell_at(x, y)] = _OLD_WALL * (game.hazard[cell_at(x, y)] > 0) + _NEW_WALL * is_wall
    divide(game, corner, corner + (side - 1) * (STRIDE + 1))
    place_at_entrance(game, corner, START_LENGTH + level)
    hide_food(game, level)  # the official engine keeps it off the last maze's walls too
    for cell in range(CELLS):
        game.hazard[cell] &= _NEW_WALL


@helper
def side_of(game: State, level: int) -> int:
    return min(FIRST_SIDE + level, game.width, game.height - 2)


@helper
def corner_of(game: State, side: int) -> int:
    return cell_at((game.width - side) // 2, (game.height - side) // 2)


@helper
def place_at_entrance(game: State, corner: int, length: int) -> None:
    """The head is in the maze's bottom left corner, and the rest of the snake is stacked below it."""
    lift_snake(game, 0)
    game.owner[game.head[0]] = NOBODY
    tail = corner - STRIDE
    game.head[0], game.tail[0], game.ahead[tail], game.heading[0] = corner, tail, corner, UP
    game.length[0], game.stacked[0], game.health[0] = length, length - 2, MAX_HEALTH
    game.owner[corner] = game.owner[tail] = 0


@large_helper
def hide_food(game: State, level: int) -> None:
    side = side_of(game, level)
    for _ in range(FOOD_TRIES):
        cell = corner_of(game, side) + draw(game, side) + draw(game, side) * STRIDE
        is_free = game.hazard[cell] == 0 and game.owner[cell] == NOBODY
        if is_free and plain_distance(cell, game.head[0]) >= min(FOOD_DISTANCE, side // 2):
            toggle_food(game, cell)
            return


@helper
def divide(game: State, low: int, high: int) -> None:
    """Recursive division: a room gets a wall with doors each way, and so does each of its parts."""
    rooms, top = scratch(_STACK), _ROOM
    rooms[0], rooms[1] = low, high
    while top:
        top -= _ROOM
        low, high, door_columns, door_rows = rooms[top], rooms[top + 1], rooms[top + 2], rooms[top + 3]
        left, bottom, right, upper = x_of(low), y_of(low), x_of(high), y_of(high)
        column, row = draw_line(game, left, right, door_columns), draw_line(game, bottom, upper, door_rows)
        if column < right:
            doors = 1 << bottom + draw(game, row - bottom)
            if row < upper:
                doors |= 1 << row + 1 + draw(game, upper - 1 - row)
            build_wall(game, cell_at(column, 0), STRIDE, bottom, upper, doors)
            door_rows |= doors
        if row < upper:
            doors = 1 << left + draw(game, column - left)
            build_wall(game, cell_at(0, row), 1, left, right, doors)
            door_columns |= doors
        for part in range(4 if column < right or row < upper else 0):
            first_x, last_x = (column + 1, right) if part & 1 else (left, column)
            first_y, last_y = (row + 1, upper) if part & 2 else (bottom, row)
            rooms[top], rooms[top + 1] = cell_at(first_x, first_y), cell_at(last_x, last_y)
            rooms[top + 2], rooms[top + 3] = door_columns, door_rows
            top += _ROOM * (first_x <= last_x and first_y <= last_y)


@helper
def draw_line(game: State, first: int, last: int, doors: int) -> int:
    """Returns the line for a room's wall, or `last` if there is none. That last line may be an older wall."""
    lines = ((1 << max(last - 1, 0)) - 1) & -(2 << first) & ~doors
    return draw_bit(game, lines) if lines else last


@helper
def build_wall(game: State, zero: int, step: int, first: int, last: int, doors: int) -> None:
    for along in range(first, last + 1):
        game.hazard[zero + along * step] |= _NEW_WALL & ~(doors >> along)

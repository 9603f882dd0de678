"""Planes, status and masks."""

from enum import IntEnum
from typing import Any

from games.bomberman.escape import NOBODY, escapable_actions, possible_actions
from games.bomberman.outlook import GOALS, crates_hit, find_way, mark_doomed, rivals_near, rivals_of, would_trap
from games.bomberman.state import (
    ACTIONS,
    MAX_AGENTS,
    MOVES,
    ROWS,
    STEP_X,
    STEP_Y,
    State,
    blast_row,
    blast_rows,
    floor_row,
    free_row,
    visible_coins,
)
from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import fill_bytes, lowest_bit, scratch, spread_bits

FULL, UNARMED, SHADE_A_STEP = 255, 170, 51
POINTS_A_UNIT, CRATES_A_UNIT = 10, 4
NUM_ACTIONS = len(ACTIONS)
STATUS = 2 + MAX_AGENTS
OUTLOOK = GOALS * (MOVES + 1) + 3 * NUM_ACTIONS + MOVES + 2
EVERY_ACTION = (1 << NUM_ACTIONS) - 1
_CHUNK = 16  # `spread_bits` writes this many cells


class Plane(IntEnum):
    """Those before `BOMBS` are whole layers. Drawing one spills into the next planes, so two others come last."""

    WALLS = 0
    FREE = 1
    BLOCKED = 2
    CRATES = 3
    COINS = 4
    FIRE = 5
    BOMBS = 6
    SELF = 7
    BURNING = 8
    RIVALS = 9


class Mask(IntEnum):
    POSSIBLE = 0
    ESCAPABLE = 1
    NONE = 2


# Each of these three fills one agent's arrays. They are apart so that a user compiles only the searches that they use.


@helper
def observe_board(game: State, agent: int, board: Any, status: Any, mask: Any, planes: Any, masking: int) -> None:
    """The whole board, with any mask but `escapable`."""
    draw_planes(game, agent, planes, 1, 1, board, status)
    put_bits(mask, 0, EVERY_ACTION if masking == Mask.NONE else possible_actions(game, agent), NUM_ACTIONS)


@helper
def observe_board_safely(
    game: State, agent: int, board: Any, status: Any, mask: Any, planes: Any, masking: int
) -> None:
    """The whole board, with the `escapable` mask."""
    draw_planes(game, agent, planes, 1, 1, board, status)
    put_bits(mask, 0, safe_actions(game, agent), NUM_ACTIONS)


@helper
def observe_window(game: State, agent: int, board: Any, status: Any, mask: Any, planes: Any, masking: int) -> None:
    """A window around the agent and the outlook, with any mask."""
    reach = board.shape[1] // 2
    draw_planes(game, agent, planes, game.x[agent] - reach, game.y[agent] - reach, board, status)
    fill_outlook(game, agent, status[STATUS:])
    allowed = safe_actions(game, agent) if masking == Mask.ESCAPABLE else possible_actions(game, agent)
    put_bits(mask, 0, EVERY_ACTION if masking == Mask.NONE else allowed, NUM_ACTIONS)


@helper
def draw_planes(game: State, agent: int, planes: Any, left: int, top: int, board: Any, status: Any) -> None:
    side = board.shape[1]
    for place in range(len(planes)):
        if planes[place] < Plane.BOMBS:
            draw_layer(game, planes[place], left, top, board[place])
        else:
            fill_bytes(board[place], 0, side * side, 0)
            draw_marks(game, agent, planes[place], left, top, board[place])
    if len(planes):
        fill_status(game, agent, status)


@helper
def layer_row(game: State, plane: int, y: int) -> int:
    if plane == Plane.WALLS:
        return ~floor_row(game.size, y)
    if plane == Plane.FREE or plane == Plane.BLOCKED:
        return free_row(game, y) ^ -(plane == Plane.BLOCKED)
    return game.crates[y] if plane == Plane.CRATES else visible_coins(game, y) if plane == Plane.COINS else game.fire[y]


@helper
def draw_layer(game: State, plane: int, left: int, top: int, cells: Any) -> None:
    side = len(cells)
    if left == 1 and top == 1 and side < min(_CHUNK, game.size):  # the usual case, which needs no clipping
        for row in range(side):
            spread_bits(cells, row * side, layer_row(game, plane, row + 1) >> 1)
        return
    for row in range(side):
        bits = layer_row(game, plane, min(max(top + row, 0), game.size - 1))
        for column in range(0, side, _CHUNK):
            spread_bits(cells, row * side + column, bits_from(bits, left + column))


@helper
def bits_from(bits: int, x: int) -> int:
    """Beyond either edge, a row repeats its outer wall."""
    if x >= 0:
        return bits >> min(x, ROWS - 1)
    shift = min(-x, _CHUNK)
    return bits << shift | ((bits & 1) << shift) - (bits & 1)


@helper
def draw_marks(game: State, agent: int, plane: int, left: int, top: int, cells: Any) -> None:
    if plane == Plane.SELF:
        mark(cells, game.x[agent] - left, game.y[agent] - top, FULL * is_in(game.living, agent))
    elif plane == Plane.RIVALS:
        for rival in range(MAX_AGENTS):
            if is_in(rivals_of(game, agent), rival):
                mark(cells, game.x[rival] - left, game.y[rival] - top, FULL if is_in(game.armed, rival) else UNARMED)
    elif plane == Plane.BOMBS:
        for owner in range(MAX_AGENTS):
            if is_in(game.ticking, owner):
                mark(cells, game.bomb_x[owner] - left, game.bomb_y[owner] - top, shade_of(game, owner))
    else:
        draw_burning(game, left, top, cells)


@helper
def shade_of(game: State, owner: int) -> int:
    return FULL - SHADE_A_STEP * game.timer[owner]


@helper
def draw_burning(game: State, left: int, top: int, cells: Any) -> None:
    for y in range(max(top, 0), min(top + len(cells), game.size)):
        mark_row(cells, game.fire[y], left, y - top, FULL)
    for owner in range(MAX_AGENTS):
        if is_in(game.ticking, owner):
            x, y = game.bomb_x[owner], game.bomb_y[owner]
            for row in range(*blast_rows(game.size, x, y)):
                mark_row(cells, blast_row(game.size, x, y, row), left, row - top, shade_of(game, owner))


@helper
def mark_row(cells: Any, bits: int, left: int, row: int, value: int) -> None:
    while bits:
        mark(cells, lowest_bit(bits) - left, row, value)
        bits &= bits - 1


@helper
def mark(cells: Any, column: int, row: int, value: int) -> None:
    if 0 <= column < len(cells) and 0 <= row < len(cells):
        cells[row, column] = max(cells[row, column], value)


@helper
def fill_status(game: State, agent: int, status: Any) -> None:
    """Rivals' scores go highest first, and count only the living: BombeRLe tells no more."""
    first = second = third = 0
    for rival in range(MAX_AGENTS):
        score = game.score[rival] * is_in(rivals_of(game, agent), rival)
        first, second, third = max(first, score), max(second, min(first, score)), max(third, min(second, score))
    status[0], status[1] = is_in(game.armed, agent), 1 - game.step / game.max_steps
    for place, score in enumerate((game.score[agent] + 0, first, second, third)):
        status[2 + place] = score * (1 / POINTS_A_UNIT)


@helper
def fill_outlook(game: State, agent: int, values: Any) -> None:
    doomed, at = scratch(ROWS), 0
    mark_doomed(game, doomed)
    for goal in range(GOALS):
        steps, moves = find_way(game, agent, goal, doomed)
        at = put_bits(values, at, moves, MOVES)
        values[at] = 4 / (3 + steps) if steps else 0
        at += 1
    near = rivals_near(game, agent)
    at = put_bits(values, at, escapable_actions(game, agent, near, NOBODY, NOBODY), NUM_ACTIONS)
    at = put_bits(values, at, escapable_actions(game, agent, near, near & game.armed, NOBODY), NUM_ACTIONS)
    at = put_bits(values, at, escapable_actions(game, agent, near, NOBODY, near), NUM_ACTIONS)
    for action in range(MOVES + 1):
        x, y = game.x[agent] + STEP_X[action], game.y[agent] + STEP_Y[action]
        values[at + action] = crates_hit(game, x, y, doomed) / CRATES_A_UNIT if is_in(free_row(game, y), x) else 0
    values[at + MOVES + 1] = would_trap(game, agent)


@helper
def put_bits(values: Any, at: int, bits: int, count: int) -> int:
    for bit in range(count):
        values[at + bit] = is_in(bits, bit)
    return at + count


@helper
def safe_actions(game: State, agent: int) -> int:
    """The escapable actions; or, when all is lost, the possible ones."""
    return escapable_actions(game, agent, NOBODY, NOBODY, NOBODY) or possible_actions(game, agent)

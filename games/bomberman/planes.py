"""The planes of an observation. `left` and `top` are the board's column and row for a plane's first cell."""

from enum import IntEnum
from typing import Any

import numpy as np

from games.bomberman.paths import rivals_of
from games.bomberman.state import (
    BOMB_POWER,
    MAX_AGENTS,
    ROWS,
    State,
    blast_row,
    blast_rows,
    floor_row,
    free_row,
    visible_coins,
)
from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import fill_bytes, lowest_bit, spread_bits

FULL, UNARMED, SHADE_A_STEP = 255, 170, 51
MATE_DIMMING = 2  # a team-mate's shade is shifted down by this many bits
_CHUNK = 16  # `spread_bits` writes this many cells
_WORD = 64


class Plane(IntEnum):
    """Those before `BOMBS` are layers of bits. A layer may spill into the next plane, so none may come last."""

    WALLS = 0
    FREE = 1
    BLOCKED = 2
    CRATES = 3
    COINS = 4
    FIRE = 5
    BURNING = 6  # the fire, and how soon each cell will burn
    BOMBS = 7
    SELF = 8
    RIVALS = 9


@helper
def fill_planes(game: State, agent: int, planes: Any, left: int, top: int, board: Any) -> None:
    if left == 1 and top == 1 and _CHUNK // 2 < board.shape[1] < min(_CHUNK, game.size):
        fill_layers_by_row(game, planes, board)
    else:
        fill_layers(game, planes, left, top, board)
    for place in range(len(planes)):
        if planes[place] == Plane.BURNING:
            mark_blasts(game, left, top, board[place])
        elif planes[place] >= Plane.BOMBS:
            fill_marks(game, agent, planes[place], left, top, board[place])


@helper
def fill_layers_by_row(game: State, planes: Any, board: Any) -> None:
    """The usual board is quicker this way: it needs no clipping, and each row is one chunk."""
    side = board.shape[1]
    for place in range(len(planes)):
        plane, cells = planes[place], board[place]
        if plane < Plane.BOMBS:
            for y in range(1, side + 1):
                spread_bits(cells, (y - 1) * side, layer_row(game, plane, y) >> 1)


@helper
def fill_layers(game: State, planes: Any, left: int, top: int, board: Any) -> None:
    """Reads a word of cells at a time, and writes it to every layer."""
    side = board.shape[1]
    for done in range(0, side * side, _WORD):
        chunks = (min(side * side - done, _WORD) + _CHUNK - 1) // _CHUNK
        start = min(done, side * side - chunks * _CHUNK) if done else 0  # so that the last word ends with the plane
        floor, crates, coins, fire = read_cells(game, left, top, side, start)
        for place in range(len(planes)):
            if planes[place] < Plane.BOMBS:
                bits = layer_of(planes[place], floor, crates, coins, fire)
                for chunk in range(chunks):
                    spread_bits(board[place], start + chunk * _CHUNK, bits >> chunk * _CHUNK)


@helper
def read_cells(game: State, left: int, top: int, side: int, start: int) -> tuple[int, int, int, int]:
    """Returns the floor, crates, coins and fire of a plane's cells from `start` on, with the rows end to end."""
    row, floor, crates, coins, fire = start // side, 0, 0, 0, 0
    first = row * side - start  # the bit for this row's first cell
    while first < _WORD and row < side:
        y = min(max(top + row, 0), game.size - 1)
        up, down = min(max(first - left, 0), _WORD - 1), min(max(left - first, 0), _WORD - 1)
        columns = -1 << max(first, 0) & ~(-2 << min(first + side - 1, _WORD - 1))
        floor |= floor_row(game.size, y) << up >> down & columns
        crates |= game.crates[y] << up >> down & columns
        coins |= game.coins[y] << up >> down & columns
        fire |= game.fire[y] << up >> down & columns
        row, first = row + 1, first + side
    return floor, crates, coins, fire


@helper
def layer_of(plane: int, floor: int, crates: int, coins: int, fire: int) -> int:
    if plane == Plane.WALLS:
        return ~floor
    if plane == Plane.FREE or plane == Plane.BLOCKED:
        return floor & ~crates ^ -(plane == Plane.BLOCKED)
    return crates if plane == Plane.CRATES else coins & ~crates if plane == Plane.COINS else fire


@helper
def layer_row(game: State, plane: int, y: int) -> int:
    """`layer_of` for one row. It loads only what this plane needs, which makes a whole step a tenth quicker."""
    if plane == Plane.WALLS:
        return ~floor_row(game.size, y)
    if plane == Plane.FREE or plane == Plane.BLOCKED:
        return free_row(game, y) ^ -(plane == Plane.BLOCKED)
    return game.crates[y] if plane == Plane.CRATES else visible_coins(game, y) if plane == Plane.COINS else game.fire[y]


@helper
def fill_marks(game: State, agent: int, plane: int, left: int, top: int, cells: Any) -> None:
    fill_bytes(cells, 0, cells.size, 0)
    if plane == Plane.SELF:
        mark(cells, game.x[agent] - left, game.y[agent] - top, FULL * is_in(game.living, agent))
    elif plane == Plane.RIVALS:
        for rival in range(MAX_AGENTS):
            shade = (FULL if is_in(game.armed, rival) else UNARMED) * is_in(rivals_of(game, agent), rival)
            shade >>= MATE_DIMMING * is_in(game.mates[agent], rival)
            mark(cells, game.x[rival] - left, game.y[rival] - top, shade)
    else:
        owners = game.ticking
        while owners:
            owner = lowest_bit(owners)
            mark(cells, game.bomb_x[owner] - left, game.bomb_y[owner] - top, shade_of(game, owner))
            owners &= owners - 1


@helper
def shade_of(game: State, owner: int) -> int:
    return FULL - SHADE_A_STEP * game.timer[owner]


@helper
def mark_blasts(game: State, left: int, top: int, cells: Any) -> None:
    """Gives each cell that a bomb will burn the shade of that bomb."""
    owners, half = 0, len(cells) // 2
    for owner in range(MAX_AGENTS):
        distance = max(abs(game.bomb_x[owner] - left - half), abs(game.bomb_y[owner] - top - half))
        owners |= (distance <= half + BOMB_POWER) << owner
    owners &= game.ticking
    while owners:
        owner = lowest_bit(owners)
        x, y, shade = game.bomb_x[owner], game.bomb_y[owner], shade_of(game, owner)
        (start, stop), across = blast_rows(game.size, x, y), blast_row(game.size, x, y, y)
        for offset in range(-BOMB_POWER, BOMB_POWER + 1):
            mark(cells, x - left, y + offset - top, shade * (start <= y + offset) * (y + offset < stop))
            mark(cells, x + offset - left, y - top, shade * is_in(across, min(max(x + offset, 0), ROWS - 1)))
        owners &= owners - 1


@helper
def mark(cells: Any, column: int, row: int, shade: int) -> None:
    """Raises a cell to `shade`, if it lies in the plane. A branch on that would often be mispredicted."""
    is_inside = (min(column, row) >= 0) & (max(column, row) < len(cells))
    place = np.uint64(row * is_inside), np.uint64(column * is_inside)
    cells[place] = max(cells[place], shade * is_inside)

"""Shortest paths to coins, crates and rivals.

A search floods a packed board, which holds as many rows in a word as fit: the usual board takes four words. A row has
a power of two of bits, and its last bit is always a wall. An empty word comes before the board, and another after it.
"""

from typing import Any

from games.bomberman.state import (
    MAX_AGENTS,
    MOVES,
    ROWS,
    STEP_X,
    STEP_Y,
    State,
    blast_row,
    blast_rows,
    free_row,
    visible_coins,
)
from games.compiler.bits import is_in
from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import lowest_bit, scratch

COIN, CRATE, RIVAL = range(3)
GOALS = 3
PACKED = ROWS  # the words that hold a board of any size
_WORD = 64


@helper
def rivals_of(game: State, agent: int) -> int:
    return game.living & ~(1 << agent)


@helper
def _targets_of(game: State, agent: int) -> int:
    """The living agents of the other teams."""
    return rivals_of(game, agent) & ~game.mates[agent]


@helper
def _row_bits(size: int) -> int:
    return 8 << (size > 9) + (size > 17) + (size > 33)


@helper
def _place_of(size: int, x: int, y: int) -> tuple[int, int]:
    """The word and the bit of a cell."""
    place = _WORD + (y - 1) * _row_bits(size) + x - 1
    return place // _WORD, place % _WORD


@helper
def _add_row(board: Any, size: int, y: int, cells: int) -> None:
    word, bit = _place_of(size, 1, y)
    board[word] |= cells >> 1 << bit


@helper
def _remove_row(board: Any, size: int, y: int, cells: int) -> None:
    word, bit = _place_of(size, 1, y)
    board[word] &= ~(cells >> 1 << bit)


@large_helper
def pack_ground(game: State, ground: Any) -> None:
    """Adds to an empty packed board the cells that a path may cross: those with no wall, crate or bomb."""
    size, owners = game.size, game.ticking
    for y in range(1, size - 1):
        _add_row(ground, size, y, free_row(game, y))
    while owners:
        _remove_row(ground, size, game.bomb_y[lowest_bit(owners)], 1 << game.bomb_x[lowest_bit(owners)])
        owners &= owners - 1


@helper
def _pack_goals(game: State, agent: int, goal: int, goals: Any) -> None:
    """A crate is no goal if a bomb on the board will burn it."""
    size = game.size
    if goal == COIN:
        for y in range(1, size - 1):
            _add_row(goals, size, y, visible_coins(game, y))
    elif goal == CRATE:
        for y in range(1, size - 1):
            _add_row(goals, size, y, game.crates[y])
        owners = game.ticking
        while owners:
            x, y = game.bomb_x[lowest_bit(owners)], game.bomb_y[lowest_bit(owners)]
            for row in range(*blast_rows(size, x, y)):
                _remove_row(goals, size, row, blast_row(size, x, y, row))
            owners &= owners - 1
    else:
        for other in range(MAX_AGENTS):
            _add_row(goals, size, game.y[other], is_in(_targets_of(game, agent), other) << game.x[other])


@large_helper
def find_way(game: State, agent: int, goal: int, ground: Any) -> tuple[int, int]:
    """Returns the steps to the nearest goal and the moves that begin a shortest path, or (0, 0) if there is no path."""
    if (game.coin_count if goal == COIN else game.crate_count if goal == CRATE else _targets_of(game, agent)) == 0:
        return 0, 0
    reached, size, x, y = scratch(PACKED), game.size, game.x[agent], game.y[agent]
    _pack_goals(game, agent, goal, reached)
    steps = 1
    while True:
        moves = 0
        for move in range(MOVES):
            word, bit = _place_of(size, x + STEP_X[move], y + STEP_Y[move])
            moves |= is_in(reached[word], bit) << move
        if moves or not _spread(reached, ground, size):
            return steps * (moves != 0), moves
        steps += 1


@helper
def _spread(reached: Any, ground: Any, size: int) -> bool:
    """Takes one step in every direction, and says whether that reached a new cell."""
    within, across = min(_row_bits(size), _WORD - 1), _WORD - _row_bits(size)  # the shifts that move cells by a row
    before = new = 0
    for word in range(1, _place_of(size, 1, size - 2)[0] + 1):
        cells = reached[word]
        vertical = cells << within | cells >> within | before >> across | reached[word + 1] << across
        entered = (vertical | cells << 1 | cells >> 1) & ground[word] & ~cells
        reached[word], before = cells | entered, cells
        new |= entered
    return new != 0

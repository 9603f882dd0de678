"""An agent's vicinity, the 61 cells within five moves of it, as the bits of one word.

The cell at offset (dx, dy) is bit (dx + 11 * dy) % 61, which gives each cell a bit of its own. To move a set of cells
by one step is then to rotate the word. A cell that steps out comes back in on the far rim, which does no harm to a
search of five steps that starts or ends in the middle.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from games.bomberman.state import BOMB_POWER, BOMB_TIMER, State, blast_covers, floor_row
from games.compiler.compiling import helper

REACH = BOMB_TIMER + 1
_WIDTH = 2 * REACH + 1
_CELLS = 2 * REACH * (REACH + 1) + 1
_ALL = (1 << _CELLS) - 1
MIDDLE = 1  # the set that holds only the agent's own cell
_FAR = REACH + BOMB_POWER + 1  # a blast from this far off misses the vicinity


@helper
def bit_at(dx: int, dy: int) -> int:
    return (dx + _WIDTH * dy) % _CELLS


def _tabulate(covers: Callable[[Any, Any], Any]) -> Any:
    """For each point, by [dy + _FAR, dx + _FAR]: the cells whose offset from that point satisfies `covers`."""
    offsets = np.arange(-_FAR, _FAR + 1)
    dy, dx = offsets[np.argwhere(abs(offsets[:, None]) + abs(offsets) <= REACH).T]
    return (covers(dx - offsets[:, None], dy - offsets[:, None, None]) * (1 << (dx + _WIDTH * dy) % _CELLS)).sum(-1)


def _tabulate_blast(x: int, y: int) -> Any:
    return _tabulate(lambda dx, dy: blast_covers(x, y, x + dx, y + dy))


_POINTS = _tabulate(lambda dx, dy: (dx == 0) & (dy == 0))
_OVERLAPS = _tabulate(lambda dx, dy: abs(dx) + abs(dy) <= REACH)
_BLASTS = np.array([[_tabulate_blast(x, y) for x in (0, 1)] for y in (0, 1)])  # by the parity of the bomb's y and x
# For each row of the square around the vicinity: its cells that belong, and the bit that its first cell would have.
_ROW_CELLS = np.array([(1 << _WIDTH - abs(dy)) - (1 << abs(dy)) for dy in range(-REACH, REACH + 1)])
_ROW_STARTS = np.array([bit_at(-REACH, dy) for dy in range(-REACH, REACH + 1)])


@helper
def _look_up(table: Any, game: State, agent: int, x: int, y: int) -> int:
    dx, dy = min(max(x - game.x[agent], -_FAR), _FAR), min(max(y - game.y[agent], -_FAR), _FAR)
    return table[dy + _FAR, dx + _FAR]


@helper
def cell_at(game: State, agent: int, x: int, y: int) -> int:
    """The set that holds the cell (x, y). It is empty if that lies outside the agent's vicinity."""
    return _look_up(_POINTS, game, agent, x, y)


@helper
def blast_at(game: State, agent: int, x: int, y: int) -> int:
    """The cells that a bomb at (x, y) would burn. They may include the outer wall and what lies beyond it."""
    return _look_up(_BLASTS[y & 1, x & 1], game, agent, x, y)


@helper
def _rotated(cells: int, bits: int) -> int:
    return (cells << bits | cells >> (_CELLS - bits)) & _ALL


@helper
def beside(cells: int) -> int:
    """The cells that are one move away from any of these."""
    along_rows = _rotated(cells, bit_at(1, 0)) | _rotated(cells, bit_at(-1, 0))
    return along_rows | _rotated(cells, bit_at(0, 1)) | _rotated(cells, bit_at(0, -1))


@helper
def seen_by(game: State, agent: int, other: int, cells: int) -> int:
    """Converts cells of the other's vicinity to those of the agent's."""
    x, y = game.x[other], game.y[other]
    return _rotated(cells, bit_at(x - game.x[agent], y - game.y[agent])) & _look_up(_OVERLAPS, game, agent, x, y)


@helper
def read_board(game: State, agent: int) -> tuple[int, int, int]:
    """Returns the free cells, the crates and the fire of the vicinity."""
    x, floor, crates, fire = game.x[agent], 0, 0, 0
    for row in range(_WIDTH):
        y = min(max(game.y[agent] + row - REACH, 0), game.size - 1)
        floor |= _from_row(floor_row(game.size, y), x, row)
        crates |= _from_row(game.crates[y], x, row)
    for row in range(REACH - 1, REACH + 2):
        fire |= _from_row(game.fire[game.y[agent] + row - REACH], x, row)
    return floor & ~crates, crates, fire


@helper
def _from_row(cells: int, x: int, row: int) -> int:
    """Converts a row of the board to cells of the vicinity of an agent in column x. `row` counts from the top."""
    return _rotated(cells << max(REACH - x, 0) >> max(x - REACH, 0) & _ROW_CELLS[row], _ROW_STARTS[row])

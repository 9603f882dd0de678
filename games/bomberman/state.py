"""One round as one record. Each layer of the board is a row of bits for each y, with bit x for the cell.

Walls follow from the size, and an agent has one bomb, so neither needs a layer.
"""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from games.bits import is_in
from games.compiling import helper

MIN_SIZE, MAX_SIZE = 7, 63
ROWS = MAX_SIZE + 1
MAX_AGENTS = 4
ROUND_STEPS = 400
BOMB_POWER, BOMB_TIMER = 3, 4
COIN_POINTS, KILL_POINTS = 1, 5
FIRE_STEPS, SMOKE_STEPS = 2, 2

UP, DOWN, LEFT, RIGHT, BOMB, WAIT = range(6)
ACTIONS = ("UP", "DOWN", "LEFT", "RIGHT", "BOMB", "WAIT")
MOVES = 4  # the first actions
STEP_X = np.array([0, 0, -1, 1, 0, 0])
STEP_Y = np.array([-1, 1, 0, 0, 0, 0])
_ODD_COLUMNS = 0x2AAAAAAAAAAAAAAA


class Event(IntEnum):
    """The first six are what each action gives when it is possible."""

    MOVED_UP = 0
    MOVED_DOWN = 1
    MOVED_LEFT = 2
    MOVED_RIGHT = 3
    BOMB_DROPPED = 4
    WAITED = 5
    INVALID_ACTION = 6
    BOMB_EXPLODED = 7
    CRATE_DESTROYED = 8
    COIN_FOUND = 9
    COIN_COLLECTED = 10
    KILLED_OPPONENT = 11
    KILLED_SELF = 12
    GOT_KILLED = 13
    OPPONENT_ELIMINATED = 14
    SURVIVED_ROUND = 15


NUM_EVENTS = len(Event)
ALIVE, KILLED_SELF, KILLED_BY_RIVAL = range(3)
CAUSES = (None, "killed-self", "killed-by-rival")

GAME = np.dtype(
    [
        ("rng", np.uint64),
        ("step", np.int32),
        ("max_steps", np.int32),
        ("crate_count", np.int16),
        ("coin_count", np.int16),  # visible ones
        ("size", np.int8),
        ("num_agents", np.int8),
        ("over", np.bool_),
        # A bit an agent
        ("living", np.int8),
        ("acted", np.int8),  # those that played the last step
        ("armed", np.int8),  # their bomb is in hand
        ("ticking", np.int8),  # their bomb is on the board
        ("burning", np.int8),  # their bomb is fire or smoke
        # The agents
        ("x", np.int8, MAX_AGENTS),
        ("y", np.int8, MAX_AGENTS),
        ("action", np.int8, MAX_AGENTS),  # set before each step
        ("order", np.int8, MAX_AGENTS),  # likewise
        ("cause", np.int8, MAX_AGENTS),
        ("score", np.int32, MAX_AGENTS),
        ("last_acted", np.int32, MAX_AGENTS),  # the step before its last action
        ("owed", np.float64, MAX_AGENTS),  # the reward since then
        ("events", np.int8, (MAX_AGENTS, NUM_EVENTS)),  # counts, on the last step
        # Their bombs
        ("bomb_x", np.int8, MAX_AGENTS),
        ("bomb_y", np.int8, MAX_AGENTS),
        ("timer", np.int8, MAX_AGENTS),
        ("laid_as", np.int8, MAX_AGENTS),  # its owner's place in the order of that step
        ("blast_x", np.int8, MAX_AGENTS),  # apart from the bomb: the next may be laid while this smokes
        ("blast_y", np.int8, MAX_AGENTS),
        ("blast_age", np.int8, MAX_AGENTS),
        # The board
        ("crates", np.int64, ROWS),
        ("coins", np.int64, ROWS),  # visible, unless a crate is there too
        ("fire", np.int64, ROWS),  # it still kills on the next step
    ],
    align=True,
)

# Type checkers cannot see the fields of a record.
State: TypeAlias = Any
States: TypeAlias = Any


@helper
def floor_row(size: int, y: int) -> int:
    """The cells of a row that are not wall."""
    inner = (1 << (size - 1)) - 2
    return 0 if y < 1 or y > size - 2 else inner if y & 1 else inner & _ODD_COLUMNS


@helper
def free_row(game: State, y: int) -> int:
    return floor_row(game.size, y) & ~game.crates[y]


@helper
def visible_coins(game: State, y: int) -> int:
    return game.coins[y] & ~game.crates[y]


@helper
def blast_rows(size: int, x: int, y: int) -> tuple[int, int]:
    """The start and stop of the rows that a blast at (x, y) reaches. In an even column, walls are above and below."""
    reach = BOMB_POWER * (x & 1)
    return max(y - reach, 1), min(y + reach, size - 2) + 1


@helper
def blast_row(size: int, x: int, y: int, row: int) -> int:
    """The cells that a blast at (x, y) covers in one of its `blast_rows`."""
    if row != y or not y & 1:
        return 1 << x
    first, last = max(x - BOMB_POWER, 1), min(x + BOMB_POWER, size - 2)
    return (2 << last) - (1 << first)


@helper
def blast_covers(size: int, x: int, y: int, at_x: int, at_y: int) -> bool:
    start, stop = blast_rows(size, x, y)
    return start <= at_y < stop and is_in(blast_row(size, x, y, at_y), at_x)


@helper
def is_possible(game: State, agent: int, action: int) -> bool:
    if action >= MOVES:
        return action == WAIT or is_in(game.armed, agent)
    x, y = game.x[agent] + STEP_X[action], game.y[agent] + STEP_Y[action]
    is_free = is_in(free_row(game, y), x)
    for other in range(MAX_AGENTS):  # without branches, which random play would mispredict
        is_free &= not (is_in(game.living, other) & (game.x[other] == x) & (game.y[other] == y))
        is_free &= not (is_in(game.ticking, other) & (game.bomb_x[other] == x) & (game.bomb_y[other] == y))
    return is_free

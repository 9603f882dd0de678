"""One round as one record. Each layer of the board is a row of bits for each y, with bit x for the cell.

Walls follow from the size, and an agent has one bomb, so neither needs a layer.
"""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import prefetch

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
_LANE_BITS, _LANES = 16, 0x0001000100010001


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
ALIVE, KILLED_SELF, KILLED_BY_RIVAL, KILLED_BY_MATE = range(4)
CAUSES = (None, "killed-self", "killed-by-rival", "killed-by-team-mate")

GAME = np.dtype(
    [
        ("rng", np.uint64),
        ("step", np.int32),
        ("max_steps", np.int32),
        ("crate_chance", np.int32),  # at the opening, out of 2**DENSITY_BITS
        ("opening_coins", np.int16),
        ("crate_count", np.int16),
        ("coin_count", np.int16),  # visible ones
        ("size", np.int8),
        ("num_agents", np.int8),
        ("over", np.bool_),
        ("settles_late", np.bool_),  # the dead get their endings when the round is over
        # A bit an agent
        ("living", np.int8),
        ("acted", np.int8),  # those that played the last step
        ("armed", np.int8),  # their bomb is in hand
        ("ticking", np.int8),  # their bomb is on the board
        ("burning", np.int8),  # their bomb is fire or smoke
        # The agents
        ("x", np.int8, MAX_AGENTS),
        ("y", np.int8, MAX_AGENTS),
        ("action", np.uint8, MAX_AGENTS),  # set before each step
        ("order", np.uint8, MAX_AGENTS),  # likewise
        ("cause", np.int8, MAX_AGENTS),
        ("mates", np.int8, MAX_AGENTS),  # a bit for each of the agent's team-mates
        ("score", np.int32, MAX_AGENTS),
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
_FIELDS: Any = GAME.fields
_CRATES_START, _COINS_START, _FIRE_START = (_FIELDS[name][1] for name in ("crates", "coins", "fire"))


@helper
def fetch_ahead(game: State, upcoming: State) -> None:
    """Start loading the part of an upcoming game that is in use. Its board has the size of this game's."""
    prefetch(upcoming, 0, _CRATES_START + 8 * game.size)
    prefetch(upcoming, _COINS_START, 8 * game.size)
    prefetch(upcoming, _FIRE_START, 8 * game.size)


@helper
def team_of(game: State, agent: int) -> int:
    """The agent and its team-mates, living or dead, as bits."""
    return game.mates[agent] | 1 << agent


@helper
def floor_row(size: int, y: int) -> int:
    """The cells of a row that are not wall."""
    inner = (1 << (size - 1)) - 2
    return inner & (_ODD_COLUMNS | -(y & 1)) & -((y >= 1) & (y <= size - 2))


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
def blast_covers(x: int, y: int, at_x: int, at_y: int) -> bool:
    """Whether a blast at (x, y) reaches a cell that is not wall."""
    along_column = (at_x == x) & (abs(at_y - y) <= BOMB_POWER * (x & 1))
    return along_column | ((at_y == y) & (abs(at_x - x) <= BOMB_POWER * (y & 1)))


@helper
def lane_of(x: int, y: int, agent: int) -> int:
    """A cell in one of a word's four lanes, so that one subtraction compares a cell with all four."""
    return (y * ROWS + x) << (agent * _LANE_BITS)


@helper
def obstacles(game: State) -> tuple[int, int]:
    """The cells of the living, and those of their bombs, in lanes. An empty lane stands for a wall."""
    agents = bombs = 0
    for agent in range(MAX_AGENTS):
        agents |= lane_of(game.x[agent], game.y[agent], agent) * is_in(game.living, agent)
        bombs |= lane_of(game.bomb_x[agent], game.bomb_y[agent], agent) * is_in(game.ticking, agent)
    return agents, bombs


@helper
def is_possible(game: State, agent: int, action: int, agents: int, bombs: int) -> bool:
    x, y = game.x[agent] + STEP_X[action], game.y[agent] + STEP_Y[action]
    wanted = lane_of(x, y, 0) * _LANES
    is_taken = (((agents ^ wanted) - _LANES) | ((bombs ^ wanted) - _LANES)) & (_LANES << (_LANE_BITS - 1))
    can_enter = is_in(free_row(game, y), x) & (is_taken == 0)
    return is_in((can_enter * ((1 << MOVES) - 1)) | (is_in(game.armed, agent) << BOMB) | (1 << WAIT), action)

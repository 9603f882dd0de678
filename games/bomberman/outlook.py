"""The outlook: which moves lead to each goal, which actions an escape can follow, and what a bomb would do."""

from typing import Any

from games.bomberman.escape import FORECAST, NOBODY, TARGETS, escapable_actions, fill_forecast
from games.bomberman.paths import GOALS, PACKED, find_way, pack_ground, rivals_of
from games.bomberman.state import (
    ACTIONS,
    BOMB,
    BOMB_POWER,
    BOMB_TIMER,
    MAX_AGENTS,
    MOVES,
    STEP_X,
    STEP_Y,
    State,
    free_row,
)
from games.bomberman.vicinity import blast_at
from games.compiler.bits import is_in
from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import count_bits, scratch

NUM_ACTIONS = len(ACTIONS)
OUTLOOK = GOALS * (MOVES + 1) + 3 * NUM_ACTIONS + MOVES + 2
CRATES_A_UNIT = 4
NEARBY = BOMB_POWER + BOMB_TIMER - 1  # a rival further off can neither be trapped nor trap


@helper
def fill_outlook(game: State, agent: int, forecast: Any, escapable: int, values: Any) -> None:
    """`escapable` holds the actions that an escape can follow if every rival makes way."""
    ground, at = scratch(PACKED), 0
    pack_ground(game, ground)
    for goal in range(GOALS):
        steps, moves = find_way(game, agent, goal, ground)
        at = put_bits(values, at, moves, MOVES)
        values[at] = 4 / (3 + steps) * (steps > 0)
        at += 1
    near = rivals_near(game, agent)
    if_standing = if_bombing = if_advancing = escapable
    if near:
        if_standing = escapable_actions(game, agent, forecast, near, NOBODY, NOBODY)
        if_bombing = escapable_actions(game, agent, forecast, near, near & game.armed, NOBODY)
        if_advancing = escapable_actions(game, agent, forecast, near, NOBODY, near)
    for actions in (if_standing, if_bombing, if_advancing):
        at = put_bits(values, at, actions, NUM_ACTIONS)
    for action in range(MOVES + 1):  # a bomb laid after each move, and then one laid now
        x, y = game.x[agent] + STEP_X[action], game.y[agent] + STEP_Y[action]
        crates = count_bits(blast_at(game, agent, x, y) & forecast[TARGETS]) * is_in(free_row(game, y), x)
        values[at + action] = crates / CRATES_A_UNIT
    values[at + MOVES + 1] = near != 0 and would_trap(game, agent, near)


@helper
def put_bits(values: Any, at: int, bits: int, count: int) -> int:
    """Writes `count` bits as 0 or 1 from `values[at]` on, and returns the index after them."""
    for bit in range(count):
        values[at + bit] = is_in(bits, bit)
    return at + count


@helper
def rivals_near(game: State, agent: int) -> int:
    near = 0
    for other in range(MAX_AGENTS):
        near |= (abs(game.x[other] - game.x[agent]) + abs(game.y[other] - game.y[agent]) <= NEARBY) << other
    return near & rivals_of(game, agent)


@large_helper
def would_trap(game: State, agent: int, near: int) -> bool:
    """Whether a bomb laid now leaves one of the rivals in `near` no way out, unless somebody steps aside."""
    forecast = scratch(FORECAST)
    for rival in range(MAX_AGENTS):
        if is_in(game.armed, agent) and is_in(near & ~game.mates[agent], rival):
            others = rivals_of(game, rival)
            fill_forecast(game, rival, forecast)
            if not escapable_actions(game, rival, forecast, others, 1 << agent, NOBODY) & ~(1 << BOMB):
                return escapable_actions(game, rival, forecast, others, NOBODY, NOBODY) != 0
    return False

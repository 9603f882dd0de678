"""Which actions an agent can outlive. Like all that an agent sees, this reads only what BombeRLe would tell it."""

from typing import Any

from games.bomberman.state import (
    BOMB,
    BOMB_POWER,
    BOMB_TIMER,
    FIRE_STEPS,
    MAX_AGENTS,
    STEP_X,
    STEP_Y,
    WAIT,
    State,
    blast_row,
    blast_rows,
    free_row,
    is_possible,
    obstacles,
)
from games.compiler.bits import is_in
from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import scratch

HORIZON = BOMB_TIMER + FIRE_STEPS  # steps until the fire of a bomb laid now is out
# The search keeps to the rows that an agent can reach in that time, and an empty one on each side.
MIDDLE = HORIZON + 1
BAND = 2 * MIDDLE + 1
TIMELINE = BAND * (HORIZON + 1)
NOBODY = 0


@helper
def possible_actions(game: State, agent: int) -> int:
    actions, (agents, bombs) = 0, obstacles(game)
    for action in range(WAIT + 1):
        actions |= is_possible(game, agent, action, agents, bombs) << action
    return actions


@large_helper
def escapable_actions(game: State, agent: int, standing: int, bombing: int, advancing: int) -> int:
    """The possible actions after which some path outlives every bomb.

    The agents in `standing` are taken to block their cells for good, and those in `bombing` to lay a bomb now.
    Those in `advancing` block each cell from the step on which they could reach it. The others make way.
    """
    actions, x = possible_actions(game, agent), game.x[agent]
    refuge = scratch(BAND)
    if is_in(actions, BOMB):
        find_refuge(game, agent, standing, bombing | 1 << agent, advancing, refuge)
        actions &= ~((not is_in(refuge[MIDDLE], x)) << BOMB)
    if is_threatened(game, agent, bombing):
        find_refuge(game, agent, standing, bombing, advancing, refuge)
        for action in range(WAIT + 1):
            actions &= ~((not is_in(refuge[MIDDLE + STEP_Y[action]], x + STEP_X[action])) << action)
    return actions


@helper
def is_threatened(game: State, agent: int, bombing: int) -> bool:
    """Whether fire may come to its cell or to one beside it."""
    x, y = game.x[agent], game.y[agent]
    is_near = (game.fire[y - 1] | game.fire[y] | game.fire[y + 1]) >> (x - 1) & 7 != 0
    for owner in range(MAX_AGENTS):
        distance = abs(game.bomb_x[owner] - x) + abs(game.bomb_y[owner] - y)
        is_near |= is_in(game.ticking, owner) & (distance <= BOMB_POWER + 1)
    return is_near or bombing != 0


@large_helper
def find_refuge(game: State, agent: int, standing: int, bombing: int, advancing: int, refuge: Any) -> None:
    """Fill in the cells of the band where it may stand after the next step, and still outlive every bomb."""
    top = game.y[agent] - MIDDLE
    deadly, open_, onward = scratch(TIMELINE), scratch(TIMELINE), scratch(BAND)
    lay_out_ground(game, top, standing, deadly, open_)
    for owner in range(MAX_AGENTS):
        if is_in(game.ticking, owner):
            foresee_bomb(game, top, game.bomb_x[owner], game.bomb_y[owner], game.timer[owner], deadly, open_)
        if is_in(bombing, owner):
            foresee_bomb(game, top, game.x[owner], game.y[owner], BOMB_TIMER, deadly, open_)
    if advancing:
        foresee_advance(game, top, advancing, open_)
    for row in range(BAND):
        refuge[row] = ~deadly[HORIZON * BAND + row]
    for step in range(HORIZON - 1, 0, -1):
        for row in range(BAND):
            onward[row] = refuge[row] & open_[(step + 1) * BAND + row]
        for row in range(1, BAND - 1):
            beside = onward[row - 1] | onward[row + 1] | onward[row] << 1 | onward[row] >> 1
            refuge[row] = (refuge[row] | beside) & ~deadly[step * BAND + row]


@helper
def lay_out_ground(game: State, top: int, standing: int, deadly: Any, open_: Any) -> None:
    """`deadly` and `open_` are by step from now and row of the band: what burns then, and what may be entered."""
    for row in range(max(1, -top), min(BAND - 1, game.size - top)):
        deadly[BAND + row], cells = game.fire[top + row], free_row(game, top + row)
        for other in range(MAX_AGENTS):
            cells &= ~((is_in(standing, other) & (game.y[other] == top + row)) << game.x[other])
        for step in range(HORIZON + 1):
            open_[step * BAND + row] = cells


@helper
def foresee_bomb(game: State, top: int, x: int, y: int, timer: int, deadly: Any, open_: Any) -> None:
    start, stop = blast_rows(game.size, x, y)
    for row in range(max(start - top, 1), min(stop - top, BAND - 1)):
        blast = blast_row(game.size, x, y, top + row)
        for step in range(1, timer + 1):
            open_[step * BAND + row] &= ~((top + row == y) << x)
        for step in range(timer + 1, timer + 1 + FIRE_STEPS):
            deadly[step * BAND + row] |= blast
        for step in range(timer + 1 + FIRE_STEPS, HORIZON + 1):
            open_[step * BAND + row] |= blast & game.crates[top + row]


@helper
def foresee_advance(game: State, top: int, advancing: int, open_: Any) -> None:
    taken = scratch(BAND)
    for other in range(MAX_AGENTS):
        if is_in(advancing, other) and 0 < game.y[other] - top < BAND - 1:
            taken[game.y[other] - top] |= 1 << game.x[other]
    for step in range(1, HORIZON + 1):
        ground = open_[step * BAND : (step + 1) * BAND]
        spread(taken, ground, BAND)
        for row in range(BAND):
            ground[row] &= ~taken[row]


@helper
def spread(reached: Any, ground: Any, size: int) -> bool:
    """Take one step every way, and say whether that reached a new cell."""
    above = new = 0
    for y in range(1, size - 1):
        row = reached[y]
        cells = (above | reached[y + 1] | row << 1 | row >> 1) & ground[y] & ~row
        reached[y], above = row | cells, row
        new |= cells
    return new != 0

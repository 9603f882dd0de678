"""What lies beyond an agent's sight: how far each move leaves it from each goal, and what a bomb would do."""

from typing import Any

from games.bomberman.escape import NOBODY, escapable_actions, spread
from games.bomberman.state import (
    BOMB,
    BOMB_POWER,
    BOMB_TIMER,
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
from games.compiler.intrinsics import count_bits, scratch

COIN, CRATE, RIVAL = range(3)
GOALS = 3
NEARBY = BOMB_POWER + BOMB_TIMER - 1  # a rival further off can neither be trapped nor trap


@helper
def rivals_of(game: State, agent: int) -> int:
    return game.living & ~(1 << agent)


@helper
def rivals_near(game: State, agent: int) -> int:
    near = 0
    for other in range(MAX_AGENTS):
        near |= (abs(game.x[other] - game.x[agent]) + abs(game.y[other] - game.y[agent]) <= NEARBY) << other
    return near & rivals_of(game, agent)


@helper
def mark_doomed(game: State, cells: Any) -> None:
    """Add the cells that the bombs on the board will burn."""
    for owner in range(MAX_AGENTS):
        if is_in(game.ticking, owner):
            x, y = game.bomb_x[owner], game.bomb_y[owner]
            for row in range(*blast_rows(game.size, x, y)):
                cells[row] |= blast_row(game.size, x, y, row)


@helper
def crates_hit(game: State, x: int, y: int, doomed: Any) -> int:
    count = 0
    for row in range(*blast_rows(game.size, x, y)):
        count += count_bits(blast_row(game.size, x, y, row) & game.crates[row] & ~doomed[row])
    return count


@large_helper
def would_trap(game: State, agent: int) -> bool:
    """Whether a bomb laid now leaves a rival no way out, unless somebody steps aside."""
    near = rivals_near(game, agent) * is_in(game.armed, agent)
    for rival in range(MAX_AGENTS):
        if is_in(near, rival):
            others = rivals_of(game, rival)
            if not escapable_actions(game, rival, others, 1 << agent, NOBODY) & ~(1 << BOMB):
                return escapable_actions(game, rival, others, NOBODY, NOBODY) != 0
    return False


@large_helper
def find_way(game: State, agent: int, goal: int, doomed: Any) -> tuple[int, int]:
    """The steps to the nearest goal that it can walk up to, and the moves that begin a shortest way. (0, 0) if none."""
    ground, reached = scratch(ROWS), scratch(ROWS)
    for y in range(1, game.size - 1):
        ground[y] = free_row(game, y)
        reached[y] = visible_coins(game, y) if goal == COIN else game.crates[y] & ~doomed[y] if goal == CRATE else 0
    for other in range(MAX_AGENTS):
        ground[game.bomb_y[other]] &= ~(is_in(game.ticking, other) << game.bomb_x[other])
        reached[game.y[other]] |= (goal == RIVAL and is_in(rivals_of(game, agent), other)) << game.x[other]
    steps = 1
    while True:
        moves = 0
        for move in range(MOVES):
            moves |= is_in(reached[game.y[agent] + STEP_Y[move]], game.x[agent] + STEP_X[move]) << move
        if moves or not spread(reached, ground, game.size):
            return steps * (moves != 0), moves
        steps += 1

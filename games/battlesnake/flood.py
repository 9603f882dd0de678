"""Who reaches each cell first: all heads spread at once over rows of bits, while tails retreat."""

from typing import Any, NamedTuple

import numpy as np

from games.battlesnake.state import MAX_SNAKES, ROWS, STRIDE, State, cell_at, cells_covered
from games.compiler.bits import is_in
from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import clear, count_bits

NEVER, ANYWHERE = 1000, -1
ROOM_A_TURN = 2

FLOOD = np.dtype(
    [
        ("free", np.int64, ROWS),
        ("harmful", np.int64, ROWS),
        ("mine", np.int64, ROWS),
        ("frontier", np.int64, ROWS),  # what I gained on the last turn
        ("stronger", np.int64, ROWS),  # rivals that win or draw a meeting of heads
        ("weaker", np.int64, ROWS),
        ("gained", np.int64, (3, ROWS)),
        ("retreating", np.int64, MAX_SNAKES),  # the next cell that each snake gives up
    ]
)


class Territory(NamedTuple):
    mine: int
    harmful: int  # those of mine that are in hazard
    theirs: int
    weaker: int  # those of theirs that are shorter snakes'
    turns_to_food: int


@large_helper
def survey(game: State, snake: int, flood: Any, first_cell: int) -> Territory:
    """Its first step is to `first_cell`, or to any if that is `ANYWHERE`."""
    mark_board(game, flood)
    mark_snakes(game, snake, flood)
    mine = theirs = weaker = harmful = 0
    turns_to_food = NEVER
    for turn in range(1, 2 * (game.width + game.height)):
        retreat_tails(game, turn, flood)
        spread(game, flood.stronger, flood.gained[0])
        # A snake cannot stand still until a tail has passed: it needs room to waste, and some of that is dead ends.
        can_wait = mine >= ROOM_A_TURN * (turn - 1)
        spread(game, flood.mine if can_wait else flood.frontier, flood.gained[1])
        spread(game, flood.weaker, flood.gained[2])
        for row in range(1, (game.height + 1) * (turn == 1 and first_cell != ANYWHERE)):
            flood.mine[row], flood.gained[1, row] = 0, (row == first_cell // STRIDE) << (first_cell % STRIDE)
        before = mine + theirs
        for row in range(1, game.height + 1):
            theirs += count_bits(claim(flood, flood.stronger, row, flood.gained[0, row]))
            gained = flood.frontier[row] = claim(flood, flood.mine, row, flood.gained[1, row])
            taken = count_bits(claim(flood, flood.weaker, row, flood.gained[2, row]))
            theirs, weaker = theirs + taken, weaker + taken
            mine += count_bits(gained)
            harmful += count_bits(gained & flood.harmful[row])
            if gained & game.food[row]:
                turns_to_food = min(turns_to_food, turn)
        if mine + theirs == before and (not can_wait or turn > game.length[snake]):
            break
    return Territory(mine, harmful, theirs, weaker, turns_to_food)


@helper
def mark_board(game: State, flood: Any) -> None:
    clear(flood.harmful[:])
    for y in range(game.height):
        flood.free[y + 1] = ((1 << game.width) - 1) << 1
        for x in range(game.width if game.has_hazards else 0):
            damage = game.hazard[cell_at(x, y)] * game.hazard_damage
            flood.harmful[y + 1] |= (damage > 0) << (x + 1)
            flood.free[y + 1] &= ~((damage >= 99) << (x + 1))


@helper
def mark_snakes(game: State, viewer: int, flood: Any) -> None:
    clear(flood.mine[:])
    clear(flood.frontier[:])
    clear(flood.stronger[:])
    clear(flood.weaker[:])
    for snake in range(game.num_snakes):
        if not is_in(game.living, snake):
            continue
        cell = flood.retreating[snake] = game.tail[snake]
        for _ in range(cells_covered(game, snake)):
            flood.free[cell // STRIDE] &= ~(1 << (cell % STRIDE))
            cell = game.ahead[cell]
        rivals = flood.stronger if game.length[snake] >= game.length[viewer] else flood.weaker
        side = flood.mine if snake == viewer else rivals
        side[game.head[snake] // STRIDE] |= 1 << (game.head[snake] % STRIDE)


@helper
def retreat_tails(game: State, turn: int, flood: Any) -> None:
    for snake in range(0 if game.constrictor else game.num_snakes):
        if is_in(game.living, snake) and game.stacked[snake] < turn <= game.length[snake]:
            cell = flood.retreating[snake]
            flood.free[cell // STRIDE] |= 1 << (cell % STRIDE)
            flood.retreating[snake] = game.ahead[cell]


@helper
def spread(game: State, held: Any, beside: Any) -> None:
    for row in range(1, game.height + 1):
        beside[row] = held[row] << 1 | held[row] >> 1 | held[row - 1] | held[row + 1]
    if game.wrapped:
        for row in range(1, game.height + 1):
            beside[row] |= held[row] << (game.width - 1) | held[row] >> (game.width - 1)
        beside[1] |= held[game.height]
        beside[game.height] |= held[1]


@helper
def claim(flood: Any, held: Any, row: int, wanted: int) -> int:
    gained = wanted & flood.free[row]
    flood.free[row] ^= gained
    held[row] |= gained
    return gained

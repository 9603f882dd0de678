"""Who reaches each cell first: all heads spread at once over bitboards, while tails retreat.

A cell is bit `cell % STRIDE` of row `cell // STRIDE`, so a bitboard keeps the board's ring of wall. The flood is
written once, and compiled for a small and a large size of bitboard.
"""

from typing import Any, NamedTuple

import numpy as np

from games.battlesnake.state import MAX_SIZE, STRIDE, State, cell_at, next_segment
from games.compiler.bitboard import Bitboard, count_cells, is_empty, load_bitboard, roll_rows, row_of, with_only_row
from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import clear, lowest_bit

NEVER, ANYWHERE = 1000, -1
ROOM_A_TURN = 2  # the cells that a snake needs for each turn that it waits
NEARBY_TURNS = 4
PLENTY = 2  # cells for each segment of a snake
DEADLY_DAMAGE = 99
SMALL_SIZE = 14  # with its ring of wall, such a board fits in 16 x 16 bits


def _layout(row: type[np.unsignedinteger], size: int) -> np.dtype[np.void]:
    side = np.iinfo(row).bits
    return np.dtype(
        [
            *((name, row, side) for name in ("free", "harmful", "food")),
            ("vacated", row, (4 * size + 1, side)),  # by turn, the cells that tails leave
            ("last_turn", np.int64),  # `vacated` is empty on this turn, and stale after it
        ]
    )


FLOOD = np.dtype([("small", _layout(np.uint16, SMALL_SIZE)), ("large", _layout(np.uint32, MAX_SIZE))])


class Territory(NamedTuple):
    """Counts of the cells that a snake reaches first, and of those that its rivals do."""

    mine: int
    harmful: int  # those of mine that are in hazard
    theirs: int
    weaker: int  # those of theirs that are shorter snakes'
    turns_to_food: int  # or NEVER
    food: int  # those of mine that hold food
    nearby: int  # those of mine that are within NEARBY_TURNS
    has_tail: bool  # whether the cell of the snake's own tail is among mine


class Reach(NamedTuple):
    """What a snake could reach if its rivals' heads stood still."""

    room: int  # cells, counted only until there are plenty
    turns_to_food: int  # or NEVER
    turns_to_safety: int  # to a cell outside hazards, or NEVER


@helper
def survey(game: State, snake: int, flood: Any, first_cell: int) -> Territory:
    """The territory of a living snake whose first step is to `first_cell`, or to any cell if that is `ANYWHERE`.

    `flood` is a `FLOOD` record of working memory.
    """
    prepare_flood(game, flood)
    return survey_prepared(game, snake, flood, first_cell)


@large_helper
def prepare_flood(game: State, flood: Any) -> None:
    """Do the work that all surveys of one position share."""
    if is_small(game):
        mark_position(game, flood.small)
    else:
        mark_position(game, flood.large)


@helper
def survey_prepared(game: State, snake: int, flood: Any, first_cell: int) -> Territory:
    """As `survey`, once `prepare_flood` has seen this position."""
    if is_small(game):
        return race(game, snake, flood.small, first_cell, False)
    return race(game, snake, flood.large, first_cell, False)


@helper
def survey_step(game: State, snake: int, flood: Any, cell: int) -> tuple[Territory, Reach]:
    """What a step to `cell` leads to if no rival takes that cell too. `prepare_flood` has seen this position."""
    if is_small(game):
        return race(game, snake, flood.small, cell, True), roam(game, snake, flood.small, cell)
    return race(game, snake, flood.large, cell, True), roam(game, snake, flood.large, cell)


@helper
def is_small(game: State) -> bool:
    return max(game.width, game.height) <= SMALL_SIZE


@helper
def turn_limit(game: State) -> int:
    return 2 * (game.width + game.height)


@helper
def mark_position(game: State, marks: Any) -> None:
    clear(marks.free[:])
    clear(marks.harmful[:])
    for row in range(1, game.height + 1):
        marks.free[row], marks.food[row] = ((1 << game.width) - 1) << 1, game.food[row]
    for y in range(game.height if game.has_hazards else 0):
        harmful = deadly = 0
        for x in range(game.width):
            damage = game.hazard[cell_at(x, y)] * game.hazard_damage
            harmful |= (damage > 0) << (x + 1)
            deadly |= (damage >= DEADLY_DAMAGE) << (x + 1)
        marks.harmful[y + 1] = harmful
        marks.free[y + 1] &= ~deadly
    mark_bodies(game, marks)


@helper
def mark_bodies(game: State, marks: Any) -> None:
    longest = 0
    for snake in range(0 if game.constrictor else game.num_snakes):
        longest = max(longest, game.length[snake])
    last_turn = marks.last_turn = min(longest + 1, turn_limit(game))
    clear(marks.vacated[: last_turn + 1])
    snakes = game.living + 0
    while snakes:
        snake = lowest_bit(snakes)
        cell = game.tail[snake]
        for turn in range(game.stacked[snake] + 1, game.length[snake] + 1):
            row, bit = cell // STRIDE, 1 << (cell % STRIDE)
            marks.free[row] &= ~bit
            if turn < last_turn:
                marks.vacated[turn, row] |= bit
            cell = next_segment(game, snake, cell)
        snakes &= snakes - 1


@large_helper
def race(game: State, snake: int, marks: Any, first_cell: int, is_first_cell_won: bool) -> Territory:
    """Each turn, free cells go first to rivals that are at least as long, then to the snake, then to shorter rivals."""
    free, food = load_bitboard(marks.free), load_bitboard(marks.food)
    mine = stronger = weaker = origin = free ^ free
    stronger_heads, weaker_heads = rival_heads(game, snake, free)
    if first_cell == ANYWHERE:
        origin = only_cell(free, game.head[snake])
        within_reach = spread(game, origin)
    else:
        within_reach = only_cell(free, first_cell)
    reserved = within_reach if is_first_cell_won else mine
    room, nearby, can_wait, turns_to_food = 0, 0, True, NEVER
    for turn in range(1, turn_limit(game)):
        free = offered = free | load_bitboard(marks.vacated[min(turn, marks.last_turn)])
        stronger, free = claim(stronger, free, without(spread(game, stronger | stronger_heads), reserved))
        gained = within_reach & free
        mine, free = mine | gained, free ^ gained
        weaker, free = claim(weaker, free, spread(game, weaker | weaker_heads))
        if is_empty(free ^ offered) and (not can_wait or turn > game.length[snake]):
            break
        turns_to_food = min(turns_to_food, NEVER if is_empty(gained & food) else turn)
        # A snake cannot stand still until a tail has passed: it needs room to waste, and some of that is dead ends.
        room = count_cells(mine)
        can_wait, nearby = room >= ROOM_A_TURN * turn, room if turn <= NEARBY_TURNS else nearby
        within_reach = spread(game, mine | origin if can_wait else gained)
    harmful = count_cells(mine & load_bitboard(marks.harmful))
    theirs, has_tail = count_cells(stronger | weaker), not is_empty(mine & only_cell(mine, game.tail[snake]))
    return Territory(
        room, harmful, theirs, count_cells(weaker), turns_to_food, count_cells(mine & food), nearby, has_tail
    )


@large_helper
def roam(game: State, snake: int, marks: Any, first_cell: int) -> Reach:
    """Spread from `first_cell` alone, until the snake is stuck or has found food, safety and plenty of room."""
    free, food, harmful = load_bitboard(marks.free), load_bitboard(marks.food), load_bitboard(marks.harmful)
    mine, within_reach = free ^ free, only_cell(free, first_cell)
    room, turns_to_food, turns_to_safety = 0, NEVER, NEVER
    for turn in range(1, turn_limit(game)):
        free |= load_bitboard(marks.vacated[min(turn, marks.last_turn)])
        mine, free = claim(mine, free, within_reach)
        room = count_cells(mine)
        turns_to_food = min(turns_to_food, NEVER if is_empty(mine & food) else turn)
        turns_to_safety = min(turns_to_safety, NEVER if is_empty(without(mine, harmful)) else turn)
        is_fed = turns_to_food < NEVER or game.food_count == 0
        if room < turn or (room >= PLENTY * game.length[snake] and is_fed and turns_to_safety < NEVER):
            break
        within_reach = spread(game, mine)
    return Reach(room, turns_to_food, turns_to_safety)


@helper
def rival_heads(game: State, snake: int, like: Bitboard) -> tuple[Bitboard, Bitboard]:
    """The heads of the rivals that would win or draw a meeting with the snake, and the heads of the others."""
    heads = weaker = like ^ like
    rivals = game.living & ~(1 << snake)
    while rivals:
        rival = lowest_bit(rivals)
        row, bit = game.head[rival] // STRIDE, 1 << (game.head[rival] % STRIDE)
        heads |= with_only_row(like, row, bit)
        weaker |= with_only_row(like, row, bit * (game.length[rival] < game.length[snake]))  # faster than a branch
        rivals &= rivals - 1
    return heads ^ weaker, weaker


@helper
def only_cell(like: Bitboard, cell: int) -> Bitboard:
    return with_only_row(like, cell // STRIDE, 1 << (cell % STRIDE))


@helper
def spread(game: State, cells: Bitboard) -> Bitboard:
    """The neighbours of `cells`. Some may be in the wall, which is never free."""
    beside = cells << 1 | cells >> 1 | roll_rows(cells, 1) | roll_rows(cells, -1)
    if game.wrapped:
        beside |= cells << (game.width - 1) | cells >> (game.width - 1)
        beside |= with_only_row(cells, 1, row_of(cells, game.height))
        beside |= with_only_row(cells, game.height, row_of(cells, 1))
    return beside


@helper
def without(cells: Bitboard, others: Bitboard) -> Bitboard:
    return cells ^ (cells & others)


@helper
def claim(held: Bitboard, free: Bitboard, wanted: Bitboard) -> tuple[Bitboard, Bitboard]:
    """Returns `held` and `free` once the wanted cells that are free have changed hands."""
    return held | (wanted & free), free ^ (wanted & free)

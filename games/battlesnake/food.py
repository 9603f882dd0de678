"""Where and when food appears."""

from games.battlesnake.squads import covers
from games.battlesnake.state import (
    NOBODY,
    STRIDE,
    FoodRule,
    State,
    cell_at,
    cells_covered,
    has_food,
    holds_head,
    plain_distance,
    toggle_food,
)
from games.compiler.bits import is_in
from games.compiler.compiling import helper, large_helper
from games.compiler.randomness import draw, draw_bit

CASTLE_FIRST_TURN = 11  # the first on which food can appear there
_TRIES_BETWEEN_SCANS = 64


@helper
def spawn_food(game: State) -> None:
    wanted = game.minimum_food - game.food_count
    # The official engine rolls 1 to 100 and asks for less than the chance, so 15 means 14%.
    if wanted <= 0 and draw(game, 100) + 1 < game.food_spawn_chance:
        wanted = 1
    scatter_food(game, wanted)


@helper
def scatter_food(game: State, count: int) -> None:
    """Put food on `count` open cells, or on as many as there are."""
    tries = 0
    while count > 0:
        cell = cell_at(draw(game, game.width), draw(game, game.height))
        tries += 1
        if is_open(game, cell):
            toggle_food(game, cell)
            count -= 1
        elif tries % _TRIES_BETWEEN_SCANS == 0 and not has_open_cell(game):
            return


@helper
def has_open_cell(game: State) -> bool:
    cell, last = cell_at(0, 0), cell_at(game.width - 1, game.height - 1)
    while cell <= last and not is_open(game, cell):
        cell += 1
    return cell <= last


@helper
def is_open(game: State, cell: int) -> bool:
    if game.owner[cell] != NOBODY or has_food(game, cell) or is_kept_off(game, cell):
        return False
    is_beside_head = False
    # Plain offsets, not `neighbour`: a head does not keep food away across a wrapped edge.
    for beside in (cell - 1, cell + 1, cell - STRIDE, cell + STRIDE):
        is_beside_head |= holds_head(game, beside)
    return not is_beside_head


@helper
def is_kept_off(game: State, cell: int) -> bool:
    return game.food_rule == FoodRule.OFF_HAZARDS and game.hazard[cell] > 0


@large_helper
def spawn_on_spots(game: State) -> None:
    """Puts at most one food on a random free spot: by chance in the arcade, and up to a limit in a castle."""
    is_castle = game.food_rule == FoodRule.CASTLE
    close_spots_of_the_dead(game, is_castle)
    if is_castle:
        is_wanted = game.turn >= CASTLE_FIRST_TURN and game.food_count < game.spots_at_once
    else:  # here the official engine's roll makes 15 mean 16%
        is_wanted = game.food_spawn_chance > 0 and draw(game, 100) <= game.food_spawn_chance
    free = 0
    for spot in range(game.spot_count if is_wanted else 0):
        cell = game.spots[spot] + 0
        is_free = game.owner[cell] == NOBODY and not has_food(game, cell)
        for beside in (cell - 1, cell + 1, cell - STRIDE, cell + STRIDE):
            is_free &= not (is_castle and (holds_head(game, beside) or has_food(game, beside)))
        free |= is_free << spot
    free &= ~game.closed_spots
    if free:
        toggle_food(game, game.spots[draw_bit(game, free)])


@helper
def close_spots_of_the_dead(game: State, is_castle: bool) -> None:
    """On these maps the official engine still counts a dead snake's body as being where it fell."""
    for snake in range(game.num_snakes):
        for spot in range(game.spot_count if is_in(game.moved & ~game.living, snake) else 0):
            cell = game.spots[spot]
            is_beside = is_castle and plain_distance(cell, game.head[snake]) == 1
            game.closed_spots |= (is_beside or covers(game, snake, cell, 0, cells_covered(game, snake))) << spot

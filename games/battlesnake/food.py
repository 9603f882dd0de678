"""Where and when food appears."""

from games.battlesnake.state import NOBODY, STRIDE, State, cell_at, has_food, toggle_food
from games.compiler.compiling import helper
from games.compiler.randomness import draw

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
    if game.owner[cell] != NOBODY or has_food(game, cell):
        return False
    # Plain offsets, not `neighbour`: a head does not keep food away across a wrapped edge.
    for beside in (cell - 1, cell + 1, cell - STRIDE, cell + STRIDE):
        snake = game.owner[beside]
        if snake >= 0 and game.head[snake] == beside:
            return False
    return True

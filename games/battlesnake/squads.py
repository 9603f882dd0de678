"""The four squad switches of the Battlesnake API: team-mates that cross each other, and share their fate."""

from games.battlesnake.state import NOBODY, Cause, State, cells_covered, next_segment
from games.compiler.bits import is_in
from games.compiler.compiling import helper, large_helper


@large_helper
def covers(game: State, snake: int, cell: int, first: int, stop: int) -> bool:
    """Whether the cell is among those that the snake covers, from `first` up to `stop`. Its tail's is number 0."""
    segment = game.tail[snake] + 0
    for number in range(stop):
        if segment == cell and number >= first:
            return True
        segment = next_segment(game, snake, segment)
    return False


@large_helper
def body_under_head(game: State, snake: int) -> int:
    """Whose body the snake has run into, where bodies may overlap: its own, or else the longest snake's."""
    found, longest = NOBODY, 0
    for other in range(game.num_snakes):
        if is_in(game.living, other) and covers(game, other, game.head[snake], 0, cells_covered(game, other) - 1):
            if other == snake:
                return snake
            if game.length[other] > longest:
                found, longest = other, game.length[other]
    return found


@large_helper
def mark_owners(game: State) -> None:
    """Gives each cell that team-mates share to one of them: a head comes first, and a tail that is leaving last."""
    for snake in range(game.num_snakes):
        if is_in(game.living, snake):
            cell = game.tail[snake] + 0
            for number in range(cells_covered(game, snake) - 1):
                if number or game.stacked[snake] or game.owner[cell] == NOBODY:
                    game.owner[cell] = snake
                cell = next_segment(game, snake, cell)
    for snake in range(game.num_snakes):
        if is_in(game.living, snake):
            game.owner[game.head[snake]] = snake


@large_helper
def share_in_teams(game: State) -> None:
    """Each survivor takes the best health and length of those in its team that played this turn, and any death."""
    for snake in range(game.num_snakes):
        for mate in range(game.num_snakes if is_in(game.living, snake) else 0):
            if is_in(game.mates[snake] & game.moved, mate):
                share_with(game, snake, mate)


@helper
def share_with(game: State, snake: int, mate: int) -> None:
    if game.shared_health:
        game.health[snake] = max(game.health[snake], game.health[mate])
    if game.shared_length and game.length[mate] > game.length[snake]:
        game.stacked[snake] += game.length[mate] - game.length[snake]
        game.length[snake] = game.length[mate]
    if game.shared_elimination and not is_in(game.living, mate):
        game.cause[snake] = Cause.SQUAD_ELIMINATED

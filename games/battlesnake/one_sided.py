"""Three bots that each care for one thing, to make a population of."""

from typing import Any

from games.battlesnake.flood import ANYWHERE, survey
from games.battlesnake.masks import CERTAIN_DEATH, allowed_moves
from games.battlesnake.rules import resolve_moves
from games.battlesnake.state import State, States, cell_at, has_food, neighbour
from games.battlesnake.territory import nearest_rival, roomiest_move, steps_between
from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import copy_record
from games.compiler.randomness import draw_bit

FOOD, SPACE, ATTACK = range(3)
_WORST = -(1 << 20)


def move_for_one_thing(game: State, snake: int, stream: Any, trials: States, floods: Any, aim: int) -> int:
    allowed, best, most = allowed_moves(game, snake, CERTAIN_DEATH), 1, _WORST - 1
    for move in range(4 * is_in(game.living, snake)):
        if is_in(allowed, move):
            worth = worth_of(game, snake, move, aim, trials[0], floods[0])
            best = 1 << move if worth > most else best | (worth == most) << move
            most = max(most, worth)
    return draw_bit(stream, best)


@helper
def worth_of(game: State, snake: int, move: int, aim: int, trial: State, flood: Any) -> int:
    cell = neighbour(game, game.head[snake], move)
    if aim == ATTACK:
        return -steps_between(game, cell, game.head[nearest_rival(game, snake)])
    if aim == FOOD:
        nearest = _WORST
        for y in range(game.height):
            for x in range(game.width * (game.food[y + 1] != 0)):
                nearest = (
                    max(nearest, -steps_between(game, cell, cell_at(x, y)))
                    if has_food(game, cell_at(x, y))
                    else nearest
                )
        return nearest
    copy_record(trial, game)
    for other in range(game.num_snakes):
        if is_in(game.living, other):
            trial.move[other] = move if other == snake else roomiest_move(game, other)
    resolve_moves(trial)
    return survey(trial, snake, flood, ANYWHERE).mine if is_in(trial.living, snake) else _WORST

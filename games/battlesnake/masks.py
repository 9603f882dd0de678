"""Advice on moves. A set of moves is held as four bits."""

from enum import IntEnum
from typing import Any

from games.battlesnake.camera import MOVE_OF_ACTION, picture_up
from games.battlesnake.rules import health_on_entering
from games.battlesnake.squads import covers
from games.battlesnake.state import WALL, State, cells_covered, has_food, has_neck, neighbour, opposite, team_of
from games.compiler.bits import is_in
from games.compiler.compiling import helper

ALL_MOVES = 0b1111
HUNGRY = 30


class Heuristic(IntEnum):
    """In the order they apply."""

    BANNED_FORBIDDEN_MOVES = 0
    BANNED_WALL_HITS = 1
    BANNED_STARVATION = 2
    BANNED_BODY_HITS = 3
    BANNED_HEAD_ON_RISKS = 4
    GO_TO_FOOD_IF_CLOSE = 5


CERTAIN_DEATH = (1 << Heuristic.BANNED_HEAD_ON_RISKS) - 1


@helper
def fill_mask(game: State, snake: int, heuristics: int, centred: bool, mask: Any) -> None:
    allowed = allowed_moves(game, snake, heuristics)
    for action in range(4):
        mask[action] = is_in(allowed, MOVE_OF_ACTION[picture_up(game, snake, centred), action])


@helper
def allowed_moves(game: State, snake: int, heuristics: int) -> int:
    """The moves left by a set of heuristics. A ban that would leave none is dropped."""
    if not is_in(game.living, snake):
        return ALL_MOVES
    walls = starving = bodies = risky = food = 0
    for move in range(4):
        cell = neighbour(game, game.head[snake], move)
        walls |= (game.owner[cell] == WALL) << move
        starving |= (may_starve(game, snake) and starves_on(game, snake, cell)) << move
        bodies |= hits_body(game, snake, cell) << move
        if is_in(heuristics, Heuristic.BANNED_HEAD_ON_RISKS.value):
            risky |= risks_head_on(game, snake, cell) << move
        if is_in(heuristics, Heuristic.GO_TO_FOOD_IF_CLOSE.value):
            food |= has_food(game, cell) << move
    foodless = ALL_MOVES ^ food if game.health[snake] <= HUNGRY else 0
    allowed = ALL_MOVES
    for heuristic, banned in enumerate((move_into_neck(game, snake), walls, starving, bodies, risky, foodless)):
        if is_in(heuristics, heuristic) and allowed & ~banned:
            allowed &= ~banned
    return allowed


@helper
def move_into_neck(game: State, snake: int) -> int:
    return (has_neck(game, snake) and game.length[snake] > 2) << opposite(game.heading[snake])


@helper
def may_starve(game: State, snake: int) -> bool:
    return game.has_hazards or game.health[snake] == 1


@helper
def starves_on(game: State, snake: int, cell: int) -> bool:
    return health_on_entering(game, snake, cell) == 0 and not has_food(game, cell)


@helper
def hits_body(game: State, snake: int, cell: int) -> bool:
    if game.allow_body_collisions and game.owner[cell] >= 0 and is_in(team_of(game, snake), game.owner[cell]):
        return covers(game, snake, cell, 0 if game.stacked[snake] else 1, cells_covered(game, snake))
    return holds_body_next_turn(game, cell)


@helper
def holds_body_next_turn(game: State, cell: int) -> bool:
    owner = game.owner[cell]
    if owner < 0 or (cell == game.tail[owner] and not game.stacked[owner]):
        return False
    return not (may_starve(game, owner) and is_about_to_starve(game, owner))


@helper
def is_about_to_starve(game: State, snake: int) -> bool:
    """Such a snake is taken off the board before collisions are judged."""
    for move in range(4):
        cell = neighbour(game, game.head[snake], move)
        is_playable = game.owner[cell] != WALL and not is_in(move_into_neck(game, snake), move)
        if is_playable and not starves_on(game, snake, cell):
            return False
    return True


@helper
def risks_head_on(game: State, snake: int, cell: int) -> bool:
    if game.owner[cell] == WALL:
        return False
    for move in range(4):
        beside = neighbour(game, cell, move)
        rival = game.owner[beside]
        if rival >= 0 and rival != snake and game.head[rival] == beside and game.length[rival] >= game.length[snake]:
            return True
    return False

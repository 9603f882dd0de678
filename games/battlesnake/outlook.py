"""What lies beyond a snake's window: the room and food that each move leads to, and where its rivals are."""

from typing import Any

from games.battlesnake.camera import MOVE_OF_ACTION
from games.battlesnake.flood import NEVER, survey
from games.battlesnake.masks import risks_head_on
from games.battlesnake.state import MAX_HEALTH, STEP_X, STEP_Y, State, States, neighbour, x_of, y_of
from games.battlesnake.territory import lead_in_length, nearest_among
from games.compiler.bits import is_in
from games.compiler.compiling import helper, kernel
from games.compiler.intrinsics import clear, count_bits

OF_A_MOVE, OF_A_RIVAL, RIVALS, OWN = 8, 6, 3, 4
OUTLOOK = 4 * OF_A_MOVE + RIVALS * OF_A_RIVAL + OWN
SCALE = 10  # cells or segments to a unit


@kernel
def observe_outlook(games: States, rows: Any, masks: Any, floods: Any, outlooks: Any) -> None:
    for index in range(len(rows)):
        fill_outlook(games[rows[index].game], rows[index].seat, masks[index], floods[0], outlooks[index])


@helper
def fill_outlook(game: State, snake: int, mask: Any, flood: Any, values: Any) -> None:
    """Write all of `values`, each from -1 to 1. A masked action and a dead snake get zeros."""
    clear(values)
    if is_in(game.living, snake):
        for action in range(4):
            if mask[action]:
                move = MOVE_OF_ACTION[game.heading[snake], action]
                weigh_move(game, snake, move, flood, values[action * OF_A_MOVE :])
        describe_snakes(game, snake, values[4 * OF_A_MOVE :])


@helper
def limited(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@helper
def weigh_move(game: State, snake: int, move: int, flood: Any, values: Any) -> None:
    cell, area = neighbour(game, game.head[snake], move), game.width * game.height
    land = survey(game, snake, flood, cell)
    values[0], values[1] = limited(2 * land.mine / area), limited(land.mine / game.length[snake] / 2)
    values[2], values[3] = land.mine >= game.length[snake], land.harmful / max(land.mine, 1)
    values[4], values[5] = limited((land.theirs - land.weaker) / area), limited(land.weaker / area)
    values[6], values[7] = (land.turns_to_food < NEVER) * 4 / (3 + land.turns_to_food), risks_head_on(game, snake, cell)


@helper
def describe_snakes(game: State, snake: int, values: Any) -> None:
    rivals, ahead = game.living & ~(1 << snake), game.heading[snake]
    values[0], values[1] = game.health[snake] / MAX_HEALTH, limited(game.length[snake] / SCALE / 4)
    values[2] = limited(count_bits(rivals) / RIVALS)
    values[3] = limited(lead_in_length(game, snake) / SCALE)
    for place in range(min(RIVALS, count_bits(rivals))):
        rival, seen = nearest_among(game, snake, rivals), values[OWN + place * OF_A_RIVAL :]
        dx = shortest_way(x_of(game.head[rival]) - x_of(game.head[snake]), game.width, game.wrapped)
        dy = shortest_way(y_of(game.head[rival]) - y_of(game.head[snake]), game.height, game.wrapped)
        seen[0] = limited((dx * STEP_X[ahead] + dy * STEP_Y[ahead]) / SCALE)
        seen[1] = limited((dx * STEP_Y[ahead] - dy * STEP_X[ahead]) / SCALE)
        lead = game.length[snake] - game.length[rival]
        seen[2], seen[3] = limited(lead / 4), 1 if lead > 0 else -1
        seen[4], seen[5] = game.health[rival] / MAX_HEALTH, 2 / (1 + max(abs(dx) + abs(dy), 1))
        rivals &= ~(1 << rival)


@helper
def shortest_way(offset: int, size: int, wrapped: bool) -> int:
    return (offset + size // 2) % size - size // 2 if wrapped else offset

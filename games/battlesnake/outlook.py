"""What lies beyond a snake's window: the room and food that each move leads to, and where its rivals are."""

from typing import Any

from games.battlesnake.camera import MOVE_OF_ACTION
from games.battlesnake.flood import NEVER, Territory, prepare_flood, survey_prepared
from games.battlesnake.masks import risks_head_on
from games.battlesnake.state import MAX_HEALTH, MAX_SNAKES, STEP_X, STEP_Y, State, neighbour, rivals_of, x_of, y_of
from games.battlesnake.territory import lead_in_length, steps_between
from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import clear, count_bits, lowest_bit

# An outlook lists the values of each action, then the snake's own, then those of each of its nearest rivals.
OF_A_MOVE, OF_A_RIVAL, RIVALS, OWN = 8, 6, 3, 4
OUTLOOK = 4 * OF_A_MOVE + RIVALS * OF_A_RIVAL + OWN
SCALE = 10  # cells or segments to a unit
FAR = 1000 * MAX_SNAKES  # ranks behind every rival


@helper
def prepare_outlook(game: State, flood: Any) -> None:
    """Call this once for a game, before `fill_outlook` for its snakes. `flood` is a `FLOOD` record."""
    prepare_flood(game, flood)


@helper
def fill_outlook(game: State, snake: int, mask: Any, flood: Any, values: Any) -> None:
    """Write all of `values`, each from -1 to 1. A masked action and a dead snake get zeros."""
    clear(values)
    if not is_in(game.living, snake):
        return
    ranks = rank_rivals(game, snake)
    can_meet = ranks[0] // MAX_SNAKES <= 2  # heads that are further apart cannot reach the same cell
    actions = mask[0] | mask[1] << 1 | mask[2] << 2 | mask[3] << 3
    while actions:
        action = lowest_bit(actions)
        cell = neighbour(game, game.head[snake], MOVE_OF_ACTION[game.heading[snake], action])
        land, is_risky = survey_prepared(game, snake, flood, cell), can_meet and risks_head_on(game, snake, cell)
        describe_move(game, snake, land, is_risky, values[action * OF_A_MOVE :])
        actions &= actions - 1
    describe_self(game, snake, values[4 * OF_A_MOVE :])
    for place in range(min(RIVALS, count_bits(rivals_of(game, snake)))):
        describe_rival(game, snake, ranks[place] % MAX_SNAKES, values[4 * OF_A_MOVE + OWN + place * OF_A_RIVAL :])


@helper
def rank_rivals(game: State, snake: int) -> tuple[int, int, int]:
    """The three nearest rivals, each as `steps * MAX_SNAKES + rival`, so that the lower seat wins a tie."""
    first = second = third = FAR
    rivals = rivals_of(game, snake)
    while rivals:
        rival = lowest_bit(rivals)
        rank = steps_between(game, game.head[rival], game.head[snake]) * MAX_SNAKES + rival
        first, second, third = min(first, rank), min(second, max(first, rank)), min(third, max(second, rank))
        rivals &= rivals - 1
    return first, second, third


@helper
def describe_move(game: State, snake: int, land: Territory, is_risky: bool, values: Any) -> None:
    area, length = game.width * game.height, game.length[snake]
    values[0], values[1] = limited(2 * land.mine / area), limited(land.mine / length / 2)
    values[2], values[3] = land.mine >= length, land.harmful / max(land.mine, 1)
    values[4], values[5] = limited((land.theirs - land.weaker) / area), limited(land.weaker / area)
    values[6], values[7] = (land.turns_to_food < NEVER) * 4 / (3 + land.turns_to_food), is_risky


@helper
def describe_self(game: State, snake: int, values: Any) -> None:
    values[0], values[1] = game.health[snake] / MAX_HEALTH, limited(game.length[snake] / SCALE / 4)
    values[2] = limited(count_bits(rivals_of(game, snake)) / RIVALS)
    values[3] = limited(lead_in_length(game, snake) / SCALE)


@helper
def describe_rival(game: State, snake: int, rival: int, values: Any) -> None:
    (ahead, right), lead = offset_to(game, snake, game.head[rival]), game.length[snake] - game.length[rival]
    values[0], values[1] = limited(ahead / SCALE), limited(right / SCALE)
    values[2], values[3] = limited(lead / 4), 1 if lead > 0 else -1
    values[4], values[5] = game.health[rival] / MAX_HEALTH, 2 / (1 + max(abs(ahead) + abs(right), 1))


@helper
def offset_to(game: State, snake: int, cell: int) -> tuple[int, int]:
    """How far a cell is ahead of the snake's head, and how far to its right."""
    heading = game.heading[snake]
    dx = shortest_way(x_of(cell) - x_of(game.head[snake]), game.width, game.wrapped)
    dy = shortest_way(y_of(cell) - y_of(game.head[snake]), game.height, game.wrapped)
    return dx * STEP_X[heading] + dy * STEP_Y[heading], dx * STEP_Y[heading] - dy * STEP_X[heading]


@helper
def limited(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@helper
def shortest_way(offset: int, size: int, wrapped: bool) -> int:
    return (offset + size // 2) % size - size // 2 if wrapped else offset

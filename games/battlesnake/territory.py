"""A strong bot: it plays each move against every reply of the nearest rival, and keeps the most territory."""

from typing import Any

from games.battlesnake.flood import ANYWHERE, survey
from games.battlesnake.masks import CERTAIN_DEATH, allowed_moves, risks_head_on
from games.battlesnake.rules import is_decided, resolve_moves
from games.battlesnake.state import NOBODY, State, States, neighbour, rivals_of, x_of, y_of
from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import copy_record, count_bits
from games.compiler.randomness import draw

# Values are in cells of territory.
DECISIVE = 10_000.0
TRAPPED = 2_000.0
HEAD_ON_RISK = 1_000.0
SEGMENT = 30.0
RIVAL = 40.0
CAUTION = 0.8  # the weight of the worst reply against the average one


def move_for_territory(game: State, snake: int, stream: Any, trials: States, floods: Any) -> int:
    """`trials` and `floods` are working space, one record each."""
    allowed = allowed_moves(game, snake, CERTAIN_DEATH) * is_in(game.living, snake)
    best_move, best = 0, -10 * DECISIVE
    for move in range(4):
        if is_in(allowed, move):
            value = weigh_move(game, snake, move, trials[0], floods[0]) if count_bits(allowed) > 1 else 0.0
            value += draw(stream, 100) / 1000  # breaks ties
            if value > best:
                best_move, best = move, value
    return best_move


@helper
def weigh_move(game: State, snake: int, move: int, trial: State, flood: Any) -> float:
    rival = nearest_rival(game, snake)
    replies = 1 if rival == snake else allowed_moves(game, rival, CERTAIN_DEATH)
    worst, total = DECISIVE, 0.0
    for reply in range(4):
        if not is_in(replies, reply):
            continue
        copy_record(trial, game)
        for other in range(game.num_snakes):
            if is_in(game.living, other):
                trial.move[other] = move if other == snake else reply if other == rival else roomiest_move(game, other)
        resolve_moves(trial)
        value = weigh_position(trial, snake, flood)
        worst, total = min(worst, value), total + value
    risk = HEAD_ON_RISK * risks_head_on(game, snake, neighbour(game, game.head[snake], move))
    return CAUTION * worst + (1 - CAUTION) * total / count_bits(replies) - risk


@helper
def nearest_rival(game: State, snake: int) -> int:
    return nearest_among(game, snake, rivals_of(game, snake))


@helper
def nearest_among(game: State, snake: int, rivals: int) -> int:
    """The snake itself if there are none."""
    nearest, least = snake + 0, 1000
    for rival in range(game.num_snakes):
        distance = steps_between(game, game.head[rival], game.head[snake])
        if is_in(rivals, rival) and distance < least:
            nearest, least = rival, distance
    return nearest


@helper
def steps_between(game: State, cell: int, other: int) -> int:
    dx, dy = abs(x_of(cell) - x_of(other)), abs(y_of(cell) - y_of(other))
    return min(dx, game.width - dx) + min(dy, game.height - dy) if game.wrapped else dx + dy


@helper
def roomiest_move(game: State, snake: int) -> int:
    """A cheap guess at what a distant snake will do."""
    best, most = 0, -1
    for move in range(4):
        cell = neighbour(game, game.head[snake], move)
        room = 2 + free_neighbours(game, cell) if game.owner[cell] == NOBODY else int(cell == game.tail[snake])
        if room > most:
            best, most = move, room
    return best


@helper
def free_neighbours(game: State, cell: int) -> int:
    count = 0
    for move in range(4):
        count += game.owner[neighbour(game, cell, move)] == NOBODY
    return count


@helper
def weigh_position(game: State, snake: int, flood: Any) -> float:
    if not is_in(game.living, snake):
        return -DECISIVE
    if is_decided(game):
        return DECISIVE
    land, length, health = survey(game, snake, flood, ANYWHERE), game.length[snake], game.health[snake]
    rivals = count_bits(rivals_of(game, snake))
    value = land.mine - 0.7 * land.harmful - 0.5 * land.theirs / max(rivals, 1) - RIVAL * rivals
    if land.mine < length:
        value -= TRAPPED * (1 - land.mine / length)
    if land.theirs == 0 or game.constrictor:  # space lasts longest when it is used from the edge
        value -= 0.7 * free_neighbours(game, game.head[snake])
    appetite = 1.0 if health < 30 or lead_in_length(game, snake) < 3 else 0.2
    value += appetite * (SEGMENT * length - 2.5 * min(land.turns_to_food, 12))
    return value + 0.3 * health - 10.0 * max(0, min(land.turns_to_food, 20) + 5 - health)


@helper
def lead_in_length(game: State, snake: int) -> int:
    longest = 0
    for rival in range(game.num_snakes):
        if is_in(rivals_of(game, snake), rival):
            longest = max(longest, game.length[rival])
    return game.length[snake] - longest

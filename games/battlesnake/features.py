"""The `features` observation: one vector of hand-made features, turned so that the snake's head points up.

It lists the snake's three moves, the rules, the snake itself, its nearest rivals, and the cells around its head.
Every snake's moves are surveyed once for a position, so each snake also learns how much room its rivals have.
"""

from typing import Any

import numpy as np

from games.battlesnake.camera import MOVE_OF_ACTION
from games.battlesnake.flood import NEVER, PLENTY, prepare_flood, survey_step
from games.battlesnake.masks import CERTAIN_DEATH, allowed_moves, fill_mask
from games.battlesnake.outlook import RIVALS, SCALE, limited, offset_to, rank_rivals
from games.battlesnake.rules import health_on_entering
from games.battlesnake.state import (
    CELLS,
    DOWN,
    LEFT,
    MAX_HEALTH,
    MAX_SIZE,
    MAX_SNAKES,
    NOBODY,
    RIGHT,
    STEP_X,
    STEP_Y,
    UP,
    WALL,
    State,
    cell_at,
    has_food,
    neighbour,
    next_segment,
    rivals_of,
    x_of,
    y_of,
)
from games.battlesnake.territory import lead_in_length
from games.compiler.bits import is_in
from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import clear, count_bits, lowest_bit

RADIUS = 3  # the cells around the head are those within this many steps
_SPAN = range(-RADIUS, RADIUS + 1)
AROUND = np.array([(ahead, right) for ahead in _SPAN for right in _SPAN if 0 < abs(ahead) + abs(right) <= RADIUS])

# The number of features in each part, and where the parts start.
OF_A_MOVE, OF_A_SNAKE, OF_RULES, OF_A_PLACE, OF_A_MEETING, OF_A_CELL = 18, 12, 8, 10, 10, 4
OF_A_RIVAL = OF_A_SNAKE + OF_A_MEETING
RULES_START = 3 * OF_A_MOVE
OWN_START = RULES_START + OF_RULES
RIVALS_START = OWN_START + OF_A_SNAKE + OF_A_PLACE
CELLS_START = RIVALS_START + RIVALS * OF_A_RIVAL
FEATURES = CELLS_START + len(AROUND) * OF_A_CELL

# What `prepare_features` finds out about a position.
NOTES = np.dtype(
    [
        ("moves", np.float32, (MAX_SNAKES, 4, OF_A_MOVE)),
        ("snakes", np.float32, (MAX_SNAKES, OF_A_SNAKE)),
        ("turns_until_free", np.int16, CELLS),  # stale where there is no body
    ]
)


def prepare_features(game: State, notes: Any, floods: Any) -> None:
    """Call this once for a position, before `observe_features`. It takes a `NOTES` and a `FLOOD` array."""
    note_position(game, notes[0], floods[0])


def observe_features(game: State, snake: int, values: Any, mask: Any, notes: Any, floods: Any, heuristics: int) -> None:
    """Write all of `values`, each from -1 to 1, and the mask. A dead snake gets zeros."""
    clear(values)
    fill_mask(game, snake, heuristics, True, mask)
    if is_in(game.living, snake):
        fill_features(game, snake, notes[0], values)


@large_helper
def note_position(game: State, notes: Any, flood: Any) -> None:
    prepare_flood(game, flood)
    for snake in range(game.num_snakes):
        if is_in(game.living, snake):
            cell = game.tail[snake]
            for turns in range(game.stacked[snake] + 1, game.length[snake] + 1):
                notes.turns_until_free[cell], cell = turns, next_segment(game, snake, cell)
            note_snake(game, snake, flood, notes.moves[snake], notes.snakes[snake])


@helper
def note_snake(game: State, snake: int, flood: Any, of_moves: Any, values: Any) -> None:
    """Describe each move that is not certain death, and sum up the snake's prospects in `values`."""
    clear(of_moves)
    area, length, health = game.width * game.height, game.length[snake], game.health[snake]
    best = second = roomiest = food = safe_moves = 0
    turns_to_food, turns_to_any_food, has_tail = NEVER, NEVER, False
    moves = allowed_moves(game, snake, CERTAIN_DEATH)
    while moves:
        move = lowest_bit(moves)
        moves &= moves - 1
        cell, of_move = neighbour(game, game.head[snake], move), of_moves[move]
        if game.owner[cell] == WALL:
            continue
        land, reach = survey_step(game, snake, flood, cell)
        is_safe = describe_step(game, snake, cell, of_move)
        of_move[7], of_move[8] = limited(2 * land.mine / area), limited(land.mine / length / PLENTY)
        of_move[9], of_move[10] = land.harmful / max(land.mine, 1), limited(land.nearby / 16)
        of_move[11], of_move[12] = land.has_tail, (land.mine - land.theirs) / area
        of_move[13], of_move[14] = nearness(land.turns_to_food), limited(land.food / 4)
        of_move[15], of_move[16] = 1 - limited(reach.room / length / PLENTY), nearness(reach.turns_to_food)
        of_move[17] = 1 - nearness(reach.turns_to_safety)
        room = land.mine * is_safe
        best, second, safe_moves = max(best, room), max(second, min(best, room)), safe_moves + is_safe
        roomiest, food, has_tail = max(roomiest, reach.room), max(food, land.food), has_tail or land.has_tail
        turns_to_food = min(turns_to_food, land.turns_to_food)
        turns_to_any_food = min(turns_to_any_food, reach.turns_to_food)
    values[0], values[1], values[2] = limited(2 * best / area), limited(2 * second / area), 4 / (4 + best)
    values[3], values[4] = 1 - limited(best / length), 1 - limited(roomiest / length / PLENTY)
    values[5], values[6] = safe_moves / 4, has_tail
    values[7], values[8] = nearness(turns_to_food), limited(food / 4)
    values[9], values[10] = health / MAX_HEALTH, nearness(1 + max(health - min(turns_to_any_food, 2 * SCALE), 0))
    values[11] = game.stacked[snake] > 0


@helper
def describe_step(game: State, snake: int, cell: int, values: Any) -> bool:
    """Write a move's first seven features. Returns whether no rival can kill the snake by stepping there too."""
    for move in range(4):
        beside = neighbour(game, cell, move)
        owner = game.owner[beside]
        values[1] += (owner == NOBODY) / 4
        if owner >= 0 and owner != snake and game.head[owner] == beside:
            lead = game.length[snake] - game.length[owner]
            values[2 if lead < 0 else 3 if lead == 0 else 4] = 1
    values[0], values[5] = 1, has_food(game, cell)
    values[6] = limited((game.health[snake] - 1 - health_on_entering(game, snake, cell)) * 2 / game.health[snake])
    return values[2] + values[3] == 0


@large_helper
def fill_features(game: State, snake: int, notes: Any, values: Any) -> None:
    for place, action in enumerate((UP, LEFT, RIGHT)):
        copy_values(notes.moves[snake, MOVE_OF_ACTION[game.heading[snake], action]], values[place * OF_A_MOVE :])
    describe_rules(game, snake, values[RULES_START:])
    copy_values(notes.snakes[snake], values[OWN_START:])
    describe_place(game, snake, values[OWN_START + OF_A_SNAKE :])
    ranks = rank_rivals(game, snake)
    for place in range(min(RIVALS, count_bits(rivals_of(game, snake)))):
        rival, start = ranks[place] % MAX_SNAKES, RIVALS_START + place * OF_A_RIVAL
        copy_values(notes.snakes[rival], values[start:])
        describe_meeting(game, snake, rival, values[start + OF_A_SNAKE :])
    describe_surroundings(game, snake, notes, values[CELLS_START:])


@helper
def describe_rules(game: State, snake: int, values: Any) -> None:
    rivals = count_bits(rivals_of(game, snake))
    values[0], values[1] = game.wrapped, game.constrictor
    values[2] = limited(game.has_hazards * game.hazard_damage / 30)
    values[3] = nearness(game.shrink_every - game.turn % game.shrink_every) if game.shrink_every else 0
    values[4], values[5] = limited((game.width + game.height) / MAX_SIZE - 1), limited(game.food_count / SCALE)
    values[6], values[7] = rivals == 1, limited(max(rivals - 1, 0) / 6)


@helper
def describe_place(game: State, snake: int, values: Any) -> None:
    """The snake's length, and where its tail and the walls are."""
    x, y = x_of(game.head[snake]), y_of(game.head[snake])
    values[0], values[1] = limited(2 * game.length[snake] / (game.width * game.height)), 3 / max(game.length[snake], 3)
    values[2] = limited(lead_in_length(game, snake) / SCALE)
    ahead, right = offset_to(game, snake, game.tail[snake])
    values[3], values[4] = limited(ahead / SCALE), limited(right / SCALE)
    values[5] = nearness(1 + abs(ahead) + abs(right))
    to_walls = (game.height - y, y + 1, x + 1, game.width - x)
    for action in (UP, DOWN, LEFT, RIGHT):
        values[6 + action] = 0 if game.wrapped else nearness(to_walls[MOVE_OF_ACTION[game.heading[snake], action]])


@helper
def describe_meeting(game: State, snake: int, rival: int, values: Any) -> None:
    (ahead, right), lead = offset_to(game, snake, game.head[rival]), game.length[snake] - game.length[rival]
    steps, own, its = abs(ahead) + abs(right), game.heading[snake], game.heading[rival]
    values[0], values[1] = limited(ahead / 6), limited(right / 6)
    values[2], values[3] = nearness(max(steps, 1)), steps % 2  # heads an odd number of steps apart cannot meet
    values[4], values[5] = lead > 0, lead < 0
    values[6], values[7] = limited(lead / 3), limited(lead / SCALE)
    values[8] = STEP_X[its] * STEP_X[own] + STEP_Y[its] * STEP_Y[own]
    values[9] = STEP_X[its] * STEP_Y[own] - STEP_Y[its] * STEP_X[own]


@helper
def describe_surroundings(game: State, snake: int, notes: Any, values: Any) -> None:
    """For each cell: whether it is blocked, how soon its body leaves, its food or hazard, and any rival's head."""
    head, up_x, up_y = game.head[snake], STEP_X[game.heading[snake]], STEP_Y[game.heading[snake]]
    for place in range(len(AROUND)):
        ahead, right, start = AROUND[place, 0], AROUND[place, 1], place * OF_A_CELL
        x, y = x_of(head) + ahead * up_x + right * up_y, y_of(head) + ahead * up_y - right * up_x
        if not (0 <= x < game.width and 0 <= y < game.height):
            if not game.wrapped:
                values[start] = 1
                continue
            x, y = x % game.width, y % game.height
        cell = cell_at(x, y)
        owner, damage = game.owner[cell], game.hazard[cell] * game.hazard_damage
        values[start] = damage >= MAX_HEALTH - 1
        if has_food(game, cell):
            values[start + 2] = 1
        elif damage and not values[start]:
            values[start + 2] = -limited(damage / 30)
        if owner >= 0:
            turns = notes.turns_until_free[cell]
            values[start] = game.constrictor or turns > abs(ahead) + abs(right)
            values[start + 1] = 0 if game.constrictor else nearness(turns)
            if owner != snake and game.head[owner] == cell:
                values[start + 3] = 1 if game.length[owner] >= game.length[snake] else -1


@helper
def nearness(turns: int) -> float:
    """1 for one turn, falling to 0 for `NEVER`."""
    return 4 / (3 + turns) if turns < NEVER else 0.0


@helper
def copy_values(source: Any, target: Any) -> None:
    for index in range(len(source)):
        target[index] = source[index]

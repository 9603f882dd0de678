"""One turn, as the official engine's stages."""

from games.battlesnake.food import spawn_food, spawn_on_spots
from games.battlesnake.schedules import follow_schedule, note_trails
from games.battlesnake.squads import body_under_head, mark_owners, share_in_teams
from games.battlesnake.state import (
    MAX_HEALTH,
    NOBODY,
    STEP_X,
    STEP_Y,
    WALL,
    Cause,
    FoodRule,
    Schedule,
    State,
    cell_at,
    has_food,
    has_neck,
    lift_snake,
    link_segment,
    neighbour,
    next_segment,
    opposite,
    rivals_of,
    toggle_food,
)
from games.compiler.bits import is_in
from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import clear, lowest_bit
from games.compiler.randomness import draw


@helper
def play_turn(game: State) -> None:
    """Play the moves in `game.move`."""
    if game.schedule == Schedule.TRAILS:
        note_trails(game)
    resolve_moves(game)
    if game.food_rule <= FoodRule.OFF_HAZARDS:
        spawn_food(game)
    elif game.food_rule != FoodRule.NONE:
        spawn_on_spots(game)
    if game.schedule:
        follow_schedule(game)
    if game.shrink_every and game.turn % game.shrink_every == 0:
        shrink(game)


@helper
def resolve_moves(game: State) -> None:
    """The part of a turn that involves neither chance nor the map's schedule."""
    game.moved, game.ate, game.reversed = game.living, 0, 0
    move_snakes(game)
    drain_health(game)
    feed(game)  # before elimination: food on the last health point saves the snake
    eliminate(game)
    if game.has_teams:
        apply_squad_rules(game)
    if game.constrictor:
        constrict(game)
    game.turn += 1


@helper
def is_decided(game: State) -> bool:
    if game.solo or game.living == 0:
        return game.living == 0
    return rivals_of(game, lowest_bit(game.living)) == 0


@helper
def move_snakes(game: State) -> None:
    """New heads stay off the grid until `eliminate` has compared them with the bodies."""
    for snake in range(game.num_snakes):
        if not is_in(game.living, snake):
            continue
        move, neck = game.move[snake], game.head[snake]
        game.reversed |= (has_neck(game, snake) and move == opposite(game.heading[snake])) << snake
        link_segment(game, snake, neck, move)
        game.head[snake], game.heading[snake] = neighbour(game, neck, move), move
        if game.stacked[snake]:
            game.stacked[snake] -= 1
        else:
            game.owner[game.tail[snake]] = NOBODY
            game.tail[snake] = next_segment(game, snake, game.tail[snake])


@helper
def drain_health(game: State) -> None:
    for snake in range(game.num_snakes):
        if not is_in(game.living, snake):
            continue
        head = game.head[snake]
        game.health[snake] = health_on_entering(game, snake, head)
        if game.health[snake] == 0 and hazard_layers_felt(game, head):
            game.cause[snake] = Cause.HAZARD


@helper
def hazard_layers_felt(game: State, cell: int) -> int:
    return game.hazard[cell] if game.has_hazards and not has_food(game, cell) else 0


@helper
def health_on_entering(game: State, snake: int, cell: int) -> int:
    """Health after a turn's hunger and the cell's hazards, before eating."""
    health = game.health[snake] - 1 - hazard_layers_felt(game, cell) * game.hazard_damage
    return max(0, min(health, MAX_HEALTH))


@helper
def feed(game: State) -> None:
    for snake in range(game.num_snakes):
        if is_in(game.living, snake) and has_food(game, game.head[snake]):
            game.ate |= 1 << snake
            game.health[snake] = MAX_HEALTH
            grow(game, snake)
    eaters = game.ate
    while eaters:  # only now, as two snakes may share one food
        head = game.head[lowest_bit(eaters)]
        if has_food(game, head):
            toggle_food(game, head)
        eaters &= eaters - 1


@helper
def grow(game: State, snake: int) -> None:
    game.length[snake] += 1
    game.stacked[snake] += 1


@helper
def eliminate(game: State) -> None:
    for snake in range(game.num_snakes):
        if is_in(game.living, snake):
            judge_alone(game, snake)
    remove_the_dead(game)  # they are no obstacles to the rest
    for snake in range(game.num_snakes):
        if is_in(game.living, snake):
            judge_collision(game, snake)
    remove_the_dead(game)
    for snake in range(game.num_snakes):
        if is_in(game.living, snake):
            game.owner[game.head[snake]] = snake


@helper
def judge_alone(game: State, snake: int) -> None:
    if game.cause[snake] == Cause.HAZARD:
        return
    if game.health[snake] == 0:
        game.cause[snake] = Cause.OUT_OF_HEALTH
    elif game.owner[game.head[snake]] == WALL:
        game.cause[snake] = Cause.WALL_COLLISION


@helper
def judge_collision(game: State, snake: int) -> None:
    head = game.head[snake]
    owner = body_under_head(game, snake) if game.allow_body_collisions else game.owner[head]
    if owner != NOBODY:
        if game.allow_body_collisions and is_in(game.mates[snake], owner):
            return
        game.cause[snake] = Cause.SNAKE_SELF_COLLISION if owner == snake else Cause.SNAKE_COLLISION
        game.by[snake] = owner
        return
    length_to_beat = game.length[snake] - 1
    for rival in range(game.num_snakes):
        meets = game.head[rival] == head and rival != snake and is_in(game.living, rival)
        if meets and game.length[rival] > length_to_beat:
            game.cause[snake], game.by[snake] = Cause.HEAD_COLLISION, rival
            length_to_beat = game.length[rival]


@helper
def remove_the_dead(game: State) -> None:
    for snake in range(game.num_snakes):
        if is_in(game.living, snake) and game.cause[snake] != Cause.NONE:
            game.living ^= 1 << snake
            game.survived[snake] = game.turn
            lift_snake(game, snake)


@large_helper
def apply_squad_rules(game: State) -> None:
    share_in_teams(game)
    for snake in range(game.num_snakes):
        if is_in(game.living, snake) and game.cause[snake] != Cause.NONE:
            game.owner[game.head[snake]] = NOBODY
    remove_the_dead(game)
    if game.allow_body_collisions:
        mark_owners(game)


@helper
def constrict(game: State) -> None:
    clear(game.food[:])
    game.food_count = 0
    for snake in range(game.num_snakes):
        if is_in(game.living, snake):
            game.health[snake] = MAX_HEALTH
            if not game.stacked[snake]:
                grow(game, snake)


@helper
def shrink(game: State) -> None:
    side = draw(game, 4)
    line, is_column = game.safe_edge[side], STEP_X[side] != 0
    if not 0 <= line < (game.width if is_column else game.height):
        return
    game.safe_edge[side] -= STEP_X[side] + STEP_Y[side]
    game.has_hazards = True
    for along in range(game.height if is_column else game.width):
        cell = cell_at(line, along) if is_column else cell_at(along, line)
        game.hazard[cell] = max(game.hazard[cell], 1)

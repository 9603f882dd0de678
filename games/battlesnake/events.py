"""What happened to a snake on the last turn, and what that is worth."""

from enum import IntEnum
from typing import Any

import numpy as np

from games.battlesnake.rules import is_decided
from games.battlesnake.state import Cause, State, team_of
from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import lowest_bit


class Event(IntEnum):
    ANOTHER_TURN = 0
    ATE_FOOD = 1
    WON = 2
    DIED = 3
    ATE_ANOTHER_SNAKE = 4
    OTHER_SNAKE_HIT_BODY = 5
    FORBIDDEN_MOVE = 6
    STARVED = 7
    HAZARD = 8
    HIT_WALL = 9
    HIT_SELF = 10
    HIT_OTHER_SNAKE = 11
    WAS_EATEN = 12
    SQUAD_ELIMINATED = 13


_DEATH_EVENTS = {
    Cause.OUT_OF_HEALTH: Event.STARVED,
    Cause.HAZARD: Event.HAZARD,
    Cause.WALL_COLLISION: Event.HIT_WALL,
    Cause.SNAKE_SELF_COLLISION: Event.HIT_SELF,
    Cause.SNAKE_COLLISION: Event.HIT_OTHER_SNAKE,
    Cause.HEAD_COLLISION: Event.WAS_EATEN,
    Cause.SQUAD_ELIMINATED: Event.SQUAD_ELIMINATED,
}
_EVENT_OF_CAUSE = np.array([_DEATH_EVENTS.get(cause, Event.ANOTHER_TURN) for cause in Cause])


@helper
def reward_for(game: State, snake: int, values: Any) -> float:
    """The sum of `values[event]` over the snake's events. A team's snakes all get `won` or `died` together."""
    team = team_of(game, snake)
    if not game.moved & team:
        return 0.0
    reward = values[_EVENT_OF_CAUSE[game.cause[snake]]] if is_in(game.moved, snake) else 0.0
    reward += is_in(game.ate, snake) * values[Event.ATE_FOOD]
    reward += is_in(game.reversed, snake) * values[Event.FORBIDDEN_MOVE]
    if not game.living & team:
        return reward + values[Event.DIED]
    if game.moved != game.living:
        reward += reward_for_kills(game, snake, values) + is_decided(game) * values[Event.WON]
    return reward


@helper
def reward_for_kills(game: State, snake: int, values: Any) -> float:
    reward = 0.0
    for victim in range(game.num_snakes if is_in(game.living, snake) else 0):
        if is_in(game.moved & ~game.mates[snake], victim) and game.by[victim] == snake:
            head_on = game.cause[victim] == Cause.HEAD_COLLISION
            reward += values[Event.ATE_ANOTHER_SNAKE] if head_on else values[Event.OTHER_SNAKE_HIT_BODY]
    return reward


@helper
def awaits_team(game: State, snake: int) -> bool:
    """Whether a dead snake's result is still open, since a team-mate plays on."""
    return game.living & game.mates[snake] != 0 and not game.over


@helper
def score_of(game: State, snake: int) -> int:
    """The turns that the snake survived, or that the last of its team did."""
    team, turns = team_of(game, snake), 0
    if game.living & team:
        return game.turn + 0
    while team:
        turns, team = max(turns, game.survived[lowest_bit(team)]), team & (team - 1)
    return turns

"""What happened to a snake on the last turn, and what that is worth."""

from enum import IntEnum
from typing import Any

import numpy as np

from games.battlesnake.rules import is_decided
from games.battlesnake.state import Cause, State
from games.compiler.bits import is_in
from games.compiler.compiling import helper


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


_DEATH_EVENTS = {
    Cause.OUT_OF_HEALTH: Event.STARVED,
    Cause.HAZARD: Event.HAZARD,
    Cause.WALL_COLLISION: Event.HIT_WALL,
    Cause.SNAKE_SELF_COLLISION: Event.HIT_SELF,
    Cause.SNAKE_COLLISION: Event.HIT_OTHER_SNAKE,
    Cause.HEAD_COLLISION: Event.WAS_EATEN,
}
_EVENT_OF_CAUSE = np.array([_DEATH_EVENTS.get(cause, Event.ANOTHER_TURN) for cause in Cause])


@helper
def reward_for(game: State, snake: int, values: Any) -> float:
    """The sum of `values[event]` over the snake's events."""
    if not is_in(game.moved, snake):
        return 0.0
    reward = values[_EVENT_OF_CAUSE[game.cause[snake]]]
    reward += is_in(game.ate, snake) * values[Event.ATE_FOOD]
    reward += is_in(game.reversed, snake) * values[Event.FORBIDDEN_MOVE]
    if not is_in(game.living, snake):
        return reward + values[Event.DIED]
    if game.moved != game.living:
        reward += reward_for_kills(game, snake, values) + is_decided(game) * values[Event.WON]
    return reward


@helper
def reward_for_kills(game: State, snake: int, values: Any) -> float:
    reward = 0.0
    for victim in range(game.num_snakes):
        if is_in(game.moved, victim) and game.by[victim] == snake:
            head_on = game.cause[victim] == Cause.HEAD_COLLISION
            reward += values[Event.ATE_ANOTHER_SNAKE] if head_on else values[Event.OTHER_SNAKE_HIT_BODY]
    return reward

"""Compiled players. Each draws among the actions that it likes best, on a stream of its own a game."""

from enum import IntEnum
from typing import Any

from games.bomberman.escape import possible_actions
from games.bomberman.forager import actions_for_coins
from games.bomberman.state import MOVES, State
from games.bomberman.tactician import best_actions
from games.compiler.randomness import draw_bit


class Kind(IntEnum):
    RANDOM = 0
    PEACEFUL = 1  # any of the four moves, possible or not, as BombeRLe's `peaceful_agent` plays
    COIN_COLLECTOR = 2
    TACTICIAN = 3


def choose(game: State, agent: int, stream: Any, kind: int) -> int:
    if kind == Kind.RANDOM:
        return draw_bit(stream, possible_actions(game, agent))
    if kind == Kind.PEACEFUL:
        return draw_bit(stream, (1 << MOVES) - 1)
    if kind == Kind.COIN_COLLECTOR:
        return draw_bit(stream, actions_for_coins(game, agent))
    return draw_bit(stream, best_actions(game, agent))

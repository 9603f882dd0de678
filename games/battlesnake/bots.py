"""Compiled players. Each returns one snake's move on the board, and draws on the random stream that it is given."""

from typing import Any

from games.battlesnake.masks import CERTAIN_DEATH, allowed_moves
from games.battlesnake.state import State
from games.compiler.randomness import draw, draw_bit


def move_at_random(game: State, snake: int, stream: Any) -> int:
    return draw(stream, 4)


def move_safely_at_random(game: State, snake: int, stream: Any) -> int:
    return draw_bit(stream, allowed_moves(game, snake, CERTAIN_DEATH))

"""Compiled players. Each fills in a move on the board for every row, drawing on a stream of its own a game."""

from typing import Any

from games.battlesnake.masks import CERTAIN_DEATH, allowed_moves
from games.battlesnake.state import States
from games.compiler.compiling import kernel
from games.compiler.randomness import draw, draw_bit


@kernel
def move_at_random(games: States, rows: Any, streams: Any, moves: Any) -> None:
    for index in range(len(rows)):
        moves[index] = draw(streams[rows[index].game], 4)


@kernel
def move_safely_at_random(games: States, rows: Any, streams: Any, moves: Any) -> None:
    for index in range(len(rows)):
        row = rows[index]
        moves[index] = draw_bit(streams[row.game], allowed_moves(games[row.game], row.seat, CERTAIN_DEATH))

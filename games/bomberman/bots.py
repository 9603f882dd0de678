"""Compiled players. Each fills in an action for every row, drawing on a stream of its own a game."""

from typing import Any

from games.bomberman.escape import NOBODY, escapable_actions, possible_actions
from games.bomberman.observing import safe_actions
from games.bomberman.outlook import COIN, CRATE, find_way, mark_doomed
from games.bomberman.state import BOMB, MOVES, ROWS, State, States
from games.compiling import helper, kernel
from games.intrinsics import scratch
from games.randomness import draw, draw_bit


@kernel
def play_peacefully(games: States, rows: Any, streams: Any, actions: Any) -> None:
    """Any of the four moves, possible or not, as BombeRLe's `peaceful_agent` plays."""
    for index in range(len(rows)):
        actions[index] = draw(streams[rows[index].game], MOVES)


@kernel
def play_at_random(games: States, rows: Any, streams: Any, actions: Any) -> None:
    for index in range(len(rows)):
        row = rows[index]
        actions[index] = draw_bit(streams[row.game], possible_actions(games[row.game], row.seat))


@kernel
def play_for_coins(games: States, rows: Any, streams: Any, actions: Any) -> None:
    for index in range(len(rows)):
        row = rows[index]
        actions[index] = draw_bit(streams[row.game], actions_for_coins(games[row.game], row.seat))


@helper
def actions_for_coins(game: State, agent: int) -> int:
    """Walk to a coin, or else to a crate and bomb it. Rivals are only obstacles."""
    doomed = scratch(ROWS)
    mark_doomed(game, doomed)
    safe = escapable_actions(game, agent, game.living & ~(1 << agent), NOBODY, NOBODY) or safe_actions(game, agent)
    steps, wanted = find_way(game, agent, COIN, doomed)
    if not steps:
        steps, moves = find_way(game, agent, CRATE, doomed)
        wanted = 1 << BOMB if steps == 1 else moves
    return safe & wanted or safe & ~(1 << BOMB) or safe

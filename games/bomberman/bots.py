"""Compiled players. Each fills in an action for every row, drawing on a stream of its own a game."""

from typing import Any

from games.bomberman.escape import NOBODY, escapable_actions, possible_actions
from games.bomberman.observing import safe_actions
from games.bomberman.outlook import COIN, CRATE, find_way, mark_doomed, rivals_of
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
    """Rivals are only obstacles to it."""
    safe = escapable_actions(game, agent, rivals_of(game, agent), NOBODY, NOBODY) or safe_actions(game, agent)
    return among(safe, foraging_actions(game, agent))


@helper
def foraging_actions(game: State, agent: int) -> int:
    """Walk to a coin, or else to a crate and bomb it."""
    doomed = scratch(ROWS)
    mark_doomed(game, doomed)
    steps, moves = find_way(game, agent, COIN, doomed)
    if steps:
        return moves
    steps, moves = find_way(game, agent, CRATE, doomed)
    return 1 << BOMB if steps == 1 else moves


@helper
def among(safe: int, wanted: int) -> int:
    """No bomb is laid for want of something better."""
    return safe & wanted or safe & ~(1 << BOMB) or safe

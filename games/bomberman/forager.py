"""A bot that goes for coins and crates."""

from games.bomberman.escape import NOBODY, escapable_actions
from games.bomberman.observing import safe_actions
from games.bomberman.outlook import COIN, CRATE, find_way, mark_doomed, rivals_of
from games.bomberman.state import BOMB, ROWS, State
from games.compiler.compiling import helper
from games.compiler.intrinsics import scratch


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

"""A bot that goes for coins and crates."""

from typing import Any

from games.bomberman.escape import FORECAST, NOBODY, escapable_actions, fill_forecast, safe_actions
from games.bomberman.paths import COIN, CRATE, PACKED, find_way, pack_ground, rivals_of
from games.bomberman.state import BOMB, State
from games.compiler.compiling import helper
from games.compiler.intrinsics import scratch


@helper
def actions_for_coins(game: State, agent: int) -> int:
    """The actions that the bot likes best. It treats rivals only as obstacles."""
    forecast, ground = scratch(FORECAST), scratch(PACKED)
    fill_forecast(game, agent, forecast)
    pack_ground(game, ground)
    safe = escapable_actions(game, agent, forecast, rivals_of(game, agent), NOBODY, NOBODY)
    return among(safe or safe_actions(game, agent, forecast), foraging_actions(game, agent, ground))


@helper
def foraging_actions(game: State, agent: int, ground: Any) -> int:
    """The actions that walk to a coin, or else walk to a crate and bomb it."""
    steps, moves = find_way(game, agent, COIN, ground)
    if steps:
        return moves
    steps, moves = find_way(game, agent, CRATE, ground)
    return 1 << BOMB if steps == 1 else moves


@helper
def among(safe: int, wanted: int) -> int:
    """The safe actions that are wanted. If none is, the other safe ones, with a bomb as the last resort."""
    return safe & wanted or safe & ~(1 << BOMB) or safe

"""The kinds of Battlesnake player that come from elsewhere. Each is imported only if it is asked for."""

import re
from pathlib import Path

from games.errors import InputError
from multiagent_envs.core.registry import lookup
from multiagent_envs.players.loading import Entrant, find_entrant

SEARCH_MS = 20


def find_mxnet_snake(name: str) -> Entrant | None:
    path = Path(name).expanduser()
    if path.suffix.lower() != ".params":
        return None
    if not path.is_file():
        raise InputError(f"there is no MXNet file at {path}")
    from multiagent_envs.learning.mxnet_snake import MXNetSnake

    return Entrant(name, MXNetSnake(path).seat_at)


def find_url(name: str) -> Entrant | None:
    if not name.lower().startswith(("http://", "https://")):
        return None
    from multiagent_envs.arena.battlesnake.client import Snake

    # One game at a time, so that no snake is late for having to think about many.
    return Entrant(name, Snake(name).seat_at, plays_games_in_turn=True)


def find_search(name: str) -> Entrant | None:
    """`PLAYER+search`, or `PLAYER+search:MILLISECONDS`."""
    if not (found := re.fullmatch(r"(.+)\+search(?::(.*))?", name)):
        return None
    milliseconds = found[2] or str(SEARCH_MS)
    if not re.fullmatch(r"\d{1,5}(\.\d+)?", milliseconds) or float(milliseconds) < 2:
        raise InputError(f"a search takes from 2 to 99,999 milliseconds, but got {milliseconds!r}")
    from multiagent_envs.arena.battlesnake.searching import SearchingPlayer

    guide, seconds = find_entrant(lookup("battlesnake-v0"), found[1]), float(milliseconds) / 1000
    return guide._replace(
        name=name, seat_at=lambda batch, seed: SearchingPlayer(guide.seat_at(batch, seed), batch, seconds)
    )

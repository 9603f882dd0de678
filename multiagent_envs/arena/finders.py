"""Battlesnake players that are an MXNet file, a URL or a search. Each finder returns None for any other name."""

import re
from typing import Any

from games.errors import InputError
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Arrays, Rows
from multiagent_envs.files import user_path
from multiagent_envs.players.loading import Entrant, find_entrant
from multiagent_envs.players.protocol import Player, PlayerWrapper

SEARCH_MS = 20


def find_mxnet_snake(name: str) -> Entrant | None:
    path = user_path(name)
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

    # It plays one game at a time, since a server that is asked about many at once would miss its timeout.
    return Entrant(name, Snake(name).seat_at, plays_games_in_turn=True)


def find_search(name: str) -> Entrant | None:
    """Finds `PLAYER+search` or `PLAYER+search:MILLISECONDS`."""
    if not (found := re.fullmatch(r"(.+)\+search(?::(.*))?", name)):
        return None
    milliseconds = found[2] or str(SEARCH_MS)
    if not re.fullmatch(r"\d{1,5}(\.\d+)?", milliseconds) or float(milliseconds) < 2:
        raise InputError(f"a search takes from 2 to 99,999 milliseconds, but got {milliseconds!r}")
    from multiagent_envs.arena.battlesnake.searching import SearchingPlayer

    guide, seconds = find_entrant(lookup("battlesnake-v0"), found[1]), float(milliseconds) / 1000

    def seat_at(batch: Any, seed: int | None) -> Player:
        return SearchingPlayer(guide.seat_at(batch, seed), batch, seconds)

    def seat_sampling(batch: Any, seed: int | None) -> Player:
        assert guide.seat_sampling
        return SearchingPlayer(_ActionsOnly(guide.seat_sampling(batch, seed)), batch, seconds)

    return guide._replace(name=name, seat_at=seat_at, seat_sampling=guide.seat_sampling and seat_sampling)


class _ActionsOnly(PlayerWrapper):
    """Hides a policy's probabilities, so that a search prefers the move that it sampled, as it does a bot's move."""

    def act(self, rows: Rows) -> Arrays:
        return self.player.act(rows)

"""Battlesnake players that are an MXNet file, a URL or a search. Each finder returns None for any other name."""

from games.errors import InputError
from multiagent_envs.arena.search_budget import split_search_name
from multiagent_envs.files import user_path
from multiagent_envs.players.loading import LoadedPlayer


def find_mxnet_snake(name: str) -> LoadedPlayer | None:
    path = user_path(name)
    if path.suffix.lower() != ".params":
        return None
    if not path.is_file():
        raise InputError(f"there is no MXNet file at {path}")
    from multiagent_envs.learning.mxnet_snake import MXNetSnake

    return LoadedPlayer(name, MXNetSnake(path).seat_at)


def find_url(name: str) -> LoadedPlayer | None:
    if not name.lower().startswith(("http://", "https://")):
        return None
    from multiagent_envs.arena.battlesnake.client import url_player

    return url_player(name)


def find_search(name: str) -> LoadedPlayer | None:
    """Finds `PLAYER+search`, `PLAYER+search:MILLISECONDS` or `PLAYER+search:COUNTnodes`."""
    if not (found := split_search_name(name)):
        return None
    from multiagent_envs.arena.battlesnake.searching import load_snake, with_search

    return with_search(*load_snake(found[0]), found[1])._replace(name=name)

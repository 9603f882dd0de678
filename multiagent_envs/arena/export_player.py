"""Writing a player as a folder that enters a competition without this package."""

from pathlib import Path
from typing import Any

from games.errors import InputError
from multiagent_envs.arena.battlesnake.logs import ENV as BATTLESNAKE
from multiagent_envs.arena.battlesnake.packaging import export_snake
from multiagent_envs.core.registry import Entry, lookup
from multiagent_envs.players.loading import find_player

BOMBERMAN = "bomberman-v0"


def export(player: Any, folder: str | Path, env: str | None = None, *, seat: int = 0, **serving: Any) -> Path:
    """Writes a player into a new folder, and returns the folder's path.

    A snake becomes a server with a Dockerfile, and a Bomberman player an agent folder for BombeRLe.

    Args:
        player: Anything that `make_player` takes, except a URL.
        folder: A folder that does not exist yet, or is empty.
        env: The player's game. It is needed only where both games know the player: `"baseline"` is Bomberman's, unless
            this or `serving` says that it is the snake.
        seat: For Bomberman, whose policy to take if each seat has its own.
        serving: For a snake, `search`, `author`, `color`, `head` and `tail`, as `serve` takes them.
    """
    is_snake = _base_of(lookup(env)) == BATTLESNAKE if env else bool(serving) or _is_snake(player)
    if not is_snake:
        if serving or (env and _base_of(lookup(env)) != BOMBERMAN):
            reason = f"{next(iter(serving))} is only for a snake" if serving else f"{env} has no competition"
            raise InputError(f"{reason}; only players of {BATTLESNAKE} and {BOMBERMAN} can be exported")
        from multiagent_envs.arena.bomberle.export import export_agent

        return export_agent(player, folder, seat)
    if seat:
        raise InputError("seat is for Bomberman; an exported snake plays every seat")
    return export_snake(player, folder, **serving)


def _base_of(entry: Entry) -> str:
    return _base_of(entry.base) if entry.base else entry.name


def _is_snake(player: Any) -> bool:
    if isinstance(player, str) and (player in lookup(BOMBERMAN).bots or "://" in player):
        return "://" in player
    try:
        find_player(lookup(BATTLESNAKE), player)
    except InputError:
        if isinstance(player, str) and "+search" in player:
            raise
        return False  # Bomberman's export takes it, or says what is wrong with it
    return True

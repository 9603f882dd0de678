"""The kinds of Battlesnake player that come from elsewhere. Each is imported only if it is asked for."""

from pathlib import Path

from games.errors import InputError
from multiagent_envs.entrants import Entrant


def find_mxnet_snake(name: str) -> Entrant | None:
    path = Path(name).expanduser()
    if path.suffix.lower() != ".params":
        return None
    if not path.is_file():
        raise InputError(f"there is no MXNet file at {path}")
    from multiagent_envs.learning.mxnet_snake import MXNetSnake

    return Entrant(name, MXNetSnake(path).seat_at)

"""The trained players that come with the package."""

from functools import cache
from importlib.resources import files
from typing import Any

from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import Rows, split
from multiagent_envs.players.policy_format import read_player
from multiagent_envs.players.protocol import Choice, Player, merge_choices


def seat_baseline(name: str, batch: Batch[Any], seed: int | None) -> Player:
    return _load(name).seat_at(batch, seed, False)


class BaselineSnake(Player):
    """Duels have a network of their own. It goes by each game, since a server holds games of all sizes in one batch."""

    has_memory = reads_obs = False

    def __init__(self, batch: Any, seed: int | None) -> None:
        self._batch, self._players = batch, [seat_baseline(name, batch, seed) for name in ("snakes", "duel")]

    def choose(self, rows: Rows) -> Choice:
        shares = split(rows, self._players, self._batch.games["num_snakes"][self._batch.own_table(rows)["game"]] == 2)
        return merge_choices([player.choose(part) for player, part, _ in shares], [places for *_, places in shares])


@cache
def _load(name: str) -> Any:
    return read_player(files(__package__).joinpath("trained", f"{name}.safetensors").read_bytes())

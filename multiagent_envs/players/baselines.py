"""The trained players that come with the package."""

from functools import cache, partial
from importlib.resources import files
from typing import Any

from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import Rows, split
from multiagent_envs.players.policy_format import read_player
from multiagent_envs.players.protocol import Choice, Player, merge_choices


def seat_baseline(name: str, batch: Batch[Any], seed: int | None, sample: bool = False) -> Player:
    return load_baseline(name).seat_at(batch, seed, sample)


class BaselineSnake(Player):
    """Plays duels with one network and other games with another. It picks by game, since a server's batch has both."""

    has_memory = reads_obs = False

    def __init__(self, batch: Any, seed: int | None, sample: bool = False) -> None:
        self._batch, self._players = batch, [seat_baseline(name, batch, seed, sample) for name in ("snakes", "duel")]

    def choose(self, rows: Rows) -> Choice:
        shares = split(rows, self._players, self._batch.games["num_snakes"][self._batch.own_table(rows)["game"]] == 2)
        return merge_choices([player.choose(part) for player, part, _ in shares], [places for *_, places in shares])


def is_baseline(bot: Any) -> bool:
    """Whether a registered bot is one of the trained players here, which also take `sample`."""
    return (bot.func if isinstance(bot, partial) else bot) in (seat_baseline, BaselineSnake)


@cache
def load_baseline(name: str) -> Any:
    return read_player(files(__package__).joinpath("trained", f"{name}.safetensors").read_bytes())

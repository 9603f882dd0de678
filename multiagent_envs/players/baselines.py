"""The trained players that come with the package."""

from functools import cache, partial
from importlib.resources import files
from typing import Any

from multiagent_envs.core.batch import Batch
from multiagent_envs.players.mlp_policy import read_mlp_policy
from multiagent_envs.players.policy_format import POLICY, parse_contents, read_player
from multiagent_envs.players.protocol import Player

BATTLESNAKE = "battlesnake-v0"


def seat_baseline(name: str, batch: Batch[Any], seed: int | None, sample: bool = False) -> Player:
    return load_baseline(name).seat_at(batch, seed, sample)


def is_baseline(bot: Any) -> bool:
    """Whether a registered bot is one of the trained players here, which also take `sample`."""
    return isinstance(bot, partial) and bot.func is seat_baseline


@cache
def load_baseline(name: str) -> Any:
    """Returns the `Policy` in one of the package's files."""
    return read_player(_read_file(name))


@cache
def load_baseline_mlp(name: str, env: str) -> Any:
    """Returns the same as an `MlpPolicy`, which needs no torch."""
    return read_mlp_policy(parse_contents(_read_file(name), POLICY), env)


def _read_file(name: str) -> bytes:
    return files(__package__).joinpath("trained", f"{name}.safetensors").read_bytes()

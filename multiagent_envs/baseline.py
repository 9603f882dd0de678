"""The trained players that come with the package."""

from functools import cache
from importlib.resources import files
from typing import Any

from multiagent_envs.batch import Batch
from multiagent_envs.player import Player
from multiagent_envs.sealed import read_player


def seat_baseline(name: str, batch: Batch[Any], seed: int | None) -> Player:
    return _load(name).seat_at(batch, seed, False)


def seat_snake(batch: Batch[Any], seed: int | None) -> Player:
    return seat_baseline("duel" if batch.num_seats == 2 else "snakes", batch, seed)


@cache
def _load(name: str) -> Any:
    return read_player(files(__package__).joinpath("baselines", f"{name}.safetensors").read_bytes())

"""From what a user gives as a member of a population to a player of the base game."""

from collections.abc import Callable, Mapping
from typing import Any

from games.errors import InputError
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import Arrays, Rows
from multiagent_envs.players.loading import make_player
from multiagent_envs.players.protocol import Player, as_player
from multiagent_envs.players.tabular_policy import Table


class _Function(Player):
    def __init__(self, function: Callable[[Rows], Arrays]) -> None:
        self._function = function

    def act(self, rows: Rows) -> Arrays:
        return self._function(rows)


def seat_delegate(member: Any, batch: Batch[Any], seed: int, sample: bool) -> Player:
    """A function is given rows, and a class is made as `make_player` makes it."""
    if hasattr(member, "forward_inference"):
        from multiagent_envs.learning.module_player import ModulePlayer  # it imports torch

        return ModulePlayer(member, batch, seed, sample)
    if isinstance(member, Mapping):
        member = Table.from_dict(member, max(role.mask_size for role in batch.roles.values()))
    if isinstance(member, Table):
        return member.seat_at(batch, seed, sample)
    if isinstance(member, type):
        return as_player(member(batch, seed))
    if hasattr(member, "act"):
        return as_player(member)
    if callable(member):
        return _Function(member)
    if not isinstance(member, str) and not hasattr(member, "__fspath__") and not hasattr(member, "seat_at"):
        raise InputError(
            f"it must be a bot's name, a path, a policy, a table, an RLlib module or a function, but is {member!r}"
        )
    return make_player(member, batch, seed, sample)

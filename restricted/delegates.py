"""Members of a population: seating one at the base game, and the form in which a file keeps it."""

import sysconfig
from collections.abc import Callable, Mapping
from inspect import isfunction, signature
from os import PathLike
from pathlib import Path
from typing import Any

from games.errors import InputError
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.plugins import describe_exception, find_imported, is_module_name
from multiagent_envs.core.registry import Entry
from multiagent_envs.core.rows import Arrays, Rows
from multiagent_envs.players.loading import load_player, make_player, registered_players
from multiagent_envs.players.protocol import Player, ViewingPlayer, as_player
from multiagent_envs.players.tabular_policy import Table

_LIBRARIES = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib")]
_SUITE = ("games", "multiagent_envs", "restricted")


class _Function(Player):
    def __init__(self, function: Callable[[Rows], Arrays]) -> None:
        self._function = function

    def act(self, rows: Rows) -> Arrays:
        try:
            return self._function(rows)
        except InputError:
            raise
        except Exception as error:
            raise InputError(describe_exception(error)) from error


def seat_delegate(
    member: Any, batch: Batch[Any], seed: int, sample: bool | None, viewing: Mapping[str, Any] | None = None
) -> Player:
    """Returns a member as a player. A function is given rows, and a class is made as `make_player` makes it.

    Members that bring no observation options of their own observe with `viewing`, or else as the batch does.
    """
    member = _function_named(member) if _is_reference(member) else member
    if isinstance(member, str | PathLike) or (hasattr(member, "seat_at") and not isinstance(member, Table)):
        return make_player(member, batch, seed, sample)
    player = _seat_on_observations(member, batch, seed, sample)
    is_seen_alike = viewing is None or viewing == batch.options.viewing_values()
    return player if is_seen_alike else ViewingPlayer(batch.view(**viewing or {}), player)


def _seat_on_observations(member: Any, batch: Batch[Any], seed: int, sample: bool | None) -> Player:
    if hasattr(member, "forward_inference"):
        from multiagent_envs.learning.module_player import ModulePlayer  # it imports torch

        return ModulePlayer(member, batch, seed, bool(sample))
    if isinstance(member, Mapping):
        member = _as_table(member, batch)
    if isinstance(member, type):
        return as_player(member(batch, seed))
    if hasattr(member, "act"):
        return as_player(member)
    if isinstance(member, Table):
        return member.seat_at(batch, seed, sample is None or sample)
    if callable(member):
        return _Function(member)
    raise InputError(
        f"it must be a bot's name, a path, a policy, a table, an RLlib module or a function, but is {member!r}"
    )


def name_of(member: Any) -> str:
    """Returns what a run's settings and error messages call a member."""
    if isinstance(member, str | Path):
        return str(member)
    return f"{member.__module__}:{member.__qualname__}" if isfunction(member) else type(member).__name__


def names_function(member: Any) -> bool:
    return isfunction(member) or _is_reference(member)


def savable(member: Any, entry: Entry, options: Mapping[str, Any]) -> Any:
    """Returns a member as a file keeps it: a policy or table to go inside the file, or the name of some code."""
    if isinstance(member, Mapping):
        return _as_table(member, entry.make_batch(1, **options))
    if _is_self_contained(member, entry):
        return member
    if isinstance(member, str | Path):
        return load_player(member)
    if _is_users_function(member) and _is_reference(name := name_of(member)) and find_imported(name) is member:
        return name
    raise InputError(
        f"a file holds no code, and cannot name {member!r}; make it a function at the top level of your own module, "
        "or give it a name with register_player"
    )


def require_self_contained(member: Any, entry: Entry) -> None:
    """Refuses a member, read from a file, that would have another file opened or a server called."""
    if not _is_self_contained(member, entry):
        raise InputError(f"its population names {member!r}, which is neither a bot nor inside the file")


def _is_self_contained(member: Any, entry: Entry) -> bool:
    """Whether a member is a loaded player or the name of some code, as opposed to a path or a URL."""
    if isinstance(member, str):
        return member in entry.bot_names or member in registered_players() or _is_reference(member)
    return hasattr(member, "seat_at")


def _as_table(entries: Mapping[Any, Any], batch: Batch[Any]) -> Table:
    return Table.from_dict(entries, max(role.mask_size for role in batch.roles.values()))


def _is_reference(member: Any) -> bool:
    return isinstance(member, str) and member.count(":") == 1 and all(map(is_module_name, member.split(":")))


def _function_named(reference: str) -> Any:
    """The name may come from a stranger's file, so it can stand only for a function of rows in the user's own code."""
    if not _is_users_function(function := find_imported(reference)):
        raise InputError(
            f"{reference} should be a function of one argument in a module of your own; "
            "an installed package names its players with register_player"
        )
    return function


def _is_users_function(value: Any) -> bool:
    if not isfunction(value) or str(value.__module__).partition(".")[0] in _SUITE:
        return False
    file, parameters = value.__code__.co_filename, signature(value).parameters.values()
    is_installed = file.startswith("<frozen") or any(map(Path(file).resolve().is_relative_to, _LIBRARIES))
    return not is_installed and sum(each.default is each.empty for each in parameters) == 1

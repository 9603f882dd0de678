"""Names of environments and of their bots. Entries may be `module:attribute` strings, imported on first use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

import gymnasium

from games.errors import InputError, unknown
from multiagent_envs.batch import Batch, BatchSettings, EnvOptions
from multiagent_envs.player import Player, RandomPlayer

PlayerFactory = Callable[[Any, int | None], Player]


@dataclass(frozen=True)
class Entry:
    name: str
    batch: str | type[Batch[Any]]
    summary: str = ""
    bots: Mapping[str, str | PlayerFactory] = field(default_factory=dict)
    yardstick: str = "random"  # the bot that training measures its progress against
    training: Mapping[str, Any] = field(default_factory=dict)  # options and settings that `train` starts from
    headlines: Mapping[str, str] = field(default_factory=dict)  # where seats are roles: each one's statistic to plot
    # Each is given a player's name, and returns an `Entrant`, or None if the name is not of its kind.
    finders: Sequence[str] = ()

    @property
    def batch_type(self) -> Any:
        return _load(self.batch)

    @property
    def base(self) -> "Entry | None":
        """The environment that this one wraps. Its players can play here too."""
        return self.batch_type.base and lookup(self.batch_type.base)

    @property
    def bot_names(self) -> list[str]:
        return list(dict.fromkeys([*self.bots, *(self.base.bot_names if self.base else ())]))

    def parse_options(self, options: Mapping[str, Any]) -> EnvOptions:
        return self.batch_type.options_type.parse(dict(options))

    def make_batch(self, num_games: int, seed: int | None = None, **options: Any) -> Batch[Any]:
        settings = {name: options.pop(name) for name in BatchSettings.model_fields if name in options}
        batch = self.batch_type(self.parse_options(options), BatchSettings.parse({"num_games": num_games, **settings}))
        batch.seed(seed)
        return batch

    def make_bot(self, name: str, batch: Batch[Any], seed: int | None) -> Player:
        return _load(self.bots[name])(batch, seed)


_entries: dict[str, Entry] = {}


def register(name: str, batch: str | type[Batch[Any]], bots: Mapping[str, Any] | None = None, **details: Any) -> None:
    """Give a game every interface of the suite. `details` are the other fields of `Entry`."""
    entry = Entry(name, batch, bots={"random": RandomPlayer, **(bots or {})}, **details)
    if name in _entries:
        if _entries[name] != entry:
            raise InputError(f"the name {name!r} is taken")
        return
    # This is what lets RLlib find "multiagent_envs:NAME" in any process, with no call from the user.
    gymnasium.register(
        name,
        "multiagent_envs.adapters.rllib:make",
        disable_env_checker=True,
        order_enforce=False,
        kwargs={"name": name},
    )
    _entries[name] = entry


def names() -> list[str]:
    return list(_entries)


def lookup(name: str) -> Entry:
    if name not in _entries:
        raise unknown("environment", name, _entries)
    return _entries[name]


def entry_of(batch: Batch[Any]) -> Entry:
    for entry in _entries.values():
        if entry.batch_type is type(batch):
            return entry
    raise InputError(f"{type(batch).__name__} is not a registered environment")


def make_batch(name: str, num_games: int, seed: int | None = None, threads: int = 1, **options: Any) -> Batch[Any]:
    """A batch of games. Besides the game's own options it takes `autoreset` and `reuse_buffers`."""
    return lookup(name).make_batch(num_games, seed, threads=threads, **options)


def _load(target: Any) -> Any:
    return resolve_name(target) if isinstance(target, str) else target

"""Names of environments and of their bots. Entries may be `module:attribute` strings, imported on first use."""

from collections.abc import Callable, Mapping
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

    @property
    def batch_type(self) -> Any:
        return _load(self.batch)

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


register(
    "battlesnake-v0",
    "multiagent_envs.envs.battlesnake.batch:Battlesnake",
    summary="Battlesnake by the official rules, 1 to 16 snakes",
    bots={name: f"multiagent_envs.envs.battlesnake.bots:{name}_bot" for name in ("random", "safe_random", "territory")},
    yardstick="safe_random",
    training={
        "observation": "centred-planes",
        "window": 9,
        # Without a taste for food, self-play settles on short snakes that lose every meeting of heads.
        "rewards": {"won": 1, "died": -1, "ate_food": 0.05},
        "gamma": 0.97,
        "gae_lambda": 0.8,
        "lr": 3e-3,
    },
)

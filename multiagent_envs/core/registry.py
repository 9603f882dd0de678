"""Names of environments and of their bots. Entries may be `module:attribute` strings, imported on first use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

import gymnasium

from games.errors import InputError, unknown
from multiagent_envs.core.batch import Batch, BatchSettings, EnvOptions
from multiagent_envs.core.plugins import add_plugin, load_installed_plugins

PlayerFactory = Callable[[Any, int | None], Any]  # from a batch and a seed to a player
_RANDOM_BOT = {"random": "multiagent_envs.players.sampling:RandomPlayer"}


@dataclass(frozen=True)
class Entry:
    name: str
    batch: str | type[Batch[Any]]
    summary: str = ""
    bots: Mapping[str, str | PlayerFactory] = field(default_factory=dict)
    yardstick: str = "random"  # the bot that training measures its progress against
    ladder: Mapping[str, float] = field(default_factory=dict)  # bots by Elo rating, which training is rated against
    training: Mapping[str, Any] = field(default_factory=dict)  # options and settings that `train` starts from
    image_training: Mapping[str, Any] = field(default_factory=dict)  # laid over those for a run that needs an image
    headlines: Mapping[str, str] = field(default_factory=dict)  # where seats are roles: each one's statistic to plot
    # Each is given a player's name, and returns a `LoadedPlayer`, or None if the name is not of its kind.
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

    def make_bot(self, name: str, batch: Batch[Any], seed: int | None) -> Any:
        return _load(self.bots[name])(batch, seed)


_entries: dict[str, Entry] = {}
_GYMNASIUM = "multiagent_envs.adapters.gymnasium"
DERIVED = ("restricted-", "masked-")  # every name also has these forms, whose options are its own and a population


def register(name: str, batch: str | type[Batch[Any]], bots: Mapping[str, Any] | None = None, **details: Any) -> None:
    """Registers a game under a name, which gives it every interface of the suite.

    `details` are the other fields of `Entry`.
    """
    if name.startswith(DERIVED):
        raise InputError(f"{name!r} cannot be registered: names that begin with {' or '.join(DERIVED)} are taken")
    entry = Entry(name, batch, bots={**_RANDOM_BOT, **(bots or {})}, **details)
    if name in _entries and str(_entries[name].batch).startswith("multiagent_envs.") and _entries[name] != entry:
        raise InputError(f"the name {name!r} is taken by one of the suite's own games")
    enter(entry, replaces=True)  # a notebook's cell may be run twice
    inherited = {key: getattr(entry, key) for key in ("yardstick", "training", "image_training", "headlines")}
    for derived in (prefix + name for prefix in DERIVED):
        enter(Entry(derived, f"restricted.named:{derived}", bots=_RANDOM_BOT, **inherited), replaces=True)
    for prefix in ("", *DERIVED):
        add_plugin("game", prefix + name)  # so that a policy file can name the module that registered its game


def enter(entry: Entry, replaces: bool = False) -> None:
    is_new = entry.name not in _entries
    if is_new or replaces:
        _entries[entry.name] = entry
    if is_new:
        # This is what lets RLlib find "multiagent_envs:NAME" in any process, with no call from the user.
        plain: dict[str, Any] = {"disable_env_checker": True, "order_enforce": False}
        gymnasium.register(entry.name, "multiagent_envs.adapters.rllib:make", kwargs={"name": entry.name}, **plain)
        views: dict[str, Any] = {
            "entry_point": f"{_GYMNASIUM}:make_single",
            "vector_entry_point": f"{_GYMNASIUM}:make_vector",
        }
        gymnasium.register(f"multiagent_envs/{entry.name}", **views, kwargs={"name": entry.name})


def names(derived: bool = False) -> list[str]:
    """Returns the names of the registered games, with their restricted and masked forms if `derived`."""
    load_installed_plugins()
    return [name for name in _entries if derived or not name.startswith(DERIVED)]


def lookup(name: str) -> Entry:
    load_installed_plugins()
    if name not in _entries:
        raise unknown("environment", name, names(derived=str(name).startswith(DERIVED)))
    return _entries[name]


def entry_of(batch: Batch[Any]) -> Entry | None:
    kind = type(batch)
    return next(
        (each for each in _entries.values() if each.batch in (kind, f"{kind.__module__}:{kind.__name__}")), None
    )


def make_batch(
    name: str, num_games: int, seed: int | None = None, threads: int = 1, device: Any = "cpu", **options: Any
) -> Batch[Any]:
    """Makes a batch of games. Besides the game's own options it takes `autoreset` and `reuse_buffers`.

    With `device="cuda"` the games run on the GPU, and the batch takes and gives torch tensors there.
    """
    if str(device).lower() == "cpu":
        return lookup(name).make_batch(num_games, seed, threads=threads, **options)
    from multiagent_envs.core.device.batch import make_device_batch  # it imports torch

    return make_device_batch(lookup(name).make_batch(1, threads=threads, **options), num_games, seed, device)


class FoundByName:
    """A mixin for a batch whose class is made on registering it, so that pickle can find it only by its name."""

    def __reduce_ex__(self, protocol: Any) -> Any:
        entry = entry_of(self)  # type: ignore[arg-type]
        return (_blank_batch, (entry.name,), vars(self)) if entry else super().__reduce_ex__(protocol)


def _blank_batch(name: str) -> Any:
    return object.__new__(lookup(name).batch_type)


def _load(target: Any) -> Any:
    if not isinstance(target, str):
        return target
    module, _, attribute = target.partition(":")  # a derived name's attribute has hyphens, so it is looked up apart
    return getattr(resolve_name(module), attribute)

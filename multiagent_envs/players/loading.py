"""From what a user writes for a player to the player itself."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from games.errors import InputError, unknown
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.registry import Entry, PlayerFactory, entry_of, lookup
from multiagent_envs.players.policy_format import load_player
from multiagent_envs.players.protocol import Player, as_player
from multiagent_envs.players.sampling import RandomPlayer


class Entrant(NamedTuple):
    """A player that is loaded, but not yet seated at a batch."""

    name: str
    seat_at: Callable[[Any, int | None], Player]
    options: Mapping[str, Any] = {}  # the rules it was trained under
    plays_games_in_turn: bool = False  # it may keep a game's state where another game would overwrite it


def make_player(player: Any, batch: Batch[Any], seed: int | None = None, sample: bool | None = None) -> Player:
    """`player` is a bot's name, a path, a `Policy`, a `Table`, or a function of (batch, seed).

    By default a policy plays its likeliest action, and a solved strategy samples.
    """
    return player(batch, seed) if callable(player) else seater(player, batch, sample)(seed)


def seater(player: Any, batch: Batch[Any], sample: bool | None = None) -> Callable[[int | None], Player]:
    """Loads the player once, and seats it anew for each seed."""
    if entry := entry_of(batch):
        return partial(find_entrant(entry, player, sample).seat_at, batch)
    if callable(player) or player == "random":
        return partial(_seat_own, player if callable(player) else RandomPlayer, batch)
    unnamed: Any = batch
    if not hasattr(unnamed, "adopt"):
        raise InputError(f"{type(batch).__name__} is not registered, so only `random` and your own players can play it")
    within = seater(player, unnamed.inner, sample)
    return lambda seed: unnamed.adopt(within(seed))


def find_entrant(entry: Entry, player: Any, sample: bool | None = None) -> Entrant:
    if callable(player):
        return Entrant(getattr(player, "__name__", type(player).__name__), partial(_seat_own, player))
    if not isinstance(player, str | Path):
        if not hasattr(player, "seat_at"):
            raise InputError(f"a player must be a name, a path, a Policy, a Table or a function, but got {player!r}")
        return _saved_entrant(entry, type(player).__name__.lower(), player, sample)
    if entrant := _named_entrant(entry, player):
        return entrant
    path = Path(player).expanduser()
    if not path.exists() and len(path.parts) <= 1 and not path.suffix:
        raise unknown("player", str(player), [*entry.bot_names, "a run folder", "a policy file"])
    return _saved_entrant(entry, str(player), load_player(path), sample)


def _seat_own(make: PlayerFactory, batch: Batch[Any], seed: int | None) -> Player:
    return as_player(make(batch, seed))


def _named_entrant(entry: Entry, player: str | Path) -> Entrant | None:
    if isinstance(player, str) and player in entry.bots:
        return Entrant(player, partial(_seat_own, partial(entry.make_bot, player)))
    for finder in entry.finders:
        if entrant := resolve_name(finder)(str(player)):
            return entrant
    entrant = _named_entrant(entry.base, player) if entry.base else None
    return entrant and _in_wrapper(entrant)


def _in_wrapper(entrant: Entrant) -> Entrant:
    """It is seated at the next batch down that has a name."""

    def seat_at(batch: Any, seed: int | None) -> Player:
        return batch.adopt((entrant.seat_at if entry_of(batch.inner) else seat_at)(batch.inner, seed))

    return entrant._replace(seat_at=seat_at)


def _saved_entrant(entry: Entry, name: str, saved: Any, sample: bool | None) -> Entrant:
    """`saved` is a `Policy` or a `Table`."""
    trained = saved.env and lookup(saved.env).batch_type
    if trained and entry.name not in (saved.env, hasattr(trained, "in_base_game") and trained.base):
        if entry.base is None:
            raise InputError(f"{name} plays {saved.env}, not {entry.name}")
        return _in_wrapper(_saved_entrant(entry.base, name, saved, sample))
    options_type, samples = entry.batch_type.options_type, saved.is_mixed if sample is None else sample
    rule_names = options_type.model_fields.keys() - options_type.viewing
    rules = {key: value for key, value in saved.options.items() if key in rule_names}
    return Entrant(name, lambda batch, seed: saved.seat_at(batch, seed, samples), rules)

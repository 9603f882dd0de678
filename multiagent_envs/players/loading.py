"""Loading a player from its name, its path or its function, and seating it at a batch."""

import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from games.errors import InputError, unknown
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.plugins import add_plugin, describe_exception, plugins_of
from multiagent_envs.core.registry import Entry, PlayerFactory, entry_of, lookup, names
from multiagent_envs.files import user_path
from multiagent_envs.players import policy_format
from multiagent_envs.players.baselines import is_baseline, load_baseline
from multiagent_envs.players.protocol import CheckedPlayer, Player, as_player
from multiagent_envs.players.sampling import RandomPlayer
from multiagent_envs.players.tabular_policy import Table

SeatAt = Callable[[Any, int | None], Player]  # from a batch and a seed
_PLAYER = "player"  # the kind of plug-in
_RESERVED = ("self", "league", "human", "remote")
_RLLIB_READER = "multiagent_envs.learning.rllib_checkpoint:adopt_rllib_object"


class LoadedPlayer(NamedTuple):
    """A player that is loaded, but not yet seated at a batch."""

    name: str
    seat_at: SeatAt
    options: Mapping[str, Any] = {}  # the rules that it was trained under
    plays_games_in_turn: bool = False  # true if it can play only one game at a time
    seat_sampling: SeatAt | None = None  # seats it so that it samples; None if it has no probabilities
    # A network ignores the batch's observation and masks. These are its own options for them, as far as they are known.
    observation_options: Mapping[str, Any] | None = None
    games_at_once: int | None = None  # the most games that it should play together


def register_player(name: str, player: Any) -> None:
    """Gives a name to a player, so that `--player`, `opponents`, `league` and `init` can take it.

    Args:
        name: Lower-case letters, digits and `_`. Registering a name again replaces it.
        player: Anything that `make_player` takes, except another name or a path.
    """
    if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]*", name)):
        raise InputError(f"{name!r} cannot name a player; use lower-case letters, digits and _")
    if name in _RESERVED or any(name in lookup(env).bots for env in names()):
        raise InputError(f"the name {name!r} is taken; give your player another")
    if not (callable(player) or hasattr(player, "seat_at") or _is_from_ray(player)):
        raise InputError(f"player {name!r} must be a policy, a table, an RLlib module or a function, but is {player!r}")
    if _is_from_ray(player) and not hasattr(player, "forward_inference"):
        player = load_player(player)  # unlike an algorithm, this can be sent to Ray's workers
    add_plugin(_PLAYER, name, player)


def registered_players() -> dict[str, Any]:
    return plugins_of(_PLAYER)


def load_player(source: Any, env: str | None = None, **options: Any) -> Any:
    """Loads anything that was trained or solved, as a player for `evaluate`, `tournament`, `serve` and `make_player`.

    Args:
        source: `"baseline"`; the path of a policy file, a strategy, a run folder, a Tune trial or an RLlib checkpoint;
            an RLlib `Algorithm` or `RLModule`; a Tune result or checkpoint; or a name from `register_player`.
        env: The game, for a source that does not tell its own: a lone RLlib module, or `"baseline"`, which is
            Battlesnake's by default.
        options: For a lone module, the game's options that it was trained with.

    Returns:
        A `Table` for a strategy, and a `Policy` for this suite's networks and for RLlib's default MLP. Any other RLlib
        module gives a player that RLlib runs, and that cannot be saved as a policy file.
    """
    if options and env is None:
        raise InputError(f"{', '.join(options)} can be given only with env, the name of the game")
    if isinstance(source, str):
        if source in lookup(env or "battlesnake-v0").bots and (source == "baseline" or not os.path.exists(source)):
            return _baseline_policy(lookup(env or "battlesnake-v0"), source)
        source = registered_players().get(source, source)
    if _is_from_ray(source):
        if hasattr(source, "forward_inference") or hasattr(source, "env_runner"):
            return resolve_name(_RLLIB_READER)(source, (env, options))
        source = getattr(source, "experiment_path", None) or getattr(source, "path", source)
    if isinstance(source, str | os.PathLike):
        return policy_format.load_player(os.fspath(source), (env, options))
    if not hasattr(source, "seat_at"):
        raise InputError(f"a player must be a name, a path, a Policy, a Table or a function, but got {source!r}")
    return source


def _baseline_policy(entry: Entry, name: str) -> Any:
    bot: Any = entry.bots[name]
    if not is_baseline(bot):
        raise InputError(f"{name} is a scripted bot, not a network; give `baseline`, a run folder or a policy file")
    return load_baseline(*bot.args)


def _is_from_ray(value: Any) -> bool:
    """Whether it is an RLlib module or algorithm, or one of Tune's results. This does not import Ray."""
    return any(kind.__module__.startswith("ray.") for kind in type(value).__mro__)


def _is_function(player: Any) -> bool:
    return callable(player) and not _is_from_ray(player)


def make_player(player: Any, batch: Batch[Any], seed: int | None = None, sample: bool | None = None) -> Player:
    """Seats a player at a batch. `player` is a bot's name, anything that `load_player` takes or returns, or a
    function of (batch, seed) that returns an object with `act(rows)`.

    By default a policy plays its likeliest action, and a solved strategy samples.
    """
    return player(batch, seed) if _is_function(player) else seater(player, batch, sample)(seed)


def seater(player: Any, batch: Batch[Any], sample: bool | None = None) -> Callable[[int | None], Player]:
    """Loads the player once. Returns a function that seats it at the batch with a given seed."""
    if entry := entry_of(batch):
        return partial(find_player(entry, player, sample).seat_at, batch)
    if _is_function(player) or player == "random":
        return partial(_seat_own, player if callable(player) else RandomPlayer, batch)
    wrapper: Any = batch
    if not hasattr(wrapper, "adopt"):
        raise InputError(f"{type(batch).__name__} is not registered, so only `random` and your own players can play it")
    seat_inside = seater(player, wrapper.inner, sample)
    return lambda seed: wrapper.adopt(seat_inside(seed))


def find_player(entry: Entry, player: Any, sample: bool | None = None) -> LoadedPlayer:
    """Loads a player for a registered game. `player` and `sample` are as `make_player` takes them."""
    loaded = _find_any(entry, player, sample)
    return loaded._replace(seat_at=loaded.seat_sampling) if sample and loaded.seat_sampling else loaded


def _find_any(entry: Entry, player: Any, sample: bool | None) -> LoadedPlayer:
    if isinstance(player, LoadedPlayer):
        return player
    if _is_function(player):
        return LoadedPlayer(getattr(player, "__name__", type(player).__name__), partial(_seat_own, player))
    if not isinstance(player, str | Path):
        return _find_saved(entry, type(player).__name__.lower(), load_player(player), sample)
    if loaded := _find_named(entry, player):
        return loaded
    if player in (registered := registered_players()):
        name, own = str(player), registered[str(player)]
        if _is_function(own):
            return LoadedPlayer(name, partial(_seat_registered, name, own))
        return _find_any(entry, own, sample)._replace(name=name)
    path = user_path(player)
    if not path.exists() and len(path.parts) <= 1 and not path.suffix:
        raise unknown("player", str(player), [*entry.bot_names, *registered, "a run folder", "a policy file"])
    return _find_saved(entry, str(player), load_player(path), sample)


def _seat_own(make: PlayerFactory, batch: Batch[Any], seed: int | None) -> Player:
    return as_player(make(batch, seed))


def _seat_registered(name: str, make: PlayerFactory, batch: Batch[Any], seed: int | None) -> Player:
    label = f"{name!r} ({getattr(make, '__qualname__', type(make).__name__)})"
    try:
        return CheckedPlayer(label, _seat_own(make, batch, seed))
    except Exception as error:
        raise InputError(f"player {label} cannot be made: {describe_exception(error)}") from error


def _find_named(entry: Entry, player: str | Path) -> LoadedPlayer | None:
    if isinstance(player, str) and player in entry.bots:
        bot: Any = entry.bots[player]
        if is_baseline(bot):
            return LoadedPlayer(player, bot, seat_sampling=partial(bot, sample=True), observation_options={})
        return LoadedPlayer(player, partial(_seat_own, partial(entry.make_bot, player)))
    for finder in entry.finders:
        if loaded := resolve_name(finder)(str(player)):
            return loaded
    loaded = _find_named(entry.base, player) if entry.base else None
    return loaded and _in_wrapper(loaded)


def _in_wrapper(loaded: LoadedPlayer) -> LoadedPlayer:
    """Turns a player of a base game into one of a game that wraps it."""
    return loaded._replace(
        seat_at=partial(_seat_in_wrapper, loaded.seat_at),
        seat_sampling=loaded.seat_sampling and partial(_seat_in_wrapper, loaded.seat_sampling),
    )


def _seat_in_wrapper(seat_at: SeatAt, batch: Any, seed: int | None) -> Player:
    """Seats the player at the nearest inner batch that is registered. Each wrapper around that adopts it."""
    inner = batch.inner
    return batch.adopt(seat_at(inner, seed) if entry_of(inner) else _seat_in_wrapper(seat_at, inner, seed))


def _find_saved(entry: Entry, name: str, saved: Any, sample: bool | None) -> LoadedPlayer:
    """`saved` comes from `load_player`."""
    trained = saved.env and lookup(saved.env).batch_type
    if trained and entry.name not in (saved.env, hasattr(trained, "in_base_game") and trained.base):
        if entry.base is None:
            raise InputError(f"{name} plays {saved.env}, not {entry.name}")
        return _in_wrapper(_find_saved(entry.base, name, saved, sample))
    options_type, samples = entry.batch_type.options_type, saved.is_mixed if sample is None else sample
    # Where all the players must see a game alike, as under wrappers, a policy's observation is among its rules.
    has_views = entry.batch_type.view is not Batch.view
    rule_names = options_type.model_fields.keys() - (options_type.viewing if has_views else set())
    rules = {key: value for key, value in saved.options.items() if key in rule_names}
    observation_options = {key: value for key, value in saved.options.items() if key in options_type.viewing}
    return LoadedPlayer(
        name,
        lambda batch, seed: saved.seat_at(batch, seed, samples),
        rules,
        seat_sampling=lambda batch, seed: saved.seat_at(batch, seed, True),
        observation_options=None if isinstance(saved, Table) or not saved.env else observation_options,
    )

"""From what a user writes for a player to the player itself."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from games.errors import InputError, unknown
from multiagent_envs.batch import Batch
from multiagent_envs.player import Player
from multiagent_envs.registry import Entry, PlayerFactory, entry_of, lookup

# By name, since they are in a higher layer, and import torch.
_POLICIES, _POLICY_FILES = "multiagent_envs.learning.policy", "multiagent_envs.learning.policy_file"


class Entrant(NamedTuple):
    """A player that is loaded, but not yet seated at a batch."""

    name: str
    seat_at: PlayerFactory
    options: Mapping[str, Any] = {}  # the rules it was trained under
    plays_games_in_turn: bool = False  # it may keep a game's state where another game would overwrite it


def make_player(player: Any, batch: Batch[Any], seed: int | None = None, sample: bool = False) -> Player:
    """`player` is a bot's name, a run folder, a policy file, an agent folder, a `Policy`, or a function of (batch, seed).

    A policy plays its likeliest action, unless `sample` is set.
    """
    return find_entrant(entry_of(batch), player, sample).seat_at(batch, seed)


def find_entrant(entry: Entry, player: Any, sample: bool = False) -> Entrant:
    if callable(player):
        return Entrant(getattr(player, "__name__", type(player).__name__), player)
    if not isinstance(player, str | Path):
        if not isinstance(player, resolve_name(_POLICIES).Policy):
            raise InputError(f"a player must be a name, a path, a Policy or a function, but got {player!r}")
        return _policy_entrant(entry, "policy", player, sample)
    if entrant := _named_entrant(entry, player):
        return entrant
    path = Path(player).expanduser()
    if not path.exists() and len(path.parts) <= 1 and not path.suffix:
        raise unknown("player", str(player), [*entry.bot_names, "a run folder", "a policy file"])
    return _policy_entrant(entry, str(player), resolve_name(_POLICY_FILES).load_policy(path), sample)


def _named_entrant(entry: Entry, player: str | Path) -> Entrant | None:
    if isinstance(player, str) and player in entry.bots:
        return Entrant(player, lambda batch, seed: entry.make_bot(player, batch, seed))
    for finder in entry.finders:
        if entrant := resolve_name(finder)(str(player)):
            return entrant
    entrant = _named_entrant(entry.base, player) if entry.base else None
    return entrant and _in_wrapper(entrant)


def _in_wrapper(entrant: Entrant) -> Entrant:
    return entrant._replace(seat_at=lambda batch, seed: batch.adopt(entrant.seat_at(batch.inner, seed)))


def _policy_entrant(entry: Entry, name: str, policy: Any, sample: bool) -> Entrant:
    if entry.name not in (policy.env, lookup(policy.env).batch_type.base):
        if entry.base is None:
            raise InputError(f"{name} plays {policy.env}, not {entry.name}")
        return _in_wrapper(_policy_entrant(entry.base, name, policy, sample))
    options_type, seat_policy = entry.batch_type.options_type, resolve_name(_POLICIES).seat_policy
    rule_names = options_type.model_fields.keys() - options_type.viewing
    rules = {key: value for key, value in policy.options.items() if key in rule_names}
    return Entrant(name, lambda batch, seed: seat_policy(policy, batch, seed, sample), rules)

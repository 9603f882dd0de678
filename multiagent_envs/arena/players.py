"""From what a user writes for a player to the player itself."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from games.errors import InputError, unknown
from multiagent_envs.batch import Batch
from multiagent_envs.player import Player
from multiagent_envs.registry import Entry, PlayerFactory, entry_of

if TYPE_CHECKING:
    from multiagent_envs.learning.policy import Policy


class Entrant(NamedTuple):
    """A player that is loaded, but not yet seated at a batch."""

    name: str
    seat_at: PlayerFactory
    options: Mapping[str, Any] = {}  # the rules it was trained under


def make_player(player: Any, batch: Batch[Any], seed: int | None = None, sample: bool = False) -> Player:
    """`player` is a bot's name, a run folder, a policy file, a `Policy`, or a function of (batch, seed).

    A policy plays its likeliest action, unless `sample` is set.
    """
    return find_entrant(entry_of(batch), player, sample).seat_at(batch, seed)


def find_entrant(entry: Entry, player: Any, sample: bool = False) -> Entrant:
    if isinstance(player, str) and player in entry.bots:
        return Entrant(player, lambda batch, seed: entry.make_bot(player, batch, seed))
    if callable(player):
        return Entrant(getattr(player, "__name__", type(player).__name__), player)
    if not isinstance(player, str | Path):
        return _policy_entrant(entry, "policy", player, sample)
    path = Path(player).expanduser()
    if not path.exists() and len(path.parts) <= 1 and not path.suffix:
        raise unknown("player", str(player), [*entry.bots, "a run folder", "a policy file"])
    from multiagent_envs.learning.policy_file import load_policy

    return _policy_entrant(entry, str(player), load_policy(path), sample)


def _policy_entrant(entry: Entry, name: str, policy: "Policy", sample: bool) -> Entrant:
    from multiagent_envs.learning.policy import Policy, PolicyPlayer

    if not isinstance(policy, Policy):
        raise InputError(f"a player must be a name, a path, a Policy or a function, but got {policy!r}")
    if policy.env != entry.name:
        raise InputError(f"{name} plays {policy.env}, not {entry.name}")
    viewing = entry.batch_type.options_type.viewing
    rules = {key: value for key, value in policy.options.items() if key not in viewing}
    return Entrant(name, lambda batch, seed: PolicyPlayer(policy, batch, seed, sample), rules)

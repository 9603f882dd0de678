"""The policy that a run starts from, and the settings that come with it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from games.errors import InputError, unknown
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.registry import Entry, lookup
from multiagent_envs.files import user_path
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.policy import Policy
from multiagent_envs.learning.policy_file import load_policy
from multiagent_envs.learning.settings import PolicySettings
from multiagent_envs.players.baselines import is_baseline
from multiagent_envs.players.loading import registered_players


def load_initial_policy(entry: Entry, player: str, values: Mapping[str, Any]) -> Policy:
    """Loads the policy that `init` names. `values` are the run's options and settings."""
    if player in entry.bot_names and not is_baseline(entry.bots.get(player)):
        raise InputError(f"init={player} is not a network of {entry.name}; give a run folder or a policy file")
    names = [*entry.bot_names, *registered_players()]
    if player.isidentifier() and player not in names and not user_path(player).exists():
        raise unknown("init", player, ["baseline", *registered_players(), "a run folder", "a policy file"])
    network, kind = values.get("network"), entry.batch_type.options_type
    load = partial(load_policy, player, network if callable(network) else None, entry.name)
    options = {name: value for name, value in values.items() if name in kind.model_fields}
    try:
        policy = load(**options)
    except InputError:
        # A lone RLlib module does not tell its observation. If it is not the run's, it may be the game's default.
        policy = load(**{name: value for name, value in options.items() if name not in kind.viewing})
    if not issubclass(entry.batch_type, lookup(policy.env).batch_type):
        raise InputError(f"init={player} plays {policy.env}, not {entry.name}")
    if len({network.options for networks in policy.networks.values() for network in networks}) > 1:
        raise InputError(f"init={player} has networks of several shapes, and a run has only one")
    return policy


def settings_of(policy: Policy) -> dict[str, Any]:
    """The network and observation that the policy's weights were trained for."""
    network = next(iter(policy.networks.values()))[0].options
    is_per_seat = any(len(networks) > 1 for networks in policy.networks.values())
    return {
        **{name: getattr(network, name) for name in NetworkOptions.model_fields},
        **({"policies": "per-seat"} if is_per_seat else {}),
        **lookup(policy.env).parse_options(policy.options).viewing_values(),
    }


def require_match(policy: Policy, player: str, settings: PolicySettings, batch: Batch[Any]) -> None:
    """Refuse a run whose networks could not take the policy's weights, or would see the game in another way."""
    for name, value in settings_of(policy).items():
        asked = settings if name in PolicySettings.model_fields else batch.options
        if getattr(asked, name) != value:
            shown = asked.model_dump(mode="json")[name]
            raise InputError(f"{name}={shown} clashes with init={player}, which brings its own {name}; leave it out")
    try:
        policy.seat_at(batch, None, False)
    except InputError as error:
        raise InputError(f"init={player} cannot play: {error}") from None

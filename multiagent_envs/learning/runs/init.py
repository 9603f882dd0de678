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
from multiagent_envs.players import baselines


def load_initial_policy(entry: Entry, player: str, values: Mapping[str, Any]) -> Policy:
    """Load a policy file, a run's policy or the game's baseline. `values` are the run's options and settings."""
    if player in entry.bot_names:
        policy = _baseline(entry, player, values)
    elif player.isidentifier() and not user_path(player).exists():
        raise unknown("init", player, ["baseline", "a run folder", "a policy file"])
    else:
        network = values.get("network")
        policy = load_policy(player, network if callable(network) else None)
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


def _baseline(entry: Entry, player: str, values: Mapping[str, Any]) -> Policy:
    bot = entry.bots.get(player)
    if not baselines.is_baseline(bot):
        raise InputError(f"init={player} is not a network of {entry.name}; give a run folder or a policy file")
    if isinstance(bot, partial):
        return baselines.load_baseline(*bot.args)
    return baselines.load_baseline("duel" if values.get("num_snakes") == 2 else "snakes")

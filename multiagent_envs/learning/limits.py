"""Refuses a run that the hardware could not hold or play, before anything is allocated."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from gymnasium import spaces

from games.errors import InputError
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.device.driver import open_driver
from multiagent_envs.core.device.slots import require_portable
from multiagent_envs.core.global_state import global_state
from multiagent_envs.core.rows import Role, leaves, space_tree
from multiagent_envs.learning.device.opponents import require_portable_player
from multiagent_envs.learning.network import Network
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.own_network import check_own_network
from multiagent_envs.learning.settings import PolicySettings, PPOSettings
from multiagent_envs.players.loading import seater

MAX_WEIGHTS = 250_000_000  # with their gradients, Adam's state and the runner's copy, they take 5 GB
MAX_UPDATE_BYTES = 16 << 30
FLOAT_BYTES = 4


def require_small_networks(settings: PolicySettings, batch: Batch[Any]) -> None:
    if callable(settings.network):
        for role in batch.roles.values():
            check_own_network(settings.network, role.observation_space)
    copies = batch.num_seats if settings.policies == "per-seat" and not batch.seats_are_roles else 1
    networks = [_weightless(role, settings) for role in batch.roles.values()]
    weights = copies * sum(part.numel() for network in networks for part in network.parameters())
    if weights > MAX_WEIGHTS:
        widths = "hidden or channels" if settings.network == "conv" else "hidden"
        raise InputError(
            f"the networks would have {weights:,} weights; the limit is {MAX_WEIGHTS:,}, so lower {widths}"
        )


def require_small_updates(settings: PPOSettings, batch: Batch[Any]) -> None:
    """An update holds a batch of observations, and for one minibatch the inputs of each layer."""
    for role in batch.roles.values():
        parts = leaves(space_tree(role.observation_space))
        if settings.critic == "global":
            parts = [*parts, global_state(batch).space]
        observations = settings.batch_size * sum(math.prod(part.shape) * part.dtype.itemsize for part in parts)
        units = len(_weightless(role, settings).input_scale) + sum(settings.hidden)
        activations = min(settings.minibatch_size, settings.batch_size) * units * FLOAT_BYTES
        if (needed := observations + activations) > MAX_UPDATE_BYTES:
            culprit = "batch_size" if observations > activations else "minibatch_size"
            raise InputError(
                f"an update would need {needed / 2**30:.1f} GiB; the limit is {MAX_UPDATE_BYTES >> 30} GiB, "
                f"so lower {culprit} or choose a smaller observation"
            )


def require_device(settings: PPOSettings, batch: Batch[Any], opponents: Iterable[str]) -> None:
    """Refuses a game or an opponent that cannot run where `device` says. A worker finds its own GPU."""
    if settings.device == "cuda":
        require_portable(batch)
        for name in opponents:
            require_portable_player(name, seater(name, batch, True)(0), batch)
        if not settings.workers:
            open_driver(settings.device, 1)


def _weightless(role: Role, options: NetworkOptions) -> Network:
    """The role's network with no memory behind its weights. A user's own module is left out."""
    space = role.observation_space
    if callable(options.network):
        space, options = spaces.Discrete(1), NetworkOptions(hidden=options.hidden)
    with torch.device("meta"):
        return Network(space, role.action_space, options)

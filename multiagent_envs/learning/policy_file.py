"""Saving and loading policy files."""

import json
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from itertools import pairwise
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field

from games.errors import InputError
from games.options import Checked
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Role
from multiagent_envs.learning.network import Network
from multiagent_envs.learning.network_options import KINDS, NetworkOptions
from multiagent_envs.learning.own_network import check_own_network
from multiagent_envs.learning.policy import ATTACHED, FORMAT_VERSION, Policy
from multiagent_envs.players.policy_format import Sealed, load_player, read_player

_own_network: ContextVar[Any] = ContextVar("own_network", default=None)


class _Description(Checked):
    env: str
    options: dict[str, Any]
    networks: dict[str, list[NetworkOptions]] = Field(min_length=1)
    mixed: bool = False


def save_policy(policy: Policy, path: str | Path) -> None:
    policy.save(path)


def load_policy(path: str | Path, network: Callable[..., Any] | None = None) -> Policy:
    """Read a policy file, or the one in a run folder. `network` is the module of your own that it was trained with."""
    token = _own_network.set(network)
    try:
        policy = load_player(path)
    finally:
        _own_network.reset(token)
    if not isinstance(policy, Policy):
        raise InputError(f"{path} holds a table, not a network")
    return policy


def read_policy(sealed: Sealed) -> Policy:
    def detach(value: dict[str, Any]) -> Any:
        if _own_network.get() and value.get("network", KINDS[0]) not in KINDS:
            return value | {"network": _own_network.get()}
        return (
            read_player(sealed.arrays.get(str(value[ATTACHED]), np.zeros(0)).tobytes()) if ATTACHED in value else value
        )

    sealed.require_version(FORMAT_VERSION)
    parts = {
        name: json.loads(sealed.description.get(name, "null"), object_hook=detach) for name in ("options", "networks")
    }
    description = _Description.parse({**sealed.description, **parts})
    entry = lookup(description.env)
    entry.parse_options(description.options).require_self_contained()
    networks: dict[str, list[Network]] = {}
    for name, role in entry.make_batch(1, **description.options).roles.items():
        if not description.networks.get(name):
            raise InputError(f"it has no network for role {name!r}")
        networks[name] = [
            restore_network(role, options, sealed.arrays, f"{name}.{seat}.")
            for seat, options in enumerate(description.networks[name])
        ]
    return Policy(description.env, description.options, networks, description.mixed)


def restore_network(role: Role, options: NetworkOptions, arrays: Mapping[str, Any], prefix: str) -> Network:
    """Builds a role's network, with the weights whose names begin with `prefix`. Neither input is trusted."""
    if callable(options.network):
        check_own_network(options.network, role.observation_space)
        if sum(map(prod, pairwise(options.hidden))) > sum(array.size for array in arrays.values()):
            raise InputError(f"it has too few weights for hidden layers of {list(options.hidden)}")
    # On the meta device a network takes no memory, so a file cannot claim more than the weights that it holds.
    with torch.device("cpu" if callable(options.network) else "meta"):
        network = Network(role.observation_space, role.action_space, options)
    weights = {}
    for name, blank in network.state_dict().items():
        array = arrays.get(prefix + name, np.zeros(0))
        has_its_type = array.dtype == np.float32 or not blank.is_floating_point()
        if array.shape != blank.shape or not has_its_type or not np.isfinite(array).all():
            raise InputError(f"{prefix}{name} should be finite float32 of shape {list(blank.shape)}, and is not")
        weights[name] = torch.tensor(array)
    network.load_state_dict(weights, assign=True)
    return network.eval()

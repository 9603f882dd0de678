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
from gymnasium import spaces
from pydantic import Field

from games.errors import InputError
from games.options import Checked
from multiagent_envs.core.images import are_channels_last, is_image, with_layout
from multiagent_envs.core.own_code import playing_options
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import leaves, map_spaces, space_tree
from multiagent_envs.learning.network import Network
from multiagent_envs.learning.network_options import KINDS, NetworkOptions
from multiagent_envs.learning.own_network import check_own_network
from multiagent_envs.learning.policy import ATTACHED, FORMAT_VERSION, Policy
from multiagent_envs.players.loading import load_player
from multiagent_envs.players.policy_format import FileContents, read_player

given_network: ContextVar[Any] = ContextVar("given_network", default=None)  # the `network` of `load_policy`


class _Description(Checked):
    env: str
    options: dict[str, Any]
    networks: dict[str, list[NetworkOptions]] = Field(min_length=1)
    mixed: bool = False


def save_policy(policy: Policy, path: str | Path) -> None:
    policy.save(path)


def load_policy(path: Any, network: Callable[..., Any] | None = None, env: str | None = None, **options: Any) -> Policy:
    """Loads a `Policy`, which can be saved as a policy file and trained further.

    Args:
        path: Anything that `load_player` takes, such as `"baseline"`, a run folder or a checkpoint.
        network: The torch module of your own that it was trained with, if the file cannot find it by name.
        env: As for `load_player`.
        options: As for `load_player`.
    """
    token = given_network.set(network)
    try:
        policy = load_player(path, env, **options)
    finally:
        given_network.reset(token)
    if not (isinstance(policy, Policy) or hasattr(policy, "modules")):
        raise InputError(f"{path} holds a {type(policy).__name__.lower()}, not a network; use load_player")
    if not isinstance(policy, Policy):
        name = path if isinstance(path, str | Path) else type(path).__name__
        if policy.env is None:
            raise InputError(f"{name} does not tell its game; give it as env=NAME, with its options")
        raise InputError(
            f"{name} can play, but only this suite's networks and RLlib's default MLP, one for each role, become a "
            "Policy that can be saved or trained further"
        )
    return policy


def read_policy(contents: FileContents) -> Policy:
    def detach(value: dict[str, Any]) -> Any:
        if given_network.get() and value.get("network", KINDS[0]) not in KINDS:
            return value | {"network": given_network.get()}
        return (
            read_player(contents.arrays.get(str(value[ATTACHED]), np.zeros(0)).tobytes())
            if ATTACHED in value
            else value
        )

    contents.require_version(FORMAT_VERSION)
    parts = {
        name: json.loads(contents.description.get(name, "null"), object_hook=detach) for name in ("options", "networks")
    }
    description = _Description.parse({**contents.description, **parts})
    entry = lookup(description.env)
    options = playing_options(entry.name, description.options)
    entry.parse_options(options).require_self_contained()
    networks: dict[str, list[Network]] = {}
    for name, role in entry.make_batch(1, **options).roles.items():
        if not description.networks.get(name):
            raise InputError(f"it has no network for role {name!r}")
        networks[name] = [
            restore_network(role.observation_space, role.action_space, shape, contents.arrays, f"{name}.{seat}.")
            for seat, shape in enumerate(description.networks[name])
        ]
    return Policy(description.env, options, networks, description.mixed)


def restore_network(
    space: spaces.Space[Any],
    action_space: spaces.Space[Any],
    options: NetworkOptions,
    arrays: Mapping[str, Any],
    prefix: str,
) -> Network:
    """Builds a network with the weights whose names begin with `prefix`. Neither they nor `options` are trusted."""
    if callable(options.network):
        check_own_network(options.network, space)
        if sum(map(prod, pairwise(options.hidden))) > sum(array.size for array in arrays.values()):
            raise InputError(f"it has too few weights for hidden layers of {list(options.hidden)}")
    # On the meta device a network takes no memory, so a file cannot claim more than the weights that it holds.
    with torch.device("cpu" if callable(options.network) else "meta"):
        network = Network(_with_saved_layouts(space, arrays, prefix), action_space, options)
    weights = {}
    for name, blank in network.state_dict().items():
        array = arrays.get(prefix + name, np.zeros(0))
        has_its_type = array.dtype == np.float32 or not blank.is_floating_point()
        if array.shape != blank.shape or not has_its_type or not np.isfinite(array).all():
            raise InputError(f"{prefix}{name} should be finite float32 of shape {list(blank.shape)}, and is not")
        weights[name] = torch.tensor(array)
    network.load_state_dict(weights, assign=True)
    return network.eval()


def _with_saved_layouts(space: spaces.Space[Any], arrays: Mapping[str, Any], prefix: str) -> spaces.Space[Any]:
    """Has each image read along the axis that its saved convolutions were trained on."""
    places = {id(leaf): place for place, leaf in enumerate(leaves(space_tree(space)))}

    def laid_out(leaf: Any) -> Any:
        filters = arrays.get(f"{prefix}images.{places[id(leaf)]}.layers.0.weight")
        if filters is None or not is_image(leaf) or filters.shape[1:2] == (leaf.shape[-are_channels_last(leaf)],):
            return leaf
        return with_layout(leaf, not are_channels_last(leaf))

    return map_spaces(laid_out, space) if any(name.startswith(f"{prefix}images.") for name in arrays) else space

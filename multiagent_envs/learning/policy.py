"""Trained networks, and the player that they make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch

from games.errors import InputError
from multiagent_envs.batch import Batch
from multiagent_envs.learning.network import Network, observation_of, to_tensors
from multiagent_envs.player import Player, ViewingPlayer
from multiagent_envs.registry import lookup
from multiagent_envs.rows import Arrays, Role, Rows, map_arrays, merge, space_tree, split


@dataclass(frozen=True)
class Policy:
    env: str
    options: Mapping[str, Any]  # all that it was trained under, as JSON data
    networks: Mapping[str, Sequence[Network]]  # by role: one for all seats, or one a seat

    @classmethod
    def from_algorithm(cls, algorithm: Any) -> Self:
        """A copy of the networks of an RLlib algorithm built from `rllib_config` or `batched_config`."""
        config, modules = algorithm.config, algorithm.env_runner.module
        batch = lookup(config.env).make_batch(1, **config.env_config)
        networks = {}
        for name, role in batch.roles.items():
            by_seat = [config.policy_mapping_fn(role.agent_id(seat), None) for seat in range(batch.num_seats)]
            used = by_seat if len(set(by_seat)) > 1 else by_seat[:1]
            networks[name] = [modules[policy].network.frozen_copy() for policy in used]
        return cls(config.env, batch.options.model_dump(mode="json"), networks)


class NetworkPlayer:
    """Plays on the observations in the rows that it is given."""

    def __init__(self, networks: Mapping[str, Sequence[Network]], seed: int | None, sample: bool) -> None:
        self._networks, self._rng = networks, np.random.default_rng(seed) if sample else None

    @torch.no_grad()
    def act(self, rows: Rows) -> Arrays:
        networks = self._networks[rows.role.name]
        shares = split(rows, networks, rows.seat % len(networks))
        return merge([self._choose(network, part) for network, part, _ in shares], [places for *_, places in shares])

    def _choose(self, network: Network, rows: Rows) -> Arrays:
        obs = to_tensors(observation_of(rows))
        distribution = network.head.from_logits(network.logits(network.embed(obs), obs))
        if self._rng is None:
            return network.head.fit_to_space(distribution.to_deterministic().sample())
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(self._rng.integers(1 << 62)))
            return network.head.fit_to_space(distribution.sample())


def seat_policy(policy: Policy, batch: Batch[Any], seed: int | None = None, sample: bool = False) -> Player:
    """The policy sees the game as it did in training, whatever the batch shows the other players."""
    trained: Any = lookup(policy.env).make_batch(1, **policy.options)
    player, viewing = NetworkPlayer(policy.networks, seed, sample), trained.options.viewing_values()
    seated = ViewingPlayer(batch.view(**viewing), player) if type(batch) is type(trained) else None
    seated = seated or trained.in_base_game(batch, viewing, player)
    for name, role in seated.roles.items():
        known = trained.roles[name]
        if (known.observation_space, known.action_space) != (role.observation_space, role.action_space):
            before, now = trained.options.model_dump(), batch.options.model_dump()
            keys = [key for key in before if before[key] != now[key] and key not in batch.options.viewing]
            raise InputError(
                f"the policy sees {_shape(known)}, but these games give it {_shape(role)}; it was trained with "
                + ", ".join(f"{key}={before[key]}" for key in keys)
            )
    return seated


def _shape(role: Role) -> Any:
    return map_arrays(lambda space: space.shape, space_tree(role.observation_space))

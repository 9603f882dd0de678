"""Trained networks, and the player that they make."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from games.errors import InputError
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.plugins import modules_behind
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Role, Rows, map_arrays, space_tree, split
from multiagent_envs.learning.memory import Memory
from multiagent_envs.learning.network import Network, observation_of, to_tensors
from multiagent_envs.players.policy_format import POLICY, FileContents
from multiagent_envs.players.protocol import Choice, Player, PolicyOutput, ViewingPlayer, merge_choices

FORMAT_VERSION = 1
ATTACHED = "$attached"  # in a file's options, the key that names the tensor holding a population's member


@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """Trained networks, with the game and the options that they were trained on. `load_policy` returns one."""

    env: str
    options: Mapping[str, Any]  # the game's options in training: JSON data, and a population's members
    networks: Mapping[str, Sequence[Network]]  # by role: one for all seats, or one a seat
    is_mixed: bool = False  # true if it is meant to be sampled, as an equilibrium is

    @classmethod
    def from_algorithm(cls, algorithm: Any) -> Self:
        """Copy the networks of an RLlib algorithm built from `rllib_config` or `batched_config`."""
        config, modules = algorithm.config, algorithm.env_runner.module
        batch = lookup(config.env).make_batch(1, **config.env_config)
        networks = {}
        for name, role in batch.roles.items():
            by_seat = [config.policy_mapping_fn(role.agent_id(seat), None) for seat in range(batch.num_seats)]
            used = by_seat if len(set(by_seat)) > 1 else by_seat[:1]
            networks[name] = [modules[policy].network.frozen_copy() for policy in used]
        return cls(config.env, batch.options.saved(), networks)

    def seat_at(self, batch: Batch[Any], seed: int | None, sample: bool) -> Player:
        """Returns a player that observes as the policy did in training, whatever the batch shows the others."""
        return seat_as_trained(
            self.env, self.options, batch, seed, lambda _: NetworkPlayer(self.networks, seed, sample)
        )

    def file_contents(self) -> FileContents:
        """Returns the contents of this policy's file."""
        arrays = {
            f"{role}.{seat}.{name}": tensor.numpy()
            for role, networks in self.networks.items()
            for seat, network in enumerate(networks)
            for name, tensor in network.state_dict().items()
        }

        def attach(member: Any) -> dict[str, str]:
            """A population's policies and tables go inside the file, so that it stands alone."""
            name = f"attached.{len(arrays)}"
            arrays[name] = np.frombuffer(member.file_contents().to_bytes(), np.uint8)
            return {ATTACHED: name}

        shapes = {role: [net.options.model_dump(mode="json") for net in nets] for role, nets in self.networks.items()}
        description = {
            "env": self.env,
            "options": json.dumps(self.options, default=attach),
            "networks": json.dumps(shapes),
            "mixed": json.dumps(self.is_mixed),
        }
        if modules := modules_behind([self.env, self.options]):
            description["imports"] = json.dumps(sorted(modules))
        return FileContents(POLICY, FORMAT_VERSION, description, arrays)

    def save(self, path: str | Path) -> None:
        """Writes a policy file, which holds no code and can be shared."""
        self.file_contents().save(path)


def seat_as_trained(
    env: str, options: Mapping[str, Any], batch: Batch[Any], seed: int | None, player_for: Callable[[Any], Player]
) -> Player:
    """Makes a player for the game `env` with `options`, and has it observe `batch` as it would that game."""
    trained: Any = lookup(env).make_batch(1, **options)
    player, viewing = player_for(trained), trained.options.viewing_values()
    if isinstance(batch, type(trained)):
        seated = ViewingPlayer(batch.view(**viewing), player)
    else:
        seated = trained.in_base_game(batch, viewing, player, seed)
    _require_same_spaces(trained, batch, seated.roles)
    return seated


class NetworkPlayer(Player):
    """Plays on the observations in the rows that it is given."""

    def __init__(self, networks: Mapping[str, Sequence[Network]], seed: int | None, sample: bool) -> None:
        self._networks, self._rng = networks, np.random.default_rng(seed) if sample else None
        self._memories = {name: Memory(each[0].first_state()) for name, each in networks.items() if each[0].memory}
        self.has_memory = bool(self._memories)

    @torch.no_grad()
    def choose(self, rows: Rows) -> Choice:
        networks = self._networks[rows.role.name]
        shares = split(rows, networks, rows.seat % len(networks))
        return merge_choices(
            [self._choose(network, part) for network, part, _ in shares], [places for *_, places in shares]
        )

    def _choose(self, network: Network, rows: Rows) -> Choice:
        obs = to_tensors(observation_of(rows))
        if network.memory is None:
            embeddings = network.embed(obs)
        else:
            embeddings = self._memories[rows.role.name].run(network.embed_in_time, obs, rows)
        logits = network.logits(embeddings, obs)
        if network.own is not None and logits.isnan().any():
            raise InputError(f"the network {type(network.own).__name__} returned NaN or infinity")
        distribution = network.head.from_logits(logits)
        output = PolicyOutput(
            rows, logits[:, : rows.role.mask_size].T.softmax(0).T.numpy(), network.values(embeddings).numpy()
        )
        with seeded_torch(self._rng):
            actions = (distribution if self._rng else distribution.to_deterministic()).sample()
        return Choice(network.head.fit_to_space(actions), [output])


@contextmanager
def seeded_torch(rng: np.random.Generator | None) -> Iterator[None]:
    """Seed torch from `rng` within the block, and put its generator back afterwards."""
    with torch.random.fork_rng(devices=[], enabled=rng is not None):
        if rng is not None:
            torch.default_generator.manual_seed(int(rng.integers(1 << 62)))
        yield


def _require_same_spaces(trained: Batch[Any], batch: Batch[Any], roles: Mapping[str, Role]) -> None:
    for name, role in roles.items():
        known = trained.roles.get(name)
        if not known or known.observation_space != role.observation_space or known.action_space != role.action_space:
            before, now = trained.options.model_dump(mode="json"), batch.options.model_dump(mode="json")
            keys = [
                key for key in before if before[key] != now.get(key, before[key]) and key not in batch.options.viewing
            ]
            fault = (
                f"has no role {name!r}" if known is None else f"sees {_shape(known)} and acts in {known.action_space}"
            )
            raise InputError(
                f"the policy {fault}, but these games give it {_shape(role)} and {role.action_space}; "
                "it was trained with " + ", ".join(f"{key}={before[key]}" for key in keys)
            )


def _shape(role: Role) -> Any:
    return map_arrays(lambda space: space.shape, space_tree(role.observation_space))

"""A policy file's MLP as NumPy arrays. It plays without torch, and a search can compile it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pydantic import Json

from games.errors import InputError
from games.options import Checked
from games.search.network import Layer
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.own_code import playing_options
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Rows, leaves, space_tree
from multiagent_envs.files import user_path
from multiagent_envs.players.policy_format import NAMES_IN_A_FOLDER, POLICY, FileContents, parse_contents, reading
from multiagent_envs.players.protocol import Choice, Player, PolicyOutput, ViewingPlayer

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class MlpPolicy:
    """One MLP for all the seats of a game that has one role and one discrete action."""

    env: str
    options: Mapping[str, Any]  # the game's options in training
    layers: list[Layer]  # from the flattened observation to the logits and then the value, with ReLUs between
    is_mixed: bool = False

    def seat_at(self, batch: Batch[Any], seed: int | None, sample: bool) -> Player:
        """Returns a player that observes as the policy did in training, whatever the batch shows the others."""
        view = batch.view(**lookup(self.env).parse_options(self.options).viewing_values())
        (role,) = view.roles.values()
        if (size := _input_size(role.observation_space)) != (wanted := self.layers[0][0].shape[1]):
            raise InputError(f"the policy takes {wanted} inputs, but these games give it {size}")
        return ViewingPlayer(view, _MlpPlayer(self.layers, np.random.default_rng(seed) if sample else None))


class _MlpPlayer(Player):
    has_memory = False

    def __init__(self, layers: list[Layer], rng: np.random.Generator | None) -> None:
        self._layers, self._rng = layers, rng

    def choose(self, rows: Rows) -> Choice:
        hidden = np.concatenate([part.reshape(len(rows), -1) for part in leaves(rows.obs)], 1, dtype=np.float32)
        for weights, biases in self._layers:
            outputs = hidden @ weights.T + biases
            hidden = np.maximum(outputs, 0)
        logits = np.where(rows.action_mask, outputs[:, :-1], -np.inf)  # type: ignore[arg-type]
        odds = np.exp(logits - logits.max(1, keepdims=True))
        actions = (logits + self._rng.gumbel(size=logits.shape) if self._rng else logits).argmax(1)
        return Choice(actions, [PolicyOutput(rows, odds / odds.sum(1, keepdims=True), outputs[:, -1])])


class _Description(Checked):
    env: str
    options: Json[dict[str, Any]]
    networks: Json[dict[str, list[dict[str, Any]]]]
    mixed: Json[bool] = False


def find_mlp_policy(player: Any, env: str) -> MlpPolicy | None:
    """Returns the MLP of a `Policy`, a policy file or a run folder. For anything else, or a bad file, it returns None.

    The usual loader can then take the player, or say what is wrong with it.
    """
    with suppress(InputError, OSError):
        if isinstance(player, str | Path):
            path = user_path(player)
            if (file := path / NAMES_IN_A_FOLDER[POLICY] if path.is_dir() else path).is_file():
                with reading(file) as data:
                    return read_mlp_policy(parse_contents(data, POLICY), env)
        elif hasattr(player, "file_contents"):
            return read_mlp_policy(player.file_contents(), env)
    return None


def read_mlp_policy(contents: FileContents, env: str) -> MlpPolicy | None:
    """Returns a file's policy if it is one plain MLP for the game `env`, and None for any other policy or strategy."""
    if contents.format != POLICY or contents.description.get("env") != env:
        return None
    contents.require_version(FORMAT_VERSION)
    description = _Description.parse({name: contents.description.get(name) for name in _Description.model_fields})
    shapes = [shape for by_seat in description.networks.values() for shape in by_seat]
    if len(shapes) != 1 or not is_plain_mlp(shapes[0]):
        return None
    options = playing_options(env, description.options)
    lookup(env).parse_options(options).require_self_contained()
    ((name, role),) = lookup(env).make_batch(1, **options).roles.items()
    inputs, hidden = _input_size(role.observation_space), shapes[0].get("hidden")
    if not isinstance(hidden, list) or not hidden:
        raise InputError(f"its hidden layers should be a list of widths, but are {hidden!r}")

    def array(parameter: str, *shape: int) -> NDArray[np.float32]:
        values = contents.arrays.get(f"{name}.0.{parameter}", np.zeros(0))
        if values.shape != shape or values.dtype != np.float32 or not np.isfinite(values).all():
            raise InputError(f"{name}.0.{parameter} should be finite float32 of shape {list(shape)}, and is not")
        return values

    def layer(prefix: str, before: int, width: int) -> Layer:
        return array(f"{prefix}.weight", width, before), array(f"{prefix}.bias", width)

    (weights, biases), *later = (layer(f"layers.{n}", *sides) for n, sides in enumerate(pairwise([inputs, *hidden])))
    action, value = layer("action", hidden[-1], role.mask_size), layer("value", hidden[-1], 1)
    heads = np.concatenate([action[0], value[0]]), np.concatenate([action[1], value[1]])
    layers = [(weights * array("input_scale", inputs), biases), *later, heads]
    return MlpPolicy(env, options, layers, description.mixed)


def is_plain_mlp(shape: Mapping[str, Any]) -> bool:
    """Whether a network's options describe linear layers with ReLUs between them, and nothing more."""
    given = {name: value for name, value in shape.items() if value and name not in ("hidden", "channels")}
    return {"activation": "relu"} | given == {"network": "mlp", "activation": "relu"}


def _input_size(space: spaces.Space[Any]) -> int:
    return sum(spaces.flatdim(leaf) for leaf in leaves(space_tree(space)))

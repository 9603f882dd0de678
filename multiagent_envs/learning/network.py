"""The network behind every policy: hidden layers, an action head and a value head."""

import copy
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from torch import Tensor, nn

from games.errors import InputError
from multiagent_envs.core.rows import leaves, map_arrays, scale_of, space_tree
from multiagent_envs.learning.distribution import BANNED, ActionHead, sizes_of
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.torsos import Convolutions, is_image


class Network(nn.Module):
    """The network takes `{"state", "action_mask"}`, as `observation_of` makes it."""

    input_scale: Tensor

    def __init__(
        self, state_space: spaces.Space[Any], action_space: spaces.Space[Any], options: NetworkOptions
    ) -> None:
        super().__init__()
        self.options = options
        self.head = ActionHead(action_space)
        self._leaves = leaves(space_tree(state_space))
        images = {
            str(place): leaf for place, leaf in enumerate(self._leaves) if is_image(leaf) and options.network == "conv"
        }
        if options.network == "conv" and not images:
            raise InputError(f"a conv network needs an image, with three axes, but the observation is {state_space}")
        self.images: Any = nn.ModuleDict(
            {place: Convolutions(leaf, options.channels) for place, leaf in images.items()}
        )
        self.own: Any = options.network(state_space) if callable(options.network) else None
        self._activate = torch.tanh_ if options.activation == "tanh" else torch.relu_
        self._sees_mask = options.sees_mask and isinstance(action_space, spaces.Discrete) and action_space.start == 0
        scales = self._input_scale(state_space), np.ones(self.head.size if self._sees_mask else 0, np.float32)
        self.register_buffer("input_scale", torch.from_numpy(np.concatenate(scales)))
        widths = [len(self.input_scale), *options.hidden]
        self.layers = nn.ModuleList(linear_layer(*shape, gain=2**0.5) for shape in pairwise(widths))
        self.memory: Any = nn.LSTM(widths[-1], widths[-1], batch_first=True) if options.network == "lstm" else None
        self.action = linear_layer(widths[-1], self.head.size, gain=0.01)
        self.value = linear_layer(widths[-1], 1, gain=0.1)

    def forward(self, obs: Mapping[str, Any]) -> Tensor:
        """The masked logits of a feed-forward network."""
        return self.logits(self.embed(obs), obs)

    def embed(self, obs: Mapping[str, Any]) -> Tensor:
        if self.own is not None:
            inputs = self.own(obs["state"])
        else:
            features = [self._features(place, values) for place, values in enumerate(leaves(obs["state"]))]
            inputs = features[0] if len(features) == 1 else torch.cat(features, 1)
        if self._sees_mask:
            inputs = torch.cat([inputs, obs["action_mask"].float()], 1)
        first: Any = self.layers[0]
        # Scaling the weights is the same as scaling the inputs, and cheaper.
        hidden = self._activate(nn.functional.linear(inputs, first.weight * self.input_scale, first.bias))
        for index in range(1, len(self.layers)):
            hidden = self._activate(self.layers[index](hidden))
        return hidden

    def first_state(self) -> dict[str, Tensor]:
        return {name: torch.zeros(self.memory.hidden_size) for name in ("h", "c")} if self.memory else {}

    def embed_in_time(self, obs: Mapping[str, Any], state: Mapping[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        """Run the LSTM on observations by [row, time] from each row's state. Returns embeddings and the next state."""
        rows_and_times = leaves(obs["state"])[0].shape[:2]
        hidden = self.embed(map_arrays(lambda part: part.flatten(0, 1), dict(obs))).unflatten(0, rows_and_times)
        recalled, (h, c) = self.memory(hidden, (state["h"][None].contiguous(), state["c"][None].contiguous()))
        return hidden + recalled, {"h": h[0], "c": c[0]}

    def logits(self, embeddings: Tensor, obs: Mapping[str, Any]) -> Tensor:
        logits = self.action(embeddings)
        return logits.where(obs["action_mask"].bool(), BANNED) if "action_mask" in obs else logits

    def values(self, embeddings: Tensor) -> Tensor:
        return self.value(embeddings).squeeze(-1)

    def hidden_matrices(self) -> list[Tensor]:
        """Returns the weights of the convolutions, hidden layers and LSTM, without their biases."""
        parts = [self.images, self.layers, *([self.memory] if self.memory else [])]
        return [weights for part in parts for weights in part.parameters() if weights.ndim > 1]

    def plain_layers(self) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        """Returns an MLP's weights and biases, from the flattened observation to the logits."""
        layers: list[Any] = [*self.layers, self.action]
        weights = [layers[0].weight * self.input_scale, *(layer.weight for layer in layers[1:])]
        return [
            (weight.detach().numpy(), layer.bias.detach().numpy())
            for weight, layer in zip(weights, layers, strict=True)
        ]

    def frozen_copy(self) -> Self:
        return copy.deepcopy(self).cpu().requires_grad_(False).eval()

    def _input_scale(self, space: spaces.Space[Any]) -> NDArray[np.float32]:
        if self.own is not None:
            with torch.no_grad():
                return np.ones(
                    self.own(map_arrays(lambda part: torch.tensor(np.array([part] * 2)), space.sample())).shape[1],
                    np.float32,
                )
        sizes = {int(place): image.size for place, image in self.images.items()}
        return np.concatenate(
            [
                np.ones(sizes[place], np.float32) if place in sizes else scale_of(leaf)
                for place, leaf in enumerate(self._leaves)
            ]
        )

    def _features(self, place: int, values: Tensor) -> Tensor:
        if self.options.network == "conv" and str(place) in self.images:
            return self.images[str(place)](values)
        space, values = self._leaves[place], values.reshape(len(values), -1)
        if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            is_squashed = self.options.squash and space.dtype.kind == "f"
            return values.float().abs().log1p().copysign(values.float()) if is_squashed else values.float()
        columns = zip(values.long().T, np.ravel(space.start).tolist(), sizes_of(space), strict=True)
        return torch.cat([nn.functional.one_hot(column - start, size) for column, start, size in columns], 1).float()


def observation_of(rows: Any) -> dict[str, Any]:
    """Returns a network's input, from rows or anything else that has `obs` and `action_mask`."""
    return {"state": rows.obs} if rows.action_mask is None else {"state": rows.obs, "action_mask": rows.action_mask}


def to_tensors(arrays: Any, device: torch.device | None = None) -> Any:
    return map_arrays(lambda array: torch.as_tensor(array, device=device), arrays)


def linear_layer(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=gain / inputs**0.5)
    nn.init.zeros_(layer.bias)
    return layer

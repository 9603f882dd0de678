"""The network behind every policy: a perceptron with an action head and a value head."""

import copy
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
import tree
from gymnasium import spaces
from numpy.typing import NDArray
from torch import Tensor, nn

from multiagent_envs.learning.distribution import BANNED, ActionHead
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.rows import Rows, map_arrays, scale_of, space_tree


class Network(nn.Module):
    """It takes `{"state", "action_mask"}`, as `observation_of` makes it."""

    input_scale: Tensor

    def __init__(
        self, state_space: spaces.Space[Any], action_space: spaces.Space[Any], options: NetworkOptions
    ) -> None:
        super().__init__()
        self.options, self.head = options, ActionHead(action_space)
        self._leaves = tree.flatten(space_tree(state_space))
        self.register_buffer("input_scale", torch.from_numpy(np.concatenate([*map(scale_of, self._leaves)])))
        widths = [len(self.input_scale), *options.hidden]
        self.layers = nn.ModuleList(_layer(*shape, gain=2**0.5) for shape in pairwise(widths))
        self.action = _layer(widths[-1], self.head.size, gain=0.01)
        self.value = _layer(widths[-1], 1, gain=0.1)

    def embed(self, obs: Mapping[str, Any]) -> Tensor:
        features = [*map(self._features, self._leaves, tree.flatten(obs["state"]))]
        inputs = features[0] if len(features) == 1 else torch.cat(features, 1)
        first: Any = self.layers[0]
        # There are fewer weights to scale than inputs.
        hidden = nn.functional.linear(inputs, first.weight * self.input_scale, first.bias).relu_()
        for index in range(1, len(self.layers)):
            hidden = self.layers[index](hidden).relu_()
        return hidden

    def logits(self, embeddings: Tensor, obs: Mapping[str, Any]) -> Tensor:
        logits = self.action(embeddings)
        return logits.masked_fill(obs["action_mask"] == 0, BANNED) if "action_mask" in obs else logits

    def values(self, embeddings: Tensor) -> Tensor:
        return self.value(embeddings).squeeze(1)

    def plain_layers(self) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        """Weights and biases from the flattened observation to the logits, with a ReLU between each two."""
        layers: list[Any] = [*self.layers, self.action]
        weights = [layers[0].weight * self.input_scale, *(layer.weight for layer in layers[1:])]
        return [
            (weight.detach().numpy(), layer.bias.detach().numpy())
            for weight, layer in zip(weights, layers, strict=True)
        ]

    def frozen_copy(self) -> Self:
        return copy.deepcopy(self).cpu().requires_grad_(False)

    def _features(self, space: Any, values: Tensor) -> Tensor:
        values = values.reshape(len(values), -1)
        if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            is_squashed = self.options.squash and space.dtype.kind == "f"
            return values.float().abs().log1p().copysign(values.float()) if is_squashed else values.float()
        sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist()
        columns = zip(values.long().T, np.ravel(space.start).tolist(), sizes, strict=True)
        return torch.cat([nn.functional.one_hot(column - start, size) for column, start, size in columns], 1).float()


def observation_of(rows: Rows) -> dict[str, Any]:
    return {"state": rows.obs} if rows.action_mask is None else {"state": rows.obs, "action_mask": rows.action_mask}


def to_tensors(arrays: Any, device: torch.device | None = None) -> Any:
    return map_arrays(lambda array: torch.as_tensor(array, device=device), arrays)


def _layer(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=gain / inputs**0.5)
    nn.init.zeros_(layer.bias)
    return layer

"""MAPPO's value function (Yu et al., 2022). It is needed only in training, so a policy file leaves it out."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from gymnasium import spaces
from torch import Tensor, nn

from multiagent_envs.core.rows import scale_of
from multiagent_envs.learning.network import linear_layer


class GlobalCritic(nn.Module):
    """Values an agent's position from the global state, its seat, and the policy's embedding of what it sees."""

    state_scale: Tensor

    def __init__(self, state_space: spaces.Box, seats: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.register_buffer("state_scale", torch.from_numpy(scale_of(state_space)))
        self.of_state = linear_layer(len(self.state_scale), hidden[0], gain=1)
        self.of_embedding = linear_layer(hidden[-1], hidden[0], gain=1)
        self.of_seat = nn.Parameter(torch.zeros(seats, hidden[0]))
        self.layers = nn.ModuleList(linear_layer(*shape, gain=2**0.5) for shape in pairwise(hidden))
        self.value = linear_layer(hidden[-1], 1, gain=0.1)

    def forward(self, states: Tensor, seats: Tensor, embeddings: Tensor) -> Tensor:
        hidden = nn.functional.linear(states.float(), self.of_state.weight * self.state_scale, self.of_state.bias)
        hidden = (hidden + self.of_embedding(embeddings) + nn.functional.embedding(seats, self.of_seat)).relu_()
        for layer in self.layers:
            hidden = layer(hidden).relu_()
        return self.value(hidden).squeeze(-1)

    def hidden_matrices(self) -> list[Tensor]:
        return [layer.weight for layer in (self.of_state, self.of_embedding, *self.layers)]

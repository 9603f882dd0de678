"""The convolutions that a `conv` network applies before its hidden layers."""

import torch
from gymnasium import spaces
from torch import Tensor, nn

from multiagent_envs.core.images import are_channels_last, is_image
from multiagent_envs.core.rows import scale_of

__all__ = ["Convolutions", "is_image"]

WIDEST_UNSTRIDED = 16


class Convolutions(nn.Module):
    """A stack of 3 x 3 convolutions for one image. A layer halves an image that is wider than a board."""

    input_scale: Tensor

    def __init__(self, space: spaces.Box, channels: tuple[int, ...]) -> None:
        super().__init__()
        first, middle, last = space.shape
        self._are_channels_last = are_channels_last(space)
        depth, height, width = (last, first, middle) if self._are_channels_last else space.shape
        self.register_buffer("input_scale", torch.from_numpy(scale_of(space).reshape(space.shape)))
        self.layers = nn.ModuleList()
        for outputs in channels:
            stride = 1 + (max(height, width) > WIDEST_UNSTRIDED)
            self.layers.append(nn.Conv2d(depth, outputs, 3, stride, padding=1))
            depth, height, width = outputs, (height - 1) // stride + 1, (width - 1) // stride + 1
        self.size = depth * height * width

    def forward(self, images: Tensor) -> Tensor:
        hidden = images * self.input_scale
        hidden = hidden.permute(0, 3, 1, 2) if self._are_channels_last else hidden
        for layer in self.layers:
            hidden = layer(hidden).relu_()
        return hidden.flatten(1)

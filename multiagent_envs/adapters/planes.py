"""Observation spaces that Stable-Baselines3 reads the right way round."""

from typing import Any

import numpy as np
from gymnasium import spaces


class Planes(spaces.Box):
    """A `Box` of [channel, height, width] whose channels are not its shortest axis.

    Stable-Baselines3 takes `np.argmin(space.shape)` for the channel axis, and would transpose 8 planes of 7 x 7. No
    order of the axes avoids that, and it would not scale any other type or range, so the shape gives the answer itself.
    """

    @property
    def shape(self) -> tuple[int, ...]:
        return _ChannelsFirst(super().shape)


class _ChannelsFirst(tuple[int, ...]):
    def argmin(self, **_: Any) -> np.intp:
        return np.intp(0)


def with_planes(space: spaces.Space[Any]) -> spaces.Space[Any]:
    """Returns an equal space, in which each stack of small planes is marked as such."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, with_planes(part)) for key, part in space.items()])
    if isinstance(space, spaces.Box) and space.dtype == np.uint8 and len(space.shape) == 3:
        first, middle, last = space.shape
        are_channels_last = first == middle or 2 * last < min(first, middle)  # a square window, or a picture
        if first > min(middle, last) and not are_channels_last:
            return Planes(space.low, space.high, dtype=np.uint8)
    return space

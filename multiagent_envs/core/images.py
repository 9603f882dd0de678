"""Which axis of an image holds its channels. The shape alone cannot tell: 8 x 9 x 7 may be 8 planes, or 7."""

from copy import copy
from typing import Any

from gymnasium import spaces


def is_image(space: Any) -> bool:
    return isinstance(space, spaces.Box) and len(space.shape) == 3


def with_layout(space: spaces.Box, channels_last: bool) -> spaces.Box:
    """Returns an equal space that states its layout. It stays a plain `Box`, since some libraries go by the type."""
    marked: Any = copy(space)
    marked.channels_last = channels_last
    return marked


def are_channels_last(space: spaces.Box) -> bool:
    """If the space does not say, two axes of equal length are the height and width, or else the two longer ones."""
    first, middle, last = space.shape
    return getattr(space, "channels_last", first == middle != last or (middle != last and last < first))

"""An observation and its mask as one vector of floats."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from multiagent_envs.core.rows import Role, Rows, leaves, scale_of, space_tree


class Flattener:
    """Whole-number boxes are scaled to within -1 to 1, and discrete parts are one-hot."""

    def __init__(self, role: Role, with_mask: bool = True) -> None:
        self._parts, mask_size = leaves(space_tree(role.observation_space)), role.mask_size * with_mask
        self._has_mask = mask_size > 0
        self._scale = np.concatenate([*map(scale_of, self._parts), np.ones(mask_size, np.float32)])
        bounds: Any = spaces.flatten_space(spaces.Tuple([*self._parts, *[spaces.Box(0, 1)] * mask_size]))
        low, high = (bound.astype(np.float32) * self._scale for bound in (bounds.low, bounds.high))
        self.space = spaces.Box(low, high)

    def vectors(self, rows: Rows) -> NDArray[np.float32]:
        columns: list[Any] = [*map(_flatten_rows, self._parts, leaves(rows.obs)), *[rows.action_mask] * self._has_mask]
        return np.concatenate(columns, axis=1, dtype=np.float32, casting="unsafe") * self._scale


def _flatten_rows(space: Any, values: Any) -> Any:
    if isinstance(space, spaces.Box):
        return values.reshape(len(values), space.low.size)
    return np.array([spaces.flatten(space, value) for value in values]).reshape(len(values), spaces.flatdim(space))

"""The player protocol: anything that turns decisions into actions."""

from typing import Any, Protocol

import numpy as np
from gymnasium.vector.utils import batch_space

from multiagent_envs.batch import Batch
from multiagent_envs.rows import Arrays, Rows


class Player(Protocol):
    """Made for one batch. It is asked once a step and role, with the rows of all the seats it holds."""

    def act(self, rows: Rows) -> Arrays: ...


class RandomPlayer:
    """Plays any game: uniformly among unmasked actions, or anywhere in a space that has no mask."""

    def __init__(self, batch: Batch[Any], seed: int | None = None) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, rows: Rows) -> Arrays:
        if rows.action_mask is not None:
            return (self._rng.random(rows.action_mask.shape) + rows.action_mask).argmax(axis=1)
        space = batch_space(rows.role.action_space, max(len(rows), 1))
        space.seed(int(self._rng.integers(1 << 31)))
        return space.sample() if len(rows) else []

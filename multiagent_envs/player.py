"""The player protocol: anything that turns decisions into actions."""

from typing import Any, Protocol

import numpy as np
from gymnasium.vector.utils import batch_space

from multiagent_envs.batch import Batch, View
from multiagent_envs.rows import Arrays, Rows


class Player(Protocol):
    """Made for one batch. It is asked once a step and role, with the rows of all the seats it holds.

    One that can fail to answer also has `faults`, a `Counter` by (game, seat, kind of fault).
    """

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


class ViewingPlayer:
    """Shows a player the rows as a view has them."""

    def __init__(self, view: View, player: Player) -> None:
        self.roles, self._view, self._player = view.roles, view, player

    def act(self, rows: Rows) -> Arrays:
        if not len(rows):
            return []
        seen = self._view.observe(rows)
        return self._view.to_batch_actions(seen, self._player.act(seen))

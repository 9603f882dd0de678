"""Sampling with one random stream for each game, and the random player."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.compiler.compiling import kernel
from games.compiler.randomness import bot_streams, draw_share
from games.errors import InputError
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import FOREIGN_ROWS, Arrays, Rows, map_arrays, space_tree
from multiagent_envs.players.protocol import Player


class RandomPlayer(Player):
    """Plays any game: uniformly among unmasked actions, or anywhere in a space that has no mask."""

    has_memory = False

    def __init__(self, batch: Batch[Any], seed: int | None = None) -> None:
        self.streams = bot_streams(seed, batch.num_games)

    def act(self, rows: Rows) -> Arrays:
        if rows.action_mask is not None:
            return draw_actions(rows.action_mask, rows, self.streams)
        return map_arrays(lambda space: self._sample_space(space, rows), space_tree(rows.role.action_space))

    def _sample_space(self, space: Any, rows: Rows) -> NDArray[Any]:
        shares = draw_shares(rows, self.streams, int(np.prod(space.shape))).reshape(len(rows), *space.shape)
        if isinstance(space, spaces.Box):  # a half-open range is cut to a length of 2, an open one to [-1, 1]
            high = np.where(space.bounded_above, space.high, np.where(space.bounded_below, space.low + 2, 1))
            low, is_whole = np.where(space.bounded_below, space.low, high - 2), space.low.dtype.kind != "f"
            values = low + shares * (high.astype(float) - low + is_whole)
            return (np.floor(values) if is_whole else values).astype(space.dtype)
        sizes: Any = space.n if isinstance(space, spaces.Discrete) else getattr(space, "nvec", 2)
        return (shares * sizes).astype(np.int64) + getattr(space, "start", 0)


def draw_shares(rows: Rows, streams: NDArray[Any], count: int) -> NDArray[np.float64]:
    """Returns [row, count] uniform numbers in [0, 1). Each game has a stream, so that it plays alike in any batch."""
    shares = np.empty((len(rows), count))
    if not _fill_shares(streams, np.ascontiguousarray(rows.game), shares):
        raise InputError(FOREIGN_ROWS)
    return shares


def draw_actions(weights: NDArray[Any], rows: Rows, streams: NDArray[Any]) -> NDArray[np.int64]:
    """Samples an action for each row, in proportion to `weights[row, action]`."""
    actions = np.zeros(len(weights), np.int64)
    _pick_by_weight(np.ascontiguousarray(weights), draw_shares(rows, streams, 1), actions)
    return actions


@kernel
def _fill_shares(streams: Any, games: Any, shares: Any) -> bool:
    for row, game in enumerate(games):
        if not 0 <= game < len(streams):
            return False
        for column in range(shares.shape[1]):
            shares[row, column] = draw_share(streams[game])
    return True


@kernel
def _pick_by_weight(weights: Any, shares: Any, actions: Any) -> None:
    for row in range(min(len(weights), len(shares))):
        total = 0.0
        for weight in weights[row]:
            total += weight
        left = shares[row, 0] * total
        for action, weight in enumerate(weights[row]):
            actions[row] = action if (weight > 0) & (left >= 0) else actions[row]
            left -= weight

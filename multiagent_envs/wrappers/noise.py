"""A wrapper that sometimes plays a random action in place of an agent's own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiagent_envs.core.batch import Scope, Steps
from multiagent_envs.core.rows import Arrays, Rows, map_arrays, scatter
from multiagent_envs.players.sampling import RandomPlayer, draw_shares
from multiagent_envs.wrappers.mapping import Arguments, RowWrapper


class RandomActions(RowWrapper):
    """With chance `epsilon`, an agent's action is replaced by a random one within its mask."""

    def __init__(self, env: Any, epsilon: float, roles: Sequence[str] | None = None) -> None:
        self._epsilon = Arguments.parse({"epsilon": epsilon}).epsilon
        super().__init__(env, roles)
        masked = (self.roles[name] for name in self._changed if self.roles[name].mask_size)
        self._masks = {role.name: np.zeros((self.num_games * role.slots, role.mask_size), bool) for role in masked}
        self._player = RandomPlayer(self)

    def _reset_games(self, streams: NDArray[np.uint64] | None, scope: Scope) -> Steps:
        self._player.streams = self._own_streams(streams)
        return super()._reset_games(streams, scope)

    def _take_in(self, rows: Rows) -> Rows:
        if rows.role.name in self._masks:
            self._masks[rows.role.name][rows.slot] = rows.action_mask
        return rows

    def _step_games(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        deciding = self._deciding(scope.games)
        for name in (name for name in self._changed if name in actions):
            rows = Rows(self.roles[name], deciding[name])
            is_noisy = draw_shares(rows, self._player.streams, 1)[:, 0] < self._epsilon
            noisy, actions[name] = rows[is_noisy], map_arrays(np.copy, actions[name])
            noisy.action_mask = self._masks[name][noisy.slot] if name in self._masks else None
            scatter(actions[name], is_noisy, self._player.act(noisy))
        return super()._step_games(actions, scope)

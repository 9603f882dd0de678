"""A compiled bot as a player."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.randomness import bot_streams
from multiagent_envs.core.rows import Rows
from multiagent_envs.envs.lockstep import LockstepBatch
from multiagent_envs.players.protocol import Player


class CompiledBot(Player):
    """`choose(games, rows, streams, actions)` is a kernel that fills in an action for each row."""

    has_memory = reads_obs = False

    def __init__(self, choose: Callable[..., None], batch: LockstepBatch[Any], seed: int | None) -> None:
        self._choose, self.batch, self.streams = choose, batch, bot_streams(seed, batch.num_games)

    def act(self, rows: Rows) -> NDArray[Any]:
        actions = np.zeros(len(rows), np.int64)
        self._choose(self.batch.games, self.batch.own_table(rows), self.streams, actions)
        return actions

"""A compiled bot as a player."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.driver import Job, for_slots
from games.compiler.randomness import bot_streams
from multiagent_envs.core.compiled import slots_of
from multiagent_envs.core.rows import Rows
from multiagent_envs.players.protocol import Player


class CompiledBot(Player):
    """The job's `function(game, agent, stream, ...)` returns one agent's action. Each game has a random stream."""

    has_memory = reads_obs = False
    action_map: tuple[str, NDArray[Any]] | None = None  # as an `ObserverView` has it

    def __init__(self, job: Job, batch: Any, seed: int | None) -> None:
        self.job, self.batch, self._streams = job, batch, bot_streams(seed, batch.num_games)

    def act(self, rows: Rows) -> NDArray[Any]:
        core, actions = self.batch.core, np.empty(len(rows), np.int64)
        slots = slots_of(core, rows.role.name, rows)
        shape = core.num_games, core.roles[rows.role.name].slots
        for_slots(self.job, core.states, slots, shape, by_game=(self._streams,), results=actions)
        return actions

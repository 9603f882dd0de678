"""A compiled bot as a player."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.driver import Job, for_slots
from games.compiler.randomness import bot_streams
from multiagent_envs.core.batch import Steps
from multiagent_envs.core.compiled import CompiledBatch, slots_of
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

    def play_while_waiting(self, seat: int, actions: Any, games: Any) -> Steps | None:
        """Plays all the other seats in one call, until `seat` has a row. Returns None if that needs Python."""
        batch, job = self.batch, self.job
        is_plain = self.action_map is None and not job.workspace() and type(self).act is CompiledBot.act
        if not (is_plain and isinstance(batch, CompiledBatch)) or batch.core.step_hook or batch._host_only():
            return None
        return batch._step_while_waiting(seat, job, self._streams, actions, games)

"""A player of an inner batch, seated at the wrapper around it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from multiagent_envs.core.rows import Arrays, Rows
from multiagent_envs.players.protocol import Choice, Player, PlayerWrapper


class Relay(PlayerWrapper):
    def __init__(self, wrapper: Any, player: Player) -> None:
        super().__init__(player)
        self.wrapper, self.is_remote, self.reads_obs = wrapper, player.is_remote, True

    def choose(self, rows: Rows) -> Choice:
        return self.ask(rows)()

    def ask(self, rows: Rows) -> Callable[[], Choice]:
        if not len(rows):
            return partial(Choice, [])
        wait = self.player.ask(self.wrapper.base_rows(rows))

        def translate() -> Choice:
            actions, outputs = wait()
            return Choice(self._own_actions(rows, actions), outputs)

        return translate

    def _own_actions(self, rows: Rows, inner_actions: Arrays) -> Arrays:
        return inner_actions

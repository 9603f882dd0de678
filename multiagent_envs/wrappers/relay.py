"""A player of an inner batch, seated at the wrapper around it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from multiagent_envs.player import take_over_duties
from multiagent_envs.rows import Arrays, Rows


class Relay:
    reads_only_masks = True

    def __init__(self, wrapper: Any, player: Any) -> None:
        self.wrapper, self.player = wrapper, player
        take_over_duties(self, player)
        if hasattr(player, "ask"):
            self.ask = self._begin

    def act(self, rows: Rows) -> Arrays:
        return self._begin(rows)()

    def _begin(self, rows: Rows) -> Callable[[], Arrays]:
        if not len(rows):
            return list
        player, inner = self.player, self.wrapper.base_rows(rows)
        wait = player.ask(inner) if hasattr(player, "ask") else partial(player.act, inner)
        return lambda: self._own_actions(rows, wait())

    def _own_actions(self, rows: Rows, inner_actions: Arrays) -> Arrays:
        return inner_actions

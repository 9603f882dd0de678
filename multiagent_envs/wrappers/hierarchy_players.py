"""Players that cross between a hierarchy and its base game."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from games.errors import InputError
from multiagent_envs.core.rows import FOREIGN_ROWS, Arrays, Rows, split
from multiagent_envs.core.views import View
from multiagent_envs.players.protocol import Choice, Player, merge_choices
from multiagent_envs.wrappers.option import HIGH, NO_OPTION, Cast, Option, Progress
from multiagent_envs.wrappers.relay import Relay


class HierarchyPlayer(Player):
    """A player of a hierarchy's roles, seated in the base game."""

    def __init__(
        self, choices: Sequence[Option], role: str, cast: Cast, shown: View, progress: Progress, player: Player
    ) -> None:
        self._names, self._role = [choice.name for choice in choices], role
        self.roles, self._cast, self._shown, self._progress, self._player = cast.roles, cast, shown, progress, player

    def choose(self, rows: Rows) -> Choice:
        if not len(rows):
            return Choice([])
        rows = self._shown.observe(rows)
        if rows.role.name != self._role:
            return self._play(rows.role.name, rows)
        if rows.slot.min() < 0 or rows.slot.max() >= len(self._progress.option):
            raise InputError(FOREIGN_ROWS)
        options, succeeded, ran_out = self._progress.review(rows)
        choosers = rows[(options == NO_OPTION) | succeeded | ran_out]
        picked = Choice([])
        if len(choosers):
            high = self._cast.observe(HIGH, choosers)
            high.action_mask = self._progress.offered(choosers)
            picked = self._player.choose(high)
            self._progress.start(choosers.slot, picked.actions)
        shares = split(rows, self._names, self._progress.option[rows.slot])
        played = merge_choices([self._play(name, part) for name, part, _ in shares], [places for *_, places in shares])
        return Choice(played.actions, [*picked.outputs, *played.outputs])

    def _play(self, role: str, rows: Rows) -> Choice:
        seen = self._cast.observe(role, rows)
        actions, outputs = self._player.choose(seen)
        return Choice(self._cast.to_batch_actions(seen, actions), outputs)


class Adopted(Relay):
    """A player of the base game, seated in a hierarchy. It takes the first option offered, and plays as it would."""

    def ask(self, rows: Rows) -> Callable[[], Choice]:
        return (
            partial(Choice, np.argmax(np.asarray(rows.action_mask), 1)) if rows.role.name == HIGH else super().ask(rows)
        )

    def _own_actions(self, rows: Rows, inner_actions: Arrays) -> Arrays:
        return self.wrapper.cast.from_batch_actions(rows, inner_actions)


class HierarchyView:
    """A hierarchy under other viewing options."""

    has_memory = reads_obs = True

    def __init__(self, hierarchy: Any, cast: Cast, shown: View) -> None:
        self.roles, self._hierarchy, self._cast, self._shown = cast.roles, hierarchy, cast, shown

    def observe(self, rows: Rows) -> Rows:
        seen = self._cast.observe(rows.role.name, self._shown.observe(self._hierarchy.base_rows(rows)))
        return Rows(seen.role, rows.table, seen.obs, rows.action_mask if rows.role.name == HIGH else seen.action_mask)

    def to_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays:
        return self._convert(self._cast, self._hierarchy.cast, rows, actions)

    def from_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays:
        return self._convert(self._hierarchy.cast, self._cast, rows, actions)

    @staticmethod
    def _convert(source: Cast, target: Cast, rows: Rows, actions: Arrays) -> Arrays:
        is_choice = rows.role.name == HIGH
        return actions if is_choice else target.from_batch_actions(rows, source.to_batch_actions(rows, actions))

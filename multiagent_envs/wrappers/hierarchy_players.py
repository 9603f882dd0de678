"""Players and views that cross between a hierarchy and its base game."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from games.errors import InputError
from games.option_progress import NO_OPTION
from multiagent_envs.core.rows import FOREIGN_ROWS, Arrays, Rows
from multiagent_envs.core.views import View
from multiagent_envs.players.protocol import Choice, Player, merge_choices
from multiagent_envs.wrappers.option import HIGH, OptionRoles
from multiagent_envs.wrappers.relay import Relay


class HierarchyPlayer(Player):
    """A player of a hierarchy's roles, seated in the base game."""

    def __init__(self, option_roles: OptionRoles, player: Player) -> None:
        self.roles, self._option_roles, self._player = option_roles.roles, option_roles, player
        self.reads_obs = option_roles.rules_view.reads_obs

    def choose(self, rows: Rows) -> Choice:
        if not len(rows):
            return Choice([])
        roles, progress, slots = self._option_roles, self._option_roles.progress, rows.slot.astype(np.intp)
        rows, picked = roles.rules_view.observe(rows), Choice([])
        if rows.role.name != roles.divided:
            return self._play(rows.role.name, rows)
        if slots.min() < 0 or slots.max() >= len(progress.option):
            raise InputError(FOREIGN_ROWS)
        roles.advance(rows, slots)
        if len(choosers := rows[progress.option[slots] == NO_OPTION]):
            picked = self._player.choose(roles.observe(HIGH, choosers))
            progress.start(choosers.slot, picked.actions)
        shares = roles.by_option(progress.option[slots])
        played = merge_choices([self._play(name, rows[places]) for name, places in shares.items()], [*shares.values()])
        return Choice(played.actions, [*picked.outputs, *played.outputs])

    def _play(self, role: str, rows: Rows) -> Choice:
        actions, outputs = self._player.choose(self._option_roles.observe(role, rows))
        return Choice(self._option_roles.to_batch_actions(role, rows, actions), outputs)


class Adopted(Relay):
    """A player of the base game, seated in a hierarchy. It takes the first option offered, and plays as it would."""

    def ask(self, rows: Rows) -> Callable[[], Choice]:
        return (
            partial(Choice, np.argmax(np.asarray(rows.action_mask), 1)) if rows.role.name == HIGH else super().ask(rows)
        )

    def _own_actions(self, rows: Rows, inner_actions: Arrays) -> Arrays:
        return self.wrapper.option_roles.from_batch_actions(rows.role.name, rows, inner_actions)


class HierarchyView(View):
    """A hierarchy under other observation options."""

    has_memory = True

    def __init__(self, hierarchy: Any, option_roles: OptionRoles) -> None:
        super().__init__(option_roles.roles)
        self._hierarchy, self._own, self._shown = hierarchy, option_roles, hierarchy.option_roles

    def observe(self, rows: Rows) -> Rows:
        seen = self._own.observe(rows.role.name, self._own.rules_view.observe(self._hierarchy.base_rows(rows)))
        return Rows(seen.role, rows.table, seen.obs, rows.action_mask if rows.role.name == HIGH else seen.action_mask)

    def to_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays:
        name = rows.role.name
        return self._shown.from_batch_actions(name, rows, self._own.to_batch_actions(name, rows, actions))

    def from_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays:
        name = rows.role.name
        return self._own.from_batch_actions(name, rows, self._shown.to_batch_actions(name, rows, actions))

"""Options: what they are, how their agents see the game, and how far each has got."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from multiagent_envs.batch import Batch, View
from multiagent_envs.rows import Arrays, Role, Rows

HIGH = "high"
NO_OPTION = -1

Rule = Callable[[Rows], Any]  # gives a value for each row of the base game


@dataclass(frozen=True)
class Option:
    name: str  # that of its low agents' role
    succeeded: Rule
    offered: Rule | None = None  # always, if left out
    bonus: Rule | None = None  # added to the low agent's reward
    view: Mapping[str, Any] = field(default_factory=dict)  # changes to the viewing options
    banned: Sequence[int] = ()  # actions to mask


class Progress:
    """The option that each slot is playing, and for how long."""

    def __init__(self, hierarchy: Any, slots: int) -> None:
        self._hierarchy = hierarchy  # the class, which pickles by name even if its rules are lambdas
        self.option, self._age = np.full(slots, NO_OPTION), np.zeros(slots, np.int64)

    def offered(self, rows: Rows) -> NDArray[np.bool_]:
        """If no option is offered, all are."""
        offers = np.ones((len(self._hierarchy.choices), len(rows)), bool)
        for offer, choice in zip(offers, self._hierarchy.choices, strict=True):
            if choice.offered:
                offer[:] = choice.offered(rows)
        return np.ascontiguousarray((offers | ~offers.any(axis=0)).T)

    def start(self, slots: NDArray[Any], options: NDArray[Any]) -> None:
        self.option[slots], self._age[slots] = options, 0

    def review(self, rows: Rows) -> tuple[NDArray[Any], NDArray[np.bool_], NDArray[np.bool_]]:
        """Take in the results of actions. Returns each row's option, whether it succeeded, and whether it ran out."""
        slots = rows.slot.astype(np.intp)
        options, succeeded = np.where(rows.first, NO_OPTION, self.option[slots]), np.zeros(len(rows), bool)
        self._age[slots] = ages = self._age[slots] + rows.elapsed
        for index, choice in enumerate(self._hierarchy.choices):
            succeeded |= (options == index) & np.asarray(choice.succeeded(rows), bool)
        return options, succeeded, ages >= self._hierarchy.option_steps


class Cast:
    """The roles of a hierarchy over one batch, and each one's sight of it.

    `shown` is the view behind the rows that it is handed, which has the viewing options `shown_as`.
    """

    def __init__(
        self,
        choices: Sequence[Option],
        role: str,
        batch: Batch[Any],
        viewing: Mapping[str, Any],
        shown: View,
        shown_as: Any,
    ) -> None:
        wanted = {name: dict(viewing) for name in [HIGH, *batch.roles.keys() - {role}]}
        wanted |= {choice.name: {**viewing, **choice.view} for choice in choices}
        self._shown, self._banned = shown, {choice.name: list(choice.banned) for choice in choices}
        self._views = {name: shown if view == shown_as else batch.view(**view) for name, view in wanted.items()}
        self._base_roles = {name: batch.roles.get(name, batch.roles[role]) for name in wanted}
        self._base_roles |= dict.fromkeys([HIGH, *self._banned], batch.roles[role])
        self.roles: dict[str, Role] = {
            HIGH: replace(self._views[HIGH].roles[role], name=HIGH, action_space=spaces.Discrete(len(choices)))
        }
        for name in self._banned:
            self.roles[name] = replace(self._views[name].roles[role], name=name, max_agents=None, is_deputy=True)
        self.roles |= {name: self._views[name].roles[name] for name in batch.roles if name != role}

    def observe(self, name: str, rows: Rows) -> Rows:
        """Base rows as rows of a role. They must be the caller's to change. The high agent's mask is left to it."""
        view = self._views[name]
        seen = rows if view is self._shown else view.observe(rows)
        masks = seen.action_mask
        if self._banned.get(name) and masks is not None:
            allowed = masks.copy()
            allowed[:, self._banned[name]] = False
            is_stuck = allowed.view(np.uint8) @ np.ones(allowed.shape[1], np.float32) == 0
            allowed[is_stuck], masks = masks[is_stuck], allowed
        return Rows(self.roles[name], seen.table, seen.obs, masks)

    def to_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays:
        return self._views[rows.role.name].to_batch_actions(self._as_base(rows), actions)

    def from_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays:
        return self._views[rows.role.name].from_batch_actions(self._as_base(rows), actions)

    def _as_base(self, rows: Rows) -> Rows:
        return Rows(self._base_roles[rows.role.name], rows.table, rows.obs, rows.action_mask)

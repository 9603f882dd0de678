"""Options: what they are, how their agents see the game, and how far each has got."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.compiler.compiling import kernel
from games.errors import InputError
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import Arrays, Role, Rows
from multiagent_envs.core.views import View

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
        self.option, self._age = np.full(slots, NO_OPTION, np.int16), np.zeros(slots, np.int64)

    def offered(self, rows: Rows) -> NDArray[np.bool_]:
        """If no option is offered, all are."""
        choices = self._hierarchy.choices
        verdicts, offers = np.empty((len(choices), len(rows)), bool), np.empty((len(rows), len(choices)), bool)
        for index, choice in enumerate(choices):
            verdicts[index] = choice.offered(rows) if choice.offered else True
        _offer(verdicts, offers)
        return offers

    def start(self, slots: NDArray[Any], options: NDArray[Any]) -> None:
        self.option[slots], self._age[slots] = options, 0

    def review(self, rows: Rows) -> tuple[NDArray[Any], NDArray[np.bool_], NDArray[np.bool_]]:
        """Take in the results of actions. Returns each row's option, whether it succeeded, and whether it ran out."""
        choices, count = self._hierarchy.choices, len(rows)
        verdicts = np.empty((len(choices), count), bool)
        for index, choice in enumerate(choices):
            verdicts[index] = choice.succeeded(rows)
        review = np.empty(count, np.int16), np.empty(count, bool), np.empty(count, bool)
        _review(self.option, self._age, self._hierarchy.option_steps, rows.table, verdicts, *review)
        return review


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
        self._shown, self._banned = shown, {choice.name: np.unique(np.array(choice.banned, int)) for choice in choices}
        self._views = {name: shown if view == shown_as else batch.view(**view) for name, view in wanted.items()}
        self.draws_its_own = shown not in self._views.values()  # so no role needs the observations of the base rows
        self._base_roles = {name: batch.roles.get(name, batch.roles[role]) for name in wanted}
        self._base_roles |= dict.fromkeys([HIGH, *self._banned], batch.roles[role])
        self.roles: dict[str, Role] = {
            HIGH: replace(
                self._views[HIGH].roles[role],
                name=HIGH,
                action_space=spaces.Discrete(len(choices)),
                action_names=list(self._banned),
            )
        }
        for name, banned in self._banned.items():
            if not set(banned.tolist()) <= set(range(self._views[name].roles[role].mask_size)):
                raise InputError(
                    f"option {name!r} bans {banned.tolist()}, which are not all actions that can be masked"
                )
            self.roles[name] = replace(self._views[name].roles[role], name=name, max_agents=None, is_low_level=True)
        self.roles |= {name: self._views[name].roles[name] for name in batch.roles if name != role}

    def observe(self, name: str, rows: Rows) -> Rows:
        """Base rows as rows of a role. They must be the caller's to change. The high agent's mask is left to it."""
        view = self._views[name]
        seen = rows if view is self._shown else view.observe(rows)
        return Rows(self.roles[name], seen.table, seen.obs, self._narrowed(name, seen.action_mask))

    def masks(self, name: str, rows: Rows) -> NDArray[np.bool_] | None:
        """As those of `observe`. A view that has `masks` is spared the observations."""
        view: Any = self._views[name]
        return self._narrowed(name, view.masks(rows) if hasattr(view, "masks") else view.observe(rows).action_mask)

    def _narrowed(self, name: str, masks: NDArray[np.bool_] | None) -> NDArray[np.bool_] | None:
        if len(self._banned.get(name, ())) and masks is not None:
            _ban(masks, self._banned[name])
        return masks

    def to_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays:
        return self._views[rows.role.name].to_batch_actions(self._as_base(rows), actions)

    def from_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays:
        return self._views[rows.role.name].from_batch_actions(self._as_base(rows), actions)

    def _as_base(self, rows: Rows) -> Rows:
        return Rows(self._base_roles[rows.role.name], rows.table, rows.obs, rows.action_mask)


@kernel
def _ban(masks: Any, actions: Any) -> None:
    """Unless that would leave nothing."""
    for mask in masks:
        allowed = 0
        for is_allowed in mask:
            allowed += is_allowed
        for action in actions:
            allowed -= mask[action]
        for action in actions[: len(actions) * (allowed > 0)]:
            mask[action] = False


@kernel
def _offer(verdicts: Any, offers: Any) -> None:
    for row in range(len(offers)):
        has_any = False
        for option in range(len(verdicts)):
            has_any |= verdicts[option, row]
        for option in range(len(verdicts)):
            offers[row, option] = verdicts[option, row] | (not has_any)


@kernel
def _review(
    option: Any, age: Any, max_steps: int, rows: Any, verdicts: Any, options: Any, succeeded: Any, ran_out: Any
) -> None:
    for index, row in enumerate(rows):
        age[row.slot] += row.elapsed
        options[index] = own = NO_OPTION if row.first else option[row.slot]
        succeeded[index], ran_out[index] = (own != NO_OPTION) & verdicts[own, index], age[row.slot] >= max_steps

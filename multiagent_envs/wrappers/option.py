"""Options: what one is, and the roles that a set of them gives a game."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.errors import InputError, unknown
from games.option_progress import OptionProgress, OptionStatus, ban_actions, option_masks
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import Arrays, Rows
from multiagent_envs.core.views import View

HIGH = "high"

Rule = Callable[[Rows], Any]  # gives a value for each row of the base game


@dataclass(frozen=True)
class Option:
    """One option of a `Hierarchy`: a goal that a low agent pursues until it succeeds, dies or runs out of time.

    `succeeded`, `offered` and `bonus` each take rows of the base game, and return a value for each row.
    """

    name: str  # that of its low agents' role
    succeeded: Rule
    offered: Rule | None = None  # always, if left out
    bonus: Rule | None = None  # added to the low agent's reward
    view: Mapping[str, Any] = field(default_factory=dict)  # changes to the observation options
    banned: Sequence[int] = ()  # actions to mask


class LowRewards(NamedTuple):
    """On each step a low agent gets one of the first four, and the base game's reward times `game`."""

    success: float
    timeout: float
    death: float
    step: float  # on any other step
    game: float


class OptionRoles:
    """The roles that a hierarchy gives a base batch, how each of them sees it, and each agent's option.

    `hierarchy` is the class, which pickles by name even if its rules are lambdas. `viewing` are the agents' observation
    options. The methods take base rows as `rules_view` shows them, which is how the options' rules read them.
    """

    def __init__(self, hierarchy: Any, base: Batch[Any], viewing: Mapping[str, Any], rules_view: View | None = None):
        self.divided = _divided_role(hierarchy, base)  # the base role that becomes high and low agents
        self.options = [choice.name for choice in hierarchy.choices]
        self.others = [name for name in base.roles if name != self.divided]
        self.progress = OptionProgress(base.num_games * base.roles[self.divided].slots, hierarchy.option_steps)
        self._hierarchy, self._banned = hierarchy, {choice.name: choice.banned for choice in hierarchy.choices}
        for_rules = {**viewing, **hierarchy.rules_view}
        self.rules_view = rules_view or base.view(**for_rules)
        wanted = dict.fromkeys([HIGH, *self.others], viewing)
        wanted |= {choice.name: {**viewing, **choice.view} for choice in hierarchy.choices}
        shared = for_rules if hierarchy.rules_read_obs else None
        self._views = {name: self.rules_view if own == shared else base.view(**own) for name, own in wanted.items()}
        self._seen = {name: view.roles[self.base_role(name)] for name, view in self._views.items()}
        picks: Any = spaces.Discrete(len(self.options))
        self.roles = {HIGH: replace(self._seen[HIGH], name=HIGH, action_space=picks, action_names=self.options)}
        for name, banned in self._banned.items():
            if not set(banned) <= set(range(self._seen[name].mask_size)):
                raise InputError(f"option {name!r} bans {list(banned)}, which are not all actions that can be masked")
            self.roles[name] = replace(self._seen[name], name=name, max_agents=None, is_low_level=True)
        self.roles |= {name: self._seen[name] for name in self.others}

    def base_role(self, name: str) -> str:
        return name if name in self.others else self.divided

    def evaluate(self, rule: str, rows: Rows, default: Any) -> NDArray[Any]:
        """Returns one of the options' rules by [option, row], and `default` where an option has no such rule."""
        values = np.full((len(self.options), len(rows)), default)
        for index, choice in enumerate(self._hierarchy.choices):
            if function := getattr(choice, rule):
                values[index] = function(rows)
        return values

    def advance(self, rows: Rows, slots: NDArray[np.intp]) -> OptionStatus:
        """Takes in the results of the low agents' actions."""
        return self.progress.advance(slots, rows.first, rows.elapsed, self.evaluate("succeeded", rows, False))

    def observe(self, name: str, rows: Rows) -> Rows:
        """Turns base rows into rows of a role. It may change their masks."""
        seen = rows if self._views[name] is self.rules_view else self._views[name].observe(rows)
        masks = option_masks(self.evaluate("offered", rows, True)) if name == HIGH else seen.action_mask
        if masks is not None:
            ban_actions(masks, self._banned.get(name, ()))
        return Rows(self.roles[name], seen.table, seen.obs, masks)

    def to_batch_actions(self, name: str, rows: Rows, actions: Arrays) -> Arrays:
        return actions if name == HIGH else self._views[name].to_batch_actions(rows, actions)

    def from_batch_actions(self, name: str, rows: Rows, actions: Arrays) -> Arrays:
        return actions if name == HIGH else self._views[name].from_batch_actions(rows, actions)

    def by_option(self, options: NDArray[Any]) -> dict[str, NDArray[np.intp]]:
        """Returns the places at which each option occurs, for those that do."""
        return {name: at for index, name in enumerate(self.options) if len(at := (options == index).nonzero()[0])}


def _divided_role(hierarchy: Any, base: Batch[Any]) -> str:
    if hierarchy.role is None and len(base.roles) > 1:
        raise InputError(f"{hierarchy.base} has the roles {', '.join(base.roles)}; set `role` to the one to divide")
    if hierarchy.role is not None and hierarchy.role not in base.roles:
        raise unknown("role", hierarchy.role, base.roles)
    return hierarchy.role or next(iter(base.roles))

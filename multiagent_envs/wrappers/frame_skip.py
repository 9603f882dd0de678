"""A wrapper that repeats each action."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiagent_envs.core.batch import Scope, Steps
from multiagent_envs.core.rows import Arrays, Rows, Step, join, scatter, take, zeros
from multiagent_envs.wrappers.mapping import Arguments, RowWrapper

_RUN = np.dtype([("left", np.int64), ("elapsed", np.int64), ("reward", np.float64)])


class FrameSkip(RowWrapper):
    """Each action is played `repeats` times, or until its agent ends, and the rewards are summed.

    Each agent keeps its own count, so a step has rows only for those whose turn has come, and for the newborn.
    """

    def __init__(self, env: Any, repeats: int) -> None:
        self._repeats = Arguments.parse({"repeats": repeats}).repeats
        super().__init__(env)
        self.supports_partial_step = False
        self._runs = {name: np.zeros(self.num_games * role.slots, _RUN) for name, role in self.roles.items()}
        self._actions = {name: zeros(role.action_space, len(self._runs[name])) for name, role in self.roles.items()}

    def _reset_games(self, streams: NDArray[np.uint64] | None, scope: Scope) -> Steps:
        for runs in self._runs.values():
            runs[:] = 0
        return super()._reset_games(streams, scope)

    def _step_games(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        starting = {name: self._deciding(None)[name]["slot"] for name in actions}
        for name, chosen in actions.items():
            scatter(self._actions[name], starting[name], chosen)
        endings: dict[str, list[Rows]] = {name: [] for name in self.roles}
        finished = np.zeros(self.num_games, bool)
        while True:
            repeated = {name: take(self._actions[name], rows.slot) for name, rows in self._pending.items() if len(rows)}
            steps = self._step_inner(repeated, scope._replace(observe=True))
            while starting:  # only now, since the inner batch may refuse the actions
                name, slots = starting.popitem()
                self._runs[name]["left"][slots] = self._repeats
            steps = self._digest(steps)
            finished |= self._finished
            for name, step in steps.items():
                endings[name].append(step.endings)
            if any(len(step.decisions) for step in steps.values()) or not any(self._pending.values()):
                self._finished[:] = finished
                return {name: Step(step.decisions, join(endings[name])) for name, step in steps.items()}

    def _digest(self, steps: Steps) -> Steps:
        self._pending = {name: step.decisions for name, step in steps.items()}
        for name, (decisions, endings) in steps.items():
            ended = self._settle(endings, np.ones(len(endings), bool))
            left = self._runs[name]["left"]
            left[decisions.slot] -= ~decisions.first
            steps[name] = Step(self._settle(decisions, left[decisions.slot] == 0), ended)
        return steps

    def _settle(self, rows: Rows, are_due: NDArray[np.bool_]) -> Rows:
        runs, due = self._runs[rows.role.name], rows[are_due]
        for column in ("reward", "elapsed"):
            runs[column][rows.slot] += rows.table[column]
            due.table[column] = runs[column][due.slot]
        runs[due.slot] = 0
        return due

    def waiting(self, role: str) -> Rows | None:
        runs, skipping, idle = self._runs[role], self._pending[role], self.inner.waiting(role)
        rows = join([skipping[runs["left"][skipping.slot] > 0], *([] if idle is None else [idle])])
        for column in ("reward", "elapsed"):
            rows.table[column] = runs[column][rows.slot] + rows.table[column] * ~np.isin(rows.slot, skipping.slot)
        return rows

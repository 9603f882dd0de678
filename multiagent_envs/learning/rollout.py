"""One policy's experience as a log of rows, and the advantages that follow from it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import helper, kernel
from multiagent_envs.core.rows import Arrays, Rows, concatenate, take

ENTRY = np.dtype(
    [
        ("reward", np.float64),  # earned since the agent's previous entry
        ("value", np.float64),
        ("advantage", np.float64),
        ("slot", np.int32),
        ("elapsed", np.int32),
        ("acted", np.bool_),
        ("answered", np.bool_),  # a later entry tells what came of the action
        ("is_blank", np.bool_),  # it only fills a place in a table of fixed shape
    ],
    align=True,
)


class Rollout:
    """An action is complete once its agent has another row. Until then it is carried from one cut to the next."""

    def __init__(self, slots: int, gamma: float, lambda_: float) -> None:
        self._slots, self._gamma, self._lambda = slots, float(gamma), float(lambda_)
        self._entries: list[NDArray[Any]] = []
        self._columns: list[dict[str, Arrays]] = []
        _estimate_on_cpu(np.zeros(0, ENTRY), np.full(0, -1), self._gamma, self._lambda)  # loads the kernel

    def add_actions(self, rows: Rows, values: NDArray[Any], columns: dict[str, Arrays]) -> None:
        self.add_results(rows, values)
        self._entries[-1]["acted"] = True
        self._columns.append(columns)

    def add_results(self, rows: Rows, values: NDArray[Any]) -> None:
        """Add rows that only give an action's result: endings, and at a cut the decisions that are not yet taken."""
        entries = np.zeros(len(rows), ENTRY)
        entries["reward"], entries["slot"], entries["elapsed"] = rows.reward, rows.slot, rows.elapsed
        entries["value"] = values
        self._entries.append(entries)

    def cut(self) -> dict[str, Arrays] | None:
        """Returns the complete actions' columns, with `advantages` and `value_targets`, and keeps the rest."""
        if not self._columns:
            return None
        entries = np.concatenate(self._entries, dtype=ENTRY)
        _estimate_on_cpu(entries, np.full(self._slots, -1), self._gamma, self._lambda)
        actions, columns = entries[entries["acted"]], concatenate(self._columns)
        self._entries, self._columns = [], []
        complete = actions["answered"]
        if not complete.all():
            self._entries, self._columns = [actions[~complete]], [take(columns, ~complete)]
            actions, columns = actions[complete], take(columns, complete)
        columns["advantages"] = actions["advantage"].astype(np.float32)
        columns["value_targets"] = (actions["advantage"] + actions["value"]).astype(np.float32)
        return columns if len(actions) else None


@helper
def estimate_advantages(entries: Any, next_in_slot: Any, gamma: float, lambda_: float) -> None:
    """Compute GAE backwards through the log. An ending always separates two agents that use the same slot."""
    for index in range(len(entries) - 1, -1, -1):
        entry = entries[index]
        if entry.is_blank:
            continue
        if entry.acted and next_in_slot[entry.slot] >= 0:
            result = entries[next_in_slot[entry.slot]]
            future = result.value + lambda_ * result.advantage
            entry.advantage = result.reward + gamma**result.elapsed * future - entry.value
            entry.answered = True
        next_in_slot[entry.slot] = index


_estimate_on_cpu = kernel(estimate_advantages)

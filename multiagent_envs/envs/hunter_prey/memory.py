"""The memory that the kernels work in, and write rows to."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from games.hunter_prey.feeding import Herds
from games.hunter_prey.nearest import Index
from games.hunter_prey.observing import CHANNELS, Output
from games.hunter_prey.stepping import DECISIONS, ENDINGS, KINDS
from multiagent_envs.core.allocating import Allocator
from multiagent_envs.core.rows import Role, Rows

CUTS_KEPT = 1024
_NO_WINDOWS = np.zeros((0, 0, 0, CHANNELS), np.uint8)


def output_of(rows: Rows) -> Output:
    obs = rows.obs
    vectors, windows = (obs["status"], obs["window"]) if type(obs) is dict else (obs, _NO_WINDOWS)
    return rows.table, vectors, windows, rows.action_mask


class Loan:
    """All that one world's steps need. `cuts[kind](count)` is the first few of its rows of a kind."""

    def __init__(self, roles: Sequence[Role]) -> None:
        self._roles, self.counts = roles, np.zeros(KINDS, np.int64)
        self.herds, self.index = Herds.for_population(roles[0].slots), Index.for_population(roles[0].slots)
        whole = [Allocator(role).rows(role.slots) for role in roles for _ in (DECISIONS, ENDINGS)]
        self.outputs = tuple(map(output_of, whole))
        self.cuts = [lru_cache(CUTS_KEPT)(lambda count, rows=rows: rows[:count]) for rows in whole]

    def __reduce__(self) -> tuple[Any, ...]:
        return Loan, (self._roles,)


class _Workspaces(threading.local):
    """Working memory, shared by all the batches of a thread."""

    capacity = 0

    def for_capacity(self, capacity: int) -> tuple[Herds, Index]:
        if capacity > self.capacity:
            self.capacity, self._memory = capacity, (Herds.for_population(capacity), Index.for_population(capacity))
        return self._memory


workspaces = _Workspaces()

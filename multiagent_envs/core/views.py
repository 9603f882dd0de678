"""A batch as one player sees it."""

from collections.abc import Mapping
from typing import Protocol

from multiagent_envs.core.rows import Arrays, Role, Rows


class View(Protocol):
    """It must be shown each of that player's decisions, once."""

    has_memory: bool
    reads_obs: bool

    @property
    def roles(self) -> Mapping[str, Role]: ...

    def observe(self, rows: Rows) -> Rows: ...

    def to_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays: ...

    def from_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays: ...


class OwnView:
    """Rows and actions as the batch itself has them."""

    has_memory, reads_obs = False, True

    def __init__(self, roles: Mapping[str, Role]) -> None:
        self.roles = roles

    def observe(self, rows: Rows) -> Rows:
        return rows

    def to_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays:
        return actions

    from_batch_actions = to_batch_actions

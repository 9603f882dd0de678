"""A batch as one player sees it."""

from collections.abc import Mapping

from multiagent_envs.core.rows import Arrays, Role, Rows


class View:
    """Translates rows and actions for one player. This base class leaves them as the batch has them."""

    has_memory = False  # if true, it must be shown each of that player's decisions, once
    reads_obs = True  # if false, the rows that it is given need no observations or masks

    def __init__(self, roles: Mapping[str, Role]) -> None:
        self.roles = roles

    def observe(self, rows: Rows) -> Rows:
        return rows

    def to_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays:
        return actions

    def from_batch_actions(self, rows: Rows, actions: Arrays) -> Arrays:
        return actions

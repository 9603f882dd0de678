"""The base of wrappers that change rows one for one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gymnasium import spaces
from pydantic import Field

from games.errors import InputError, unknown
from games.options import Options
from multiagent_envs.core.batch import Steps
from multiagent_envs.core.rows import Arrays, Role, Rows, Step
from multiagent_envs.players.protocol import Player
from multiagent_envs.wrappers.relay import Relay
from multiagent_envs.wrappers.wrapper import Wrapper, as_batch


class Arguments(Options):
    """The bounds on the wrappers' arguments. Each wrapper parses those that it takes."""

    steps: int = Field(1, ge=1)
    every: int = Field(1, ge=1)
    height: int = Field(1, ge=1, le=4096)
    width: int = Field(1, ge=1, le=4096)
    repeats: int = Field(1, ge=1, le=10**6)
    frames: int = Field(1, ge=1, le=1024)
    channels_last: bool = False
    epsilon: float = Field(0, ge=0, le=1)


class RowWrapper(Wrapper):
    """`env` is a batch, or any environment that `as_batch` takes. `roles` are those to change: by default, all."""

    def __init__(self, env: Any, roles: Sequence[str] | None = None) -> None:
        inner = as_batch(env)
        self._changed = list(inner.roles if roles is None else roles)
        for name in set(self._changed) - inner.roles.keys():
            raise unknown("role", name, inner.roles)
        super().__init__(
            inner, [self._role(role) if name in self._changed else role for name, role in inner.roles.items()]
        )
        self.supports_partial_step = inner.supports_partial_step

    def _role(self, role: Role) -> Role:
        return role

    def _convert(self, rows: Rows) -> Rows:
        """Returns the rows as this wrapper shows them. It must change neither them nor the wrapper."""
        return rows

    def _take_in(self, rows: Rows) -> Rows:
        """Converts the rows of a step, endings first, and may remember them."""
        return self._convert(rows)

    def adopt(self, player: Player) -> Player:
        """Seats a player of the inner batch at this batch."""
        if any(role.action_space != self.inner.roles[name].action_space for name, role in self.roles.items()):
            raise InputError(
                f"{type(self).__name__} changes the actions, so the game's own players cannot play through it"
            )
        return Relay(self, player)

    def waiting(self, role: str) -> Rows | None:
        rows = self.inner.waiting(role)
        return None if rows is None else self._shown(rows)

    def _shown(self, rows: Rows) -> Rows:
        return self._convert(rows) if rows.role.name in self._changed else rows

    def _digest(self, steps: Steps) -> Steps:
        self._pending = {name: step.decisions for name, step in steps.items()}
        for name in self._changed:
            endings = self._take_in(steps[name].endings)
            steps[name] = Step(self._take_in(steps[name].decisions), endings)
        return steps


class ObservationWrapper(RowWrapper):
    """The base of a wrapper that changes observations.

    A subclass implements `_space(space)`, which returns the new space, and `_observe(obs, space)`, which converts the
    observations of many agents at once.
    """

    def _space(self, space: Any) -> spaces.Space[Any]:
        raise NotImplementedError

    def _observe(self, obs: Arrays, space: Any) -> Arrays:
        raise NotImplementedError

    def _role(self, role: Role) -> Role:
        return replace(role, observation_space=self._space(role.observation_space))

    def _convert(self, rows: Rows) -> Rows:
        obs = self._observe(rows.obs, rows.role.observation_space)
        return Rows(self.roles[rows.role.name], rows.table, obs, rows.action_mask)

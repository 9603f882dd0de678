"""What every batch around another batch shares."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.randomness import STREAM, seed_streams
from multiagent_envs.adapters.lifting import lift
from multiagent_envs.core.batch import Batch, EnvOptions, Step
from multiagent_envs.core.rows import Arrays, Role, Rows


class Wrapper(Batch[Any]):
    """Seeds, scores, rule changes and drawing are the inner batch's. A wrapper implements `_digest` and `_step`."""

    def __init__(self, inner: Batch[Any], roles: Sequence[Role], options: EnvOptions | None = None) -> None:
        self.inner = inner
        super().__init__(options or inner.options, inner.settings, roles, inner.num_seats)
        self._streams, self.seats_are_roles, self.takes_turns = inner._streams, inner.seats_are_roles, inner.takes_turns
        self.options_type = type(self.options)
        self._chance: Any = None
        self._pending: dict[str, Rows] = {}  # the inner batch's latest decisions

    def base_rows(self, rows: Rows) -> Rows:
        """The inner batch's decisions behind some of this batch's."""
        pending = self._pending[self._base_role(rows.role.name)]
        return pending[pending.places_of(rows.slot)]

    def _base_role(self, name: str) -> str:
        return name

    def name_state(self, obs: Arrays) -> str:
        return self.inner.name_state(obs)

    def stop_restarting(self) -> None:
        self.inner.stop_restarting()
        super().stop_restarting()

    def stop_reusing_buffers(self) -> None:
        self.inner.stop_reusing_buffers()
        super().stop_reusing_buffers()

    def census(self, game: int = 0) -> dict[str, int]:
        return self.inner.census(game)

    def totals(self) -> NDArray[Any]:
        return self.inner.totals()

    def summarise(self, totals: NDArray[Any], games: int) -> dict[str, float]:
        return self.inner.summarise(totals, games)

    def _stand_by(self, games: NDArray[np.bool_]) -> bool:
        """Whether any of these got no rows only because others had to choose an option first."""
        return isinstance(self.inner, Wrapper) and self.inner._stand_by(games)

    def _check(self, actions: Any) -> dict[str, Arrays]:
        """Games that only stood by can be stepped by themselves, with no actions."""
        if self._chosen is not None and not self._deciding and not actions and self._stand_by(self._chosen):
            return {}
        return super()._check(actions)

    def _digest(self, steps: dict[str, Step]) -> dict[str, Step]:
        """From the inner batch's rows to this one's."""
        return steps

    def _step(self, actions: dict[str, Arrays]) -> dict[str, Step]:
        return self._digest(self._step_inner(actions))

    def _reset(self, streams: NDArray[np.uint64] | None) -> dict[str, Step]:
        if streams is not None:
            self.inner._streams = streams
        self.took_time, self._finished[:] = True, False
        return self._digest(self.inner.reset(games=self._chosen))

    def _step_inner(self, actions: dict[str, Arrays], games: NDArray[np.bool_] | None = None) -> dict[str, Step]:
        """By default, in the games that this batch is moving."""
        inner = self.inner
        steps = inner.step(actions, self._chosen if games is None else games)
        self._finished[:], self._scores[:], self.took_time = inner._finished, inner._scores, inner.took_time
        return steps

    def _own_streams(self, streams: NDArray[np.uint64] | None) -> NDArray[Any]:
        """For a wrapper's own chance. They start anew with the games', and have nothing in common with them."""
        if streams is not None or self._chance is None:
            seeds = seed_streams(None, self.num_games) if streams is None else streams
            self._chance = (seeds ^ np.uint64(zlib.crc32(type(self).__name__.encode()) << 32)).view(STREAM)
        return self._chance

    def _reconfigure(self, options: EnvOptions) -> None:
        self.inner.reconfigure(
            **{name: getattr(options, name) for name in options.adjustable & options.model_fields_set}
        )

    def _draw(self, game: int, mode: str, names: Sequence[str] | None) -> Any:
        return self.inner._draw(game, mode, names)

    def render_for(self, seat: int, names: Sequence[str]) -> NDArray[np.uint8]:
        return self.inner.render_for(seat, names)


def as_batch(env: Any) -> Batch[Any]:
    """A batch itself, the one behind an environment of this suite, or another library's environment lifted into one."""
    for candidate in (env, getattr(env, "batch", None)):
        if isinstance(candidate, Batch):
            return candidate
    return lift(env)


def with_infos(role: Role, rows: Rows, **infos: Any) -> Rows:
    """The rows under a role that has these further infos."""
    table = np.zeros(len(rows), role.row_type)
    for name in role.row_type.names or ():
        table[name] = infos[name] if name in infos else rows.table[name]
    return Rows(role, table, rows.obs, rows.action_mask)

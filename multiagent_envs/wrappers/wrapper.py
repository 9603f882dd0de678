"""What every batch around another batch shares."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.randomness import STREAM, seed_streams
from multiagent_envs.adapters.lifting import lift
from multiagent_envs.core.batch import Batch, EnvOptions, Scope, Steps
from multiagent_envs.core.global_state import GlobalState
from multiagent_envs.core.rows import Arrays, Games, Role, Rows


class Wrapper(Batch[Any]):
    """Seeds, scores, rule changes and pictures are the inner batch's. A subclass overrides `_digest` at least."""

    def __init__(self, inner: Batch[Any], roles: Sequence[Role], options: EnvOptions | None = None) -> None:
        self.inner = inner
        super().__init__(options or inner.options, inner.settings, roles, inner.num_seats)
        self._needs_seeding, self._streams = inner._needs_seeding, inner._streams
        self.seats_are_roles, self.takes_turns, self.teams = inner.seats_are_roles, inner.takes_turns, inner.teams
        self.options_type = type(self.options)
        self._chance: Any = None
        self._pending: dict[str, Rows] = {}  # the inner batch's latest decisions

    def base_rows(self, rows: Rows) -> Rows:
        """Returns the inner batch's decisions behind some of this batch's."""
        pending = self._pending[self._base_role(rows.role.name)]
        return self.inner.observe(pending[pending.places_of(rows.slot)])

    def _base_role(self, name: str) -> str:
        return name

    def name_state(self, obs: Arrays) -> str:
        return self.inner.name_state(obs)

    def census(self, game: int = 0) -> dict[str, int]:
        return self.inner.census(game)

    def totals(self) -> NDArray[Any]:
        return self.inner.totals()

    def summarise(self, totals: NDArray[Any], games: int) -> dict[str, float]:
        return self.inner.summarise(totals, games)

    def _digest(self, steps: Steps) -> Steps:
        """Turns the inner batch's rows into this batch's."""
        return steps

    def _reset_games(self, streams: NDArray[np.uint64] | None, scope: Scope) -> Steps:
        return self._digest(self._reset_inner(streams, scope.games))

    def _step_games(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        return self._digest(self._step_inner(actions, scope._replace(observe=True)))

    def _reset_inner(self, streams: NDArray[np.uint64] | None, games: Games, observe: bool = True) -> Steps:
        if streams is not None:
            self.inner._needs_seeding, self.inner._streams = True, streams
        self.took_time, self._finished[:] = True, False
        return self.inner.reset(games=games, observe=observe)

    def _step_inner(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        inner = self.inner
        steps = inner.step(actions, *scope)
        self._finished[:], self._scores[:], self.took_time = inner._finished, inner._scores, inner.took_time
        return steps

    def _global_state(self) -> GlobalState | None:
        return self.inner._global_state()

    def _changes(self) -> int:
        return self.inner._changes()

    def _own_streams(self, streams: NDArray[np.uint64] | None) -> NDArray[Any]:
        """Returns random streams for the wrapper's own use. They are seeded with the games', but unrelated to them."""
        if streams is not None or self._chance is None:
            seeds = seed_streams(None, self.num_games) if streams is None else streams
            self._chance = (seeds ^ np.uint64(zlib.crc32(type(self).__name__.encode()) << 32)).view(STREAM)
        return self._chance

    def _reconfigure(self, options: EnvOptions) -> None:
        self.inner.reconfigure(
            **{name: getattr(options, name) for name in options.adjustable & options.model_fields_set}
        )

    def _draw(self, game: int, mode: str, names: Sequence[str] | None, seat: int | None) -> Any:
        return self.inner._draw(game, mode, names, seat)


def as_batch(env: Any) -> Batch[Any]:
    """Returns a batch as it is, the batch behind one of the suite's environments, or another library's one lifted."""
    for candidate in (env, getattr(env, "batch", None)):
        if isinstance(candidate, Batch):
            return candidate
    return lift(env)


def with_infos(role: Role, rows: Rows, **infos: Any) -> Rows:
    """Returns the rows under a role that has these further infos."""
    table = np.zeros(len(rows), role.row_type)
    for name in role.row_type.names or ():
        table[name] = infos[name] if name in infos else rows.table[name]
    return Rows(role, table, rows.obs, rows.action_mask)

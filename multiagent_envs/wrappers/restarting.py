"""Wrappers that must reach a game between its end and its restart, and so do the restarting themselves."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from PIL import Image

from games.drawing.palette import SEAT_COLOURS
from games.errors import InputError
from multiagent_envs.core.batch import Scope, Steps
from multiagent_envs.core.rows import Arrays, Role, Rows, Step, join
from multiagent_envs.files import require_unused
from multiagent_envs.wrappers.gif import Reel
from multiagent_envs.wrappers.mapping import Arguments, RowWrapper


class _Restarting(RowWrapper):
    def __init__(self, env: Any, roles: Sequence[str] | None = None) -> None:
        super().__init__(env, roles)
        has_options = any(role.is_low_level for role in self.roles.values())
        if self.num_games > 1 and (has_options or not self.supports_partial_step):
            raise InputError(
                f"{type(self.inner).__name__} cannot restart one game of many; put {type(self).__name__} beneath it"
            )

    def _begin(self, games: NDArray[np.bool_]) -> None:
        """Called when these games have just opened."""

    def _go_on(self, steps: Steps, scope: Scope) -> Steps:
        """Called after a step, and before any restart. It may end further games."""
        return steps

    def _reset_games(self, streams: NDArray[np.uint64] | None, scope: Scope) -> Steps:
        steps = super()._reset_games(streams, scope)
        self._begin(np.ones(self.num_games, bool) if scope.games is None else scope.games)
        return steps

    def _step_games(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        """Decisions are observed only after the restarts, so that joining them copies no observations."""
        inner, steps = self.inner, self._go_on(self._step_inner(actions, Scope(scope.games, False, False)), scope)
        endings = {name: self._shown(step.endings) for name, step in steps.items()}
        decisions = {name: step.decisions for name, step in steps.items()}
        if scope.autoreset and self._finished.any():
            for name, (opening, _) in inner.reset(games=self._finished, observe=False).items():
                decisions[name] = join([decisions[name], opening])
            self._begin(self._finished)
        self._pending = {name: inner.observe(rows) for name, rows in decisions.items()}
        return {name: Step(self._shown(rows), endings[name]) for name, rows in self._pending.items()}


class TimeLimit(_Restarting):
    """Truncates a game after `steps` steps of game time. Its seats then score the sum of their rewards."""

    def __init__(self, env: Any, steps: int) -> None:
        self._limit = Arguments.parse({"steps": steps}).steps
        super().__init__(env)
        self._clocks = np.zeros(self.num_games, np.int64)
        self._returns = np.zeros((self.num_games, self.num_seats))
        self._is_cut = np.zeros(self.num_games, bool)

    def _begin(self, games: NDArray[np.bool_]) -> None:
        self._clocks[games], self._returns[games], self._is_cut[games] = 0, 0, False

    def _step_inner(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        """Holds the truncated games still, since the inner batch does not know that they are over."""
        moving = ~self._is_cut if scope.games is None else scope.games & ~self._is_cut
        steps, finished = self.inner.step(actions, moving, scope.observe, scope.autoreset), self.inner._finished
        self._finished[:], self.took_time = finished, self.inner.took_time
        self._scores[finished] = self.inner._scores[finished]
        self._clocks += moving * self.took_time
        return steps

    def _go_on(self, steps: Steps, scope: Scope) -> Steps:
        playing = np.zeros(self.num_games, bool)
        for step in steps.values():
            playing[step.decisions.game] = True
            self._count(*step)
        cut = playing & (self._clocks >= self._limit)
        if not cut.any():
            return steps
        for name, (decisions, endings) in steps.items():
            rows = self.inner.waiting(name)
            waiting = [] if rows is None else [rows[cut[rows.game]]]
            self._count(*waiting)
            # There are no births on an episode's last step, and so no newborn to end.
            stopped = join([self.inner.observe(decisions[cut[decisions.game] & ~decisions.first]), *waiting])
            stopped.table["truncated"] = True
            steps[name] = Step(decisions[~cut[decisions.game]], join([endings, stopped]))
        self._finished[cut], self._scores[cut], self._is_cut[cut] = True, self._returns[cut], True
        return steps

    def _count(self, *parts: Rows) -> None:
        for rows in (rows for rows in parts if not rows.role.is_low_level):
            seats = rows.game * self.num_seats + rows.seat
            self._returns += np.bincount(seats, rows.reward, self._returns.size).reshape(self._returns.shape)


class Pixels(_Restarting):
    """Agents see their game's picture as [height, width, RGB], without what is hidden from their seat.

    In a game of several seats, a frame in the seat's colour tells an agent which of the players it is.
    """

    def __init__(self, env: Any, height: int = 64, width: int = 64, roles: Sequence[str] | None = None) -> None:
        self._size = Arguments.parse({"height": height, "width": width})
        super().__init__(env, roles)
        self._require_room(6 * height * width * sum(role.slots for role in self.roles.values()))
        for name in (name for name in self._changed if self.seats_are_roles and self.roles[name].slots > 1):
            raise InputError(f"all the {name} agents would see one picture, and none could find itself; use a window")

    def _role(self, role: Role) -> Role:
        return replace(role, observation_space=spaces.Box(0, 255, (self._size.height, self._size.width, 3), np.uint8))

    def _convert(self, rows: Rows) -> Rows:
        size, drawn = self._size, None
        pictures = np.empty((len(rows), size.height, size.width, 3), np.uint8)
        for picture, game, seat in zip(pictures, rows.game.tolist(), rows.seat.tolist(), strict=True):
            if game != drawn or self.takes_turns:  # of the suite's games, only those of turns hide anything
                whole = Image.fromarray(self.inner.render("rgb_array", game, seat=seat)).convert("RGB")
                drawn, small = game, np.asarray(whole.resize((size.width, size.height), Image.Resampling.BOX))
            picture[:] = small
            if self.num_seats > 1:
                picture[[0, -1]] = picture[:, [0, -1]] = SEAT_COLOURS[seat % len(SEAT_COLOURS)]
        return Rows(self.roles[rows.role.name], rows.table, pictures, rows.action_mask)


class Video(_Restarting):
    """Writes every `every`-th episode of game 0, when it ends, as `episode-N.gif` in a new or empty folder."""

    def __init__(self, env: Any, folder: str | Path, every: int = 1) -> None:
        self._folder = Path(folder).expanduser()
        self._every = Arguments.parse({"every": every}).every
        self._episode = -1
        require_unused(self._folder)
        self._reel: Reel | None = None
        super().__init__(env)

    def _begin(self, games: NDArray[np.bool_]) -> None:
        if games[0]:
            self._episode += 1
            self._reel = None if self._episode % self._every else Reel()
            self._film()

    def _go_on(self, steps: Steps, scope: Scope) -> Steps:
        if self.took_time and (scope.games is None or scope.games[0]):
            self._film()
        if self._reel and self._finished[0]:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._reel.save(self._folder / f"episode-{self._episode}.gif")
            self._reel = None
        return steps

    def _film(self) -> None:
        if self._reel:
            self._reel.add(self.inner.render("rgb_array"))

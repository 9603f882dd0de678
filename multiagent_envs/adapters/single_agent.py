"""Plays one agent of each game against given players. The Gymnasium views are built on this."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.randomness import child_seed
from games.errors import InputError, unknown
from multiagent_envs.core.actions import check_actions
from multiagent_envs.core.batch import Batch, Step
from multiagent_envs.core.rows import Arrays, Rows, scatter, take, zeros
from multiagent_envs.core.slots import NOT_STARTED
from multiagent_envs.players.loading import seater
from multiagent_envs.players.protocol import Player

NOBODY = -1
Games = NDArray[np.bool_]  # a flag for each game


class Solo:
    """The learner is the first agent of its role and seat to appear in an episode, which ends when that agent does.

    `opponents` fill the other seats in order. The last one also plays any seats that are left, and the learner's
    teammates. `rows` has the learner's latest row in each game, and `has_ended` says whether that row is its ending.
    """

    def __init__(self, batch: Batch[Any], opponents: Any, seat: int, role: str | None) -> None:
        if not isinstance(seat, int) or not 0 <= seat < batch.num_seats:
            raise InputError(f"seat is {seat!r}; seats are 0 to {batch.num_seats - 1}")
        role = role or list(batch.roles)[seat if batch.seats_are_roles else 0]
        if role not in batch.roles:
            raise unknown("role", role, batch.roles)
        given = list(opponents) if isinstance(opponents, list | tuple) else [opponents]
        if not 0 < len(given) <= batch.num_seats:
            raise InputError(f"got {len(given)} opponents for a game of {batch.num_seats} seats")
        self.batch, self.role, self._seat, count = batch, batch.roles[role], seat, batch.num_games
        self._opponents, self._seaters = given, [seater(player, batch) for player in given]
        self._players: Sequence[Player] = ()
        self._player_of_seat = np.insert(np.arange(batch.num_seats - 1), seat, len(given)).clip(max=len(given) - 1)
        masks = np.zeros((count, self.role.mask_size), bool) if self.role.mask_size else None
        self.rows = Rows(
            self.role, np.zeros(count, self.role.row_type), zeros(self.role.observation_space, count), masks
        )
        self.has_ended, self._has_row, self._slot = np.ones(count, bool), np.ones(count, bool), np.full(count, NOBODY)
        self._actions = {name: zeros(each.action_space, count * each.slots) for name, each in batch.roles.items()}

    @cached_property
    def _seaters(self) -> list[Callable[[int | None], Player]]:
        return [seater(player, self.batch) for player in self._opponents]

    def __getstate__(self) -> dict[str, Any]:
        """The seaters may be closures, so a copy loads the opponents again if it needs to seat them."""
        return {name: value for name, value in vars(self).items() if name != "_seaters"}

    def reset(self, seed: int | None, games: Games) -> None:
        if seed is not None:
            self.batch.seed(seed)
        if seed is not None or not self._players:
            seeds = (None if seed is None else child_seed(seed, index) for index in range(len(self._seaters)))
            self._players = [seat_at(each) for seat_at, each in zip(self._seaters, seeds, strict=True)]
        self._has_row = ~games
        self._restart(games)
        self._play_to_the_next_rows()

    def require_start(self) -> None:
        if not self._players:
            raise InputError(NOT_STARTED)

    def masks(self) -> NDArray[np.bool_]:
        self.require_start()
        if self.rows.action_mask is None:
            raise InputError(f"role {self.role.name!r} acts in {self.role.action_space}, which has no mask")
        return self.rows.action_mask.copy()

    def advance(self, actions: Arrays) -> None:
        """Plays a checked action in each game, or restarts the game if its learner has ended."""
        scatter(self._actions[self.role.name], self._slot, actions)
        self._has_row[:] = False
        self._restart(self.has_ended.copy())
        self._play_to_the_next_rows()

    def _play_to_the_next_rows(self) -> None:
        """After the first step, only games in which the learner waits are left. A compiled bot plays those out."""
        play_alone, is_first = len(self._players) == 1 and getattr(self._players[0], "play_while_waiting", None), True
        while np.count_nonzero(games := ~self._has_row):
            steps = (
                play_alone(self._seat, self._actions[self.role.name], games) if play_alone and not is_first else None
            )
            self._take_in(steps or self._step(games))
            is_first = False
            # A game that ends before the learner has acted is not an episode of its own.
            self._restart(self.batch.finished & ~self._has_row)

    def _step(self, games: Games) -> dict[str, Step]:
        actions = {
            name: take(self._actions[name], table["slot"]) for name, table in self.batch._deciding(games).items()
        }
        return self.batch.step(actions, games, observe=False, autoreset=False)

    def _restart(self, games: Games) -> None:
        if np.count_nonzero(games):
            steps = self.batch.reset(games=games, observe=False)
            self._slot[games], self.has_ended[games] = NOBODY, False
            self._take_in(steps)

    def _take_in(self, steps: dict[str, Step]) -> None:
        """Keeps the learners' rows from the games that have moved, and has the opponents answer theirs."""
        decisions, endings = steps[self.role.name]
        if len(endings):
            is_own = self._is_own(endings) & ~self.has_ended[endings.game]
            self._keep(endings, is_own)
            self.has_ended[endings.game[is_own]] = True
        if np.count_nonzero(self._slot == NOBODY):
            self._find_learners(decisions)
        for decisions, _ in steps.values():
            if len(decisions):
                self._answer(decisions)

    def _find_learners(self, rows: Rows) -> None:
        is_candidate = rows.first & (rows.seat == self._seat) & (self._slot[rows.game] == NOBODY)
        # Of several assignments to one game NumPy keeps the last, so this goes backwards.
        self._slot[rows.game[is_candidate][::-1]] = rows.slot[is_candidate][::-1]

    def _is_own(self, rows: Rows) -> NDArray[np.bool_]:
        return rows.slot == self._slot.take(rows.game)

    def _keep(self, rows: Rows, is_own: NDArray[np.bool_]) -> None:
        """Copies the learners' rows into `self.rows`."""
        if not np.count_nonzero(is_own):
            return
        own, kept = self.batch.observe(rows[is_own]), self.rows
        games = own.game.astype(np.intp)
        kept.table.put(games, own.table)
        scatter(kept.obs, games, own.obs)
        if kept.action_mask is not None:
            kept.action_mask[games] = own.action_mask
        self._has_row[games] = True

    def _answer(self, decisions: Rows) -> None:
        role, is_asked = decisions.role, ~self.has_ended.take(decisions.game)
        if role.name == self.role.name:
            self._keep(decisions, is_own := self._is_own(decisions) & is_asked)
            is_asked &= ~is_own
        owners = self._player_of_seat.take(decisions.seat)
        for index, player in enumerate(self._players):
            if len(places := np.flatnonzero(is_asked & (owners == index))):
                rows = self.batch.observe(decisions[places]) if player.reads_obs else decisions[places]
                slots = decisions.slot.take(places)
                scatter(self._actions[role.name], slots, check_actions(role, rows.table, player.act(rows)))

"""One agent of each game against given players: what the Gymnasium views stand on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.errors import InputError, unknown
from games.randomness import child_seed
from multiagent_envs.actions import check_actions
from multiagent_envs.batch import Batch, Step
from multiagent_envs.entrants import seater
from multiagent_envs.rows import Arrays, Rows, map_arrays, space_tree, take

NOBODY = -1


class Solo:
    """The learner is the first agent of its role and seat to appear in an episode, which ends when that agent does.

    `opponents` fill the other seats in order, and the last one the rest, and any other agent of the learner's seat.
    After `advance`, `rows` has the learner's latest row in each game, and `has_ended` whether that is its ending.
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
        batch.stop_restarting()
        self.batch, self.role, self._seat = batch, batch.roles[role], seat
        self._seaters = [seater(player, batch) for player in given]
        self._player_of_seat = np.insert(np.arange(batch.num_seats - 1), seat, len(given)).clip(max=len(given) - 1)
        self._slot, self.has_ended = np.full(batch.num_games, NOBODY), np.ones(batch.num_games, bool)
        self._actions = {
            name: _blank(each.action_space, batch.num_games * each.slots) for name, each in batch.roles.items()
        }
        self._players: Sequence[Any] = ()

    def reset(self, seed: int | None) -> None:
        if seed is not None or not self._players:
            seeds = (None if seed is None else child_seed(seed, index) for index in range(len(self._seaters)))
            self._players = [seat_at(each) for seat_at, each in zip(self._seaters, seeds, strict=True)]
        if seed is not None:
            self.batch.seed(seed)
        self.has_ended[:] = True
        self.advance(None)

    def check(self, actions: Any) -> Arrays:
        """An action for each game."""
        if not self._players:
            raise InputError("no game has started; call reset()")
        return check_actions(self.role, self.rows.table, actions)

    def advance(self, actions: Arrays) -> None:
        """Play the checked actions, or open a game anew where the learner has ended, up to the learner's next row."""
        count, moving = self.batch.num_games, ~self.has_ended
        obs, masks = _blank(self.role.observation_space, count, np.empty), np.empty((count, self.role.mask_size), bool)
        self.rows = Rows(self.role, np.empty(count, self.role.row_type), obs, masks if self.role.mask_size else None)
        opening, self._has_row = self.has_ended.copy(), np.zeros(count, bool)
        if moving.any():
            _scatter(self._actions[self.role.name], self._slot[moving], take(actions, moving))
        while not self._has_row.all():
            if moving.any():
                self._take_in(self.batch.step(self._pending_actions(moving), moving))
                # A game that ends before the learner has acted is no episode of its own.
                opening |= self.batch.finished & ~self._has_row
            if opening.any():
                self._slot[opening], self.has_ended[opening] = NOBODY, False
                self._take_in(self.batch.reset(games=opening))
            opening[:], moving = False, ~self._has_row

    def _pending_actions(self, moving: NDArray[np.bool_]) -> dict[str, Arrays]:
        slots = {
            name: table["slot"][moving.take(table["game"])] for name, table in (self.batch._deciding or {}).items()
        }
        return {name: take(self._actions[name], own.astype(np.intp)) for name, own in slots.items() if len(own)}

    def _take_in(self, steps: dict[str, Step]) -> None:
        for name, (decisions, endings) in steps.items():
            others = np.arange(len(decisions))
            if name == self.role.name:
                self._keep(endings, (endings.slot == self._slot.take(endings.game)).nonzero()[0], True)
                self._claim(decisions)
                is_own = (decisions.slot == self._slot.take(decisions.game)) & ~self.has_ended.take(decisions.game)
                self._keep(decisions, is_own.nonzero()[0], False)
                others = (~is_own & ~self.has_ended.take(decisions.game)).nonzero()[0]
            self._ask_opponents(decisions, others)

    def _claim(self, decisions: Rows) -> None:
        candidates = (decisions.first & (decisions.seat == self._seat)).nonzero()[0]
        candidates = candidates[self._slot[decisions.game[candidates]] == NOBODY]
        games, firsts = np.unique(decisions.game[candidates], return_index=True)
        self._slot[games] = decisions.slot[candidates[firsts]]

    def _keep(self, rows: Rows, places: NDArray[np.intp], are_endings: bool) -> None:
        if len(places):
            own, raw = rows[places], f"V{self.role.row_type.itemsize}"
            games = own.game.astype(np.intp)
            self.rows.table.view(raw)[games], self._has_row[games], self.has_ended[games] = (
                own.table.view(raw),
                True,
                are_endings,
            )
            _scatter(self.rows.obs, games, own.obs)
            if own.action_mask is not None:
                _scatter(self.rows.action_mask, games, own.action_mask)

    def _ask_opponents(self, decisions: Rows, places: NDArray[np.intp]) -> None:
        owners = self._player_of_seat.take(decisions.seat[places]) if len(self._players) > 1 else None
        for index, player in enumerate(self._players):
            if len(own := places if owners is None else places[owners == index]):
                shown = (
                    decisions
                    if getattr(player, "reads_obs", True)
                    else Rows(decisions.role, decisions.table, None, decisions.action_mask)
                )
                rows = shown[own]
                _scatter(
                    self._actions[rows.role.name], rows.slot, check_actions(rows.role, rows.table, player.act(rows))
                )


def _blank(space: Any, count: int, make: Any = np.zeros) -> Arrays:
    return map_arrays(lambda part: make((count, *part.shape), part.dtype), space_tree(space))


def _scatter(stores: Arrays, places: NDArray[Any], values: Arrays) -> None:
    map_arrays(lambda store, part: store.__setitem__(places, part), stores, values)

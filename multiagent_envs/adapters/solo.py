"""One agent of each game against given players: what the Gymnasium views stand on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiling import kernel
from games.errors import InputError, unknown
from games.intrinsics import copy_bytes
from games.randomness import child_seed
from multiagent_envs.actions import check_actions
from multiagent_envs.batch import Batch, Step
from multiagent_envs.entrants import seater
from multiagent_envs.rows import Arrays, Rows, leaves, map_arrays, scatter, space_tree, take

NOBODY = -1
_OWN, _GAMES, _OTHERS = range(3)  # the learner's places among some rows, its games, and the others' places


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
            scatter(self._actions[self.role.name], self._slot[moving], take(actions, moving.nonzero()[0]))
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
        slots = {name: _slots_in(table, moving) for name, table in (self.batch._deciding or {}).items()}
        return {name: take(self._actions[name], own) for name, own in slots.items() if len(own)}

    def _take_in(self, steps: dict[str, Step]) -> None:
        for name, (decisions, endings) in steps.items():
            if name == self.role.name:
                self._keep_own(endings, True)
                others = self._keep_own(decisions, False)
            else:
                others = np.arange(len(decisions))
            self._ask_opponents(decisions, others)

    def _keep_own(self, rows: Rows, are_endings: bool) -> NDArray[np.intp]:
        """Returns the places of the others' rows, in the games where the learner lives."""
        places = np.empty((3, len(rows)), np.intp)
        if not len(rows):
            return places[0]
        own, others = _sort(rows.table, are_endings, self._seat, self._slot, self.has_ended, self._has_row, places)
        kept, sources = ([each.table, *leaves(each.obs), each.action_mask] for each in (self.rows, rows))
        for store, source in zip(kept, sources, strict=True):
            if own and store is not None:
                source = np.ascontiguousarray(source, store.dtype).reshape(len(rows), *store.shape[1:])
                _copy_rows(store.ravel().view("u1"), source.ravel().view("u1"), store.strides[0], places, own)
        return places[_OTHERS, :others]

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
                scatter(
                    self._actions[rows.role.name], rows.slot, check_actions(rows.role, rows.table, player.act(rows))
                )


@kernel
def _sort(
    table: Any, are_endings: bool, seat: int, slots: Any, has_ended: Any, has_row: Any, places: Any
) -> tuple[int, int]:
    """Fills in `places`, and returns how many rows are the learner's and how many the others'."""
    own = others = 0
    for index, row in enumerate(table):
        if not 0 <= row.game < len(slots):
            raise IndexError("a row's game is not in the batch")
        if slots[row.game] == NOBODY and row.first and row.seat == seat and not are_endings:
            slots[row.game] = row.slot
        if has_ended[row.game]:
            continue
        if row.slot == slots[row.game]:
            places[_OWN, own], places[_GAMES, own], own = index, row.game, own + 1
            has_row[row.game], has_ended[row.game] = True, are_endings
        else:
            places[_OTHERS, others], others = index, others + 1
    return own, others


@kernel
def _copy_rows(store: Any, source: Any, width: int, places: Any, count: int) -> None:
    for index in range(count):
        copy_bytes(store, places[_GAMES, index] * width, source, places[_OWN, index] * width, width)


@kernel
def _find_slots(table: Any, games: Any, slots: Any) -> int:
    count = 0
    for row in table:
        slots[count] = row.slot
        count += 0 <= row.game < len(games) and games[row.game]
    return count


def _slots_in(table: NDArray[Any], games: NDArray[np.bool_]) -> NDArray[np.intp]:
    slots = np.empty(len(table), np.intp)
    return slots[: _find_slots(table, games, slots)]


def _blank(space: Any, count: int, make: Any = np.zeros) -> Arrays:
    return map_arrays(lambda part: make((count, *part.shape), part.dtype), space_tree(space))

"""One agent of each game against given players: what the Gymnasium views stand on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import kernel
from games.compiler.intrinsics import copy_record
from games.compiler.randomness import child_seed
from games.errors import InputError, unknown
from multiagent_envs.core.actions import check_actions
from multiagent_envs.core.allocating import blank_table
from multiagent_envs.core.batch import Batch, Step
from multiagent_envs.core.merging import arrays_of, copy_rows
from multiagent_envs.core.rows import Arrays, Rows, map_arrays, scatter, space_tree
from multiagent_envs.players.loading import seater

NOBODY = -1  # every bit is set
_OWN, _GAMES, _OTHERS = range(3)  # the learner's places among some rows, its games, and the others' places


class _Learners(NamedTuple):
    """By game."""

    slot: Any
    has_row: Any
    has_ended: Any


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
        batch.stop_drawing()
        self.batch, self.role, self._seat = batch, batch.roles[role], seat
        self._seaters = [seater(player, batch) for player in given]
        self._player_of_seat = np.insert(np.arange(batch.num_seats - 1), seat, len(given)).clip(max=len(given) - 1)
        self._none, self.has_ended = np.zeros(batch.num_games, bool), np.ones(batch.num_games, bool)
        self._learners = _Learners(np.zeros(batch.num_games, np.intp), self._none.copy(), self.has_ended)
        self._actions = {
            name: _blank(each.action_space, batch.num_games * each.slots) for name, each in batch.roles.items()
        }
        self._players: Sequence[Any] = ()

    def reset(self, seed: int | None) -> None:
        if seed is not None or not self._players:
            seeds = (None if seed is None else child_seed(seed, index) for index in range(len(self._seaters)))
            self._players = [seat_at(each) for seat_at, each in zip(self._seaters, seeds, strict=True)]
            rivals = (seat for seat in range(self.batch.num_seats) if seat != self._seat)
            self.batch.hand_over({seat: self._players[self._player_of_seat[seat]] for seat in rivals})
        if seed is not None:
            self.batch.seed(seed)
        self.has_ended[:] = True
        self._play_to_the_next_rows()

    def check(self, actions: Any) -> Arrays:
        """An action for each game."""
        if not self._players:
            raise InputError("no game has started; call reset()")
        return check_actions(self.role, self.rows.table, actions)

    def advance(self, actions: Arrays) -> None:
        """Play the checked actions, or open a game anew where the learner has ended, up to the learner's next row."""
        scatter(self._actions[self.role.name], self._learners.slot, actions)
        self._play_to_the_next_rows()

    def _play_to_the_next_rows(self) -> None:
        batch, count = self.batch, self.batch.num_games
        self.rows = Rows(self.role, blank_table(self.role.row_type, count), None, None)
        if batch.is_drawing:
            self.rows.obs = _blank(self.role.observation_space, count, np.empty)
            self.rows.action_mask = np.empty((count, self.role.mask_size), bool) if self.role.mask_size else None
        moving = np.empty(count, bool)
        opening = np.empty(count, bool)
        finished = self._none
        is_first_round = True
        while any(counts := _plan(*self._learners, finished, is_first_round, moving, opening)):
            if counts[0]:
                self._take_in(batch.step_by_slot(self._actions, moving if counts[0] < count else None))
            finished = batch.finished if counts[0] else self._none
            if counts[1]:
                self._take_in(batch.reset(games=opening if counts[1] < count else None))
            is_first_round = False
        self.rows = batch.drawn(self.rows)  # every game stands where its row was made

    def _take_in(self, steps: dict[str, Step]) -> None:
        for name, (decisions, endings) in steps.items():
            if name == self.role.name and len(endings.table):
                self._keep_own(endings, True)
            if len(decisions.table):
                others = self._keep_own(decisions, False) if name == self.role.name else np.arange(len(decisions))
                self._ask_opponents(decisions, others)

    def _keep_own(self, rows: Rows, are_endings: bool) -> NDArray[np.intp]:
        """Returns the places of the others' rows, in the games where the learner lives."""
        places, kept = np.empty((3, len(rows.table)), np.intp), self.rows
        own, others = _sort(rows.table, are_endings, self._seat, *self._learners, kept.table, places)
        if own and kept.obs is not None:
            for store, source in zip(arrays_of(kept), arrays_of(rows), strict=True):
                copy_rows(store, places[_GAMES, :own], source, places[_OWN, :own])
        return places[_OTHERS, :others]

    def _ask_opponents(self, decisions: Rows, places: NDArray[np.intp]) -> None:
        role = decisions.role
        owners = self._player_of_seat.take(decisions.seat[places]) if len(self._players) > 1 else None
        for index, player in enumerate(self._players):
            if len(own := places if owners is None else places[owners == index]):
                rows = self._rows_for(player, decisions, own)
                scatter(self._actions[role.name], rows.table["slot"], check_actions(role, rows.table, player.act(rows)))

    def _rows_for(self, player: Any, decisions: Rows, places: NDArray[np.intp]) -> Rows:
        """With no more in them than the player reads."""
        if not player.reads_obs:
            decisions = Rows(decisions.role, decisions.table, None, None)
        rows = decisions[places] if len(places) < len(decisions) else decisions
        if self.batch.is_drawing or not player.reads_obs:
            return rows
        return self.batch.drawn(rows)


@kernel
def _plan(
    slot: Any, has_row: Any, has_ended: Any, finished: Any, is_first_round: bool, moving: Any, opening: Any
) -> tuple[int, int]:
    """Of the games where the learner has no row yet, flag those to step and those to open anew, and count each."""
    steps = openings = 0
    for game in range(len(slot)):
        is_done = has_row[game] = has_row[game] & (not is_first_round)
        # A game that ends before the learner has acted is no episode of its own.
        opens = opening[game] = (has_ended[game] & is_first_round) | (finished[game] & (not is_done))
        moves = moving[game] = not (is_done | opens)
        slot[game], has_ended[game] = slot[game] | NOBODY * opens, has_ended[game] & (not opens)
        steps, openings = steps + moves, openings + opens
    return steps, openings


@kernel
def _sort(
    table: Any, are_endings: bool, seat: int, slot: Any, has_row: Any, has_ended: Any, kept: Any, places: Any
) -> tuple[int, int]:
    """Keeps the learner's rows, fills in `places`, and returns how many are the learner's and how many the others'."""
    own = others = 0
    for index, row in enumerate(table):
        if not 0 <= row.game < len(slot):
            raise IndexError("a row's game is not in the batch")
        if slot[row.game] == NOBODY and row.first and row.seat == seat and not are_endings:
            slot[row.game] = row.slot
        if has_ended[row.game]:
            continue
        if row.slot == slot[row.game]:
            copy_record(kept[row.game], row)
            places[_OWN, own], places[_GAMES, own], own = index, row.game, own + 1
            has_row[row.game], has_ended[row.game] = True, are_endings
        else:
            places[_OTHERS, others], others = index, others + 1
    return own, others


def _blank(space: Any, count: int, make: Any = np.zeros) -> Arrays:
    return map_arrays(lambda part: make((count, *part.shape), part.dtype), space_tree(space))

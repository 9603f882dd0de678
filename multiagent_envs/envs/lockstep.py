"""The stepping shared by games that have one role, one agent a seat, and one record a game."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import Part, kernel
from games.compiler.intrinsics import copy_record
from games.errors import InputError
from multiagent_envs.core.allocating import Allocator, blank_table, row_bytes
from multiagent_envs.core.batch import BatchSettings, OptionsType, Step
from multiagent_envs.core.rows import FOREIGN_ROWS, Arrays, Role, Rows
from multiagent_envs.core.threads import in_parallel
from multiagent_envs.envs.records import RecordBatch


class LockstepBatch(RecordBatch[OptionsType]):
    """A step plays and counts first, so that its rows can be allocated exactly, and then fills them.

    The record of a game needs the field `rng`. A `part` is the games that are handled together.
    """

    weight: float = 1  # of a step's work, beside that of a small board game
    _keeps_finals = False

    def __init__(
        self,
        options: OptionsType,
        settings: BatchSettings,
        role: Role,
        record: np.dtype[Any],
        opening_rows: int | None = None,
    ) -> None:
        # Decisions and endings may both be full, and an observation may remember a frame.
        game_bytes = record.itemsize + 3 * role.slots * row_bytes(role)
        super().__init__(options, settings, [role], role.slots, game_bytes)
        self.games = np.zeros(self.num_games, record)
        self._role, self._allocate = role, Allocator(role).rows
        self._opening_rows = opening_rows or role.slots  # how many decide at the start of an episode
        self._divide(self.weight)
        self._stepped = self._parts  # those of the latest step
        self._buffers: dict[str, Rows] = {}
        self._no_rows = self._allocate(0)

    @abstractmethod
    def _advance(self, part: Part, actions: Arrays) -> tuple[int, int]:
        """Play a step. Returns how many decisions, restarts included, and how many endings follow."""

    @abstractmethod
    def _restart(self, part: Part, which: NDArray[np.bool_]) -> None:
        """Start a new episode in these games."""

    @abstractmethod
    def _list(self, part: Part, endings: bool, table: NDArray[Any]) -> None:
        """Fill in the table of the endings, or else of the decisions."""

    @abstractmethod
    def _observe(self, rows: Rows) -> None:
        """Fill in the observations and masks that go with their table."""

    def stop_drawing(self) -> None:
        self.is_drawing = self.settings.autoreset  # after a restart, endings could no longer be drawn

    def drawn(self, rows: Rows) -> Rows:
        if rows.obs is not None:
            return rows
        seen = self._allocate(len(rows))
        seen.table = self.own_table(rows)
        self._observe(seen)
        return seen

    def own_table(self, rows: Rows) -> NDArray[Any]:
        """The table of rows that a caller hands back, checked before a kernel takes indices from it."""
        table = np.ascontiguousarray(rows.table)
        is_own = self._deciding is not None and table.dtype == self._role.row_type
        if not is_own or not _are_in_range(table, self.num_games, self.num_seats):
            raise InputError(FOREIGN_ROWS)
        return table

    def locate(self, table: NDArray[Any]) -> NDArray[Any]:
        """The table with `game` as an index into `games`, where a view finds a restarted game's last position."""
        if not self._keeps_finals or not _has_past_rows(table, self._finished):
            return table
        located = blank_table(table.dtype, len(table))
        _locate(table, self._finished, located)
        return located

    def _keep_finals(self) -> None:
        """From now on, the second half of `games` has each game as its last episode ended."""
        if self.settings.autoreset and not self._keeps_finals:
            self.games = np.concatenate([self.games, self.games], dtype=self.games.dtype)
            self._keeps_finals = True

    def _reset(self, streams: NDArray[np.uint64] | None) -> dict[str, Step]:
        if streams is not None:
            self.games["rng"][: self.num_games] = streams
        parts, opening = self._choose_parts(), np.ones(self.num_games, bool)
        for part in parts:
            self._restart(part, opening)
        return self._report([(len(part) * self._opening_rows, 0) for part in parts])

    def _step(self, actions: dict[str, Arrays]) -> dict[str, Step]:
        chosen = actions[self._role.name]
        self._stepped = parts = self._choose_parts()
        if len(parts) == 1:
            return self._report([self._advance(parts[0], chosen)])
        shares = [chosen[start:stop] for start, stop in pairwise(self._first_rows(self._role.name))]
        return self._report(in_parallel(self._advance, list(zip(parts, shares, strict=True)), self.settings.threads))

    def _report(self, counts: list[tuple[int, int]]) -> dict[str, Step]:
        """`counts` has how many decisions and endings each part has."""
        is_whole = len(counts) == 1
        deciding, ending = counts[0] if is_whole else map(sum, zip(*counts, strict=True))
        decisions = self._make_rows("decisions", deciding)
        endings = self._make_rows("endings", ending) if ending else self._no_rows
        if is_whole:
            self._report_part(self._parts[0], decisions, endings)
        else:
            shares = map(_split, (decisions, endings), zip(*counts, strict=True))
            in_parallel(self._report_part, list(zip(self._parts, *shares, strict=True)), self.settings.threads)
        return {self._role.name: Step(decisions, endings)}

    def _report_part(self, part: Part, decisions: Rows, endings: Rows) -> None:
        if len(endings.table):
            self._list(part, True, endings.table)
            if self.is_drawing:
                self._observe(endings)
            if self._keeps_finals:
                _copy_finished(self.games, part, self._finished)
            if self.settings.autoreset:
                self._restart(part, self._finished)
        self._list(part, False, decisions.table)
        if self.is_drawing:
            self._observe(decisions)

    def _make_rows(self, purpose: str, count: int) -> Rows:
        """Uninitialised rows. With `reuse_buffers`, each purpose gets the same memory on every step."""
        if not self.is_drawing:
            return Rows(self._role, blank_table(self._role.row_type, count), None, None)
        if not self.settings.reuse_buffers:
            return self._allocate(count)
        if purpose not in self._buffers:
            self._buffers[purpose] = self._allocate(self.num_games * self.num_seats)
        return self._buffers[purpose][:count]


@kernel
def _are_in_range(table: Any, games: int, seats: int) -> bool:
    are_in_range = True
    for row in table:
        are_in_range &= (0 <= row.game < games) & (0 <= row.seat < seats) & (0 <= row.slot < games * seats)
    return are_in_range


@kernel
def _has_past_rows(table: Any, finished: Any) -> bool:
    has_any = False
    for row in table:
        has_any |= finished[row.game] & (not row.first)
    return has_any


@kernel
def _locate(table: Any, finished: Any, located: Any) -> None:
    for index, row in enumerate(table):
        copy_record(located[index], row)
        located[index].game += len(finished) * (finished[row.game] & (not row.first))


@kernel
def _copy_finished(games: Any, part: Part, finished: Any) -> None:
    for index in part:
        if finished[index]:
            copy_record(games[len(finished) + index], games[index])


def _split(rows: Any, counts: Sequence[int]) -> list[Any]:
    return [rows[stop - count : stop] for count, stop in zip(counts, np.cumsum(counts), strict=True)]

"""A policy that looks ahead before it moves."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.battlesnake.camera import MOVE_OF_ACTION
from games.battlesnake.search import Search
from multiagent_envs.player import Player, reads_obs, take_over_duties
from multiagent_envs.rows import Rows
from multiagent_envs.thoughts import listening

TRUST = 0.04  # in the policy: the value that a factor of e in its chances is worth
LEAST_CHANCE = 1e-4
MARGIN_SECONDS = 0.001
_searches = threading.local()


class SearchingPlayer:
    """It plays the move with the best sum of searched value and the guide's preference. A bot prefers its own move."""

    def __init__(self, guide: Player, batch: Any, seconds: float) -> None:
        self._guide, self._batch, self.seconds = guide, batch, seconds
        self._view, self.reads_obs = batch.view(), reads_obs(guide)
        take_over_duties(self, guide)
        _own_search()

    def act(self, rows: Rows) -> NDArray[Any]:
        moves = np.array([search(time.monotonic() + self.seconds) for search in self.prepare(rows)], np.int64)
        return self._batch.observer.to_actions(self._batch.games, rows.table, moves)

    def prepare(self, rows: Rows) -> list[Callable[[float], int]]:
        """Ask the guide. Returns a search for each row: it takes a deadline, gives a move, and runs on any thread."""
        games, chances = self._batch.games, np.full((len(rows), 4), 0.05)
        with listening() as thoughts:
            picked = self._batch.observer.to_moves(games, rows.table, np.asarray(self._guide.act(rows), np.int64))
        chances[np.arange(len(rows)), picked] = 1
        for thought in (thought for thought in thoughts if thought.rows.role.action_names):
            seen, moves = thought.rows, np.arange(4)
            if seen.role.action_names[0] != "up":  # its actions are relative to the heading
                moves = MOVE_OF_ACTION[games["heading"][seen.game, seen.seat]]
            chances[rows.places_of(seen.slot)[:, None], moves] = thought.chances
        chances = chances.clip(LEAST_CHANCE) * self._view.observe(rows).action_mask
        return [
            partial(_look_ahead, games[game : game + 1].copy(), seat, own)
            for game, seat, own in zip(rows.game.tolist(), rows.seat.tolist(), chances, strict=True)
        ]


def _look_ahead(game: Any, snake: int, chances: NDArray[Any], deadline: float) -> int:
    moves = chances.nonzero()[0].tolist()
    if len(moves) == 1:
        return moves[0]
    values = _own_search().values(game, snake, moves, deadline - MARGIN_SECONDS)
    return moves[(values + TRUST * np.log(chances[moves])).argmax()]


def _own_search() -> Search:
    if not hasattr(_searches, "own"):
        _searches.own = Search()
    return _searches.own

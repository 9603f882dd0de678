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
from multiagent_envs.core.rows import Rows
from multiagent_envs.players.protocol import Choice, Player, PlayerWrapper

TRUST = 0.04  # in the policy: the value that a factor of e in its probs is worth
LEAST_CHANCE = 1e-4
MARGIN_SECONDS = 0.001
_searches = threading.local()


class SearchingPlayer(PlayerWrapper):
    """It plays the move with the best sum of searched value and the guide's preference. A bot prefers its own move."""

    def __init__(self, guide: Player, batch: Any, seconds: float) -> None:
        super().__init__(guide)
        self._batch, self._view, self.seconds = batch, batch.view(), seconds
        _own_search()

    def choose(self, rows: Rows) -> Choice:
        advice = self.player.choose(rows)
        moves = np.array([search(time.monotonic() + self.seconds) for search in self._searches(rows, advice)], np.int64)
        return Choice(self._batch.to_actions(rows, moves), advice.outputs)

    def prepare(self, rows: Rows) -> list[Callable[[float], int]]:
        """Ask the guide. Returns a search for each row: it takes a deadline, gives a move, and runs on any thread."""
        return self._searches(rows, self.player.choose(rows))

    def _searches(self, rows: Rows, advice: Choice) -> list[Callable[[float], int]]:
        games, probs = self._batch.games, np.full((len(rows), 4), 0.05)
        picked = self._batch.to_moves(rows, np.asarray(advice.actions, np.int64))
        probs[np.arange(len(rows)), picked] = 1
        for output in (output for output in advice.outputs if output.rows.role.action_names):
            seen, moves = output.rows, np.arange(4)
            if seen.role.action_names[0] != "up":  # its actions are relative to the heading
                moves = MOVE_OF_ACTION[games["heading"][seen.game, seen.seat]]
            probs[rows.places_of(seen.slot)[:, None], moves] = output.probs
        probs = probs.clip(LEAST_CHANCE) * self._view.observe(rows).action_mask
        return [
            partial(_look_ahead, games[game : game + 1].copy(), seat, own)
            for game, seat, own in zip(rows.game.tolist(), rows.seat.tolist(), probs, strict=True)
        ]


def _look_ahead(game: Any, snake: int, probs: NDArray[Any], deadline: float) -> int:
    moves = probs.nonzero()[0].tolist()
    if len(moves) == 1:
        return moves[0]
    values = _own_search().values(game, snake, moves, deadline - MARGIN_SECONDS)
    return moves[(values + TRUST * np.log(probs[moves])).argmax()]


def _own_search() -> Search:
    if not hasattr(_searches, "own"):
        _searches.own = Search()
    return _searches.own

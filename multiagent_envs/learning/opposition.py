"""Who sits in the seats that the learning policies do not hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiagent_envs.batch import Batch
from multiagent_envs.entrants import make_player
from multiagent_envs.learning.settings import SELF
from multiagent_envs.player import Player

LEARNER = -1


class Opposition:
    """In each episode the learner has one seat for certain, and the others are drawn by weight."""

    def __init__(self, batch: Batch[Any], weights: Mapping[Any, float], seed: int | None = None) -> None:
        self._batch, self._rng = batch, np.random.default_rng(seed)
        self.players: list[Player] = []
        self._index_of_name: dict[Any, int] = {SELF: LEARNER}
        self.player_of_seat = np.full((batch.num_games, batch.num_seats), LEARNER)
        self.choose_from(weights)
        self.reseat(np.ones(batch.num_games, bool))

    def choose_from(self, weights: Mapping[Any, float]) -> None:
        """From each game's next episode."""
        weights = weights or {SELF: 1}
        for name in weights:
            if name not in self._index_of_name:
                self._index_of_name[name] = len(self.players)
                self.players.append(make_player(name, self._batch, int(self._rng.integers(1 << 62)), sample=True))
        self._candidates = np.array([self._index_of_name[name] for name in weights])
        self._chances = np.array(list(weights.values())) / sum(weights.values())

    def reseat(self, finished: NDArray[np.bool_]) -> None:
        games = finished.nonzero()[0]
        if self.players and len(games):
            seats = self._batch.num_seats
            self.player_of_seat[games] = self._rng.choice(self._candidates, (len(games), seats), p=self._chances)
            self.player_of_seat[games, self._rng.integers(seats, size=len(games))] = LEARNER

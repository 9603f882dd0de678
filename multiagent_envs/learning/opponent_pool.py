"""Chooses who plays against the learning policies in each game."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiagent_envs.core.batch import Batch
from multiagent_envs.learning.policy import NetworkPlayer
from multiagent_envs.learning.settings import SELF
from multiagent_envs.players.loading import seater

LEARNER = -1


class Opponents:
    """The players that the learner may meet, their weights, and their results."""

    player_of_seat: Any  # by [game, seat]: LEARNER, or a place in `players`

    def __init__(self, batch: Batch[Any], seed: int | None) -> None:
        self._batch, self._rng = batch, np.random.default_rng(seed)
        self.players: list[Any] = []
        self._names: list[Any] = []
        self._results = np.zeros((2, 0))

    def choose_from(self, weights: Mapping[Any, float], snapshots: Mapping[str, Any]) -> None:
        """Use these opponents from each game's next episode. `snapshots` holds the league's networks by name."""
        weights = weights or {SELF: 1}
        for name in (name for name in weights if name != SELF and name not in self._names):
            self._admit(name, self._load(name, snapshots, int(self._rng.integers(1 << 62))), weights)
        self._candidates = np.array([LEARNER if name == SELF else self._names.index(name) for name in weights])
        self._probs = np.array(list(weights.values())) / sum(weights.values())

    def collect_results(self) -> dict[Any, tuple[float, float]]:
        """Returns each opponent's meetings with the learner since the last call, and in how many it finished ahead."""
        results = {
            name: (count, ahead)
            for name, (count, ahead) in zip(self._names, self._results.T.tolist(), strict=True)
            if count
        }
        self._results[:] = 0
        return results

    def _load(self, name: Any, snapshots: Mapping[str, Any], seed: int) -> Any:
        return (
            NetworkPlayer(snapshots[name], seed, True) if name in snapshots else seater(name, self._batch, True)(seed)
        )

    def _admit(self, name: Any, player: Any, wanted: Mapping[Any, float]) -> None:
        """Add a player. It replaces one that is neither wanted nor still playing, if there is any."""
        for index, other in enumerate(self._names):
            if other not in wanted and index not in self.player_of_seat:
                self._names[index], self.players[index], self._results[:, index] = name, player, 0
                return
        self._names.append(name)
        self.players.append(player)
        self._results = np.pad(self._results, [(0, 0), (0, 1)])


class OpponentPool(Opponents):
    """In each episode the learner has one seat for certain, with its team. The other teams are sampled by weight."""

    def __init__(self, batch: Batch[Any], weights: Mapping[Any, float], seed: int | None = None) -> None:
        super().__init__(batch, seed)
        self.player_of_seat = np.full((batch.num_games, batch.num_seats), LEARNER)
        self._teams = batch.team_of_seat
        self._home = np.zeros(batch.num_games, int)  # the seat that the learner has for certain
        self.choose_from(weights, {})
        self._sample_seats(np.arange(batch.num_games))

    def reseat(self, finished: NDArray[np.bool_]) -> None:
        games = finished.nonzero()[0]
        if self.players and len(games):
            scores, seated = self._batch.team_scores[games][:, self._teams], self.player_of_seat[games]
            points = np.sign(scores - scores[np.arange(len(games)), self._home[games], None]) / 2 + 0.5
            for total, values in zip(self._results, (1, points[seated != LEARNER]), strict=True):
                np.add.at(total, seated[seated != LEARNER], values)
            self._sample_seats(games)

    def _sample_seats(self, games: NDArray[np.intp]) -> None:
        by_team = self._rng.choice(self._candidates, (len(games), self._batch.num_teams), p=self._probs)
        self._home[games] = self._rng.integers(self._batch.num_seats, size=len(games))
        by_team[np.arange(len(games)), self._teams[self._home[games]]] = LEARNER
        self.player_of_seat[games] = by_team[:, self._teams]

"""PSRO without a tree: a matrix of sampled payoffs, its equilibrium, and trained responses."""

from typing import Any

import numpy as np

from restricted.double_oracle import DoubleOracle
from restricted.mixture import Mixture
from restricted.payoffs import SampledGame
from restricted.settings import ResponseSettings
from restricted.tabular import Arrays, Standing, equilibrium

LEAST_WEIGHT = 1e-9


class SampledPSRO(DoubleOracle):
    """Each member can play both seats, and each seat has its own mix of them."""

    def __init__(self, game: SampledGame, settings: ResponseSettings, members: list[Any]) -> None:
        super().__init__(game, settings, members)
        self._payoffs = np.zeros((0, 0))  # to the first seat, by [its member, the second seat's member]

    def state(self) -> Arrays:
        return super().state() | {"payoffs": self._payoffs}

    def restore(self, state: Arrays, standing: Standing) -> None:
        super().restore(state, standing)
        self._payoffs = state["payoffs"]

    def _solve(self, seed: int) -> Mixture:
        game = self._game
        self._sample_new_payoffs(seed)
        # Where the seats are alike, a pair's two entries measure the same thing.
        weights = np.array(equilibrium((self._payoffs - self._payoffs.T) / 2 if game.is_symmetric else self._payoffs))
        (used,) = (weights.max(axis=0) > LEAST_WEIGHT).nonzero()
        weights = weights[:, used] / weights[:, used].sum(axis=1, keepdims=True)
        return Mixture(game.env, game.batch.options.saved(), [self._members[index] for index in used], weights)

    def _sample_new_payoffs(self, seed: int) -> None:
        game, known = self._game, len(self._payoffs)
        self._payoffs = np.pad(self._payoffs, (0, len(self._members) - known))
        for place, pair in enumerate(np.ndindex(self._payoffs.shape)):
            if max(pair) >= known and not (game.is_symmetric and pair[0] == pair[1]):
                players = [game.alone(self._members[index]) for index in pair]
                self._payoffs[pair] = game.payoffs(players, [(0, 1)], self._settings.payoff_games, seed + place).mean()

"""The loop of the solvers that train their responses: solve for a population, respond, and add the response."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch

from games.compiler.randomness import child_seed
from multiagent_envs.learning.policy import Policy
from multiagent_envs.players.policy_format import read_player
from restricted.converter import RestrictedToBaseGameActionSpaceConverter
from restricted.mixture import pack_members, unpack_members
from restricted.payoffs import SampledGame
from restricted.responses import ppo_settings, train_response
from restricted.settings import ResponseSettings
from restricted.tabular import Arrays, Standing

MEASURING_SHARE = 4  # the reported figures rest on this many times the games of one payoff


class DoubleOracle(ABC):
    """The exploitability is what the newest response gains, and so a lower bound. `members` start the population."""

    def __init__(self, game: SampledGame, settings: ResponseSettings, members: list[Any]) -> None:
        self._game, self._settings, self._members = game, settings, members
        ppo_settings(game, settings)
        if members:
            RestrictedToBaseGameActionSpaceConverter(members).seat_at(game.batch, 0)
        self._strategy: Any = None
        self._response: Policy | None = None  # the newest
        self._iterations, self._steps = 0, 0.0

    def advance(self, most: int) -> Standing:
        self._iterations += 1
        seed = child_seed(self._settings.seed, self._iterations) % 2**31
        torch.manual_seed(seed)
        if self._iterations == 1:
            self._members = [*(self._members or [self._respond("random", seed)]), *self._further_members()]
        strategy = self._solve(seed)
        response = self._respond(strategy, seed + 1)
        exploitability, value, margin = self._measure(strategy, response, seed)
        self._strategy, self._members = strategy, [*self._members, response]
        return Standing(self._iterations, exploitability, value, self._steps, margin)

    def player(self) -> Any:
        return self._strategy

    def state(self) -> Arrays:
        strategy = np.frombuffer(self._strategy.file_contents().to_bytes(), np.uint8)
        return {**pack_members(self._members, self._game.env, self._game.options), "strategy": strategy}

    def restore(self, state: Arrays, standing: Standing) -> None:
        self._members, self._strategy = unpack_members(state, self._game.env), read_player(state["strategy"].tobytes())
        self._iterations, self._steps, self._response = standing.iterations, standing.node_visits, self._members[-1]

    @abstractmethod
    def _solve(self, seed: int) -> Any:
        """Returns an equilibrium of the game that is restricted to the members, as a player of the whole game."""

    def _further_members(self) -> list[Any]:
        return []

    def _respond(self, rival: Any, seed: int) -> Policy:
        settings = self._settings
        start = self._response if settings.warm_start else None
        self._response = train_response(self._game, rival, settings, seed % 2**31, start)
        self._steps += settings.response_steps
        return self._response

    def _measure(self, strategy: Any, response: Policy, seed: int) -> tuple[float, float, float]:
        """Returns the exploitability, the value, and the exploitability's margin of error."""
        games = MEASURING_SHARE * self._settings.payoff_games
        gain, margin = self._game.gain(response, strategy, games, seed)
        return gain, self._game.value(strategy, games, seed), margin

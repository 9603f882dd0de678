"""How the policy is doing at one moment of a run."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiagent_envs.arena.census import Census, census_of
from multiagent_envs.arena.evaluation import evaluate, sole_winners, wilson_interval
from multiagent_envs.arena.match import Lineup, Match, Roster
from multiagent_envs.core.registry import Entry
from multiagent_envs.learning.policy import Policy
from multiagent_envs.learning.runs.points import RATING
from multiagent_envs.learning.runs.rating import Meeting, estimate_rating, ladder_of

LONGEST_CENSUS = 2000  # steps


class Evaluator:
    """Measures policies under one set of the game's options."""

    def __init__(self, entry: Entry, options: Mapping[str, Any]) -> None:
        self._entry, self._options = entry, options
        batch = entry.make_batch(1, **options)
        self._seats, self._seats_are_roles = batch.num_teams, batch.seats_are_roles
        self.ladder = ladder_of(entry) if self._seats > 1 and not self._seats_are_roles else {}

    def compile_bots(self) -> None:
        """Play one step with each bot of the ladder, so that its kernel is not compiled in the middle of the run."""
        for bot in self.ladder:
            steps = Match(Lineup(self._entry.name, [bot], **self._options), range(1), 0).play()
            next(steps), next(steps, None)

    def measure(self, policy: Policy, games: int, seed: int) -> dict[str, float]:
        """Plays `games` games against the game's evaluation opponent, and as many against each bot of the ladder."""
        if self._seats_are_roles:
            return self._measure_roles(policy, games, seed)
        bots = list(dict.fromkeys([self._entry.yardstick, *self.ladder]))
        scores, measures = self._play(policy, bots, games, seed), dict[str, float]()
        if self._seats > 1:
            wins = int(sole_winners(scores[0])[:, 0].sum())
            measures |= _with_interval("win_rate", wins / games, *wilson_interval(wins, games))
        measures["mean_score"] = float(scores[0, :, 0].mean())
        if self.ladder:
            shares = (np.sign(scores[..., :1] - scores[..., 1:]).mean(axis=(1, 2)) + 1) / 2
            meetings = [Meeting(elo, shares[bots.index(bot)], games, self._seats) for bot, elo in self.ladder.items()]
            measures |= _with_interval(RATING, *estimate_rating(meetings))
        return measures

    def take_census(self, policy: Policy) -> Census | None:
        """Returns the populations over one episode of self-play, if the game counts any."""
        return census_of(Lineup(self._entry.name, [policy], True, **self._options), 0, LONGEST_CENSUS)

    def _play(self, policy: Policy, bots: list[str], games: int, seed: int) -> NDArray[np.float64]:
        """Returns the scores by [bot, game, player]. The policy is player 0, and the bot fills the other seats.

        All the bots' games share a batch, because with so few games the cost is in the number of steps.
        """
        roster, game = Roster(self._entry.name, [policy, *bots], False, self._options), np.arange(len(bots) * games)
        player_of_seat = (np.arange(self._seats) - game[:, None]) % self._seats
        seating, scores = np.where(player_of_seat == 0, 0, 1 + game[:, None] // games), np.zeros(player_of_seat.shape)
        for numbers in roster.split_games(len(game)):
            match = Match(roster, numbers, seed, seating[numbers])
            for _ in match.play():
                pass
            scores[game[numbers][:, None], player_of_seat[numbers]] = match.scores
        return scores.reshape(len(bots), games, self._seats)

    def _measure_roles(self, policy: Policy, games: int, seed: int) -> dict[str, float]:
        entry, measures = self._entry, {}
        for seat in range(self._seats):
            players = [policy if other == seat else entry.yardstick for other in range(self._seats)]
            standing = evaluate(entry.name, players, games, seed, **self._options).players[seat]
            name = entry.headlines.get(str(standing.role), "mean_score")
            measures[f"{standing.role}_{name}"] = standing.statistics.get(name, standing.mean_score)
        return measures


def _with_interval(name: str, value: float, low: float, high: float) -> dict[str, float]:
    return {name: value, f"{name}_low": low, f"{name}_high": high}

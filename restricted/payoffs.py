"""A two-seat zero-sum game for the solvers that need no tree: its options, and its payoffs as sampled from play."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.errors import InputError
from multiagent_envs.arena.match import Match, Roster
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.registry import Entry
from restricted.mixture import Mixture

# The option that sets the number of seats, in the suite's games whose seats are alike and whose score only ranks them.
_SEATS_OPTION = {"battlesnake": "num_snakes", "bomberman": "num_agents"}
TRIAL_GAMES = 64


class Estimate(NamedTuple):
    mean: float
    margin: float  # half the width of its 95% interval


def usual_options(entry: Entry) -> dict[str, Any]:
    """Returns the options that the game is trained with by default, for two seats."""
    options_type = entry.batch_type.options_type
    usual = {**entry.training, **entry.image_training}  # a member that is a function finds an image easier to read
    options = {name: value for name, value in usual.items() if name in options_type.model_fields}
    return options | ({seats: 2} if (seats := _seats_option(entry)) else {})


def _seats_option(entry: Entry) -> str | None:
    return _SEATS_OPTION.get(getattr(entry.batch_type.options_type, "family", ""))


def require_two_seats(name: str, batch: Batch[Any]) -> None:
    if batch.num_seats != 2:
        raise InputError(f"{name} cannot be solved with {batch.num_seats} seats; the solvers need two")
    if batch.seats_are_roles or any(role.max_agents is None for role in batch.roles.values()):
        raise InputError(f"{name} cannot be solved, since its agents come and go; the solvers need one in each seat")


class SampledGame:
    """`payoff` is `score`, `win`, or `auto` for the one that suits the game."""

    def __init__(self, entry: Entry, options: Mapping[str, Any], payoff: str) -> None:
        self.entry, self.env, self.options = entry, entry.name, options
        self.batch = entry.make_batch(1, **options)
        self.is_symmetric = _seats_option(entry) is not None
        self.counts_wins = payoff == "win" or (payoff == "auto" and self.is_symmetric)
        is_built_in = hasattr(self.batch, "root")
        # One network can play both seats if they are alike, or if the observation tells which it is in.
        self.is_per_seat = not (self.is_symmetric or is_built_in)
        if not (self.counts_wins or is_built_in):
            self._require_constant_sum()

    def alone(self, member: Any) -> Mixture:
        return Mixture(self.env, self.batch.options.saved(), [member], np.ones((2, 1)))

    def payoffs(self, players: Sequence[Any], pairs: Any, games: int, seed: int) -> NDArray[np.float64]:
        """Returns the first seat's payoffs by [pair, game]. A pair holds an index into `players` for each seat."""
        scores = self._scores(players, np.repeat(pairs, games, axis=0), seed)
        lead = (scores[:, 0] - scores[:, 1]).reshape(-1, games)
        return np.sign(lead) if self.counts_wins else lead / 2

    def gain(self, response: Any, strategy: Any, games: int, seed: int) -> Estimate:
        """Returns what `response` earns against `strategy`, as a mean over the two seats."""
        first, second = self.payoffs([response, strategy], [(0, 1), (1, 0)], games, seed)
        gains = (first - second) / 2
        return Estimate(float(gains.mean()), float(NormalDist().inv_cdf(0.975) * gains.std(ddof=1) / np.sqrt(games)))

    def value(self, strategy: Any, games: int, seed: int) -> float:
        """Returns what the first seat earns when both play `strategy`."""
        return 0.0 if self.is_symmetric else float(self.payoffs([strategy], [(0, 0)], games, seed).mean())

    def _scores(self, players: Sequence[Any], seating: NDArray[Any], seed: int) -> NDArray[np.float64]:
        roster, scores = Roster(self.env, players, False, self.options), []
        loaded_players = np.array(roster.loaded_of_player)[seating]
        for games in roster.split_games(len(seating)):
            match = Match(roster, games, seed, loaded_players[games.start : games.stop])
            for _ in match.play():
                pass
            scores.append(match.batch.outcome.score)
        return np.concatenate(scores)

    def _require_constant_sum(self) -> None:
        scores = self._scores(["random"], np.zeros((TRIAL_GAMES, 2), int), 0)
        totals = scores.sum(axis=1)
        if np.ptp(totals) > 1e-4 * max(np.abs(scores).max(), 1):
            raise InputError(
                f"{self.env} is not zero-sum: in random play its two scores added up to anything from {totals.min():g} "
                f"to {totals.max():g}. To solve for finishing ahead, set payoff=win"
            )

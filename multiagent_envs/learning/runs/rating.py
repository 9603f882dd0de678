"""An Elo rating against players whose own ratings are fixed, so that it means the same in every run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit

from multiagent_envs.core.registry import Entry

LOG_ODDS_A_POINT = np.log(10) / 400  # Elo's scale
PRIOR_WIDTH = 600  # Elo. It keeps the rating finite for a player who won, or lost, every game.


class Meeting(NamedTuple):
    """Games in which one opponent filled all the other seats."""

    opponent_rating: float
    share_ahead: float  # how often the player finished ahead of another seat; a tie counts half
    games: int
    seats: int


def ladder_of(entry: Entry) -> dict[str, float]:
    """The game's rated bots. A game that has none takes those of the game that it wraps."""
    return ladder_of(entry.base) if entry.base and not entry.ladder else dict(entry.ladder)


def estimate_rating(meetings: Sequence[Meeting]) -> tuple[float, float, float]:
    """Returns the median of the rating's posterior, and the ends of its 95% interval."""
    centre = np.mean([meeting.opponent_rating for meeting in meetings])
    ratings = centre + np.linspace(-4, 4, 4001) * PRIOR_WIDTH
    log_posterior = -0.5 * ((ratings - centre) / PRIOR_WIDTH) ** 2
    for opponent_rating, share, games, seats in meetings:
        # The comparisons in one game are not independent. A place among the seats tells as much as this many duels.
        duels = games * 3 * (seats - 1) / (seats + 1)
        lead = (ratings - opponent_rating) * LOG_ODDS_A_POINT
        log_posterior += duels * (share * log_expit(lead) + (1 - share) * log_expit(-lead))
    mass = np.exp(log_posterior - log_posterior.max()).cumsum()
    median, low, high = ratings[mass.searchsorted(mass[-1] * np.array([0.5, 0.025, 0.975]))].round().tolist()
    return median, low, high

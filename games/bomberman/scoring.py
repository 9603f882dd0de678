"""What points are worth to an agent. Team-mates pool theirs."""

from typing import Any

from games.bomberman.state import COIN_POINTS, KILL_POINTS, MAX_AGENTS, Event, State, team_of
from games.compiler.bits import is_in
from games.compiler.compiling import helper


@helper
def points_won(game: State, agent: int) -> int:
    """The agent's own points on the last step."""
    events = game.events[agent]
    return COIN_POINTS * events[Event.COIN_COLLECTED] + KILL_POINTS * events[Event.KILLED_OPPONENT]


@helper
def pay_for_points(game: State, own_weight: float, rival_weight: float, rewards: Any) -> None:
    """Adds to each reward its team's points on the last step, and the mean of the other teams', with these weights."""
    total = teams = 0
    for agent in range(MAX_AGENTS):
        total += points_won(game, agent)
    for agent in range(game.num_agents * (total > 0)):
        teams += game.mates[agent] >> agent == 0  # each team has one last seat
    for agent in range(game.num_agents * (total > 0)):
        own = 0
        for member in range(MAX_AGENTS):
            own += points_won(game, member) * is_in(team_of(game, agent), member)
        rewards[agent] += own_weight * own + rival_weight * (total - own) / max(teams - 1, 1)


@helper
def team_score(game: State, agent: int) -> int:
    score = 0
    for member in range(MAX_AGENTS):
        score += game.score[member] * is_in(team_of(game, agent), member)
    return score

"""How the policy is doing at one moment of a run."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from multiagent_envs.arena.evaluation import evaluate
from multiagent_envs.arena.match import Lineup, Match
from multiagent_envs.core.registry import Entry
from multiagent_envs.learning.policy import Policy

LONGEST_CENSUS = 2000  # steps


class Point(NamedTuple):
    seconds: float
    agent_steps: int
    measures: dict[str, float]  # against the evaluation opponent; NAME_low and NAME_high are NAME's interval
    episode_length: float | None  # in training

    def as_row(self) -> dict[str, Any]:
        return {
            "seconds": self.seconds,
            "agent_steps": self.agent_steps,
            **self.measures,
            "episode_length": self.episode_length,
        }


def measure(entry: Entry, policy: Policy, games: int, seed: int, options: Mapping[str, Any]) -> dict[str, float]:
    batch = entry.make_batch(1, **options)
    if not batch.seats_are_roles:
        standing = evaluate(entry.name, [policy, entry.yardstick][: batch.num_seats], games, seed, **options).players[0]
        wins = [standing.win_rate or 0, *standing.interval] if standing.interval else []
        names = ("win_rate", "win_rate_low", "win_rate_high")
        return dict(zip(names, wins, strict=False), mean_score=standing.mean_score)
    measures = {}
    for seat in range(batch.num_seats):
        players = [policy if other == seat else entry.yardstick for other in range(batch.num_seats)]
        standing = evaluate(entry.name, players, games, seed, **options).players[seat]
        name = entry.headlines.get(str(standing.role), "mean_score")
        measures[f"{standing.role}_{name}"] = standing.statistics.get(name, standing.mean_score)
    return measures


def take_census(entry: Entry, policy: Policy, options: Mapping[str, Any]) -> list[dict[str, int]]:
    """Returns the head counts on each step of one episode of self-play, if the game keeps any."""
    match, counts = Match(Lineup(entry.name, [policy], True, **options), range(1), 0), []
    for _, _ in zip(range(LONGEST_CENSUS), match.play(), strict=False):
        if not (census := match.batch.census()):
            break
        counts.append(census)
    return counts

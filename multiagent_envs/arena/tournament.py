"""Many players, each against all the others, with ratings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, cycle, islice
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray
from openskill.models import PlackettLuce
from pydantic import Field

from games.errors import InputError
from multiagent_envs.arena.evaluation import EvaluationSettings, sole_winners, wilson_interval
from multiagent_envs.arena.match import Match, Roster

MAX_PLAYERS = 200
MAX_GAMES = 1_000_000  # every game's seats and scores are kept, and rated one by one
MAX_GROUPS = 100_000  # with more possible groups of players than this, they are drawn at random
Z_95 = 1.96


class _Settings(EvaluationSettings):
    games: int = Field(ge=1, le=MAX_GAMES)


@dataclass(frozen=True)
class Rating:
    """One player's results in a tournament."""

    name: str
    rating: float  # OpenSkill's mean, from 25
    interval: tuple[float, float]  # at 95%
    games: int  # the seats or teams that it filled
    wins: int
    win_interval: tuple[float, float]
    mean_score: float
    faults: int


@dataclass(frozen=True)
class Results:
    """The results of a tournament: what was played, a `Rating` for each player, and how each pair fared."""

    env: str
    options: dict[str, Any]
    games: int
    seed: int
    players: list[Rating]  # best first
    # In that order: how often the row finished ahead of the column, ties counting half.
    head_to_head: list[list[float | None]]


def tournament(
    name: str,
    players: Sequence[Any],
    games: int = 1000,
    seed: int = 0,
    on_games: Callable[[int], None] | None = None,
    **options: Any,
) -> Results:
    """Rates the players. Every group that fills the seats plays about equally often, with its seats rotated.

    In a game with teams, one player takes all the seats of a team.
    """
    _Settings.parse({"games": games, "seed": seed})
    if isinstance(players, str) or not 2 <= len(players) <= MAX_PLAYERS:
        raise InputError(f"a tournament takes a list of 2 to {MAX_PLAYERS} players")
    roster = Roster(name, players, False, options)
    if len(roster.loaded_players) < len(players):
        raise InputError("a player is given twice")
    if roster.num_teams < 2 or roster.roles:
        raise InputError(f"the seats of {name} do not compete, so it has no tournament")
    seating = _schedule(len(players), roster.num_teams, games, np.random.default_rng(seed))
    if len(np.unique(seating)) < len(players):
        raise InputError(f"{games} games are too few to seat all {len(players)} players")
    scores, faults = np.zeros(seating.shape), np.zeros(len(players), int)
    for numbers in roster.split_games(games):
        match = Match(roster, numbers, seed, seating[numbers.start : numbers.stop])
        for _ in match.play():
            if on_games:
                on_games(int(match.batch.finished.sum()))
        scores[numbers.start : numbers.stop] = match.scores
        faults += [sum(player.faults.values()) for player in match.players]
    options = match.options_in_use()
    roster.warn_of_unused_options(options)
    ratings = _rate([loaded.name for loaded in roster.loaded_players], seating, scores, faults, seed)
    order = sorted(range(len(ratings)), key=lambda player: -ratings[player].rating)
    shares = [
        [None if np.isnan(share) else float(share) for share in row]
        for row in _head_to_head(seating, scores)[order][:, order]
    ]
    return Results(name, options, games, seed, [ratings[player] for player in order], shares)


def _schedule(players: int, seats: int, games: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Returns the player in each [game, seat]. With fewer players than seats, they take turns to fill the rest."""
    rounds = -(-games // seats)
    if players < seats:
        groups: Any = (np.arange(seats) + np.arange(rounds)[:, None]) % players
    elif comb(players, seats) <= MAX_GROUPS:
        groups = list(islice(cycle(rng.permutation(list(combinations(range(players), seats)))), rounds))
    else:
        groups = [rng.choice(players, seats, replace=False) for _ in range(rounds)]
    groups = rng.permuted(groups, axis=1)
    return np.stack([np.roll(groups, turn, axis=1) for turn in range(seats)], axis=1).reshape(-1, seats)[:games]


def _head_to_head(seating: NDArray[Any], scores: NDArray[Any]) -> NDArray[np.float64]:
    ahead, met = np.zeros((2, seating.max() + 1, seating.max() + 1))
    for seat in range(seating.shape[1]):  # all pairs of seats at once would take gigabytes in a long tournament
        pairs = seating[:, [seat]], seating
        np.add.at(ahead, pairs, np.sign(scores[:, [seat]] - scores) / 2 + 0.5)
        np.add.at(met, pairs, 1)
    np.fill_diagonal(met, 0)
    return ahead / np.where(met > 0, met, np.nan)


def _rate(
    names: list[str], seating: NDArray[Any], scores: NDArray[Any], faults: NDArray[Any], seed: int
) -> list[Rating]:
    """Games are rated in a random order. A player with several seats is rated on one of them, drawn at random."""
    model, rng = PlackettLuce(tau=0), np.random.default_rng(seed)  # no drift: skills do not change during a tournament
    skills = [model.rating() for _ in names]
    for game in rng.permutation(len(seating)):
        shuffled = rng.permutation(seating.shape[1])
        present = dict(zip(seating[game, shuffled].tolist(), scores[game, shuffled].tolist(), strict=True))
        for player, (skill,) in zip(
            present, model.rate([[skills[player]] for player in present], scores=list(present.values())), strict=True
        ):
            skills[player] = skill
    won, ratings = sole_winners(scores), []
    for player, (name, skill) in enumerate(zip(names, skills, strict=True)):
        own, interval = seating == player, (skill.mu - Z_95 * skill.sigma, skill.mu + Z_95 * skill.sigma)
        played, wins = int(own.sum()), int(won[own].sum())
        ratings.append(
            Rating(
                name,
                skill.mu,
                interval,
                played,
                wins,
                wilson_interval(wins, played),
                float(scores[own].mean()),
                int(faults[player]),
            )
        )
    return ratings

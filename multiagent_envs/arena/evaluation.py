"""Win rates and causes of death over many games."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from rich.console import Console
from scipy.stats import binomtest, rankdata

from games.options import Options
from multiagent_envs.arena.match import Lineup, Match
from multiagent_envs.arena.outputs import render_path
from multiagent_envs.arena.recording import Recorder
from multiagent_envs.core.rows import Rows


class EvaluationSettings(Options):
    games: int = Field(ge=1, le=10**8)
    seed: int = Field(ge=0)


@dataclass(frozen=True)
class Standing:
    """One player's results. A win is first place alone. There is no win rate unless seats or teams compete."""

    name: str
    wins: int
    win_rate: float | None
    interval: tuple[float, float] | None  # Wilson's, at 95%
    mean_score: float
    mean_rank: float
    causes_of_death: dict[str, int]
    agents: dict[str, int]  # how many it played, by role
    faults: dict[str, int]  # the steps on which it gave no usable answer, by kind
    role: str | None  # where seats are roles
    statistics: dict[str, float]  # the game's own


@dataclass(frozen=True)
class Report:
    """The results of an evaluation: what was played, the draws, and a `Standing` for each player."""

    env: str
    options: dict[str, Any]
    games: int
    seed: int
    draws: int
    players: list[Standing]  # one for each seat or team, in the order given


def evaluate(
    name: str,
    players: Any,
    games: int = 1000,
    seed: int = 0,
    sample: bool = False,
    render: str | Path | None = None,
    **options: Any,
) -> Report:
    """Plays `games` games of the environment `name` under `options`, with seats rotated, and returns a `Report`.

    `players` has one for each seat, or for each team, as `make_player` takes them. The last fills the rest. With
    `sample`, policies sample their actions. `render` shows the first game: give "terminal", or a `.gif`, `.html` or
    `.jsonl` file to write.
    """
    if render is None:
        return evaluate_lineup(Lineup(name, players, sample, **options), games, seed)
    from multiagent_envs.arena import export  # slow to import

    path, lineup = render_path(str(render)), Lineup(name, players, sample, **options)
    recorder = Recorder(lineup, seed)
    report = evaluate_lineup(lineup, games, seed, recorder=recorder)
    export.show(recorder.replay(), path, Console())
    return report


def evaluate_lineup(
    lineup: Lineup,
    games: int,
    seed: int,
    on_games: Callable[[int], None] | None = None,
    recorder: Recorder | None = None,
) -> Report:
    """`on_games` is called with the number of games that each step finishes. `recorder` records the first game."""
    EvaluationSettings.parse({"games": games, "seed": seed})
    tally = _Tally(lineup)
    for numbers in lineup.split_games(games):
        match = Match(lineup, numbers, seed)
        for steps in match.play():
            for step in steps.values():
                tally.count_endings(match, step.endings)
            if recorder:
                recorder.watch(match, steps)
            if on_games:
                on_games(int(match.batch.finished.sum()))
        tally.count_outcomes(match)
    names = [lineup.loaded_players[index].name for index in lineup.loaded_of_team]
    standings = [tally.standing(place, name, games) for place, name in enumerate(names)]
    draws = games - int(tally.wins.sum()) if tally.is_contest else 0
    options = match.options_in_use()
    lineup.warn_of_unused_options(options)
    return Report(lineup.entry.name, options, games, seed, draws, standings)


def sole_winners(scores: NDArray[Any]) -> NDArray[np.bool_]:
    """Returns, by [game, team], whether the team or lone seat came first alone."""
    is_best = scores == scores.max(axis=1, keepdims=True)
    return is_best & (is_best.sum(axis=1, keepdims=True) == 1)


def wilson_interval(wins: int, games: int) -> tuple[float, float]:
    low, high = binomtest(wins, games).proportion_ci(method="wilson")
    return float(low), float(high)


class _Tally:
    """Running counts for each place in the lineup."""

    def __init__(self, lineup: Lineup) -> None:
        places, self._roles = lineup.num_teams, lineup.roles
        self.is_contest = places > 1 and not lineup.roles
        self._totals: list[Any] = [0] * places
        self.wins, self._scores, self._ranks = np.zeros((3, places))
        self._causes, self._agents, self._faults = ([Counter[str]() for _ in range(places)] for _ in range(3))

    def count_endings(self, match: Match, endings: Rows) -> None:
        if not len(endings):
            return
        places, role = match.place_of_seat[endings.game, endings.seat], endings.role
        for place in np.unique(places):
            self._agents[place][role.name] += int((places == place).sum())
            if "cause" in role.labels and not role.is_low_level:
                codes = np.bincount(endings.table["cause"][places == place]).tolist()
                self._causes[place].update(
                    {cause: n for cause, n in zip(role.labels["cause"], codes, strict=False) if cause and n}
                )

    def count_outcomes(self, match: Match) -> None:
        score, won = match.scores, sole_winners(match.scores) & self.is_contest
        rank = rankdata(-score, "min", axis=1)
        for total, values in ((self.wins, won), (self._scores, score), (self._ranks, rank)):
            np.add.at(total, match.place_of_team, values)
        totals, self._summarise = match.batch.totals(), match.batch.summarise
        self._totals = [
            sum_ + totals[match.place_of_seat == place].sum(axis=0) for place, sum_ in enumerate(self._totals)
        ]
        for player in match.players:
            for (game, seat, kind), count in player.faults.items():
                self._faults[match.place_of_seat[game, seat]][kind] += count

    def standing(self, place: int, name: str, games: int) -> Standing:
        wins, win_rate, interval = int(self.wins[place]), None, None
        if self.is_contest:
            win_rate, interval = wins / games, wilson_interval(wins, games)
        score, rank = float(self._scores[place] / games), float(self._ranks[place] / games)
        counts = (dict(counters[place].most_common()) for counters in (self._causes, self._agents, self._faults))
        causes, agents, faults = counts
        role = self._roles[place] if self._roles else None
        statistics = self._summarise(self._totals[place], games)
        return Standing(name, wins, win_rate, interval, score, rank, causes, agents, faults, role, statistics)

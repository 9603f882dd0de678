"""The core for hunters and prey. A crowd fills few of its slots, so its rows are listed from the living animals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.driver import Indices, Job, Workspace, for_games
from games.hunter_prey import stepping
from games.hunter_prey.config import Rules, make_worlds
from games.hunter_prey.feeding import Herds
from games.hunter_prey.nearest import Index
from games.hunter_prey.observing import list_rows, place_rows
from games.hunter_prey.state import SPECIES, TOTALS, Event
from games.ledger import ENDED, WAITING
from multiagent_envs.core.rows import Games, Role
from multiagent_envs.core.slots import Core

ANIMALS_A_GAME = 10  # that take as much work as a small board game


def _working_memory(capacity: int) -> tuple[Herds, Index]:
    return Herds.for_population(capacity), Index.for_population(capacity)


class PopulationCore(Core):
    """`totals[game, species]` counts the events of each game's last finished episode."""

    def __init__(self, rules: Rules, roles: Sequence[Role], num_games: int, threads: int) -> None:
        self._crowding = sum(rules.starts)
        super().__init__(roles, num_games, len(roles), threads, max(self._crowding // ANIMALS_A_GAME, 1))
        self.worlds, self.totals = make_worlds(rules, num_games), np.zeros((num_games, 2, TOTALS), np.int64)
        self.states, self._starts = self.worlds.worlds, np.zeros(num_games, np.int64)
        self._seated, self.workspace = rules.agent_species, Workspace(_working_memory, rules.capacity)
        self._has_windows = rules.window is not None
        self._no_actions = np.zeros((num_games, 0), np.int64)  # for a scripted species

    def gather(self, role: str, status: int, games: Games = None) -> tuple[Indices, NDArray[Any]]:
        species, ended = SPECIES.index(role), status == ENDED
        indices = self._indices(games)[: 0 if status == WAITING else None]  # no animal ever waits
        count = place_rows(self.states, indices, species, ended, self._starts)
        slots, table = np.empty(count, np.intp), np.empty(count, self.roles[role].row_type)
        if count:
            job = Job(list_rows, (self.worlds.natures, species, ended, table, slots))
            by_game = self.all_games, self._starts, (self.worlds.fallen if ended else self.worlds.animals)[:, species]
            for_games(job, self.states, indices, by_game, self._threads_for(count / self._crowding))
        return slots, table

    def _reset(self, games: Indices) -> None:
        job = Job(stepping.reset, (self.worlds,), self.workspace)
        for_games(job, self.states, games, (self.all_games,), self._threads_for(len(games)))

    def _step(self, actions: Mapping[str, NDArray[Any]], games: Indices) -> None:
        hunters, prey = (actions.get(name, self._no_actions) for name in SPECIES)
        job, by_game = (
            Job(stepping.step, (self.worlds,), self.workspace),
            (self.all_games, hunters, prey, self.finished[:, None]),
        )
        for_games(job, self.states, games, by_game, self._threads_for(len(games)))
        if len(ended := self.finished.nonzero()[0]):
            self.totals[ended] = totals = self.states["totals"][ended]
            self.scores[ended] = (totals[..., : len(Event)] * self.worlds.natures["rewards"]).sum(2)[:, self._seated]

    def _observed_with(self, role: str, ended: bool) -> tuple[Any, ...]:
        species, worlds = SPECIES.index(role), self.worlds
        animals = (worlds.fallen if ended else worlds.animals)[:, species], worlds.places[:, species, int(ended)]
        return (*animals, worlds.ground) if self._has_windows else animals

    def _arrays(self) -> list[NDArray[Any]]:
        """All the worlds share their laws and natures."""
        return list(self.worlds[2:])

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
from games.hunter_prey.observing import list_rows
from games.hunter_prey.state import SPECIES, TOTALS, Event
from games.ledger import ACTING, ENDED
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
        self.states, self.totals = make_worlds(rules, num_games), np.zeros((num_games, 2, TOTALS), np.int64)
        self._seated, self.workspace = rules.agent_species, Workspace(_working_memory, rules.capacity)
        self._no_actions = np.zeros((num_games, 0), np.int64)  # for a scripted species

    def gather(self, role: str, status: int, games: Games = None) -> tuple[Indices, NDArray[Any]]:
        species, worlds, ends = SPECIES.index(role), self.states.worlds, np.zeros(self.num_games + 1, np.int64)
        if status in (ACTING, ENDED):
            counts = worlds["count"][:, species] * ~worlds["over"] if status == ACTING else worlds["fallen"][:, species]
            np.add.accumulate(counts if games is None else counts * games, out=ends[1:])
        slots, table = np.empty(ends[-1], np.intp), np.empty(ends[-1], self.roles[role].row_type)
        if len(slots):
            by_game = ends[:-1], ends[1:], self._observed_with(role, status == ENDED)[0]
            threads = self._threads_for(len(slots) / self._crowding)
            for_games(Job(list_rows, (species, table, slots)), self.states, self._all_games, by_game, threads)
        return slots, table

    def _reset(self, games: Indices) -> None:
        for_games(Job(stepping.reset, (), self.workspace), self.states, games, (), self._threads_for(len(games)))

    def _step(self, actions: Mapping[str, NDArray[Any]], games: Indices) -> None:
        by_game = *(actions.get(name, self._no_actions) for name in SPECIES), self.finished[:, None]
        for_games(Job(stepping.step, (), self.workspace), self.states, games, by_game, self._threads_for(len(games)))
        if len(ended := self.finished.nonzero()[0]):
            self.totals[ended] = totals = self.states.worlds["totals"][ended]
            self.scores[ended] = (totals[..., : len(Event)] * self.states.natures["rewards"]).sum(2)[:, self._seated]

    def _observed_with(self, role: str, ended: bool) -> tuple[Any, ...]:
        species, states = SPECIES.index(role), self.states
        return (states.fallen if ended else states.animals)[:, species], states.places[:, species, int(ended)]

    def _arrays(self) -> list[NDArray[Any]]:
        return list(self.states[2:])

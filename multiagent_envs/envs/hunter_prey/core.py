"""The core for hunters and prey. A crowd fills few of its slots, so its rows are listed from the living animals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.driver import ONE_THREAD, Indices, Job, Workspace, for_games
from games.hunter_prey import stepping
from games.hunter_prey.config import Rules, make_worlds
from games.hunter_prey.feeding import Herds
from games.hunter_prey.nearest import Index
from games.hunter_prey.observing import list_rows, place_rows
from games.hunter_prey.state import SPECIES, TOTALS, Event
from games.ledger import ENDED, WAITING
from multiagent_envs.core.observer import Observer
from multiagent_envs.core.rows import Games, Role
from multiagent_envs.core.slots import Core
from multiagent_envs.envs.custom.observers import OwnObserver
from multiagent_envs.envs.hunter_prey.custom import AnimalRewards

_LIST_ROWS = Job(list_rows)
ANIMALS_A_GAME = 10  # this many animals take as much work as one small board game


def _working_memory(capacity: int) -> tuple[Herds, Index]:
    return Herds.for_population(capacity), Index.for_population(capacity)


class PopulationCore(Core):
    """`totals[game, species]` counts the events of each game's last finished episode."""

    def __init__(
        self, rules: Rules, roles: Sequence[Role], num_games: int, threads: int, own: Mapping[int, Any]
    ) -> None:
        """`own` has, for each species with rewards of the user's own, their weights."""
        crowding = sum(rules.starts)
        super().__init__(roles, num_games, len(roles), threads, max(crowding // ANIMALS_A_GAME, 1), crowding)
        self.worlds, self.totals = make_worlds(rules, num_games), np.zeros((num_games, 2, TOTALS), np.int64)
        self.states, self._starts = self.worlds.worlds, np.zeros(num_games, np.int64)
        self._seated, self.workspace = rules.agent_species, Workspace(_working_memory, rules.capacity)
        self._reset_job = Job(stepping.reset, (self.worlds,), self.workspace)
        self._step_job = Job(stepping.step, (self.worlds,), self.workspace)
        self._has_windows = rules.window is not None
        self._no_actions = np.zeros((num_games, 0), np.int64)  # for a scripted species
        self._own_rewards = AnimalRewards(self.worlds, own) if own else None

    def gather(self, role: str, status: int, games: Games = None) -> tuple[Indices, NDArray[Any]]:
        species, ended, worlds = SPECIES.index(role), status == ENDED, self.worlds
        indices = self.all_games[:0] if status == WAITING else self._indices(games)  # no animal ever waits
        count = place_rows(self.states, indices, species, ended, self._starts)
        slots, table = np.empty(count, np.intp), np.empty(count, self.roles[role].row_type)
        if count:
            by_game = self.all_games, self._starts, worlds.fallen if ended else worlds.animals
            threads = ONE_THREAD if ended else self._game_threads
            for_games(
                _LIST_ROWS, self.states, indices, by_game, (worlds.natures, species, ended, table, slots), threads
            )
            if self._own_rewards:
                latest = self._own_rewards.latest[table["game"], species, int(ended), slots % self.roles[role].slots]
                table["reward"] += latest * ~table["first"]
        return slots, table

    def observe(
        self, observer: Observer, role: str, slots: Indices, out: Any = None, memory: Any = None, ended: bool = False
    ) -> tuple[NDArray[Any], ...]:
        """A user's compiled function may read all of its world, so it gets the world's index in place of a memory."""
        reads_world = isinstance(observer, OwnObserver) and observer.is_compiled
        return super().observe(observer, role, slots, out, self.all_games if reads_world else memory, ended)

    def _reset(self, games: Indices) -> None:
        for_games(self._reset_job, self.states, games, (self.all_games,), threads=self._game_threads)
        if self._own_rewards:
            self._own_rewards.earned[games] = 0

    def _step(self, actions: Mapping[str, NDArray[Any]], games: Indices) -> None:
        hunters, prey = actions.get("hunter", self._no_actions), actions.get("prey", self._no_actions)
        by_game = self.all_games, hunters, prey, self.finished[:, None]
        for_games(self._step_job, self.states, games, by_game, threads=self._game_threads)
        if self._own_rewards:
            self._own_rewards.pay(games, self._game_threads)
        if len(ended := self.finished.nonzero()[0]):
            self.totals[ended] = totals = self.states["totals"][ended]
            self.scores[ended] = (totals[..., : len(Event)] * self.worlds.natures["rewards"]).sum(2)[:, self._seated]
            if self._own_rewards:
                self.scores[ended] += self._own_rewards.earned[ended][:, self._seated]

    def _observed_with(self, role: str, ended: bool) -> tuple[Any, ...]:
        species, worlds = SPECIES.index(role), self.worlds
        animals = (worlds.fallen if ended else worlds.animals)[:, species], worlds.places[:, species, int(ended)]
        return (*animals, worlds.ground) if self._has_windows else animals

    def _arrays(self) -> list[NDArray[Any]]:
        """The laws and natures are left out, since all the worlds share them."""
        own = self._own_rewards
        return [*self.worlds[2:], *((own.latest, own.earned) if own else ())]

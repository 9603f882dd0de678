"""The worlds of hunters and prey, as a user's own observations and rewards are given them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import slicer, specialised
from games.compiler.driver import Indices, Job, Threads, for_games
from games.compiler.intrinsics import scratch
from games.hunter_prey.observing import count_rows, observe_itself
from games.hunter_prey.state import GRASS_CHANNEL, HUNTER, PREY, Event, Record, Worlds, living
from multiagent_envs.core.observer import Observer
from multiagent_envs.core.own_code import OwnCode
from multiagent_envs.envs.custom.calling import blaming, call_numpy, compiled, named_after
from multiagent_envs.envs.custom.observers import NOTHING, Host, own_observer
from multiagent_envs.envs.custom.rewards import finite

Function = Callable[..., Any]


class World(NamedTuple):
    """What a compiled function is given beside its animal."""

    hunters: Any  # the records of the living, oldest first
    prey: Any
    is_hunter: bool  # whether the function's animal is one
    step: int
    width: int
    height: int
    ground: Any  # [y, x, channel]; it is empty without grass or windows


class Herd:
    """Animals as arrays, one for each field of their records."""

    def __init__(self, records: NDArray[Any]) -> None:
        for name in ("number", "parent", "age", "x", "y"):
            setattr(self, name, records[name].astype(np.int64))
        self.energy, self.ate, self.reproduced = (records[name].copy() for name in ("energy", "ate", "reproduced"))
        self.alive = records["fate"] == Event.SURVIVED


class AnimalArrays(Herd):
    """What a NumPy function is given. Its own arrays have a row for each animal asked about, all of one species."""

    def __init__(self, worlds: Worlds, species: int, games: Indices, records: NDArray[Any]) -> None:
        super().__init__(records)
        self._worlds, self.game, self.is_hunter = worlds, games, species == HUNTER
        self.width, self.height = int(worlds.laws["width"][0]), int(worlds.laws["height"][0])
        self.step = worlds.worlds["step"][games].astype(np.int64)
        self.num_hunters, self.num_prey = worlds.worlds["count"][games].astype(np.int64).T

    def __len__(self) -> int:
        return len(self.game)

    @cached_property
    def hunters(self) -> Herd:
        return self._herd(HUNTER)

    @cached_property
    def prey(self) -> Herd:
        return self._herd(PREY)

    @cached_property
    def grass(self) -> NDArray[np.bool_]:
        ground = self._worlds.ground
        return ground[..., GRASS_CHANNEL] > 0 if ground.size else np.zeros((len(ground), self.height, self.width), bool)

    def _herd(self, species: int) -> Herd:
        """Returns arrays by [game, place], padded with animals that are not `alive`."""
        counts = self._worlds.worlds["count"][:, species]
        herd = Herd(self._worlds.animals[:, species, : max(counts.max(), 1)])
        herd.alive = np.arange(herd.alive.shape[1]) < counts[:, None]
        return herd


@slicer
def world_of(worlds: Worlds, game: int, species: int) -> World:
    laws, step = worlds.laws[0], worlds.worlds[game].step + 0
    hunters, prey = living(worlds, game, HUNTER), living(worlds, game, PREY)
    return World(hunters, prey, species == HUNTER, step, laws.width + 0, laws.height + 0, worlds.ground[game])


def mask_observer(natures: Any, species: int) -> Observer:
    return Observer("mask", NOTHING, observe_mask, (natures, species), overwrites=True)


def observe_mask(world: Record, slot: int, mask: Any, *rest: Any) -> None:
    """`rest` ends with the natures and the species."""
    animal, species = rest[0][rest[1][slot]], rest[-1]
    observe_itself(animal, rest[-2][species], species, scratch(2), mask)


def animal_observer(base: Observer, code: OwnCode, options: Any, worlds: Worlds, species: int) -> Observer:
    """Returns the observer for a user's observation."""
    if not code.is_compiled:
        return own_observer(base, code, options, Host(partial(_arrays_of, worlds, species)))
    # The core's arrays by game follow the mask. For a compiled function of a user's, it adds the world's index to them.
    by_game = 3 if options.window else 2
    base = replace(base, args=(worlds, species, *base.args))
    return own_observer(base, code, options, Host(None, None, _with_world, spare=(by_game, by_game + 3)))


def _arrays_of(worlds: Worlds, species: int, _: Any, slots: Indices, capacity: int, by_game: Any) -> AnimalArrays:
    (games, slots), (animals, places, *_) = np.divmod(slots, capacity), by_game
    return AnimalArrays(worlds, species, games, animals[games, places[games, slots]])


def _with_world(function: Function) -> Function:
    def fill(record: Record, slot: int, out: Any, rest: Any) -> None:
        animals, places, (game, worlds, species) = rest[0], rest[1], rest[-3:]
        function(world_of(worlds, game, species), animals[places[slot]], out)

    return specialised(fill, function)


class AnimalRewards:
    """A user's rewards for the last step. The built-in ones need no store, as they follow from the records."""

    def __init__(self, worlds: Worlds, weights: Mapping[int, Mapping[OwnCode, float]]) -> None:
        """`weights` are by species."""
        self._worlds, self._weights, (games, species, capacity) = worlds, weights, worlds.animals.shape
        self.latest = np.zeros((games, species, 2, capacity))  # by [game, species, living or ended, slot]
        self.earned = np.zeros((games, species))  # over the episode so far

    def pay(self, games: Indices, threads: Threads) -> None:
        worlds = self._worlds
        for species, weights in self._weights.items():
            by_game = np.arange(len(self.latest)), self.latest[:, species], self.earned
            for place, (code, weight) in enumerate(weights.items()):
                if code.is_compiled:
                    with blaming(code):
                        for_games(
                            _paying(code), worlds.worlds, games, by_game, (worlds, species, weight, place > 0), threads
                        )
                else:
                    self._pay_by_numpy(code, games, species, weight, place > 0)

    def _pay_by_numpy(self, code: OwnCode, games: Indices, species: int, weight: float, adds: bool) -> None:
        worlds, records = self._worlds, self._worlds.worlds[games]
        counts = records["count"][:, species] * ~records["over"], records["fallen"][:, species]
        for ended, (count, herds) in enumerate(zip(counts, (worlds.animals, worlds.fallen), strict=True)):
            rows, places = (herds["age"][games, species, : count.max(initial=0)] > 0).nonzero()
            game, place = games[rows[is_listed := places < count[rows]]], places[is_listed]
            if len(animals := herds[game, species, place]):
                values = call_numpy(code, AnimalArrays(worlds, species, game, animals), animals.shape)
                rewards, at = weight * values.astype(np.float64), (game, species, ended, animals["slot"])
                self.latest[at] = adds * self.latest[at] + rewards
                self.earned[:, species] += np.bincount(game, rewards, len(self.earned))


@cache
def _paying(code: OwnCode) -> Job:
    reward = compiled(code.function)

    def pay(
        record: Record, game: int, latest: Any, earned: Any, worlds: Worlds, species: int, weight: float, adds: bool
    ) -> None:
        world = world_of(worlds, game, species)
        for ended in range(2):
            herd = worlds.fallen[game, species] if ended else worlds.animals[game, species]
            for animal in herd[: count_rows(record, species, ended == 1)]:
                value = weight * finite(reward(world, animal)) if animal.age else 0.0  # a newborn has not acted
                latest[ended, animal.slot] = adds * latest[ended, animal.slot] + value
                earned[species] += value

    return Job(named_after(pay, code))

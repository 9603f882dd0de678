"""Hunters eat prey, and prey eat grass. Every conflict goes by a fresh random order."""

from typing import Any, NamedTuple, Self

import numpy as np

from games.compiler.compiling import helper
from games.compiler.intrinsics import clear
from games.compiler.randomness import draw
from games.hunter_prey.state import FULL, GRASS_CHANNEL, HUNTER, PREY, Event, Record, Worlds, living, shifted

_END = 0  # of a chain, whose links are places + 1
_SPREAD = 0x9E3779B1


class Herds(NamedTuple):
    """Working memory: a hash table from a cell to the chain of prey that stand on it."""

    cells: Any  # cell + 1, or 0 for an unused entry
    heads: Any
    links: Any
    prey_order: Any
    hunter_order: Any

    @classmethod
    def for_population(cls, most: int) -> Self:
        return cls(*(np.zeros(size, np.int32) for size in (8 * most, 8 * most, most, most, most)))


@helper
def feed(state: Worlds, game: int, herds: Herds) -> None:
    world, prey = state.worlds[game], living(state, game, PREY)
    deal_order(world, herds.prey_order, len(prey))
    if len(prey):
        hunt(state, game, herds)
    if state.laws[0].regrowth:
        regrow(state, game, False)
        for place in herds.prey_order[: len(prey)]:
            if prey[place].fate != Event.EATEN:
                graze(state, game, prey[place])


@helper
def deal_order(world: Record, order: Any, count: int) -> None:
    for place in range(count):
        other = draw(world, place + 1)
        order[place] = order[other]
        order[other] = place


@helper
def entry_of(cells: Any, cell: int) -> int:
    """Returns the entry at which the table has this cell, or would have it."""
    entry = ((cell * _SPREAD) & 0xFFFFFFFF) * len(cells) >> 32
    while (cells[np.uint64(entry)] != 0) & (cells[np.uint64(entry)] != cell + 1):
        entry = (entry + 1) * (entry + 1 < len(cells))
    return entry


@helper
def hunt(state: Worlds, game: int, herds: Herds) -> None:
    laws, world = state.laws[0], state.worlds[game]
    hunters, prey = living(state, game, HUNTER), living(state, game, PREY)
    cells = herds.cells[: 8 * len(prey)]
    clear(cells)
    for place in herds.prey_order[: len(prey)]:
        cell = prey[place].y * laws.width + prey[place].x
        entry = entry_of(cells, cell)
        herds.links[place] = herds.heads[entry] * (cells[entry] != 0)
        cells[entry], herds.heads[entry] = cell + 1, place + 1
    deal_order(world, herds.hunter_order, len(hunters))
    for place in herds.hunter_order[: len(hunters)]:
        entry = pick_cell(world, laws, hunters[place], cells, herds.heads)
        if entry >= 0:
            victim = herds.heads[entry] - 1
            herds.heads[entry], prey[victim].fate = herds.links[victim], Event.EATEN
            eat(hunters[place], state.natures[HUNTER])


@helper
def pick_cell(world: Record, laws: Record, hunter: Record, cells: Any, heads: Any) -> int:
    """Returns the entry of a random cell within reach that still has prey, or -1."""
    picked, seen = -1, 0
    for dy in range(-laws.reach, laws.reach + 1):
        for dx in range(abs(dy) - laws.reach, laws.reach - abs(dy) + 1):
            x = shifted(hunter.x, dx, laws.width, laws.wrapped)
            y = shifted(hunter.y, dy, laws.height, laws.wrapped)
            entry = entry_of(cells, y * laws.width + x)
            if cells[entry] and heads[entry] != _END and (laws.wrapped or (x - hunter.x, y - hunter.y) == (dx, dy)):
                seen += 1
                picked = entry if draw(world, seen) == 0 else picked
    return picked


@helper
def eat(animal: Record, nature: Record) -> None:
    animal.energy, animal.ate = min(animal.energy + nature.meal, nature.max_energy), True


@helper
def graze(state: Worlds, game: int, animal: Record) -> None:
    if state.ground[game, animal.y, animal.x, GRASS_CHANNEL]:
        laws, world, ring = state.laws[0], state.worlds[game], state.regrowing[game]
        state.ground[game, animal.y, animal.x, GRASS_CHANNEL] = 0
        place = shifted(world.regrowth_start, world.regrowth_count, len(ring), True)
        ring[place, 0], ring[place, 1], ring[place, 2] = animal.x, animal.y, world.step + laws.regrowth
        world.regrowth_count += 1
        eat(animal, state.natures[PREY])


@helper
def regrow(state: Worlds, game: int, everything: bool) -> None:
    world, ring = state.worlds[game], state.regrowing[game]
    while world.regrowth_count and (everything or ring[world.regrowth_start, 2] <= world.step):
        state.ground[game, ring[world.regrowth_start, 1], ring[world.regrowth_start, 0], GRASS_CHANNEL] = FULL
        world.regrowth_start = shifted(world.regrowth_start, 1, len(ring), True)
        world.regrowth_count -= 1

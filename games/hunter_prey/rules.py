"""A step of one world, and its opening."""

import numpy as np

from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import clear, copy_record
from games.compiler.randomness import draw
from games.hunter_prey.feeding import Herds, feed, regrow
from games.hunter_prey.state import (
    CERTAIN,
    HUNTER,
    NO_PARENT,
    PREY,
    REPRODUCE,
    SCRIPTED,
    STEP_X,
    STEP_Y,
    UP,
    Event,
    Record,
    Total,
    Worlds,
    can_reproduce,
    living,
    shifted,
)


@helper
def play_step(state: Worlds, game: int, herds: Herds) -> None:
    """Plays each animal's `action`."""
    world = state.worlds[game]
    world.step += 1
    for species in range(2):
        move(state, game, species)
    feed(state, game, herds)
    for species in range(2):
        bury(state, game, species)
    has_died_out = is_extinct(state, game)
    world.was_cut = not has_died_out and world.step >= state.laws[0].max_steps
    world.over = has_died_out or world.was_cut
    for species in range(2):
        breed(state, game, species)


@helper
def move(state: Worlds, game: int, species: int) -> None:
    laws, nature = state.laws[0], state.natures[species]
    for animal in living(state, game, species):
        animal.x = shifted(animal.x, STEP_X[animal.action], laws.width, laws.wrapped)
        animal.y = shifted(animal.y, STEP_Y[animal.action], laws.height, laws.wrapped)
        # For now this is a hunter's wish, judged by the energy that its mask was made from.
        animal.reproduced = (animal.action == REPRODUCE) & can_reproduce(animal, nature)
        animal.energy -= nature.drain
        animal.age += 1
        animal.ate = False


@helper
def bury(state: Worlds, game: int, species: int) -> None:
    world, nature, animals = state.worlds[game], state.natures[species], living(state, game, species)
    totals, kept, fallen, meals = world.totals[species], 0, 0, 0
    for animal in animals:
        meals += animal.ate
        is_starved = nature.uses_energy & (animal.energy <= 0)
        if (animal.fate == Event.SURVIVED) & (not is_starved) & (animal.age < nature.max_age):
            if fallen:
                copy_record(animals[kept], animal)
                state.places[game, species, 0, np.uint32(animal.slot)] = kept
            kept += 1
            continue
        if animal.fate == Event.SURVIVED:
            animal.fate = Event.STARVED if is_starved else Event.AGED_OUT
        animal.reproduced = False
        copy_record(state.fallen[game, species, fallen], animal)
        state.places[game, species, 1, animal.slot] = fallen
        state.free_slots[game, species, world.free_slots[species] + fallen] = animal.slot
        totals[animal.fate] += 1
        totals[Total.YEARS_OF_THE_DEAD] += animal.age
        fallen += 1
    world.count[species], world.fallen[species] = kept, fallen
    world.free_slots[species] += fallen
    totals[Event.SURVIVED] += kept
    totals[Event.ATE] += meals


@helper
def is_extinct(state: Worlds, game: int) -> bool:
    count, natures = state.worlds[game].count, state.natures
    if state.laws[0].needs_both:
        return count[HUNTER] == 0 or count[PREY] == 0
    return count[HUNTER] * (natures[HUNTER].seat != SCRIPTED) + count[PREY] * (natures[PREY].seat != SCRIPTED) == 0


@helper
def breed(state: Worlds, game: int, species: int) -> None:
    """If there is room for only some of the children, each parent has the same chance."""
    world, nature, parents = state.worlds[game], state.natures[species], living(state, game, species)
    wishes = 0
    for parent in parents:
        if species == PREY:
            parent.reproduced = (draw(world, CERTAIN) < nature.birth_chance) & can_reproduce(parent, nature)
        parent.reproduced &= not world.over
        wishes += parent.reproduced
    births = min(wishes, state.animals.shape[2] - len(parents))
    world.refused[species] = wishes - births
    world.totals[species, Total.REFUSED_BIRTHS] += wishes - births
    world.totals[species, Event.REPRODUCED] += births
    for parent in parents[: len(parents) * (wishes > 0)]:
        if parent.reproduced:
            parent.reproduced = draw(world, wishes) < births
            wishes, births = wishes - 1, births - parent.reproduced
            if parent.reproduced:
                give_birth(state, game, species, parent)


@helper
def give_birth(state: Worlds, game: int, species: int, parent: Record) -> None:
    laws, child = state.laws[0], add_animal(state, game, species)
    parent.energy -= state.natures[species].birth_cost
    child.parent = parent.number
    if laws.born_beside:
        side = UP + draw(state.worlds[game], 4)
        child.x = shifted(parent.x, STEP_X[side], laws.width, laws.wrapped)
        child.y = shifted(parent.y, STEP_Y[side], laws.height, laws.wrapped)


@helper
def add_animal(state: Worlds, game: int, species: int) -> Record:
    """Adds an animal at a random cell. If no slot has been freed, the next free one is the head count."""
    world, laws = state.worlds[game], state.laws[0]
    animal = state.animals[game, species, world.count[species]]
    animal.slot = world.count[species]
    if world.free_slots[species]:
        world.free_slots[species] -= 1
        animal.slot = state.free_slots[game, species, world.free_slots[species]]
    state.places[game, species, 0, animal.slot] = world.count[species]
    animal.number, animal.parent = world.numbered[species], NO_PARENT
    animal.x, animal.y = draw(world, laws.width), draw(world, laws.height)
    animal.energy, animal.age, animal.fate = state.natures[species].energy, 0, Event.SURVIVED
    animal.ate = animal.reproduced = False
    world.count[species] += 1
    world.numbered[species] += 1
    return animal


@large_helper
def open_world(state: Worlds, game: int) -> None:
    world = state.worlds[game]
    regrow(state, game, True)
    stream = world.rng
    clear(state.worlds[game : game + 1])
    world.rng = stream
    for species in range(2):
        for _ in range(state.natures[species].start):
            add_animal(state, game, species)

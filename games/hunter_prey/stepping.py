"""A world as the core plays it. Each function takes its record, its index, and the state of all the worlds."""

from typing import Any

from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import copy_record
from games.hunter_prey.feeding import Herds
from games.hunter_prey.nearest import Index, sense_nearest
from games.hunter_prey.observing import show_animals
from games.hunter_prey.rules import open_world, play_step
from games.hunter_prey.scripts import scripted_action
from games.hunter_prey.state import FIRST_ACTION, HUNTER, PREY, SCRIPTED, Record, Worlds, living


def reset(record: Record, game: int, herds: Herds, index: Index, state: Worlds) -> None:
    show_animals(state, game, False)
    open_world(state, game)
    sense(state, game, index)


def step(
    record: Record,
    game: int,
    hunter_actions: Any,
    prey_actions: Any,
    finished: Any,
    herds: Herds,
    index: Index,
    state: Worlds,
) -> None:
    """Each species' actions are by slot."""
    if record.over:
        finished[0], record.fallen[HUNTER], record.fallen[PREY] = False, 0, 0
        return
    take_actions(state, game, HUNTER, hunter_actions)
    take_actions(state, game, PREY, prey_actions)
    show_animals(state, game, False)
    play_step(state, game, herds)
    sense(state, game, index)
    finished[0] = record.over
    for species in range(2 * record.over):
        end_survivors(state, game, species)


@helper
def take_actions(state: Worlds, game: int, species: int, actions: Any) -> None:
    if state.natures[species].seat == SCRIPTED:
        for animal in living(state, game, species):
            animal.action = scripted_action(state, game, species, animal, state.worlds[game])
    else:
        for animal in living(state, game, species):
            animal.action = actions[animal.slot] + FIRST_ACTION[species]


@large_helper
def sense(state: Worlds, game: int, index: Index) -> None:
    """Works out what the animals' observations read, so that observing changes nothing."""
    if state.laws[0].senses_nearest:
        sense_nearest(state, game, index)
    show_animals(state, game, True)


@helper
def end_survivors(state: Worlds, game: int, species: int) -> None:
    """Those alive at the end of an episode are listed after the last step's dead, as they too get endings."""
    record = state.worlds[game]
    for animal in living(state, game, species):
        copy_record(state.fallen[game, species, record.fallen[species]], animal)
        state.places[game, species, 1, animal.slot] = record.fallen[species]
        record.fallen[species] += 1

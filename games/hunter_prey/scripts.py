"""Scripted hunters and prey. They go by the nearest of the other species, as it was last sensed."""

from typing import Any

from games.compiler.compiling import helper
from games.compiler.randomness import draw, draw_bit
from games.hunter_prey.nearest import Index, sense_nearest
from games.hunter_prey.state import (
    DOWN,
    FIRST_ACTION,
    GRASS_CHANNEL,
    HUNTER,
    LEFT,
    REPRODUCE,
    RIGHT,
    STEP_X,
    STEP_Y,
    UP,
    Record,
    Worlds,
    can_reproduce,
    shifted,
)

ALARM = 2  # prey flee from a hunter this far beyond its reach
UNKNOWN = -1  # in place of the action of an animal that is not in its slot
_ANY_MOVE = 1 << UP | 1 << RIGHT | 1 << DOWN | 1 << LEFT


@helper
def scripted_action(state: Worlds, game: int, species: int, animal: Record, stream: Record) -> int:
    return chase(state, animal, stream) if species == HUNTER else flee(state, game, animal, stream)


@helper
def chase(state: Worlds, hunter: Record, stream: Record) -> int:
    """Moves towards the nearest prey. It reproduces only if that leaves it as much energy as a child starts with."""
    nature, dx, dy = state.natures[HUNTER], hunter.near_dx, hunter.near_dy
    if can_reproduce(hunter, nature) and hunter.energy - nature.birth_cost >= nature.energy:
        return REPRODUCE
    if abs(dx) == abs(dy) == 0:
        return UP + draw(stream, 4)
    if draw(stream, abs(dx) + abs(dy)) < abs(dx):
        return RIGHT if dx > 0 else LEFT
    return DOWN if dy > 0 else UP


@helper
def flee(state: Worlds, game: int, prey: Record, stream: Record) -> int:
    """Moves away from a near hunter, and onto grass if it can."""
    laws, dx, dy = state.laws[0], prey.near_dx, prey.near_dy
    moves = _ANY_MOVE
    if abs(dx) + abs(dy) <= laws.reach + ALARM:
        moves &= ~((dy < 0) << UP | (dx > 0) << RIGHT | (dy > 0) << DOWN | (dx < 0) << LEFT)
    grassy = 0
    for move in range(UP, (LEFT + 1) * (laws.regrowth > 0)):
        x = shifted(prey.x, STEP_X[move], laws.width, laws.wrapped)
        y = shifted(prey.y, STEP_Y[move], laws.height, laws.wrapped)
        grassy |= (state.ground[game, y, x, GRASS_CHANNEL] > 0) << move
    return draw_bit(stream, moves & grassy or moves)


def sense_for_script(world: Record, game: int, herds: Any, index: Index, state: Worlds) -> None:
    """Senses the nearest of the other species, which a step does not do for animals that see windows."""
    sense_nearest(state, game, index)


def play_by_script(
    world: Record, slot: int, number: int, stream: Record, game: int, state: Worlds, species: int
) -> int:
    animal = state.animals[game, species, state.places[game, species, 0, slot]]
    if animal.number != number:
        return UNKNOWN
    return scripted_action(state, game, species, animal, stream) - FIRST_ACTION[species]

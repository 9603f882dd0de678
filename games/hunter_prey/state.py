"""A batch of worlds. Each species' living animals are packed at the front of its array, oldest first."""

from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from games.compiler.compiling import helper, slicer

HUNTER, PREY = range(2)
SPECIES = ("hunter", "prey")
MAX_SIZE = 8192
MAX_POPULATION = 1 << 20
NO_PARENT = -1

# A hunter's actions. Those of prey are the four moves, from 0. Row 0 is the top.
REPRODUCE, UP, RIGHT, DOWN, LEFT = range(5)
STEP_X = np.array([0, 0, 1, 0, -1])
STEP_Y = np.array([0, -1, 0, 1, 0])
FIRST_ACTION = np.array([REPRODUCE, UP])

WALL_CHANNEL, GRASS_CHANNEL, PREY_CHANNEL, HUNTER_CHANNEL = range(4)
FULL, AN_ANIMAL = 255, 85


class Event(IntEnum):
    """The first four are a step's fates, and the codes of the causes of death."""

    SURVIVED = 0
    EATEN = 1
    STARVED = 2
    AGED_OUT = 3
    ATE = 4
    REPRODUCED = 5


class Total(IntEnum):
    """A species' counts over an episode, after those of each event."""

    REFUSED_BIRTHS = len(Event)
    YEARS_OF_THE_DEAD = len(Event) + 1


TOTALS = len(Event) + len(Total)
CAUSES = (None, "eaten", "starved", "aged-out")

ANIMAL = np.dtype(
    [
        ("number", np.int64),
        ("parent", np.int64),
        ("energy", np.float64),
        ("slot", np.int32),
        ("age", np.int32),
        ("x", np.int16),
        ("y", np.int16),
        ("near_dx", np.int16),  # to the nearest of the other species, when that was last sensed
        ("near_dy", np.int16),
        ("action", np.int8),
        ("fate", np.int8),
        ("ate", np.bool_),
        ("reproduced", np.bool_),
    ],
    align=True,
)

WORLD = np.dtype(
    [
        ("rng", np.uint64),
        ("step", np.int32),
        ("over", np.bool_),
        ("was_cut", np.bool_),
        ("regrowth_start", np.int32),
        ("regrowth_count", np.int32),
        # By species
        ("count", np.int32, 2),
        ("fallen", np.int32, 2),  # on the last step
        ("refused", np.int32, 2),  # births, likewise
        ("free_slots", np.int32, 2),
        ("numbered", np.int64, 2),
        ("totals", np.int64, (2, TOTALS)),
    ],
    align=True,
)

NATURE = np.dtype(
    [
        *((name, np.float64) for name in ("energy", "max_energy", "drain", "meal", "birth_energy", "birth_cost")),
        ("birth_chance", np.int64),  # out of 2**31
        ("mask_energy", np.float64),  # the least energy and age at which the mask offers reproduction
        ("mask_age", np.int64),
        ("rewards", np.float64, len(Event)),
        ("start", np.int32),
        ("max_age", np.int32),
        ("seat", np.int32),  # or SCRIPTED
        ("uses_energy", np.bool_),
    ],
    align=True,
)
SCRIPTED = -1
CERTAIN = 1 << 31

LAWS = np.dtype(
    [
        *((name, np.int32) for name in ("width", "height", "max_steps", "reach", "regrowth", "window")),
        *((name, np.bool_) for name in ("wrapped", "born_beside", "needs_both", "senses_nearest")),
    ],
    align=True,
)


class Worlds(NamedTuple):
    laws: Any  # [1] of LAWS
    natures: Any  # [species] of NATURE
    worlds: Any  # [game] of WORLD
    animals: Any  # [game, species, place] of ANIMAL
    fallen: Any  # likewise: those that ended on the last step
    places: Any  # [game, species, living or fallen, slot]: the place of that slot's animal
    free_slots: Any  # [game, species, place]: a stack
    ground: Any  # [game, y, x, channel] bytes; empty without grass or windows.
    regrowing: Any  # [game, place, (x, y, step)]: a ring of the grazed cells, soonest first


# Type checkers cannot see the fields of a record.
Record: TypeAlias = Any


@slicer
def living(state: Worlds, game: int, species: int) -> Any:
    return state.animals[game, species, : state.worlds[game].count[species]]


@helper
def shifted(line: int, step: int, size: int, wrapped: bool) -> int:
    """Returns a coordinate after a step of at most `size`. The step stops at an edge that does not wrap."""
    line += step
    if wrapped:
        return line + size * ((line < 0) - (line >= size))
    return min(max(line, 0), size - 1)


@helper
def can_reproduce(animal: Record, nature: Record) -> bool:
    return animal.energy > nature.birth_energy or not nature.uses_energy

"""The whole world as one vector, for a central critic. A large world is summed over a coarse grid."""

import math
from typing import Any

from games.compiler.compiling import helper
from games.hunter_prey.state import FULL, GRASS_CHANNEL, Record, Worlds, living

GRID = 16  # blocks along a side, at most
COUNT_PLANE, ENERGY_PLANE, GRASS_PLANE, PLANES = 0, 2, 4, 5  # the first two have a plane for each species


def state_size(width: int, height: int) -> int:
    return PLANES * min(width, GRID) * min(height, GRID) + 3


@helper
def write_state(world: Record, game: int, out: Any, state: Worlds) -> None:
    """Fills in planes of head counts, energy and grass, then the two populations and the step, each as log(1 + x)."""
    width, height, ground = state.laws[0].width, state.laws[0].height, state.ground
    columns, rows = min(width, GRID), min(height, GRID)
    area = columns * rows
    for species in range(2):
        for animal in living(state, game, species):
            block = animal.y * rows // height * columns + animal.x * columns // width
            out[(COUNT_PLANE + species) * area + block] += 1
            out[(ENERGY_PLANE + species) * area + block] += max(animal.energy, 0)
        out[PLANES * area + species] = world.count[species]
    for y in range(ground.shape[1]):
        for x in range(ground.shape[2]):
            block = y * rows // height * columns + x * columns // width
            out[GRASS_PLANE * area + block] += ground[game, y, x, GRASS_CHANNEL] / FULL
    out[-1] = world.step
    for place in range(len(out)):
        out[place] = math.log1p(out[place])

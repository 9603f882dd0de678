"""An animal's row: its columns, what it sees, and its mask."""

from typing import Any

import numpy as np

from games.compiler.compiling import helper, kernel
from games.compiler.intrinsics import copy_bytes
from games.hunter_prey.state import (
    AN_ANIMAL,
    FULL,
    HUNTER,
    HUNTER_CHANNEL,
    PREY,
    PREY_CHANNEL,
    REPRODUCE,
    WALL_CHANNEL,
    Event,
    Record,
    Worlds,
    can_reproduce,
    living,
)

CHANNELS, MOVES = 4, 4
_WALL = np.array([FULL * (channel == WALL_CHANNEL) for channel in range(CHANNELS)], np.uint8)  # a cell


def list_rows(
    world: Record, game: int, start: int, herds: Any, natures: Any, species: int, ended: bool, table: Any, slots: Any
) -> None:
    """Writes one species' rows from `start` on, oldest first. `herds` are the living or the ended, by species."""
    animals = herds[species]
    first_slot, values, seat = game * len(animals), natures[species].rewards, natures[species].seat
    for_meal, for_birth, was_cut = values[Event.ATE], values[Event.REPRODUCED], world.was_cut
    counts = world.count[HUNTER], world.count[PREY], world.refused[species]
    for place in range(count_rows(world, species, ended)):
        at, animal = np.uint64(start + place), animals[np.uint64(place)]
        row, fate, has_acted, slot = table[at], animal.fate, animal.age > 0, first_slot + animal.slot
        earned = values[np.uint8(fate)] + animal.ate * for_meal + animal.reproduced * for_birth
        row.reward, row.agent, row.parent = earned if has_acted else 0.0, animal.number, animal.parent
        row.game, row.seat, row.slot, slots[at] = game, seat, slot, slot
        row.first, row.elapsed, row.truncated = not has_acted, has_acted, was_cut & (fate == Event.SURVIVED)
        row.cause, (row.hunters, row.prey, row.refused_births) = fate, counts


@helper
def count_rows(world: Record, species: int, ended: bool) -> int:
    return world.fallen[species] if ended else world.count[species] * (not world.over)


@kernel
def place_rows(worlds: Any, games: Any, species: int, ended: bool, starts: Any) -> int:
    """Notes the row at which each of these games starts, and returns the number of rows."""
    total = 0
    for game in games:
        starts[game], total = total, total + count_rows(worlds[game], species, ended)
    return total


def observe_nearest(
    world: Record, slot: int, vector: Any, mask: Any, animals: Any, places: Any, natures: Any, species: int
) -> None:
    """The vector is the animal's age, its energy if it has any, and the offset of the nearest of the other species."""
    animal, last = animals[np.uint32(places[np.uint64(slot)])], np.uint64(len(vector) - 1)
    observe_itself(animal, natures[species], species, vector, mask)
    vector[last - np.uint64(1)], vector[last] = animal.near_dx, animal.near_dy


def observe_window(
    world: Record,
    slot: int,
    status: Any,
    window: Any,
    mask: Any,
    animals: Any,
    places: Any,
    ground: Any,
    natures: Any,
    species: int,
    laws: Any,
) -> None:
    """The window is [y, x, channel], with the animal in its middle."""
    animal = animals[np.uint32(places[np.uint64(slot)])]
    observe_itself(animal, natures[species], species, status, mask)
    draw_window(ground, laws[0], animal, window)


@helper
def observe_itself(animal: Record, nature: Record, species: int, vector: Any, mask: Any) -> None:
    vector[0] = animal.age
    if nature.uses_energy:
        vector[1] = max(animal.energy, 0)
    for action in range(MOVES):
        mask[action] = True
    if species == HUNTER:
        is_offered = (animal.energy >= nature.mask_energy) & (animal.age >= nature.mask_age)
        mask[MOVES], mask[REPRODUCE] = True, can_reproduce(animal, nature) & is_offered


@helper
def show_animals(state: Worlds, game: int, are_shown: bool) -> None:
    """Puts the living on the ground for the windows to copy, or takes them off again."""
    if not state.laws[0].window:
        return
    ground = state.ground[game]
    for species, channel in ((HUNTER, HUNTER_CHANNEL), (PREY, PREY_CHANNEL)):
        for animal in living(state, game, species):
            ground[animal.y, animal.x, channel] = are_shown * min(ground[animal.y, animal.x, channel] + AN_ANIMAL, FULL)


@helper
def draw_window(ground: Any, laws: Record, animal: Record, window: Any) -> None:
    side, width = laws.window, laws.width
    left, top = animal.x - side // 2, animal.y - side // 2
    if (left >= 0) & (top >= 0) & (left + side <= width) & (top + side <= laws.height):
        for row in range(side):
            copy_cells(window, row * side, ground, (top + row) * width + left, side)
    else:
        draw_window_at_edge(ground, laws, left, top, window)


@helper
def copy_cells(target: Any, to: int, source: Any, start: int, count: int) -> None:
    """Copies in pieces of a fixed length, which need no call to `memcpy`. The last piece may overlap the one before."""
    if count < 4:
        for cell in range(count):
            copy_bytes(target, (to + cell) * CHANNELS, source, (start + cell) * CHANNELS, CHANNELS)
        return
    copy_bytes(target, to * CHANNELS, source, start * CHANNELS, 4 * CHANNELS)
    cell = 4
    while cell < count - 4:
        copy_bytes(target, (to + cell) * CHANNELS, source, (start + cell) * CHANNELS, 4 * CHANNELS)
        cell += 4
    copy_bytes(target, (to + count - 4) * CHANNELS, source, (start + count - 4) * CHANNELS, 4 * CHANNELS)


@helper
def draw_window_at_edge(ground: Any, laws: Record, left: int, top: int, window: Any) -> None:
    side, width, height = laws.window, laws.width, laws.height
    first, stop = max(-left, 0), min(width - left, side)  # the columns that lie within the world
    if laws.wrapped:
        for row in range(side):
            start = (top + row) % height * width
            copy_cells(window, row * side + first, ground, start + left + first, stop - first)
            for beyond in range(side - (stop - first)):
                column = beyond + (stop - first) * (beyond >= first)
                copy_cells(window, row * side + column, ground, start + (left + column) % width, 1)
        return
    for cell in range(side * side):
        copy_cells(window, cell, _WALL, 0, 1)
    for row in range(max(-top, 0), min(height - top, side)):
        copy_cells(window, row * side + first, ground, (top + row) * width + left + first, stop - first)

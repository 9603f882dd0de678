"""An animal's row: its columns, what it sees, and its mask."""

from typing import Any

import numpy as np

from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import copy_bytes, fill_bytes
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

CHANNELS = 4
# One species' decisions or endings: the table; vectors of age, energy if it has any, and dx and dy without a window;
# windows by [row, y, x, channel]; and masks. A named tuple would take as long to make as all four arrays.
Output = tuple[Any, Any, Any, Any]


@large_helper
def report(state: Worlds, game: int, species: int, animals: Any, out: Output, row: int) -> int:
    """Fill in rows from `row` on, and return the next one."""
    laws, world, nature = state.laws[0], state.worlds[game], state.natures[species]
    table, vectors, windows, masks = out
    fill_bytes(masks, row * masks.shape[1], len(animals) * masks.shape[1], 1)
    for animal in animals:
        fill_columns(world, nature, species, animal, table[row])
        table[row].game, table[row].slot = game, game * state.animals.shape[2] + animal.slot
        vector = vectors[row]
        vector[0] = animal.age
        if nature.uses_energy:
            vector[1] = max(animal.energy, 0)
        if laws.window:
            draw_window(state.ground[game], laws, animal, windows[row])
        else:
            vector[1 + nature.uses_energy], vector[2 + nature.uses_energy] = animal.near_dx, animal.near_dy
        if species == HUNTER:
            masks[row, REPRODUCE] = can_reproduce(animal, nature)
        row += 1
    return row


@helper
def fill_columns(world: Record, nature: Record, species: int, animal: Record, row: Record) -> None:
    values, has_acted = nature.rewards, animal.age > 0
    earned = (
        values[np.uint8(animal.fate)] + animal.ate * values[Event.ATE] + animal.reproduced * values[Event.REPRODUCED]
    )
    row.reward, row.agent, row.seat = earned if has_acted else 0.0, animal.number, nature.seat
    row.first, row.elapsed, row.truncated = not has_acted, has_acted, world.was_cut & (animal.fate == Event.SURVIVED)
    row.parent, row.cause, row.refused_births = animal.parent, animal.fate, world.refused[species]
    row.hunters, row.prey = world.count[HUNTER], world.count[PREY]


@helper
def show_animals(state: Worlds, game: int, are_shown: bool) -> None:
    """Put the living on the ground for the windows to copy, or take them off again."""
    ground = state.ground[game]
    for species, channel in ((HUNTER, HUNTER_CHANNEL), (PREY, PREY_CHANNEL)):
        for animal in living(state, game, species):
            ground[animal.y, animal.x, channel] = are_shown * min(ground[animal.y, animal.x, channel] + AN_ANIMAL, FULL)


@helper
def draw_window(ground: Any, laws: Record, animal: Record, window: Any) -> None:
    side = laws.window
    left, top = animal.x - side // 2, animal.y - side // 2
    if (left >= 0) & (top >= 0) & (left + side <= laws.width) & (top + side <= laws.height):
        for row in range(side):
            copy_cells(window, row * side, ground, (top + row) * laws.width + left, side)
    else:
        draw_window_at_edge(ground, laws, left, top, window)


@helper
def copy_cells(target: Any, to: int, source: Any, start: int, count: int) -> None:
    """In pieces of a fixed length, which need no call. The last may overlap the one before it."""
    if count < 4:
        for cell in range(count):
            copy_bytes(target, (to + cell) * CHANNELS, source, (start + cell) * CHANNELS, CHANNELS)
        return
    cell = 0
    while cell < count - 4:
        copy_bytes(target, (to + cell) * CHANNELS, source, (start + cell) * CHANNELS, 4 * CHANNELS)
        cell += 4
    copy_bytes(target, (to + count - 4) * CHANNELS, source, (start + count - 4) * CHANNELS, 4 * CHANNELS)


@helper
def draw_window_at_edge(ground: Any, laws: Record, left: int, top: int, window: Any) -> None:
    side, width, height = laws.window, laws.width, laws.height
    first, stop = max(-left, 0), min(width - left, side)  # the columns that lie within the world
    if not laws.wrapped:
        fill_bytes(window, 0, window.size, 0)
    for row in range(side):
        y = (top + row) % height if laws.wrapped else top + row
        is_inside = 0 <= y < height
        if is_inside:
            copy_cells(window, row * side + first, ground, y * width + left + first, stop - first)
        for column in range(side - (stop - first) * is_inside):
            column += (stop - first) * (is_inside and column >= first)
            if laws.wrapped:
                copy_cells(window, row * side + column, ground, y * width + (left + column) % width, 1)
            else:
                window[row, column, WALL_CHANNEL] = FULL

"""What the text and the picture both show: the world, reduced until it fits."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from games.hunter_prey.state import GRASS_CHANNEL, SPECIES, Worlds
from games.palette import CELL, Colour

COLOURS: Sequence[Colour] = ((255, 96, 96), (120, 200, 255))  # by species
GRASS: Colour = (44, 92, 62)
BARE, GRASSY, WITH_PREY, WITH_HUNTER = range(4)
GROUND_COLOURS = np.array([CELL, GRASS, COLOURS[1], COLOURS[0]], np.uint8)


class Scene(NamedTuple):
    step: int
    ground: Any  # [row, column] of BARE or GRASSY
    tiles: Any  # the same, with the animals
    names: list[str]
    counts: list[int]
    capacity: int

    @classmethod
    def of(cls, state: Worlds, game: int, names: Sequence[str] | None, longest_side: int) -> Self:
        laws, world = state.laws[0], state.worlds[game]
        width, height = int(laws["width"]), int(laws["height"])
        scale = -(-max(width, height) // longest_side)
        ground = np.zeros((-(-height // scale), -(-width // scale)), np.uint8)
        if laws["regrowth"]:
            ground[:] = state.ground[game, ::scale, ::scale, GRASS_CHANNEL] > 0
        tiles, counts = ground.copy(), world["count"].tolist()
        for species, tile in ((1, WITH_PREY), (0, WITH_HUNTER)):
            animals = state.animals[game, species, : counts[species]]
            tiles[animals["y"] // scale, animals["x"] // scale] = tile
        labels = [
            f"{name}: {names[seat]}" if names and seat >= 0 else name
            for name, seat in zip(SPECIES, state.natures["seat"], strict=True)
        ]
        return cls(int(world["step"]), ground, tiles, labels, counts, state.animals.shape[2])

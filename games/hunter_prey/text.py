"""A world for the terminal. It can be read without its colours."""

import numpy as np

from games.drawing.palette import CELL, DOT, paint
from games.hunter_prey.scene import COLOURS, GRASS, Scene

LONGEST_SIDE = 50
_TILES = (paint(" .", DOT, CELL), paint(' "', DOT, GRASS), paint(" o", COLOURS[1], CELL), paint("><", CELL, COLOURS[0]))


def draw_text(scene: Scene) -> str:
    scale = -(-max(scene.cells.shape) // LONGEST_SIDE)
    tiles = np.where(scene.cells > 1, scene.cells // 2 + 1, scene.cells)  # an animal hides the grass
    for axis in range(2):
        tiles = np.maximum.reduceat(tiles, range(0, tiles.shape[axis], scale), axis)
    board = ["".join(_TILES[tile] for tile in row) for row in tiles]
    legend = [
        f"{tile} {name}, {count:,}" for tile, name, count in zip(_TILES[::-1], scene.names, scene.counts, strict=False)
    ]
    return "\n".join([f"Step {scene.step}", *board, *legend])

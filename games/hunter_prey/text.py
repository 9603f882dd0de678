"""A world for the terminal. The characters alone tell it, if the colours are stripped."""

from games.hunter_prey.scene import COLOURS, GRASS, Scene
from games.palette import CELL, DOT, paint

LONGEST_SIDE = 40
_TILES = (paint(" .", DOT, CELL), paint(' "', DOT, GRASS), paint(" o", COLOURS[1], CELL), paint("><", CELL, COLOURS[0]))


def draw_text(scene: Scene) -> str:
    board = ["".join(_TILES[tile] for tile in row) for row in scene.tiles]
    legend = [
        f"{tile} {name}, {count:,}" for tile, name, count in zip(_TILES[::-1], scene.names, scene.counts, strict=False)
    ]
    return "\n".join([f"Step {scene.step}", *board, *legend])

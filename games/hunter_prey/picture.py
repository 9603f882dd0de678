"""A world as pixels, and beside it each species' population as a share of its limit."""

from functools import partial

from games.drawing.canvas import Canvas, Gauge, Pixels
from games.drawing.palette import CELL, Colour
from games.hunter_prey.scene import COLOURS, GRASS, Scene
from games.hunter_prey.state import HUNTER, PREY


def _cell(animal: Colour | None, ground: Colour, canvas: Canvas) -> None:
    canvas.tile(0, 0, 0.5, 0.5, ground, corner=0)
    if animal:
        canvas.disc(0, 0, 0.5, animal)


_CELLS = [
    partial(_cell, animal, ground) for animal in (None, COLOURS[PREY], COLOURS[HUNTER]) for ground in (CELL, GRASS)
]


def draw_picture(scene: Scene) -> Pixels:
    gauges = [
        Gauge(name, colour, f"{count:,}", count / scene.capacity, count == 0)
        for name, colour, count in zip(scene.names, COLOURS, scene.counts, strict=True)
    ]
    return Canvas().finish(scene.cells, _CELLS, f"Step {scene.step}", gauges)

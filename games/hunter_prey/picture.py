"""A world as pixels, and beside it each species' head count against the cap."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from games.canvas import BOARD, Gauge, compose
from games.hunter_prey.scene import COLOURS, GROUND_COLOURS, Scene


def draw_picture(scene: Scene) -> NDArray[np.uint8]:
    side = BOARD // max(scene.tiles.shape)
    offsets = np.arange(side) - (side - 1) / 2
    disc = np.hypot(offsets[:, None], offsets) <= side / 2
    ground, tiles = (layer.repeat(side, 0).repeat(side, 1) for layer in (scene.ground, scene.tiles))
    pixels = GROUND_COLOURS[np.where(np.tile(disc, scene.tiles.shape), tiles, ground)]
    gauges = [
        Gauge(name, colour, f"{count:,}", count / scene.capacity, count == 0)
        for name, colour, count in zip(scene.names, COLOURS, scene.counts, strict=True)
    ]
    return compose(Image.fromarray(pixels), f"Step {scene.step}", gauges)

"""Sprites as pixels. Pillow's shapes have hard edges, so each sprite is drawn enlarged, reduced and cached."""

import math
from functools import lru_cache

from PIL import Image, ImageDraw

from games.drawing.description import Box, Label, Sprite
from games.drawing.lettering import font_for

ZOOM = 4
CAPITAL_HEIGHT = 0.71  # of the font size


def stamp(picture: Image.Image, sprite: Sprite, side: int, x: float, y: float) -> None:
    """Paints a sprite on the cell (x, y) of a board whose cells are `side` pixels wide."""
    image, mask, left, top = _pixels_of(sprite, side)
    left, top = left + round(x * side), top + round(y * side)
    if -image.width < left < picture.width and -image.height < top < picture.height:
        picture.paste(image, (left, top), mask)


@lru_cache(4096)
def _pixels_of(sprite: Sprite, side: int) -> tuple[Image.Image, Image.Image, int, int]:
    """Returns a sprite's colours, its opacity, and the pixel at which it starts when it is on the cell (0, 0)."""
    extents = [[(edge + 0.5) * side for edge in _extent(shape)] for shape in sprite.shapes]
    lefts, tops, rights, bottoms = zip(*extents or [[0.0] * 4], strict=True)
    left, top = math.floor(min(lefts)), math.floor(min(tops))
    size = math.floor(max(rights)) + 1 - left, math.floor(max(bottoms)) + 1 - top
    large = Image.new("RGBA", (size[0] * ZOOM, size[1] * ZOOM))
    pen = ImageDraw.Draw(large)
    for shape, extent in zip(sprite.shapes, extents, strict=True):
        x0, y0, x1, y1 = (round((edge - start) * ZOOM) for edge, start in zip(extent, (left, top) * 2, strict=True))
        if isinstance(shape, Label):
            height = max(round(shape.size * side * ZOOM), 1)
            baseline = (x0 + x1) / 2, (y0 + y1 + CAPITAL_HEIGHT * height) / 2
            pen.text(baseline, shape.text, shape.colour, font_for(shape.text, height), "ms", stroke_width=height // 40)
        elif x1 > x0 and y1 > y0:
            radius = min(shape.corner * side * ZOOM, (x1 - x0) / 2, (y1 - y0) / 2)
            pen.rounded_rectangle((x0, y0, x1 - 1, y1 - 1), round(radius), shape.colour)
    image = large.reduce(ZOOM)
    return image.convert("RGB"), image.getchannel("A"), left, top


def _extent(shape: Box | Label) -> tuple[float, float, float, float]:
    if isinstance(shape, Label):
        reach_x, reach_y = shape.size * len(shape.text) / 2, shape.size * 0.7
    else:
        reach_x, reach_y = shape.reach_x, shape.reach_y
    return shape.x - reach_x, shape.y - reach_y, shape.x + reach_x, shape.y + reach_y

"""Rounded boxes with smooth edges. Pillow's shapes have hard edges, so each is drawn enlarged, reduced and cached."""

from functools import lru_cache

from PIL import Image, ImageDraw

from games.drawing.palette import Colour

ZOOM = 8  # positions and sizes are rounded to this fraction of a pixel


def paint_box(
    picture: Image.Image, x: float, y: float, reach_x: float, reach_y: float, radius: float, colour: Colour
) -> None:
    """The box has its middle at (x, y), extends by its reach to each side, and has corners of this radius."""
    width, height = round(2 * reach_x * ZOOM), round(2 * reach_y * ZOOM)
    (left, inset_x), (top, inset_y) = (
        divmod(round((x - reach_x) * ZOOM), ZOOM),
        divmod(round((y - reach_y) * ZOOM), ZOOM),
    )
    if width > 0 and height > 0 and abs(x) - reach_x < picture.width and abs(y) - reach_y < picture.height:
        picture.paste(colour, (left, top), _mask_of(inset_x, inset_y, width, height, round(radius * ZOOM)))


@lru_cache(4096)
def _mask_of(left: int, top: int, width: int, height: int, radius: int) -> Image.Image:
    right, bottom = left + width, top + height
    mask = Image.new("L", (right + -right % ZOOM, bottom + -bottom % ZOOM))
    ImageDraw.Draw(mask).rounded_rectangle((left, top, right - 1, bottom - 1), min(radius, width / 2, height / 2), 255)
    return mask.reduce(ZOOM)

"""Words on pixels. Each is set once and kept, since that takes longer than all the rest of a picture."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from games.drawing.painting import paint_stencil
from games.drawing.palette import Colour

LONGEST_WORD = 200


def write(pixels: Any, left: int, baseline: int, text: str, size: int, colour: Colour) -> None:
    for word in text.split(" "):
        paint_stencil(pixels, _stencil(word[:LONGEST_WORD], size), left - 1, baseline - size, colour)
        left += width_of(f"{word} ", size)


@lru_cache(4096)
def width_of(text: str, size: int) -> int:
    return round(_font(size).getlength(text))


@lru_cache(256)
def shorten(text: str, size: int, room: int) -> str:
    """It keeps the end."""
    kept = min(len(text), 60)
    while kept and width_of(text[-kept:], size) > room - 12 * (kept < len(text)):
        kept -= 1
    return text if kept == len(text) else "..." + text[len(text) - kept :]


@lru_cache(4096)
def _stencil(word: str, size: int) -> Any:
    image = Image.new("L", (width_of(word, size) + 3, size * 3 // 2))
    ImageDraw.Draw(image).text((1, size), word, 255, _font(size), "ls")
    return np.array(image)


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)

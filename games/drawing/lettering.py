"""Text on pictures. Pillow takes far longer to set a word than to paste it, so each word's mask is cached."""

from functools import cache, lru_cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from games.drawing.palette import Colour


def write(picture: Image.Image, left: int, baseline: int, text: str, size: int, colour: Colour) -> None:
    for word in text.split(" "):
        picture.paste(colour, (left - 1, baseline - size), _mask_of(word, size))
        left += width_of(f"{word} ", size)


def width_of_line(text: str, size: int) -> int:
    """The width that `write` takes, which rounds after each word."""
    return sum(width_of(f"{word} ", size) for word in text.split(" "))


@lru_cache(4096)
def width_of(text: str, size: int) -> int:
    return round(font_for(text, size).getlength(text))


@lru_cache(256)
def shorten(text: str, size: int, room: int) -> str:
    """Replaces the start of `text` with dots, if it is wider than `room` pixels."""
    kept = min(len(text), 60)
    while kept and width_of(text[-kept:], size) > room - 12 * (kept < len(text)):
        kept -= 1
    return text if kept == len(text) else "..." + text[len(text) - kept :]


@lru_cache(4096)
def _mask_of(word: str, size: int) -> Image.Image:
    mask = Image.new("L", (width_of(word, size) + 3, size * 3 // 2))
    ImageDraw.Draw(mask).text((1, size), word, 255, font_for(word, size), "ls")
    return mask


def font_for(text: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return _font(size, text.isascii())


@cache
def _font(size: int, is_ascii: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has little beyond ASCII. Matplotlib's has Greek, Cyrillic and more, but is slow to import."""
    if is_ascii:
        return ImageFont.load_default(size)
    from matplotlib import get_data_path

    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)

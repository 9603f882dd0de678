"""Text on pictures. Pillow takes far longer to set a word than to paste it, so each word's mask is cached."""

from functools import cache, lru_cache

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
    return round(_font(size).getlength(text))


@lru_cache(256)
def shorten(text: str, size: int, room: int) -> str:
    """Replace the start of `text` with dots, if it is wider than `room` pixels."""
    kept = min(len(text), 60)
    while kept and width_of(text[-kept:], size) > room - 12 * (kept < len(text)):
        kept -= 1
    return text if kept == len(text) else "..." + text[len(text) - kept :]


@lru_cache(4096)
def _mask_of(word: str, size: int) -> Image.Image:
    mask = Image.new("L", (width_of(word, size) + 3, size * 3 // 2))
    ImageDraw.Draw(mask).text((1, size), word, 255, _font(size), "ls")
    return mask


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)

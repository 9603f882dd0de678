"""What the games' pictures share: a board to draw on, and a panel of players beside it."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from games.palette import BACKGROUND, CELL, FAINT, TEXT, Colour, blend

BOARD, MARGIN, PANEL = 440, 20, 220
SMOOTHING = 2  # a canvas is drawn this much larger, then reduced


class Gauge(NamedTuple):
    """A player's line in the panel."""

    name: str
    colour: Colour
    note: str
    share: float  # of the bar
    is_out: bool


class Canvas:
    """Draws in a game's own coordinates, where a cell is 1 wide and (x, y) is its middle."""

    def __init__(self, width: int, height: int, y_is_up: bool = False) -> None:
        self._height, self._y_is_up = height, y_is_up
        self._scale = SMOOTHING * (BOARD // max(width, height))
        self._image = Image.new("RGB", (width * self._scale, height * self._scale), BACKGROUND)
        self._pen = ImageDraw.Draw(self._image)

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        self._pen.ellipse(self._box(x, y, radius, radius), colour)

    def tile(self, x: float, y: float, reach_x: float, reach_y: float, colour: Colour, corner: float = 0.12) -> None:
        self._pen.rounded_rectangle(self._box(x, y, reach_x, reach_y), corner * self._scale, colour)

    def finish(self) -> Image.Image:
        return self._image.reduce(SMOOTHING)

    def _box(self, x: float, y: float, reach_x: float, reach_y: float) -> list[float]:
        column, row = x + 0.5, self._height - y - 0.5 if self._y_is_up else y + 0.5
        return [edge * self._scale for edge in (column - reach_x, row - reach_y, column + reach_x, row + reach_y)]


def compose(board: Image.Image, title: str, gauges: Sequence[Gauge]) -> NDArray[np.uint8]:
    """[row, column, RGB]. The size is the same for every board."""
    picture = Image.new("RGB", (BOARD + PANEL + 3 * MARGIN, BOARD + 2 * MARGIN), BACKGROUND)
    picture.paste(board, (MARGIN + (BOARD - board.width) // 2, MARGIN + (BOARD - board.height) // 2))
    _draw_panel(ImageDraw.Draw(picture), title, gauges)
    return np.array(picture)


def _draw_panel(pen: ImageDraw.ImageDraw, title: str, gauges: Sequence[Gauge]) -> None:
    left, right = BOARD + 2 * MARGIN, BOARD + 2 * MARGIN + PANEL
    pen.text((left, MARGIN), title, TEXT, _font(26))
    pitch = min(64, (BOARD - 52) // len(gauges))
    size, bar = min(17, pitch // 2), max(3, pitch // 8)
    for place, gauge in enumerate(gauges):
        top = MARGIN + 56 + place * pitch
        room = PANEL - pen.textlength(gauge.note, _font(size - 3)) - 10
        colour = blend(gauge.colour, BACKGROUND, 0.5) if gauge.is_out else gauge.colour
        pen.text((left, top + size), _shorten(gauge.name, _font(size), room), colour, _font(size), "ls")
        pen.text((right, top + size), gauge.note, FAINT, _font(size - 3), "rs")
        top += size + bar + 1
        pen.rounded_rectangle((left, top, right, top + bar), bar // 2, CELL)
        if gauge.share:
            pen.rounded_rectangle((left, top, left + PANEL * gauge.share, top + bar), bar // 2, colour)


def _shorten(text: str, font: Any, room: float) -> str:
    kept = min(len(text), 60)
    while kept and font.getlength(text[-kept:]) > room - 12 * (kept < len(text)):
        kept -= 1
    return text if kept == len(text) else "..." + text[len(text) - kept :]


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def typeset(text: str) -> NDArray[np.uint8]:
    """A picture of a few lines, for a game that has no board."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", text[:4000])
    picture = Image.new("RGB", (BOARD + PANEL + 3 * MARGIN, 160), BACKGROUND)
    ImageDraw.Draw(picture).multiline_text(
        (MARGIN, MARGIN), text, TEXT, _font(20 if len(text) < 160 else 11), spacing=14
    )
    return np.array(picture)
